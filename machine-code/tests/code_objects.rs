//! Writing code objects, and loading them back, whole and damaged.

mod support {
    pub mod programs;
}

use halfwave_machine_code::object::*;
use halfwave_machine_code::*;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use support::programs::{self, program};

#[test]
fn what_is_written_loads_back() {
    for target in Target::PRIMARY {
        let program = program(target);
        let object = CodeObject::parse(&program.code_object().unwrap()).unwrap();
        programs::assert_linked(&object);
        assert_eq!(object.target, target);
        assert_eq!(object.symbol(programs::TABLE).unwrap().linkage, Linkage::Local);

        let (written, loaded) = (
            program.functions[1].kernel.as_ref().unwrap(),
            object.kernel(programs::KERNEL).unwrap(),
        );
        let (ours, granted) = (written.descriptor, loaded.kernel.descriptor);
        assert!(
            granted.sgprs >= ours.sgprs
                && granted.vgprs >= ours.vgprs
                && granted.agprs >= ours.agprs
        );
        let descriptor = Descriptor {
            sgprs: ours.sgprs,
            vgprs: ours.vgprs,
            agprs: ours.agprs,
            special_sgprs: ours.special_sgprs,
            // Without the mode, these bits have no place in a descriptor.
            float_mode: if target.processor.ieee_mode {
                granted.float_mode
            } else {
                ours.float_mode
            },
            ..granted
        };
        assert_eq!(&Kernel { descriptor, ..loaded.kernel.clone() }, written);
        assert_eq!(
            (loaded.entry, loaded.entry % 256, loaded.descriptor_address % 64),
            (object.symbol(programs::KERNEL).unwrap().address, 0, 0)
        );
        assert_eq!(
            (loaded.reported.lds_bytes, loaded.reported.scratch_bytes, loaded.launch.wave_size),
            (1000, 48, target.wave_size())
        );
    }
}

#[test]
fn an_empty_program_loads() {
    let file = Program::new(Target::GFX900, vec![]).code_object().unwrap();
    assert_eq!(CodeObject::parse(&file).unwrap().symbols, []);
}

#[test]
fn empty_data_lies_inside_a_segment() {
    let mut program = program(Target::GFX900);
    program.data[2].size = 0;
    let object = CodeObject::parse(&program.code_object().unwrap()).unwrap();
    let empty = object.symbol("zeros").unwrap();
    assert!(empty.size == 0 && object.segment(empty.address, 1).is_some());
}

#[test]
fn a_run_of_zeros_takes_one_line_of_assembly() {
    let mut program = program(Target::GFX900);
    program.data[2].bytes = [&[0; 4000][..], &[7]].concat();
    assert!(program.assembly().unwrap().contains(".zero 4000\n    .byte 0x07\n    .zero 999\n"));
}

#[test]
fn an_oversized_entry_of_the_metadata_is_refused() {
    let loaded = |name_bytes| {
        let mut program = program(Target::GFX900);
        let kernel = program.functions[1].kernel.as_mut().unwrap();
        kernel.arguments[0].name = Some("x".repeat(name_bytes));
        CodeObject::parse(&program.code_object().unwrap()).map(|object| object.kernels.len())
    };
    assert_eq!(loaded(4_000_000), Ok(2));
    assert_eq!(
        loaded(5_000_000).unwrap_err().to_string(),
        "the code object has more than 4194304 bytes in one entry of its metadata"
    );
}

#[test]
fn system_inputs_move_up_on_gfx1100() {
    let first = |target| {
        let inputs: Inputs = [Input::KernargSegmentPtr, Input::WorkgroupIdX].into_iter().collect();
        let descriptor =
            Descriptor { inputs, user_sgprs: inputs.user_sgprs(target), ..Descriptor::default() };
        [Input::KernargSegmentPtr, Input::WorkgroupIdX, Input::WorkgroupIdY]
            .map(|input| descriptor.input_sgpr(input, target))
    };
    assert_eq!(
        [first(Target::GFX942), first(Target::GFX1100)],
        [[Some(0), Some(2), None], [Some(0), Some(15), None]]
    );
}

#[test]
fn malformed_programs_are_refused() {
    fn kernel(program: &mut Program) -> &mut Kernel {
        program.functions[2].kernel.as_mut().unwrap()
    }
    let refused = |damage: fn(&mut Program), expected: &str| {
        let mut program = program(Target::GFX1100);
        damage(&mut program);
        let error = program.code_object().unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(program.assembly(), Err(error));
    };
    refused(|p| p.data[1].name = "v0".into(), "symbol \"v0\" is defined twice");
    refused(|p| p.data[1].name = "1.kd".into(), "symbol \"1.kd\" is defined twice");
    refused(|p| p.data[1].name = "a\0b".into(), "NUL");
    refused(|p| p.data[1].alignment = 512, "alignment");
    refused(|p| p.functions[0].alignment = 3, "alignment");
    refused(|p| p.aliases[0].name = "zeros".into(), "symbol \"zeros\" is defined twice");
    refused(|p| p.aliases[0].part = Some(0..4), "lies in no data");
    refused(|p| p.aliases[1].part = Some(30..33), "lies in no data");
    refused(|p| p.data[1].pointers[0].offset = 12, "a pointer that overlaps");
    refused(|p| p.data[1].pointers[0].referent = Referent::Data(9), "a pointer to nothing");
    refused(|p| p.data[2].size = u64::MAX, "more than");
    refused(|p| p.functions[0].references[0].inst = 1, "wrong instruction");
    refused(
        |p| p.functions[0].references[0].referent = Referent::Function(4),
        "a reference to nothing",
    );
    refused(
        |p| p.functions[0].code[1].mods.imm = -1,
        "in \"v0\": cannot encode instruction 1, `s_nop -1`",
    );
    refused(|p| kernel(p).descriptor.vgprs = 257, "more registers");
    refused(|p| kernel(p).descriptor.user_sgprs = 2, "user SGPR count");
    refused(|p| kernel(p).descriptor.kernarg_bytes = 16, "an argument outside");
    refused(|p| kernel(p).max_workgroup_size = 0, "workgroup size");
}

#[test]
fn foreign_files_are_refused_by_name() {
    let patched = |offset: usize, byte| {
        let mut file = program(Target::GFX900).code_object().unwrap();
        file[offset] = byte;
        CodeObject::parse(&file).unwrap_err()
    };
    assert!(matches!(patched(0, 0), LoadError::Elf(_)));
    assert_eq!(
        [patched(8, 1), patched(18, 62), patched(48, 0x33)],
        [LoadError::Version(3), LoadError::NotAmdgpu, LoadError::Processor(0x133)]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_files_load_soundly_or_not_at_all(damage in prop::collection::vec(any::<(Index, u8)>(), 1..12), relocatable: bool) {
        let mut file = program(Target::GFX900).code_object().unwrap();
        file[16] = if relocatable { 1 } else { 3 };
        for (place, byte) in damage {
            *place.get_mut(&mut file) = byte;
        }
        if let Ok(object) = CodeObject::parse(&file) {
            let size = object.image(1 << 40).len() as u64;
            prop_assert!(object.symbols.iter().all(|s| s.address + s.size <= size && object.bytes(s).len() as u64 <= s.size));
            prop_assert!(object.kernels.iter().all(|kernel| kernel.entry < size));
        }
    }
}
