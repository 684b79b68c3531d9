//! Proves on llc-22's code what the corpus does not reach: buffer atomics, struct buffers, loads to
//! LDS, directed rounding and preloaded arguments.

use halfwave_machine_code::Target;
use halfwave_simulator::check::check;
use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Options, Program};
use halfwave_test_support::llvm::code_object;

const LANES: usize = 32;
type Words = [u32; LANES];

/// Runs `body` in each lane `%id`, and gives the buffer `%data` and each lane's i32 `%result`.
/// `%raw` describes the first 96 bytes of the buffer, `%records` five records of 16, and `%n` is 7.
fn run(target: Target, body: &str, data: Words) -> (Words, Words) {
    // The range check of RDNA is picked by the descriptor.
    let [raw, records] =
        if target.generation().is_rdna() { [0x3101_6000, 0x1101_6000] } else { [0x2_7000; 2] };
    let text = format!(
        "@lds = addrspace(3) global [64 x i32] poison
        define amdgpu_kernel void @f(ptr addrspace(1) inreg %data, ptr addrspace(1) inreg %out, i32 inreg %n) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %at = shl i32 %id, 2
          %mine = getelementptr i32, ptr addrspace(1) %data, i32 %id
          %raw = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %data, i16 0, i64 96, i32 {raw})
          %records = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %data, i16 16, i64 5, i32 {records})
          {body}
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %result, ptr addrspace(1) %to
          ret void
        }}"
    );
    let program = Program::load(&code_object(text, target).unwrap()).unwrap();
    let findings = check(program.code_object());
    assert!(findings.iter().all(|finding| finding.beyond_llvm), "{target}: {findings:?}");
    let preloads = program.code_object().kernels[0].kernel.descriptor.preload_dwords > 0;
    assert_eq!(preloads, target.processor.kernarg_preload);
    // The second run enters at the prologue that older firmware needs.
    let [plain, perturbed] = [false, true].map(|perturb| {
        let mut device = Device::new(&program, Options { perturb, ..Options::default() });
        let buffers = [data, [0; LANES]]
            .map(|words| device.allocate(words.map(u32::to_le_bytes).as_flattened()));
        let dispatch = Dispatch {
            kernel: "f",
            workgroups: [1; 3],
            workgroup_size: [LANES as u32, 1, 1],
            dynamic_lds: 0,
            arguments: Arguments::Typed(&[
                Argument::Pointer(buffers[0]),
                Argument::Pointer(buffers[1]),
                Argument::I32(7),
            ]),
        };
        device.dispatch(&dispatch).unwrap_or_else(|error| panic!("{target}: {error}"));
        buffers.map(|buffer| {
            each(|lane| {
                u32::from_le_bytes(
                    device.read(buffer, 4 * LANES).unwrap().as_chunks().0[lane as usize],
                )
            })
        })
    });
    assert_eq!(plain, perturbed, "{target}");
    plain.into()
}

fn each(value: impl Fn(u32) -> u32) -> Words {
    std::array::from_fn(|lane| value(lane as u32))
}

#[test]
fn buffer_atomics_are_dropped_beyond_the_range() {
    type Update = fn(u32) -> u32;
    let updates: [(&str, Update); 12] = [
        ("swap", |_| 7),
        ("add", |old| old.wrapping_add(7)),
        ("sub", |old| old.wrapping_sub(7)),
        ("smin", |old| (old as i32).min(7) as u32),
        ("smax", |old| (old as i32).max(7) as u32),
        ("umin", |old| old.min(7)),
        ("umax", |old| old.max(7)),
        ("and", |old| old & 7),
        ("or", |old| old | 7),
        ("xor", |old| old ^ 7),
        ("inc", |old| if old >= 7 { 0 } else { old + 1 }),
        ("dec", |old| if old == 0 || old > 7 { 7 } else { old - 1 }),
    ];
    let old = |lane: u32| lane.wrapping_sub(4);
    for target in Target::PRIMARY {
        for (name, update) in updates {
            let body = format!(
                "%result = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.{name}.i32(i32 %n, ptr addrspace(8) %raw, i32 %at, i32 0, i32 0)"
            );
            let after = each(|lane| if lane < 24 { update(old(lane)) } else { old(lane) });
            let returned = each(|lane| if lane < 24 { old(lane) } else { 0 });
            assert_eq!(run(target, &body, each(old)), (after, returned), "{target}: {name}");
        }
    }
}

