//! Turns a parallel copy of halves and constants into instructions, with no spare register.

use super::pack::{self, Bits, Emitter};
use super::units::{self, RegUnit, SHORT_REACH, UNITS};
use halfwave_machine_code::{Opcode, OperandType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Half(RegUnit),
    Constant(u16),
}

impl Source {
    fn bits(self) -> Bits {
        match self {
            Self::Half(unit) => Bits::at(unit),
            Self::Constant(bits) => Bits::Constant(bits),
        }
    }
}

/// Copies that take effect all at once. Halves that none of them writes keep their contents.
pub(super) struct ParallelCopy {
    /// What each half has yet to get.
    sources: [Option<Source>; UNITS],
    /// How many halves have yet to read each half.
    readers: [u16; UNITS],
    /// The low halves of the registers that have yet to be written.
    pending: Vec<RegUnit>,
}

impl Default for ParallelCopy {
    fn default() -> Self {
        Self { sources: [None; UNITS], readers: [0; UNITS], pending: Vec::new() }
    }
}

impl ParallelCopy {
    /// Asks that `unit` get `source`. Asking twice for one half must be for the same bits.
    pub fn add(&mut self, unit: RegUnit, source: Source) {
        if source == Source::Half(unit) || self.source(unit).is_some() {
            return;
        }
        if self.source(unit ^ 1).is_none() {
            self.pending.push(unit & !1);
        }
        self.sources[usize::from(unit)] = Some(source);
        if let Source::Half(read) = source {
            self.readers[usize::from(read)] += 1;
        }
    }

    fn source(&self, unit: RegUnit) -> Option<Source> {
        self.sources[usize::from(unit)]
    }

    fn take(&mut self, unit: RegUnit) -> Option<Source> {
        let source = self.sources[usize::from(unit)].take();
        if let Some(Source::Half(read)) = source {
            self.readers[usize::from(read)] -= 1;
        }
        source
    }

    /// Emits the copies, and forgets them.
    pub fn emit(&mut self, out: &mut Emitter) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.sort_unstable();
        while !pending.is_empty() {
            let mut progress = false;
            for &register in &pending {
                progress |= self.write_pair(register, out) || self.write_register(register, out);
            }
            let mut halves = pending.iter().flat_map(|&register| [register, register + 1]);
            if !progress && !halves.any(|unit| self.write_half(unit, out)) {
                self.swap(&pending, out);
            }
            pending
                .retain(|&register| self.source(register).or(self.source(register + 1)).is_some());
            // A tuple that shifts by a register unblocks in one direction or the other.
            pending.reverse();
        }
        self.pending = pending;
    }

    /// Whether the register is to be written, and no other register still needs what would be lost.
    fn is_ready(&self, register: RegUnit) -> bool {
        let sources = [self.source(register), self.source(register + 1)];
        let unread = |unit: RegUnit| {
            let own = sources.iter().filter(|&&source| source == Some(Source::Half(unit))).count();
            self.source(unit).is_none() || usize::from(self.readers[usize::from(unit)]) == own
        };
        sources != [None; 2] && unread(register) && unread(register + 1)
    }

    fn write_register(&mut self, register: RegUnit, out: &mut Emitter) -> bool {
        if !self.is_ready(register) {
            return false;
        }
        let [low, high] = [register, register + 1]
            .map(|unit| self.take(unit).map_or(Bits::at(unit), Source::bits));
        out.fill(register, low, high);
        true
    }

    /// Writes the aligned pair around `register` with one `v_mov_b64`, if that is possible.
    fn write_pair(&mut self, register: RegUnit, out: &mut Emitter) -> bool {
        let first = register & !3;
        if !out.function.target.has(Opcode::VMovB64)
            || !self.is_ready(first)
            || !self.is_ready(first + 2)
        {
            return false;
        }
        let pair = |first: RegUnit| [units::register(first, 2), units::register(first + 2, 2)];
        let from = |source: &dyn Fn(RegUnit) -> Source| {
            (0..4).all(|n| self.source(first + n) == Some(source(n)))
        };
        let inst = match self.source(first) {
            Some(Source::Half(read)) if read % 4 == 0 && from(&|n| Source::Half(read + n)) => {
                out.function.inst(Opcode::VMovB64, &pair(first), &pair(read))
            }
            _ if from(&|_| Source::Constant(0)) => {
                let zero = pack::constant(out.function, 0, OperandType::I64);
                out.function.inst(Opcode::VMovB64, &pair(first), &[zero])
            }
            _ => return false,
        };
        out.push(inst);
        for unit in first..first + 4 {
            self.take(unit);
        }
        true
    }

    fn write_half(&mut self, unit: RegUnit, out: &mut Emitter) -> bool {
        self.readers[usize::from(unit)] == 0
            && self.take(unit).is_some_and(|source| out.set_half(unit, source.bits()))
    }

    /// Settles one place of a cycle, when only cycles are left.
    fn swap(&mut self, pending: &[RegUnit], out: &mut Emitter) {
        let register = pending[0];
        let unit = if self.source(register).is_some() { register } else { register + 1 };
        let Some(Source::Half(other)) = self.source(unit) else {
            unreachable!("constants are never in a cycle")
        };
        let whole = unit == register
            && other % 2 == 0
            && self.source(unit + 1) == Some(Source::Half(other + 1));
        let size = if whole { 2 } else { 1 };
        let (a, b) = (units::register(unit, size), units::register(other, size));
        let (swap, xor) = if whole {
            (Opcode::VSwapB32, Opcode::VXorB32)
        } else {
            (Opcode::VSwapB16, Opcode::VXorB16)
        };
        if out.function.target.has(swap) && (whole || unit.max(other) < SHORT_REACH) {
            out.emit(swap, &[a, b], &[b, a]);
        } else {
            for (result, source) in [(a, b), (b, a), (a, b)] {
                out.emit(xor, &[result], &[result, source]);
            }
        }
        for half in 0..size {
            self.take(unit + half);
            let mut halves = pending.iter().flat_map(|&register| [register, register + 1]);
            let reader =
                halves.find(|&reader| self.source(reader) == Some(Source::Half(unit + half)));
            if let Some(reader) = reader {
                self.take(reader);
                if reader != other + half {
                    self.sources[usize::from(reader)] = Some(Source::Half(other + half));
                    self.readers[usize::from(other + half)] += 1;
                }
            }
        }
    }
}
