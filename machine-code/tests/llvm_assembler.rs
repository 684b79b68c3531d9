//! The table, encoder, printer and object writer against LLVM 22's assembler and linker.

mod support {
    pub mod instructions;
    pub mod programs;
}

use std::collections::BTreeMap;
use std::fs;

use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::*;
use halfwave_test_support::llvm::{Tool, Triple, assemble, link};
use support::{instructions, programs};

fn file_of(contents: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    file
}

/// All that llvm-readelf says of a file, about which it must have no warning.
fn readelf(file: &[u8]) -> String {
    let output = Tool::Readelf.command().arg("--all").arg(file_of(file).path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Every processor with every setting of its features.
fn all_targets() -> Vec<Target> {
    let mut ids: Vec<_> = Processor::ALL.map(|processor| processor.name.to_owned()).into();
    for settings in [
        &[":sramecc+", ":sramecc-"][..],
        &[":xnack+", ":xnack-"],
        &[":cumode+"],
        &[":wavefrontsize64+"],
    ] {
        let longer =
            |id: &String| settings.iter().map(|end| format!("{id}{end}")).collect::<Vec<_>>();
        ids.extend(ids.iter().flat_map(longer).collect::<Vec<_>>());
    }
    let mut targets: Vec<Target> = ids.iter().filter_map(|id| id.parse().ok()).collect();
    targets.sort_by_key(|target| target.full_name());
    targets.dedup();
    targets
}

fn bytes(code: &[Inst], target: Target) -> Vec<u8> {
    let mut words = Vec::new();
    encode(code, target, &mut words).unwrap();
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// For each line, the bytes that llvm-mc makes of it or its complaint.
fn assemble_lines(lines: &[String], target: Target) -> Vec<Result<Vec<u8>, String>> {
    let file = file_of(lines.join("\n").as_bytes());
    let path = file.path().to_str().unwrap();
    let mut command = Tool::Mc.command_for(Triple::Bare, target);
    let output = command.args(["-show-encoding", path]).output().unwrap();
    let (printed, complaints) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let complaint = |line: &str| {
        let (number, message) = line.strip_prefix(path)?[1..].split_once(':')?;
        Some((number.parse::<usize>().ok()? - 1, message.split_once("error: ")?.1.to_owned()))
    };
    let mut errors: BTreeMap<_, _> = complaints.lines().filter_map(complaint).collect();
    let mut encodings =
        printed.lines().filter_map(|line| line.split_once("; encoding: [")?.1.strip_suffix(']'));
    let bytes = |list: &str| {
        list.split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect()
    };
    (0..lines.len())
        .map(|line| errors.remove(&line).map_or_else(|| Ok(bytes(encodings.next().unwrap())), Err))
        .collect()
}

/// LLVM's parser refuses a few things that the hardware takes and no compiler would want.
fn has_a_spelling(inst: &Inst, target: Target) -> bool {
    let info = inst.opcode.info();
    // It takes this atomic's hint for the bypass of a load.
    let cache = inst.mods.cache;
    if cache.hint() == 3
        && cache.scope == CacheScope::System
        && inst.display(target).to_string().contains("ATOMIC")
    {
        return false;
    }
    inst.srcs.iter().zip(info.srcs).all(|(&src, slot)| match src {
        Operand::Inline(_) if info.conversion.is_some() => slot.ty != OperandType::PackedF32,
        Operand::Inline(240..) if inst.form == Form::Sdwa => slot.ty != OperandType::I16,
        Operand::Inline(248) if inst.form == Form::LongDpp => slot.ty.is_float(),
        Operand::Inline(248) => info.matrix.is_none_or(|matrix| matrix.class != MatrixClass::Wmma),
        Operand::Inline(_) if inst.form == Form::Sdwa => inst.opcode != Opcode::VLdexpF16,
        Operand::Literal(_) if inst.opcode == Opcode::VDot2cF32F16 => {
            !inst.display(target).to_string().contains("lit(")
        }
        _ => true,
    })
}

#[test]
fn every_row_assembles_to_our_bytes() {
    let mut failures = BTreeMap::new();
    let others = Processor::ALL
        .map(Target::new)
        .into_iter()
        .filter(|other| !Target::PRIMARY.contains(other));
    let wide = Target { wave: WaveSize::Wave64, ..Target::GFX1030 };
    for target in Target::PRIMARY.into_iter().chain(others).chain([wide]) {
        let mut samples =
            instructions::samples(target, if Target::PRIMARY.contains(&target) { 20 } else { 1 });
        samples.retain(|code| code.iter().all(|inst| has_a_spelling(inst, target)));
        let text = |code: &Vec<Inst>| {
            code.iter()
                .map(|inst| inst.display(target).to_string())
                .collect::<Vec<_>>()
                .join(" :: ")
        };
        let lines: Vec<_> = samples.iter().map(text).collect();
        println!("{target}: {} instructions", lines.len());
        for ((code, line), theirs) in samples.iter().zip(&lines).zip(assemble_lines(&lines, target))
        {
            let ours = bytes(code, target);
            let problem = match theirs {
                Ok(theirs) if theirs == ours => continue,
                Ok(theirs) => format!("ours {ours:02x?}, theirs {theirs:02x?}"),
                Err(complaint) => complaint,
            };
            failures
                .entry((target.processor.isa as u8, code[0].opcode, code[0].form as u8))
                .or_insert(format!("{target:?}: {line}: {problem}\n"));
        }
    }
    assert!(
        failures.is_empty(),
        "{} failures:\n{}",
        failures.len(),
        failures.into_values().collect::<String>()
    );
}

#[test]
fn hand_written_lines_parse_to_the_same_bytes() {
    let lines: Vec<_> =
        include_str!("support/hand_written.s").lines().skip(1).map(String::from).collect();
    let (mut failures, mut untried) = (String::new(), lines.clone());
    for target in Target::PRIMARY {
        for (line, theirs) in lines.iter().zip(assemble_lines(&lines, target)) {
            let Ok(theirs) = theirs else { continue };
            // LLVM still takes this where AMD has withdrawn it.
            if line.starts_with("s_waitcnt ") && !target.has(Opcode::SWaitcnt) {
                continue;
            }
            untried.retain(|other| other != line);
            let ours = parse_assembly(line, target).map(|code| bytes(&code, target));
            if ours.as_ref() != Ok(&theirs) {
                failures += &format!("{target}: {line}: ours {ours:02x?}, theirs {theirs:02x?}\n");
            }
        }
    }
    assert!(failures.is_empty() && untried.is_empty(), "{failures}LLVM refuses {untried:#?}");
}

#[test]
fn assembly_files_give_the_same_code_object() {
    let targets = all_targets();
    assert_eq!(targets.len(), 6 + 6 * 3 + 5 * 9 + 20 * 4);
    for target in targets {
        let program = programs::program(target);
        let object = assemble(&program.assembly().unwrap(), Triple::Hsa, target).unwrap();
        let (linked, own) = (link(&object).unwrap(), program.code_object().unwrap());
        let [unlinked, theirs, ours] =
            [&object, &linked, &own].map(|file| CodeObject::parse(file).unwrap());
        [&unlinked, &theirs, &ours].into_iter().for_each(programs::assert_linked);
        assert_eq!(theirs.target, target);
        assert_eq!(theirs.kernels.len(), 2);
        for (their, our) in theirs.kernels.iter().zip(&ours.kernels) {
            assert_eq!(
                (&their.name, &their.kernel, their.reported),
                (&our.name, &our.kernel, our.reported)
            );
            // All but the distance to the entry.
            let descriptor = |object: &CodeObject, at: u64| {
                [0..16, 24..64].map(|part| object.image(0)[at as usize..][part].to_vec())
            };
            assert_eq!(
                descriptor(&theirs, their.descriptor_address),
                descriptor(&ours, our.descriptor_address),
                "{target}"
            );
        }
        // All but the kernel that refers to data, which the linker places elsewhere.
        let text = |object: &CodeObject| {
            let segment = object.segments.iter().find(|segment| segment.executable).unwrap();
            let (kernel, mut bytes) =
                (object.symbol(programs::KERNEL).unwrap(), segment.bytes.clone());
            bytes[(kernel.address - segment.address) as usize..][24..72].fill(0);
            bytes
        };
        assert_eq!(text(&theirs), text(&ours), "{target}");

        let report = readelf(&own);
        assert!(report.contains("hidden_group_size_y") && !report.contains("Invalid"), "{report}");
    }
}

#[test]
fn a_code_object_without_data_lists_no_empty_section() {
    let mut program = programs::program(Target::GFX1100);
    program.functions.drain(..2);
    program.data.clear();
    program.aliases.clear();
    let report = readelf(&program.code_object().unwrap());
    assert!(
        report.contains("1.kd")
            && [".rela.dyn", ".data", ".bss"].iter().all(|name| !report.contains(name)),
        "{report}"
    );
}

#[test]
fn any_name_stays_one_name() {
    let names = [
        "a\nb",
        "a\r\nb",
        "\"",
        "a\\",
        "é😀\u{2028}",
        "a; b // c /* #",
        "a@rel64",
        "exec",
        "null",
        "~",
        "0x10",
        "1f",
        "x\n.end_amdgpu_metadata",
    ];
    for name in names {
        let mut program = programs::program(Target::GFX900);
        program.functions[2].name = name.into();
        program.functions[2].kernel.as_mut().unwrap().arguments[0].name = Some(name.into());
        let assembled = assemble(&program.assembly().unwrap(), Triple::Hsa, program.target);
        for file in [assembled.unwrap(), program.code_object().unwrap()] {
            let object = CodeObject::parse(&file).unwrap();
            let loaded = object.kernel(name).unwrap_or_else(|| panic!("{name:?} is lost"));
            assert_eq!(object.symbol(name).map(|symbol| symbol.address), Some(loaded.entry));
            assert_eq!(loaded.kernel.arguments[0].name.as_deref(), Some(name));
        }
    }
}

#[test]
fn a_kernel_may_use_all_of_its_budgets() {
    for target in all_targets() {
        let mut program = programs::program(target);
        let descriptor = &mut program.functions[2].kernel.as_mut().unwrap().descriptor;
        descriptor.special_sgprs = SpecialSgprs { vcc: true, flat_scratch: true };
        descriptor.sgprs = target.scalar_budget(1, descriptor.special_sgprs);
        descriptor.vgprs = target.processor.vgprs;
        descriptor.agprs = target.vector_budget(1) - descriptor.vgprs;
        let assembled = assemble(&program.assembly().unwrap(), Triple::Hsa, target);
        let files = [assembled.unwrap(), program.code_object().unwrap()];
        let [theirs, ours] = files.map(|file| CodeObject::parse(&file).unwrap().kernels.remove(1));
        assert_eq!(theirs.kernel, ours.kernel, "{target}");
    }
}

#[test]
fn objects_that_were_linked_together_keep_all_their_kernels() {
    let files = ["first", "second"].map(|name| {
        let mut program = programs::program(Target::GFX900);
        program.functions.drain(..2);
        program.data.clear();
        program.aliases.clear();
        program.functions[0].name = name.into();
        file_of(&assemble(&program.assembly().unwrap(), Triple::Hsa, program.target).unwrap())
    });
    let mut linker = Tool::Lld.command();
    linker.args(["-shared", "-o", "-"]).args(files.iter().map(|file| file.path()));
    let object = CodeObject::parse(&halfwave_test_support::run(&mut linker).unwrap()).unwrap();
    assert!(object.kernels.iter().map(|kernel| &kernel.name).eq(["first", "second"]));
}

#[test]
fn an_object_with_a_section_for_each_function_loads() {
    let function = |n| {
        format!(
            ".section .text.f{n},\"ax\"\n.type f{n},@function\nf{n}: s_add_u32 s0, s0, g@rel32@lo\n"
        )
    };
    let assembly: String = (0..3000).map(function).collect();
    let object = CodeObject::parse(&assemble(&assembly, Triple::Hsa, Target::GFX900).unwrap());
    assert_eq!(object.map(|object| object.functions().count()), Ok(3000));
}
