//! What is known about the registers and the spill area at one point.

use crate::mir::Temp;
use std::collections::BTreeSet;
use std::ops::Range;

/// A name for 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Symbol {
    Constant(u16),
    /// A half of a temporary, counted through all its registers if it is a scalar tuple.
    Half(Temp, u8),
    /// A half of a fixed scalar register, counted through the register file.
    Fixed(u32),
}

/// A half of a VGPR, counted from 0, or of an AGPR, from [`AGPRS`]; or two bytes of the spill area, counted from [`SPILL_AREA`].
pub(super) type Location = u32;

pub(super) const AGPRS: Location = 512;
pub(super) const SPILL_AREA: Location = 1024;

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    facts: BTreeSet<(Location, Symbol)>,
    /// The parameters that were passed nothing on every path here, and so are everywhere.
    undefined: BTreeSet<Symbol>,
}

impl State {
    pub fn holds(&self, location: Location, symbol: Symbol) -> bool {
        self.facts.contains(&(location, symbol)) || self.undefined.contains(&symbol)
    }

    fn facts_in(&self, locations: Range<Location>) -> impl Iterator<Item = (Location, Symbol)> {
        let least = Symbol::Constant(0);
        self.facts.range((locations.start, least)..(locations.end, least)).copied()
    }

    pub fn read(&self, location: Location) -> Vec<Symbol> {
        self.facts_in(location..location + 1).map(|(_, symbol)| symbol).collect()
    }

    pub fn write(&mut self, location: Location, symbols: impl IntoIterator<Item = Symbol>) {
        for symbol in self.read(location) {
            self.facts.remove(&(location, symbol));
        }
        self.facts.extend(symbols.into_iter().map(|symbol| (location, symbol)));
    }

    pub fn forget(&mut self, is_lost: impl Fn(Location, Symbol) -> bool) {
        self.facts.retain(|&(location, symbol)| !is_lost(location, symbol));
    }

    /// Gives each parameter the places of its argument, all at once.
    pub fn pass(&mut self, bindings: &[(Symbol, Option<Symbol>)]) {
        let params: BTreeSet<_> = bindings.iter().map(|&(param, _)| param).collect();
        let mut found = Self::default();
        for &(param, arg) in bindings {
            match arg.filter(|arg| !self.undefined.contains(arg)) {
                Some(arg) => {
                    let places = self.facts.iter().filter(|&&(_, symbol)| symbol == arg);
                    found.facts.extend(places.map(|&(location, _)| (location, param)));
                }
                None => drop(found.undefined.insert(param)),
            }
        }
        self.facts.retain(|(_, symbol)| !params.contains(symbol));
        self.undefined.retain(|symbol| !params.contains(symbol));
        self.facts.append(&mut found.facts);
        self.undefined.append(&mut found.undefined);
    }

    /// What holds whichever of two paths was taken.
    pub fn meet(&self, other: &Self) -> Self {
        let in_both = |&&(at, symbol): &&(Location, Symbol)| {
            self.holds(at, symbol) && other.holds(at, symbol)
        };
        Self {
            facts: self.facts.union(&other.facts).filter(in_both).copied().collect(),
            undefined: &self.undefined & &other.undefined,
        }
    }
}
