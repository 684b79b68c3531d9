//! Wait counts.

use halfwave_machine_code::Waitcnt;

use super::*;

fn waits(target: Target, kind: Kind, lines: &[Line]) -> Vec<String> {
    let insts = finish(target, kind, lines);
    let waits = insts.iter().filter(|inst| matches!(inst.opcode, SWaitcnt | SWaitcntVscnt));
    waits.map(|inst| inst.display(target).to_string()).collect()
}

fn uses(vgpr: u8) -> Line {
    op(VNotB32, &[V(50)], &[V(vgpr)])
}

fn store() -> Line {
    global(GlobalStoreDword, &[], &[V(100), V(60)])
}

/// Nothing is scheduled past it.
fn fixed() -> Line {
    op(SSetprio, &[], &[])
}

#[test]
fn loads_issued_together_share_a_wait() {
    let lines = [load(0), load(1), uses(0), uses(1), end()];
    assert_eq!(waits(Target::GFX900, Kind::Kernel, &lines), ["s_waitcnt vmcnt(0)"]);
}

#[test]
fn a_much_later_load_stays_in_flight() {
    let lines = [&[load(0)], &[fixed(); 60][..], &[load(1), fixed(), uses(0), end()]].concat();
    assert_eq!(waits(Target::GFX900, Kind::Kernel, &lines), ["s_waitcnt vmcnt(1)"]);
}

#[test]
fn loads_into_the_halves_of_one_register_need_no_wait_between_them() {
    let half = |opcode| global(opcode, &[V(0)], &[V(100)]);
    let lines = [half(GlobalLoadShortD16), half(GlobalLoadShortD16Hi), uses(0), end()];
    assert_eq!(waits(Target::GFX1100, Kind::Kernel, &lines), ["s_waitcnt vmcnt(0)"]);
}

#[test]
fn stores_count_in_vmcnt_only_before_gfx11() {
    let lines = [load(0), store(), fixed(), uses(0), end()];
    assert_eq!(waits(Target::GFX900, Kind::Kernel, &lines), ["s_waitcnt vmcnt(1)"]);
    assert_eq!(waits(Target::GFX1100, Kind::Kernel, &lines), ["s_waitcnt vmcnt(0)"]);
}

#[test]
fn a_join_keeps_the_smaller_count() {
    let lines = [load(0), store(), Branch(SCbranchExecz, 2), Label, store(), Label, uses(0), end()];
    assert_eq!(waits(Target::GFX900, Kind::Kernel, &lines), ["s_waitcnt vmcnt(1)"]);
}

#[test]
fn a_load_is_awaited_along_a_back_edge_and_before_its_register_is_overwritten() {
    let overwrite = op(VMovB32, &[V(0)], &[ZERO]);
    let lines = [overwrite, load(0), Branch(SCbranchExecnz, 0), Label, end()];
    assert_eq!(finish(Target::GFX900, Kind::Kernel, &lines)[0].opcode, SWaitcnt);
}

#[test]
fn a_flat_load_counts_twice_unless_it_is_known_to_be_global() {
    let flat = |space| Line::Access(inst(FlatLoadDword, &[V(0)], &[V(100)]), space, Order::Plain);
    let waits = |space| waits(Target::HAWAII, Kind::Kernel, &[flat(space), uses(0), end()]);
    assert_eq!(waits(AddressSpace::Flat), ["s_waitcnt vmcnt(0) lgkmcnt(0)"]);
    assert_eq!(waits(AddressSpace::Global), ["s_waitcnt vmcnt(0)"]);
}

#[test]
fn a_global_load_does_not_queue_behind_a_flat_one() {
    let flat = inst(FlatLoadDword, &[V(0)], &[V(100)]);
    let lines = [Line::Access(flat, AddressSpace::Flat, Order::Plain), load(0), end()];
    assert_eq!(waits(Target::GFX1100, Kind::Kernel, &lines), ["s_waitcnt vmcnt(0) lgkmcnt(0)"]);
}

