//! Merges loads or stores of neighbouring bytes within a block into wider ones.
//!
//! It takes swept code, in which neighbours share their base. A merged load stands where the first
//! of its parts did, and a merged store where the last did. A group of accesses is closed as soon
//! as something comes that its members could not be moved across.

use crate::expr::Role;
use crate::footprint::Footprint;
use crate::simplify::Simplifier;
use crate::{bytes, edit};
use cranelift_codegen::ir::Inst;
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{Access, AccessKind, AddressSpace, Builder, Facts, Flags, Function};
use smallvec::SmallVec;

/// The widest per-lane access, in bytes.
const WIDEST: u32 = 16;
/// The widest scalar load.
const WIDEST_SCALAR: u32 = 64;
/// How many groups are open at once.
const MOST_GROUPS: usize = 16;
/// The most members of a group.
const MOST_MEMBERS: usize = 256;

#[derive(Clone, Copy, Debug)]
struct Member {
    inst: Inst,
    /// Its place among the members, in the order of the code.
    turn: u32,
    offset: i32,
    size: u32,
    align: u32,
}

impl Member {
    fn end(&self) -> i64 {
        i64::from(self.offset) + i64::from(self.size)
    }
}

#[derive(Debug)]
struct Group {
    /// The first member's access.
    access: Access,
    flags: Flags,
    invariant: bool,
    widest: u32,
    /// The span of the members.
    touched: Footprint,
    /// For loads, the span of the same base that has been stored to since the first.
    stored: Option<(i64, i64)>,
    members: SmallVec<[Member; 4]>,
}

impl Group {
    fn loads(&self) -> bool {
        self.access.kind == AccessKind::Load
    }

