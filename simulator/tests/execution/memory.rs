//! Addressing, bounds, range checks and atomics.

use halfwave_simulator::Space;

use crate::support::*;

/// Runs `body` in the lanes of `exec`, with a descriptor of `records` bytes of a 16-byte buffer
/// in `s[16:19]`. Its first two words are also the buffer's address.
fn on_buffer(
    target: Target,
    body: &[Inst],
    records: u32,
    exec: u64,
    vgprs: &[Lanes],
) -> Result<(Returned, Vec<u8>), Error> {
    let program = function(target, body);
    let mut device = Device::new(&program, Options::default());
    let address = device.allocate(&std::array::from_fn::<u8, 16, _>(|index| 0x80 + index as u8));
    let sgprs =
        &[(16, address as u32), (17, (address >> 32) as u32), (18, records), (19, 0x3002_7000)];
    let returned = device.call(&Call { exec, vgprs, sgprs, ..Call::new("f") })?;
    Ok((returned, device.read(address, 16)?.to_vec()))
}

#[test]
fn a_half_load_keeps_the_other_half_only_where_documented() {
    let load = op(GlobalLoadSbyteD16Hi, [v(0)], [v(1), NONE, s(16)]).with_imm(1);
    let run = |target| {
        on_buffer(target, &[load], 0, 1, &[[0x1234_5678; 64], [0; 64]]).unwrap().0.vgprs[0][0]
    };
    assert_eq!(run(Target::GFX900), 0xff81_5678);
    assert!(run(Target::GFX942) >> 16 == 0xff81 && run(Target::GFX942) != 0xff81_5678);
}

#[test]
fn an_access_past_a_buffer_names_the_instruction() {
    let store = op(GlobalStoreDword, [], [v(0), v(0), s(16)]);
    let error =
        on_buffer(Target::GFX900, &[control(SNop, 0), store], 0, 1, &[[13; 64]]).unwrap_err();
    assert!(error.to_string().contains("f+0x4 `global_store_dword v0, v0, s[16:17]`"), "{error}");
    assert!(matches!(
        error,
        Error::Fault { fault: Fault::OutOfBounds { space: Space::Global, size: 4, .. }, .. }
    ));
    let load = op(GlobalLoadDword, [v(0)], [v(0), NONE, s(16)]);
    for offset in [13, 16, -4] {
        assert!(matches!(
            fault(on_buffer(Target::GFX900, &[load], 0, 1, &[[offset as u32; 64]])),
            Fault::OutOfBounds { .. }
        ));
    }
}

#[test]
fn a_range_check_drops_dwords_one_by_one() {
    for target in Target::PRIMARY {
        let zero = if target.processor.buffer_inline_offset { int(0) } else { Operand::NULL };
        let load = op(BufferLoadDwordx2, [v(0)], [v(2), NONE, s(16), zero]);
        let store = op(BufferStoreDword, [], [v(2), v(3), s(16), zero]);
        let vgprs = [[7; 64], [7; 64], each(|lane| 4 * lane), [0; 64]];
        let (returned, buffer) = on_buffer(target, &[load, store], 8, !0, &vgprs).unwrap();
        assert_eq!(returned.vgprs[0][..3], [0x8382_8180, 0x8786_8584, 0]);
        assert_eq!(returned.vgprs[1][..3], [0x8786_8584, 0, 0]);
        assert_eq!(buffer[7..9], [0, 0x88]);
    }
}

#[test]
fn atomics_go_lane_by_lane_and_must_be_aligned() {
    let add = with(op(GlobalAtomicAdd, [v(0)], [v(1), v(0), s(16)]), |mods| mods.cache.glc = true);
    let (returned, buffer) =
        on_buffer(Target::GFX900, &[add], 0, 0b111, &[[1; 64], [0; 64]]).unwrap();
    assert_eq!(
        (&returned.vgprs[0][..3], buffer[0]),
        (&[0x8382_8180, 0x8382_8181, 0x8382_8182][..], 0x83)
    );
    assert!(matches!(
        fault(on_buffer(Target::GFX900, &[add], 0, 1, &[[1; 64], [2; 64]])),
        Fault::Misaligned { alignment: 4, .. }
    ));
}

#[test]
fn compare_and_swap_in_lds_on_every_generation() {
    for target in Target::PRIMARY {
        let body = [op(SMovB32, [M0], [int(-1)]), op(DsCmpstRtnB32, [v(0)], [v(0), v(1), v(2)])];
        let vgprs = &[[0; 64], each(|lane| 10 + lane), [5; 64]];
        let returned =
            call(target, &body, Call { exec: 3, vgprs, lds: &[5, 0, 0, 0], ..Call::new("f") })
                .unwrap();
        assert_eq!((&returned.vgprs[0][..2], returned.lds[0]), (&[5, 10][..], 10));
    }
}

