//! Finds the blocks that need a parameter for a variable: those where it is live, and where different
//! stores reach it. Guesses are made around loops and then corrected, as in Simpson's value numbering.

use super::body::{Body, Reached};

/// A set of variables.
pub type Mask = u64;

/// How often a guess is corrected before the variables are left in memory.
const ROUNDS: usize = 24;
/// After so many, no parameter is taken back: with several ways into a loop, guesses can alternate.
const HOPEFUL_ROUNDS: usize = 8;
/// The most pairs of a block and a variable.
const MOST_CELLS: usize = 1 << 20;

/// What a block does with the variables.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// Those that it loads before it stores them, and then all that are live at its start.
    pub live: Mask,
    pub stored: Mask,
    /// Those that it takes as parameters.
    pub joined: Mask,
}

/// Where a variable's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// No edge has said yet.
    Unknown,
    /// The last store of this block, or for the first block perhaps none.
    Store(u32),
    Parameter(u32),
    Several,
}

impl Source {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, source) | (source, Self::Unknown) => source,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

pub fn members(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(member)
    })
}

impl Body<'_> {
    /// Completes the `traffic` of each block for `count` variables, unless that would take long.
    pub fn find_joins(
        &self,
        order: &[Reached],
        traffic: &mut [Traffic],
        count: usize,
    ) -> Option<()> {
        (traffic.len() * count <= MOST_CELLS).then_some(())?;
        let mut rank = vec![0; traffic.len()];
        order.iter().zip(0..).for_each(|(block, index)| rank[block.number as usize] = index);
        let leaving = |&Reached { number, .. }: &Reached| {
            self.successors(number).map(move |label| (number, self.locals[label as usize].block))
        };
        let mut edges = Vec::with_capacity(2 * order.len());
        edges.extend(order.iter().flat_map(leaving));
        (0..ROUNDS).find(|_| !spread_liveness(&edges, traffic))?;

        let cells = |block: u32| block as usize * count;
        let mut forward = vec![Source::Unknown; traffic.len() * count];
        let (mut backward, mut guessed) = (forward.clone(), forward.clone());
        let mut sources = vec![Source::Unknown; count];
        for round in 0..ROUNDS {
            let mut edges = edges.iter().peekable();
            for &Reached { number, .. } in order {
                let Traffic { live, stored, joined } = &mut traffic[number as usize];
                sources.fill(Source::Store(number));
                if round < HOPEFUL_ROUNDS {
                    *joined = 0;
                }
                for variable in members(if number == 0 { 0 } else { *live }) {
                    let cell = cells(number) + variable;
                    let mut source = forward[cell].meet(guessed[cell]);
                    if source == Source::Several || *joined >> variable & 1 != 0 {
                        (source, *joined) = (Source::Parameter(number), *joined | 1 << variable);
                    }
                    if *stored >> variable & 1 == 0 {
                        sources[variable] = source;
                    }
                }
                while let Some(&(_, to)) = edges.next_if(|edge| edge.0 == number) {
                    let is_back = rank[to as usize] <= rank[number as usize];
                    let table = if is_back { &mut backward } else { &mut forward };
                    let passed = members(traffic[to as usize].live);
                    for variable in passed.filter(|&it| sources[it] != Source::Parameter(to)) {
                        let cell = &mut table[cells(to) + variable];
                        *cell = cell.meet(sources[variable]);
                    }
                }
            }
            if backward == guessed {
                return Some(());
            }
            std::mem::swap(&mut backward, &mut guessed);
            backward.fill(Source::Unknown);
            forward.fill(Source::Unknown);
        }
        None
    }
}

/// Whether any variable was found to be live in more blocks.
fn spread_liveness(edges: &[(u32, u32)], traffic: &mut [Traffic]) -> bool {
    let mut found = 0;
    for &(from, to) in edges.iter().rev() {
        let onward = traffic[to as usize].live;
        let Traffic { live, stored, .. } = &mut traffic[from as usize];
        found |= onward & !*stored & !*live;
        *live |= onward & !*stored;
    }
    found != 0
}
