//! Target ids and occupancy.

use halfwave_machine_code::*;

#[test]
fn target_ids_parse_and_print() {
    assert_eq!(["hawaii", "gfx701"].map(str::parse), [Ok(Target::HAWAII), Ok(Target::HAWAII)]);
    assert_eq!(
        Target::PRIMARY.map(Target::elf_flags),
        [0x23, 0x12c, 0x52f, 0x53f, 0x54c, 0x54f, 0x36, 0x41, 0x4e, 0x41, 0x4e]
    );
    let target: Target = "gfx942:xnack-:sramecc+".parse().unwrap();
    assert_eq!(
        (target.to_string().as_str(), target.elf_flags()),
        ("gfx942:sramecc+:xnack-", 0xe4c)
    );
    assert_eq!(Target::from_elf_flags(0xe4c), Some(target));
    assert!(!"gfx1100:cumode+".parse::<Target>().unwrap().wgp_mode());
    assert_eq!("gfx12-generic".parse::<Target>().unwrap().elf_flags(), 0x100_0059);
    for target in Target::PRIMARY {
        assert_eq!(target.full_name().parse(), Ok(target));
    }
}

#[test]
fn bad_target_ids_name_their_fault() {
    let fault = |id: &str| id.parse::<Target>().unwrap_err().to_string();
    assert!(
        fault("gfx1010")
            .starts_with("unknown processor `gfx1010`; expected one of kaveri, hawaii, gfx702,")
    );
    assert!(fault("gfx900:xnack").starts_with("unknown target feature `xnack`"));
    assert_eq!(fault("gfx942:wavefrontsize64-"), "gfx942 has no `wavefrontsize32` feature");
    assert_eq!(fault("hawaii:xnack+"), "hawaii has no `xnack` feature");
    assert_eq!(fault("gfx900:xnack+:xnack-"), "target feature `xnack` is given twice");
}

#[test]
fn only_amdgcn_triples_are_taken() {
    let target = |triple: &str| Target::from_triple(&triple.parse().unwrap(), "gfx900");
    assert_eq!(target("amdgcn-amd-amdhsa"), Ok(Target::GFX900));
    assert!(matches!(target("x86_64-unknown-linux-gnu"), Err(TargetError::UnsupportedTriple(_))));
}

#[test]
fn budgets_are_the_most_registers_that_keep_the_waves() {
    for target in Processor::ALL.map(Target::new) {
        let (processor, special) =
            (target.processor, SpecialSgprs { vcc: true, flat_scratch: false });
        let waves = |vgprs, sgprs: u32| {
            target.occupancy(Resources {
                vgprs,
                sgprs: sgprs + target.extra_sgprs(special),
                ..Resources::default()
            })
        };
        for wanted in 1..=processor.max_waves {
            let (vector, scalar) =
                (target.vector_budget(wanted), target.scalar_budget(wanted, special));
            assert!(waves(vector, scalar) >= wanted);
            assert!(vector == processor.vgprs + processor.agprs || waves(vector + 1, 0) < wanted);
            assert!(scalar == processor.sgprs || waves(0, scalar + 1) < wanted);
        }
    }
}

#[test]
fn on_hawaii_the_named_registers_come_out_of_the_budget() {
    let used = SpecialSgprs { vcc: true, flat_scratch: true };
    assert_eq!(
        [Target::HAWAII, Target::GFX900, Target::GFX1100]
            .map(|target| target.scalar_budget(1, used)),
        [100, 102, 106]
    );
}

#[test]
fn a_workgroup_must_fit_whole() {
    let waves = |vgprs, lds_bytes, workgroup_size| {
        Target::GFX900.occupancy(Resources {
            vgprs,
            lds_bytes,
            workgroup_size,
            ..Resources::default()
        })
    };
    assert_eq!(
        [waves(64, 0, 1024), waves(65, 0, 1024), waves(8, 16384, 256), waves(8, 65537, 256)],
        [4, 0, 4, 0]
    );
    assert_eq!(
        Target::PRIMARY.map(|target| target.vector_budget(target.min_waves(1024))),
        [64, 64, 64, 128, 128, 128, 128, 192, 192, 192, 192]
    );
}

#[test]
fn longer_waves_share_the_same_vector_file() {
    let long = Target { wave: WaveSize::Wave64, ..Target::GFX1100 };
    assert_ne!(long, Target::GFX1100);
    assert_eq!((long.wave_size(), long.mask_dwords()), (64, 2));
    assert_eq!(
        (long.vector_file(), long.vgpr_granule(), long.vgpr_descriptor_granule()),
        (768, 12, 4)
    );
}

#[test]
fn every_mfma_has_wait_states() {
    for target in Processor::ALL.map(Target::new) {
        for &opcode in Opcode::ALL.iter().filter(|&&op| op.info().is_mfma() && target.has(op)) {
            let states = target.processor.hazards.wait_states;
            let row = states.and_then(|states| states.after_matrix(&Inst::new(opcode), target));
            assert!(row.is_some(), "{opcode:?} on {target}");
        }
    }
}

#[test]
fn a_wait_is_encoded_as_the_counters_say() {
    let text = |target: Target| {
        let counters = target.processor.counters;
        let waits = counters.encode(counters.drain(Accesses::ALL.events()));
        waits.map(|inst| inst.display(target).to_string()).collect::<Vec<_>>()
    };
    let both = "s_waitcnt vmcnt(0) lgkmcnt(0)";
    assert_eq!(text(Target::GFX900), [both]);
    assert_eq!(text(Target::GFX1100), [both, "s_waitcnt_vscnt null, 0x0"]);
    assert_eq!(
        text(Target::GFX1201),
        ["s_wait_loadcnt_dscnt 0", "s_wait_storecnt 0", "s_wait_kmcnt 0"]
    );

    for target in Target::PRIMARY {
        let counters = target.processor.counters;
        for (index, counter) in counters.all.iter().enumerate() {
            for count in 0..counter.limit() {
                let mut counts = Counts::NONE;
                counts[index] = count;
                let decoded: Vec<_> =
                    counters.encode(counts).map(|inst| counters.decode(&inst)).collect();
                assert_eq!(decoded, [counts], "{}({count}) on {target}", counter.name);
            }
        }
    }
}

#[test]
fn vmcnt_covers_stores_unless_they_have_their_own_counter() {
    let accesses =
        |target| Accesses::of_waitcnt(Waitcnt { vm: 3, ..Waitcnt::NONE }.encode(target), target);
    assert_eq!(accesses(Target::GFX900), Accesses { lds: false, ..Accesses::ALL });
    assert_eq!(accesses(Target::GFX1100), Accesses { loads: true, ..Accesses::NONE });
}