#[test]
fn wide_and_float_buffer_atomics_update_their_lanes() {
    let swap = "%wide = shl i32 %id, 3
        %old = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i64(i64 -1, i64 u0x300000002, ptr addrspace(8) %raw, i32 %wide, i32 0, i32 0)
        %result = trunc i64 %old to i32";
    let add = "%old = call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.f32(float 0.5, ptr addrspace(8) %raw, i32 0, i32 0, i32 0)
        %result = fptoui float %old to i32";
    for target in Target::PRIMARY {
        let swapped = each(|lane| if lane / 2 == 1 { u32::MAX } else { lane });
        assert_eq!(
            run(target, swap, each(|lane| lane)),
            (swapped, each(|lane| if lane < 12 { 2 * lane } else { 0 }))
        );
    }
    for target in [Target::GFX942, Target::GFX1100] {
        assert_eq!(run(target, add, [0; LANES]).0[0], 16f32.to_bits());
    }
}

#[test]
fn a_struct_buffer_is_indexed_by_its_stride_and_checked_by_its_records() {
    let body = "%index = lshr i32 %id, 1
        %offset = and i32 %at, 4
        %field = add i32 %offset, 8
        %result = call i32 @llvm.amdgcn.struct.ptr.buffer.load.i32(ptr addrspace(8) %records, i32 %index, i32 %field, i32 0, i32 0)";
    for target in Target::PRIMARY {
        let expected = each(|lane| if lane / 2 < 5 { lane / 2 * 4 + 2 + lane % 2 } else { 0 });
        assert_eq!(run(target, body, each(|lane| lane)).1, expected, "{target}");
    }
}

#[test]
fn a_load_to_lds_fills_a_dword_for_each_lane() {
    let read = "%other = sub i32 32, %id
        %from = getelementptr i32, ptr addrspace(3) @lds, i32 %other
        %result = load i32, ptr addrspace(3) %from";
    let buffer = format!(
        "call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %raw, ptr addrspace(3) @lds, i32 4, i32 %at, i32 0, i32 4, i32 0)\n{read}"
    );
    let global = format!(
        "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %mine, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @lds, i32 1), i32 2, i32 0, i32 0)\n{read}"
    );
    let value = |lane| 0x1_8000 + lane;
    for target in [Target::GFX900, Target::GFX942] {
        let expected = each(|lane| if 32 - lane < 24 { value(32 - lane) } else { 0 });
        assert_eq!(run(target, &buffer, each(value)).1, expected, "{target}");
        assert_eq!(
            run(target, &global, each(value)).1,
            each(|lane| 0x8000 + 31 - lane),
            "{target}"
        );
    }
}

#[test]
fn directed_conversions_round_their_way() {
    let narrow = |direction| {
        format!(
            "%single = load float, ptr addrspace(1) %mine
            %half = call half @llvm.fptrunc.round.f16.f32(float %single, metadata !\"round.{direction}\")
            %bits = bitcast half %half to i16
            %result = zext i16 %bits to i32"
        )
    };
    // Just beyond 1 and -1 in turn.
    let data = each(|lane| lane << 31 | 0x3f80_0001);
    for target in [Target::GFX900, Target::GFX942, Target::GFX1100] {
        for (direction, expected) in [
            ("upward", [0x3c01, 0xbc00]),
            ("downward", [0x3c00, 0xbc01]),
            ("towardzero", [0x3c00, 0xbc00]),
        ] {
            assert_eq!(
                run(target, &narrow(direction), data).1[..2],
                expected,
                "{target}: {direction}"
            );
        }
    }
}
