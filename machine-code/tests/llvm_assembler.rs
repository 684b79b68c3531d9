//! The table, encoder, printer and object writer against LLVM 22's assembler and linker.

mod support {
    pub mod instructions;
    pub mod llvm;
    pub mod programs;
}

use std::collections::BTreeMap;
use std::fs;

use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::*;
use support::llvm::{Scratch, tool, try_tool};
use support::{instructions, programs};

/// For each line, the bytes that llvm-mc makes of it or its complaint.
fn assemble_lines(lines: &[String], target: Target) -> Vec<Result<Vec<u8>, String>> {
    let scratch = Scratch::new();
    let path = scratch.path("lines.s");
    fs::write(&path, lines.join("\n")).unwrap();
    let output = try_tool(
        "llvm-mc-22",
        &["-triple=amdgcn", "-mcpu", target.processor.name, "-show-encoding", &path],
    );
    let (printed, complaints) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let complaint = |line: &str| {
        let (number, message) = line.strip_prefix(&path)?[1..].split_once(':')?;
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

/// LLVM's parser refuses a few constants that the hardware takes and no compiler would want.
fn has_a_spelling(inst: &Inst, target: Target) -> bool {
    let info = inst.opcode.info();
    inst.srcs.iter().zip(info.srcs).all(|(&src, slot)| match src {
        Operand::Inline(240..) if inst.form == Form::Sdwa => slot.ty != OperandType::I16,
        Operand::Inline(248) if inst.form == Form::LongDpp => slot.ty.is_float(),
        Operand::Inline(248) => info.matrix.is_none_or(|matrix| matrix.class != MatrixClass::Wmma),
        Operand::Literal(bits) if inst.opcode == Opcode::VDot2cF32F16 => {
            Operand::inline(bits.into(), slot.ty, target).is_none()
        }
        _ => true,
    })
}

#[test]
fn every_row_assembles_to_our_bytes() {
    let mut failures = BTreeMap::new();
    for processor in Processor::ALL {
        let target = Target::new(processor);
        let mut samples =
            instructions::samples(target, if Target::PRIMARY.contains(&target) { 40 } else { 3 });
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
            let mut words = Vec::new();
            encode(code, target, &mut words).unwrap();
            let ours: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
            let problem = match theirs {
                Ok(theirs) if theirs == ours => continue,
                Ok(theirs) => format!("ours {ours:02x?}, theirs {theirs:02x?}"),
                Err(complaint) => complaint,
            };
            failures
                .entry((processor.name, code[0].opcode, code[0].form as u8))
                .or_insert(format!("{target}: {line}: {problem}\n"));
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
fn assembly_files_give_the_same_code_object() {
    let ids = [
        "hawaii",
        "gfx900",
        "gfx900:xnack-",
        "gfx942",
        "gfx942:sramecc-:xnack+",
        "gfx1100",
        "gfx1102:cumode+",
        "gfx1151",
    ];
    for target in ids.map(|id| id.parse::<Target>().unwrap()) {
        let program = programs::program(target);
        let scratch = Scratch::new();
        let [source, object, linked, own] =
            ["a.s", "a.o", "a.so", "own.so"].map(|name| scratch.path(name));
        fs::write(&source, program.assembly().unwrap()).unwrap();
        fs::write(&own, program.code_object().unwrap()).unwrap();
        let features = target
            .to_string()
            .split(':')
            .skip(1)
            .map(|feature| {
                let (name, sign) = feature.split_at(feature.len() - 1);
                format!("{sign}{name}")
            })
            .collect::<Vec<_>>()
            .join(",");
        let (cpu, features) = (target.processor.name, format!("-mattr={features}"));
        tool(
            "llvm-mc-22",
            &[
                "-triple=amdgcn-amd-amdhsa",
                "-mcpu",
                cpu,
                &features,
                "-filetype=obj",
                &source,
                "-o",
                &object,
            ],
        );
        tool("ld.lld-22", &["-shared", &object, "-o", &linked]);

        let [unlinked, theirs, ours] = [&object, &linked, &own]
            .map(|path| CodeObject::parse(&fs::read(path).unwrap()).unwrap());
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

        let read = try_tool("llvm-readelf-22", &["--all", &own]);
        assert_eq!(String::from_utf8_lossy(&read.stderr), "");
        let report = String::from_utf8_lossy(&read.stdout);
        assert!(report.contains("hidden_group_size_y") && !report.contains("Invalid"), "{report}");
    }
}

#[test]
fn a_code_object_without_data_lists_no_empty_section() {
    let mut program = programs::program(Target::GFX1100);
    program.functions.drain(..2);
    program.data.clear();
    let scratch = Scratch::new();
    let path = scratch.path("own.so");
    fs::write(&path, program.code_object().unwrap()).unwrap();
    let read = try_tool("llvm-readelf-22", &["--all", &path]);
    let report = String::from_utf8_lossy(&read.stdout);
    assert_eq!(String::from_utf8_lossy(&read.stderr), "");
    assert!(
        report.contains("1.kd")
            && [".rela.dyn", ".data", ".bss"].iter().all(|name| !report.contains(name)),
        "{report}"
    );
}

#[test]
fn occupancy_is_what_llc_reports() {
    let kernels = [
        (24, 10, 0, 64),
        (65, 10, 0, 256),
        (100, 70, 0, 256),
        (129, 90, 0, 128),
        (256, 10, 0, 64),
        (8, 80, 0, 256),
        (8, 10, 16384, 256),
        (8, 10, 32768, 64),
        (8, 10, 0, 1024),
        (8, 10, 0, 192),
    ];
    let mut source = String::new();
    for (index, (vgprs, sgprs, lds, size)) in kernels.into_iter().enumerate() {
        let (v, s) = (vgprs - 1, sgprs - 1);
        source += &format!(
            "define amdgpu_kernel void @k{index}() \"amdgpu-flat-work-group-size\"=\"{size},{size}\" \"amdgpu-lds-size\"=\"{lds}\" {{
               call void asm sideeffect \"\", \"~{{v{v}}},~{{s{s}}}\"()
               ret void
             }}\n"
        );
    }
    let scratch = Scratch::new();
    let path = scratch.path("kernels.ll");
    fs::write(&path, source).unwrap();
    for target in Processor::ALL.map(Target::new) {
        let assembly = tool(
            "llc-22",
            &["-mtriple=amdgcn-amd-amdhsa", "-mcpu", target.processor.name, &path, "-o", "-"],
        );
        let figures = |name: &'static str| {
            assembly
                .lines()
                .filter_map(move |line| line.strip_prefix(name)?.trim().parse::<u32>().ok())
        };
        let used = figures("; NumVgprs:").zip(figures("; TotalNumSgprs:")).zip(kernels);
        let ours = used.map(|((vgprs, sgprs), (.., lds_bytes, workgroup_size))| {
            target.occupancy(Resources { sgprs, vgprs, agprs: 0, lds_bytes, workgroup_size })
        });
        let theirs: Vec<_> = figures("; Occupancy:").collect();
        assert_eq!(
            (ours.collect::<Vec<_>>(), kernels.len()),
            (theirs.clone(), theirs.len()),
            "{target}"
        );
    }
}