#[test]
fn a_store_waits_for_a_scalar_load_that_it_may_change() {
    let scalar = |order| {
        Line::Access(inst(SLoadDword, &[S(4)], &[NONE, NONE, S(0)]), AddressSpace::Global, order)
    };
    let waits = |order| waits(Target::GFX900, Kind::Kernel, &[scalar(order), store(), end()]);
    assert_eq!(waits(Order::Plain), ["s_waitcnt lgkmcnt(0)"]);
    assert!(waits(Order::Invariant).is_empty());
}

#[test]
fn a_fence_keeps_only_the_counters_that_are_busy() {
    let target = Target::GFX1100;
    let fence = [
        Line::Plain(Waitcnt::ALL.inst(target)),
        op(SWaitcntVscnt, &[], &[Operand::Special(Special::Null)]),
        op(SBarrier, &[], &[]),
    ];
    let around =
        |access| waits(target, Kind::Kernel, &[&[access], &fence[..], &fence, &[end()]].concat());
    assert_eq!(around(load(0)), ["s_waitcnt vmcnt(0)"]);
    assert_eq!(around(store()), ["s_waitcnt_vscnt null, 0x0"]);
}

#[test]
fn a_requirement_waits_for_the_counters_of_its_accesses() {
    let after_both = |target, accesses| {
        let lines = [load(0), store(), Line::Wait(accesses), store(), end()];
        waits(target, Kind::Kernel, &lines)
    };
    let (vmcnt, vscnt) = ("s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0x0");
    let stores = Accesses { stores: true, ..Accesses::NONE };
    assert_eq!(after_both(Target::GFX900, stores), [vmcnt]);
    assert_eq!(after_both(Target::GFX1100, stores), [vscnt]);
    assert_eq!(after_both(Target::GFX1100, Accesses::ALL), [vmcnt, vscnt]);
    assert!(after_both(Target::GFX1100, Accesses::NONE).is_empty());
}

#[test]
fn a_callee_waits_on_entry_and_before_it_returns() {
    let expected = ["s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)", "s_waitcnt vmcnt(0)"];
    assert_eq!(waits(Target::GFX900, Kind::Callable, &[store(), ret()]), expected);
    assert_eq!(waits(Target::GFX900, Kind::Shader, &[load(0)]), expected[1..]);
}

#[test]
fn vccz_is_refreshed_after_a_scalar_load_on_gfx7() {
    let scalar = global(SLoadDword, &[S(4)], &[NONE, NONE, S(0)]);
    let compare = op(VCmpEqU32, &[VCC], &[V(0), V(1)]);
    let lines = [scalar, compare, Branch(SCbranchVccz, 2), Label, uses(0), Label, end()];
    let refreshes =
        |target| finish(target, Kind::Kernel, &lines).iter().any(|inst| inst.opcode == SMovB64);
    assert!(refreshes(Target::HAWAII) && !refreshes(Target::GFX900));
}

#[test]
fn a_load_to_lds_and_other_accesses_to_lds_wait_for_each_other() {
    let to_lds = op(GlobalLoadLdsDword, &[], &[V(100)]);
    let write = op(DsWriteB32, &[], &[V(0), V(1)]);
    let expected = "ds_write_b32 v0, v1; s_waitcnt lgkmcnt(0); global_load_lds_dword v[100:101], off; \
        s_waitcnt vmcnt(0); ds_write_b32 v0, v1; s_endpgm";
    check(Target::GFX942, Kind::Kernel, &[write, to_lds, write, end()], expected);
    let fence = Line::Wait(Accesses { lds: true, ..Accesses::NONE });
    let expected = "global_load_lds_dword v[100:101], off; s_waitcnt vmcnt(0); s_barrier; s_endpgm";
    check(Target::GFX942, Kind::Kernel, &[to_lds, fence, op(SBarrier, &[], &[]), end()], expected);
}