#[test]
fn the_scalar_cache_does_not_see_stores() {
    let store = op(GlobalStoreDword, [], [v(0), v(0), s(16)]);
    let load = op(SLoadDword, [s(20)], [NONE, NONE, s(16)]);
    let run =
        |body: &[Inst]| on_buffer(Target::GFX900, body, 0, 1, &[[0; 64]]).unwrap().0.sgprs[20];
    assert_eq!(run(&[store, load]), 0x8382_8180);
    assert_eq!(run(&[store, Inst::new(SDcacheInv), load]), 0);
}

#[test]
fn the_scalar_cache_keeps_both_pages_that_a_store_straddles() {
    let store = op(GlobalStoreDwordx2, [], [v(0), v(0), s(16)]);
    let load = op(SLoadDwordx2, [s(20)], [NONE, NONE, s(16)]).with_imm(1020);
    let program = function(Target::GFX900, &[store, load]);
    let mut device = Device::new(&program, Options::default());
    let address = device.allocate(&[1; 1028]);
    let sgprs = &[(16, address as u32), (17, (address >> 32) as u32)];
    let call = Call { vgprs: &[[1020; 64], [7; 64]], sgprs, ..Call::new("f") };
    assert_eq!(device.call(&call).unwrap().sgprs[20..22], [0x0101_0101; 2]);
    assert_eq!(device.call(&call).unwrap().sgprs[20..22], [1020, 7]);
}

#[test]
fn hawaii_checks_lds_against_m0_and_alignment() {
    let (limit, load) = (op(SMovB32, [M0], [int(-1)]), op(DsReadB32, [v(0)], [v(0)]));
    let run = |target, body: &[Inst], address| {
        call(target, body, Call { vgprs: &[[address; 64]], lds: &[0; 16], ..Call::new("f") })
    };
    assert!(matches!(fault(run(Target::HAWAII, &[load], 4)), Fault::Addressing(_)));
    assert!(matches!(fault(run(Target::HAWAII, &[limit, load], 2)), Fault::Misaligned { .. }));
    assert!(
        run(Target::HAWAII, &[limit, load], 4).is_ok() && run(Target::GFX900, &[load], 2).is_ok()
    );
    assert!(matches!(
        fault(run(Target::GFX900, &[load], 16)),
        Fault::OutOfBounds { space: Space::Lds, .. }
    ));
}

#[test]
fn a_two_address_load_may_overwrite_its_address() {
    let load = op(DsRead2B32, [v(0)], [v(0)]).with_imm(2 | 1 << 8);
    let lds = [0u32, 0, 22, 33].map(u32::to_le_bytes);
    let returned = call(
        Target::GFX900,
        &[load],
        Call { vgprs: &[[4; 64]], lds: lds.as_flattened(), ..Call::new("f") },
    )
    .unwrap();
    assert_eq!((returned.vgprs[0][0], returned.vgprs[1][0]), (33, 22));
}

#[test]
fn buffer_scratch_counts_its_scalar_offset_per_wave() {
    let load = op(BufferLoadDword, [v(0)], [NONE, NONE, s(0), s(16)]);
    let run = |offset| {
        call(
            Target::GFX900,
            &[load],
            Call {
                sgprs: &[(16, offset)],
                private: &[[0; 64], each(|lane| lane)],
                ..Call::new("f")
            },
        )
    };
    assert_eq!(run(4 * 64).unwrap().vgprs[0], each(|lane| lane));
    assert!(matches!(fault(run(4)), Fault::Addressing(_)));
}

#[test]
fn flat_addresses_reach_scratch_and_lds_through_their_apertures() {
    let through = |aperture| {
        let body = [
            op(SMovB64, [s(16)], [Operand::Special(aperture)]),
            op(VMovB32, [v(1)], [s(17)]),
            op(FlatLoadUbyte, [v(0)], [v(0)]),
        ];
        let arguments =
            Call { vgprs: &[[0; 64]], private: &[each(|lane| lane)], lds: &[99], ..Call::new("f") };
        call(Target::GFX900, &body, arguments).unwrap().vgprs[0]
    };
    assert_eq!(through(Special::PrivateBase), each(|lane| lane));
    assert_eq!(through(Special::SharedBase), [99; 64]);
}

#[test]
fn scratch_addresses_that_hardware_gets_wrong_are_faults() {
    let load = op(ScratchLoadUbyte, [v(0)], [v(0), NONE, s(16)]);
    let run = |target, vector: i32, scalar| {
        call(
            target,
            &[load],
            Call { vgprs: &[[vector as u32; 64]], sgprs: &[(16, scalar)], ..Call::new("f") },
        )
    };
    assert!(run(Target::GFX942, 2, 2).is_ok() && run(Target::GFX1100, 2, 1).is_ok());
    assert!(matches!(fault(run(Target::GFX1100, 2, 2)), Fault::Addressing(_)));
    assert!(matches!(fault(run(Target::GFX942, -4, 8)), Fault::Addressing(_)));
}
