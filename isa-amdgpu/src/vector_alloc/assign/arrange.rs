//! Places the windows of one instruction, and moves the values that are in their way.

use super::file::{self, Claim};
use super::{Starts, Walk};
use crate::mir::{Inst, Op, Temp};
use crate::vector_alloc::units::{UNITS, Unit, Units};
use crate::vector_alloc::window::{self, Constraint, Layout, Window};
use halfwave_gpu_ir::{Error, Result};
use smallvec::SmallVec;

/// How many evictions it counts as to move a half that must first arrive from memory.
const IN_FLIGHT: u16 = 8;

/// What the source windows need in each half.
pub(super) struct Wanted([u32; UNITS]);

impl Default for Wanted {
    fn default() -> Self {
        Self([0; UNITS])
    }
}

/// The halves that placing a window writes, and those whose values it drives out.
#[derive(Clone, Copy, Default)]
struct Cost {
    copies: u16,
    evictions: u16,
}

impl Cost {
    /// A value that is driven out may also have to come back.
    fn total(self) -> u16 {
        2 * self.copies + 3 * self.evictions
    }
}

/// The file around one instruction.
#[derive(Clone, Copy, Default)]
struct Scene {
    step: u32,
    /// The halves of values that outlive it.
    outliving: Units,
    /// Those, and the halves of its dying loose sources.
    needed: Units,
    /// The halves that its source windows fill.
    filled: Units,
    /// The source windows that its result must avoid.
    apart: Units,
    written: Units,
}

/// Which values may move to make room.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Movers {
    Displaced,
    All,
}