    /// Whether the group can stay open across another access.
    fn survives(&mut self, function: &Function, other: &Footprint, loads: bool) -> bool {
        let same_base = (self.touched.space, self.touched.base) == (other.space, other.base);
        match (self.loads(), same_base) {
            (true, _) if loads || self.invariant => true,
            (true, true) => {
                let span = (other.start, other.end);
                self.stored = Some(hull(self.stored.unwrap_or(span), span));
                true
            }
            (false, true) => {
                self.members.iter().all(|m| m.end() <= other.start || other.end <= m.offset.into())
            }
            // Later members may lie anywhere, so only the objects tell.
            (_, false) => {
                !self.touched.space.may_overlap(other.space)
                    || !self.touched.origin.may_overlap(other.origin, function)
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Merger {
    groups: Vec<Group>,
}

impl Merger {
    /// `sweep` has just swept the function.
    pub fn run(&mut self, function: &mut Function, flow: &Flow, sweep: &Simplifier) {
        for &block in flow.order() {
            let mut next = function.body.layout.first_inst(block);
            while let Some(inst) = next {
                next = function.body.layout.next_inst(inst);
                let plain = bytes::is_plain_access(function, inst);
                match plain.then(|| function.access(inst)).flatten() {
                    Some(access) => self.add(function, sweep, inst, access),
                    None if self.groups.is_empty() => {}
                    None => match Role::of(function, inst) {
                        Role::Pure | Role::Convergent => {}
                        Role::Read => self.close(function, |group, _| !group.loads()),
                        Role::Effect => self.close(function, |_, _| true),
                    },
                }
            }
        }
    }

    fn close(
        &mut self,
        function: &mut Function,
        mut ends: impl FnMut(&mut Group, &Function) -> bool,
    ) {
        self.groups.retain_mut(|group| {
            let ends = ends(group, function);
            if ends && group.members.len() > 1 {
                merge(function, group);
            }
            !ends
        });
    }

    fn add(&mut self, function: &mut Function, sweep: &Simplifier, inst: Inst, access: Access) {
        let footprint = Footprint::of(function, &sweep.analysis, &access);
        let loads = access.kind == AccessKind::Load;
        let flags = function.facts[inst].flags.without(Flags::INBOUNDS);
        let invariant = loads && sweep.analysis.is_invariant(function, &access);
        let is_own = |group: &Group| {
            (
                group.loads(),
                group.access.address,
                group.access.space,
                group.access.readonly,
                group.flags,
            ) == (loads, access.address, access.space, access.readonly, flags)
        };
        // The oldest access that has found no neighbour makes room, or else the oldest group.
        let is_crowded = self.groups.len() == MOST_GROUPS && !self.groups.iter().any(is_own);
        let evicted = is_crowded
            .then(|| self.groups.iter().min_by_key(|group| group.members.len() > 1))
            .flatten()
            .map(|group| group.members[0].inst);
        self.close(function, |group, function| {
            let stale = group
                .stored
                .is_some_and(|(start, end)| start < footprint.end && footprint.start < end);
            evicted == Some(group.members[0].inst)
                || is_own(group) && (stale || group.members.len() == MOST_MEMBERS)
                || !invariant && !group.survives(function, &footprint, loads)
        });
        let scalar = loads && in_device_memory(&access) && !sweep.seems_divergent(access.address);
        let widest = if scalar { WIDEST_SCALAR } else { WIDEST };
        if access.ty.bytes() >= widest {
            return;
        }
        let index = self.groups.iter().position(is_own).unwrap_or_else(|| {
            let members = SmallVec::new();
            // Stores that are still open may yet move down past this load.
            let open =
                self.groups.iter().filter(|g| !g.loads() && g.access.address == access.address);
            let spans = open.flat_map(|group| &group.members).map(|m| (m.offset.into(), m.end()));
            let stored = spans.reduce(hull).filter(|_| loads);
            self.groups.push(Group {
                access,
                flags,
                invariant,
                widest,
                touched: footprint,
                stored,
                members,
            });
            self.groups.len() - 1
        });
        let members = &mut self.groups[index].members;
        let turn = members.len() as u32;
        members.push(Member {
            inst,
            turn,
            offset: access.offset,
            size: access.ty.bytes(),
            align: access.align,
        });
    }
}

fn in_device_memory(access: &Access) -> bool {
    matches!(access.space, AddressSpace::Global | AddressSpace::Constant)
}

/// The least span that holds two others.
fn hull(a: (i64, i64), b: (i64, i64)) -> (i64, i64) {
    (a.0.min(b.0), a.1.max(b.1))
}

fn merge(function: &mut Function, group: &mut Group) {
    let mut members = std::mem::take(&mut group.members);
    members.sort_by_key(|member| member.offset);
    let mut rest = &members[..];
    while let [first, ..] = *rest {
        let sizes = (1..=group.widest.ilog2()).rev().map(|log2| 1 << log2);
        let mut candidates = sizes.filter(|&size| size > first.size);
        match candidates.find_map(|size| Some((size, chunk(function, group, rest, size)?))) {
            Some((size, (count, align))) => {
                let access = Access {
                    ty: bytes::carrier(size),
                    offset: first.offset,
                    align,
                    ..group.access
                };
                replace(function, &access, group.flags, &rest[..count]);
                rest = &rest[count..];
            }
            None => rest = &rest[1..],
        }
    }
}

/// How many of the first `members` make one access of `size` bytes, and its alignment.
fn chunk(
    function: &Function,
    group: &Group,
    members: &[Member],
    size: u32,
) -> Option<(usize, u32)> {
    let start = i64::from(members[0].offset);
    let (mut count, mut end, mut align, mut covered) = (0, start, 1, 0);
    for member in members.iter().take_while(|member| member.end() <= start + i64::from(size)) {
        let distance = (i64::from(member.offset) - start) as u32;
        let ty = function.access(member.inst)?.ty;
        // Loads may overlap or leave gaps: what lies between two bytes of an object is in it too.
        if !bytes::is_part(distance, ty) || !group.loads() && i64::from(member.offset) != end {
            return None;
        }
        (count, end, covered) = (count + 1, end.max(member.end()), covered + member.size);
        align = align.max(1 << (member.align | distance).trailing_zeros());
    }
    // Only global memory takes any alignment at full speed, and scalar loads not even there.
    let lax = group.access.space == AddressSpace::Global && size <= WIDEST;
    let dense = group.loads() && 2 * covered > size || covered == size;
    // An aligned load stays within a page, so it may read on past the last member.
    let overreads = group.loads() && in_device_memory(&group.access) && align >= size;
    let complete = end == start + i64::from(size) || overreads;
    (count > 1 && complete && dense && (lax || align >= size.min(4))).then_some((count, align))
}

fn replace(function: &mut Function, access: &Access, flags: Flags, members: &[Member]) {
    let turns = members.iter().map(|member| (member.turn, member.inst));
    let (Some((_, first)), Some((_, last))) = (turns.clone().min(), turns.max()) else { return };
    // The members share their base, so what one promises of it holds for all.
    let of_base = |member: &Member| function.facts[member.inst].flags & Flags::INBOUNDS;
    let facts = Facts::from(members.iter().map(of_base).fold(flags, Flags::union));
    if access.kind == AccessKind::Load {
        let whole = bytes::load(&mut Builder::before(function, first), access, facts);
        for member in members {
            let ty = function.body.dfg.ctrl_typevar(member.inst);
            let distance = member.offset.abs_diff(access.offset);
            let part =
                bytes::part(&mut Builder::before(function, member.inst), whole, distance, ty);
            edit::replace(&mut function.body, member.inst, part);
        }
    } else {
        let values: edit::Arguments =
            members.iter().map(|m| function.body.dfg.inst_args(m.inst)[0]).collect();
        let builder = &mut Builder::before(function, last);
        let whole = bytes::join(builder, &values, access.ty);
        bytes::store(builder, access, facts, whole);
        members.iter().for_each(|member| function.body.layout.remove_inst(member.inst));
    }
}