impl Walk<'_> {
    /// Chooses the start of each window and emits the copies. Afterwards every loose source has
    /// its place, and only outliving values are in the file. `free` is what is free once the
    /// sources that die here are gone.
    pub(super) fn arrange(&mut self, inst: &Inst, step: u32, free: Units) -> Result<Starts> {
        let windows = self.liveness.windows(step);
        let outliving = self.budget.units & !free;
        let mut empty = Scene { step, outliving, needed: outliving, ..Scene::default() };
        for index in window::loose_sources(inst, windows) {
            if let Some(temp) = self.function.vector_temp(self.function.operands[index]) {
                let place = self.state.file.place(temp);
                empty.needed.insert(place..place + self.size(temp));
            }
        }
        if inst.op == Op::Call {
            empty.written = Units::clobbered_by_calls(self.function);
        }
        let (mut scene, mut starts) = (empty, Starts::from_elem(0, windows.len()));
        let chosen = self.choose_starts(&mut scene, &mut starts).is_some();
        let mut rehouse = |movers| self.rehouse(windows, &starts, &scene, movers);
        if !(chosen && (rehouse(Movers::Displaced) || rehouse(Movers::All))) {
            scene = empty;
            let pinned = windows.iter().any(|window| window.pinned.is_some());
            let laid_out = !pinned && self.lay_out(windows, &mut scene, &mut starts);
            if !(laid_out && self.rehouse(windows, &starts, &scene, Movers::All)) {
                let text = self.function.display(inst);
                return Err(Error::internal(format!(
                    "no room in the vector registers for `{text}`"
                )));
            }
        }
        self.commit(windows, &starts, free);
        Ok(starts)
    }

    /// Chooses a cheap place for each window in turn. The earlier ones may leave no place for a later one.
    fn choose_starts(&mut self, scene: &mut Scene, starts: &mut Starts) -> Option<()> {
        let windows = self.liveness.windows(scene.step);
        let first = self.liveness.window_indices(scene.step).start;
        let tied = windows.iter().position(|window| window.constraint == Constraint::Tied);
        let with = |roles: &'static [Constraint]| {
            (0..windows.len()).filter(move |&i| roles.contains(&windows[i].constraint))
        };
        for index in
            with(&[Constraint::Source, Constraint::Apart]).chain(with(&[Constraint::Result]))
        {
            let window = &windows[index];
            let source = if window.constraint == Constraint::Result { tied } else { Some(index) };
            let start = match window.pinned {
                Some(start) => start,
                None => self.choose(
                    window,
                    source.map(|source| &windows[source]),
                    first + index,
                    scene,
                )?,
            };
            starts[index] = start;
            self.enter_window(window, start, scene);
            if let Some(tied) = tied.filter(|_| window.constraint == Constraint::Result) {
                starts[tied] = start;
                self.enter_window(&windows[tied], start, scene);
            }
        }
        Some(())
    }

    /// The start for `window`, which is to hold `source` before the instruction.
    fn choose(
        &self,
        window: &Window,
        source: Option<&Window>,
        index: usize,
        scene: &Scene,
    ) -> Option<Unit> {
        let alignment = window.alignment(self.function.target);
        let cost = |start: Unit| self.cost(window, source, start, scene);
        let in_place = || {
            let cell = source?.cells(self.function).next()?;
            let start = (self.state.file.place(cell.temp) + cell.half).checked_sub(cell.offset)?;
            (start % alignment == 0 && cost(start)?.total() == 0).then_some(start)
        };
        let planned = || {
            let start = self.planned(|wishes| Some(wishes.of_window(index)))?;
            // Moving a stranger once is cheaper than the copies that a scattered group needs.
            let insists = window.constraint == Constraint::Result
                && (window.width > 2 || self.has_company(index));
            let tolerated = if insists { (window.width / 2).max(2) } else { 0 };
            (cost(start)?.evictions <= tolerated).then_some(start)
        };
        let search = || {
            let mut best: Option<(u16, Unit)> = None;
            let mut starts = self.budget.units;
            if source.is_none() && window.width <= 2 {
                // Some half is free for it, and a register with one is the cheapest to clear.
                starts = starts & (!scene.outliving | (!scene.outliving).partners());
            }
            for start in starts.iter().filter(|start| start & (alignment - 1) == 0) {
                let Some(total) = cost(start).map(Cost::total) else { continue };
                if best.is_none_or(|best| total < best.0) {
                    best = Some((total, start));
                }
                if total == 0 {
                    break;
                }
            }
            best.map(|best| best.1)
        };
        match window.constraint {
            Constraint::Source => in_place().or_else(planned).or_else(search),
            _ => planned().or_else(in_place).or_else(search),
        }
    }

    fn cost(
        &self,
        window: &Window,
        source: Option<&Window>,
        start: Unit,
        scene: &Scene,
    ) -> Option<Cost> {
        let mut cost = Cost::default();
        let eviction = |unit: Unit| if self.state.file.is_in_flight(unit) { IN_FLIGHT } else { 1 };
        let is_result = window.constraint == Constraint::Result;
        if start + window.width > self.budget.halves
            || is_result && scene.apart.contains_any(window.units(start))
        {
            return None;
        }
        if is_result {
            cost.evictions = window
                .units(start)
                .filter(|&unit| scene.outliving.contains(unit))
                .map(eviction)
                .sum();
        }
        for cell in source.into_iter().flat_map(|source| source.cells(self.function)) {
            for (unit, content) in
                (start + cell.offset..).zip(cell.content()..).take(cell.size.into())
            {
                if scene.filled.contains(unit) {
                    (self.state.wanted.0[usize::from(unit)] == content).then_some(())?;
                } else if self.state.file.content(unit) != Some(content) {
                    cost.copies += 1;
                    let counted = is_result && scene.outliving.contains(unit);
                    cost.evictions +=
                        if scene.needed.contains(unit) && !counted { eviction(unit) } else { 0 };
                }
            }
        }
        Some(cost)
    }

    fn enter_window(&mut self, window: &Window, start: Unit, scene: &mut Scene) {
        match window.constraint {
            Constraint::Result => return scene.written.insert(window.units(start)),
            Constraint::Apart => scene.apart.insert(window.units(start)),
            _ => {}
        }
        for cell in window.cells(self.function) {
            let units = start + cell.offset..start + cell.offset + cell.size;
            scene.filled.insert(units.clone());
            units
                .zip(cell.content()..)
                .for_each(|(unit, content)| self.state.wanted.0[usize::from(unit)] = content);
        }
    }

    /// Falls back on the [`Layout`] for which there is sure to be room.
    fn lay_out(&mut self, windows: &[Window], scene: &mut Scene, starts: &mut Starts) -> bool {
        let mut unhoused = scene.outliving;
        let lasts = |window: &Window| {
            let before = unhoused;
            if matches!(window.constraint, Constraint::Source | Constraint::Apart) {
                for cell in window.cells(self.function).filter(|cell| cell.is_whole(self.function))
                {
                    let place = self.state.file.place(cell.temp);
                    unhoused.remove(place..place + cell.size);
                }
            }
            unhoused != before
        };
        let lasting: SmallVec<[bool; 8]> = windows.iter().map(lasts).collect();
        let layout = Layout::new(
            self.function.target,
            windows,
            |i| lasting[i],
            |i, start| starts[i] = start,
        );
        let fits = layout.width(0) <= self.budget.halves;
        if fits {
            windows
                .iter()
                .zip(&*starts)
                .for_each(|(window, &start)| self.enter_window(window, start, scene));
        }
        fits
    }

    /// Finds new places for the values that cannot stay, and leaves them in the claims.
    fn rehouse(
        &mut self,
        windows: &[Window],
        starts: &Starts,
        scene: &Scene,
        movers: Movers,
    ) -> bool {
        let mut displaced = scene.outliving & scene.written;
        for unit in (scene.filled & scene.needed).iter() {
            if self.state.file.content(unit) != Some(self.state.wanted.0[usize::from(unit)]) {
                displaced.insert(unit..unit + 1);
            }
        }
        let mut claims = std::mem::take(&mut self.state.claims);
        claims.clear();
        let mut movable = if movers == Movers::All { scene.needed } else { displaced };
        let mut room = self.budget.units & !scene.needed;
        while let Some(content) = movable.first().and_then(|unit| self.state.file.content(unit)) {
            let temp = window::owner(content).0;
            let (place, size) = (self.state.file.place(temp), self.size(temp));
            movable.remove(place..place + size);
            room.insert(place..place + size);
            let planned =
                self.planned(|wishes| wishes.of_temp(temp)).filter(|&planned| planned != place);
            let spare = room & !(scene.filled | scene.written | displaced);
            let planned = planned
                .filter(|&planned| spare.contains_all(planned..planned + size))
                .or_else(|| {
                    (movers == Movers::Displaced).then(|| {
                        self.refuge(|wishes| wishes.of_temp(temp), size, spare, scene.step)
                    })?
                });
            let mut claim =
                Claim::new(temp, size, scene.outliving.contains(place), [Some(place), planned]);
            let avoided = if claim.outlives { scene.written } else { Units::default() };
            let copies = self
                .copies_of(temp, windows, starts)
                .filter(|&unit| !avoided.contains_any(unit..unit + size));
            claim.place = copies.min_by_key(|&unit| unit != place);
            claims.push(claim);
        }
        let settled = claims.is_empty()
            || file::settle(&mut claims, room & !scene.filled, scene.written, self.budget);
        self.state.claims = claims;
        settled
    }

    /// Where the source windows have all of `temp`.
    fn copies_of(
        &self,
        temp: Temp,
        windows: &[Window],
        starts: &Starts,
    ) -> impl Iterator<Item = Unit> {
        let sources = windows
            .iter()
            .zip(starts)
            .filter(|(window, _)| window.constraint != Constraint::Result);
        sources.flat_map(move |(window, &start)| {
            let cells = window
                .cells(self.function)
                .filter(move |cell| cell.temp == temp && cell.is_whole(self.function));
            cells.map(move |cell| start + cell.offset)
        })
    }

    fn commit(&mut self, windows: &[Window], starts: &Starts, free: Units) {
        let super::Assigner { file, copies, claims, .. } = &mut *self.state;
        for (window, &start) in
            windows.iter().zip(starts).filter(|(window, _)| window.constraint != Constraint::Result)
        {
            for cell in window.cells(self.function) {
                file.copy(
                    cell.content(),
                    start + cell.offset..start + cell.offset + cell.size,
                    copies,
                );
            }
        }
        file.free = free;
        let placed = claims.iter().filter_map(|claim| Some((claim, claim.place?)));
        for (claim, place) in placed.clone() {
            let old = file.place(claim.temp);
            if old != place {
                file.copy(window::content(claim.temp, 0), place..place + claim.size, copies);
            }
            file.free.insert(old..old + claim.size);
        }
        for (claim, place) in placed {
            file.put(claim.temp, place, claim.size);
            if !claim.outlives {
                file.free.insert(place..place + claim.size);
            }
        }
        self.emit_copies();
    }
}
