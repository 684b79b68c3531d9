//! Executes scalar ALU instructions.

use crate::semantics::scalar::Function;
use crate::wave::{ScalarRegister, Uniform, Wave, within};
use crate::{Fault, RegisterFile};

/// One scalar register, or a pair.
#[derive(Clone, Copy)]
pub(crate) struct ScalarDestination {
    pub register: ScalarRegister,
    pub pair: bool,
}

impl ScalarDestination {
    #[inline]
    fn read(self, wave: &Wave) -> u64 {
        if self.pair { wave.pair(self.register) } else { wave.dword(self.register).into() }
    }

    /// Writes as much of `value` as fits, and says whether that is not zero.
    #[inline]
    pub fn write(self, value: u64, wave: &mut Wave) -> bool {
        if self.pair {
            wave.set_pair(self.register, value)
        } else {
            wave.set_dword(self.register, value as u32)
        }
        self.read(wave) != 0
    }
}

pub(crate) struct ScalarOperation {
    pub function: Function,
    pub sources: [Uniform; 2],
    pub to: ScalarDestination,
}

impl ScalarOperation {
    #[inline]
    pub fn execute(&self, wave: &mut Wave) {
        let (a, b) = (wave.uniform(self.sources[0]), wave.uniform(self.sources[1]));
        let (value, scc) = match self.function {
            Function::Plain(function) => (function(a, b), Some(wave.scc)),
            Function::Tested(function) => (function(a, b), None),
            Function::Flagged(function) => {
                let (value, scc) = function(a as u32, b as u32, wave.scc);
                (value.into(), Some(scc))
            }
            Function::Select => (if wave.scc { a } else { b }, Some(wave.scc)),
            Function::BitTest { index_mask, expected } => {
                (0, Some(a >> (b & index_mask) & 1 == expected))
            }
            Function::Compare { relation, signed: true } => {
                (0, Some(relation.holds(a as i32, b as i32)))
            }
            Function::Compare { relation, signed: false } => (0, Some(relation.holds(a, b))),
            Function::SaveExec(function) => {
                let exec = ScalarDestination { register: ScalarRegister::EXEC, ..self.to };
                let old = exec.read(wave);
                (old, Some(exec.write(function(a, old), wave)))
            }
        };
        let non_zero = self.to.write(value, wave);
        wave.scc = scc.unwrap_or(non_zero);
    }
}

/// A move with m0 added to the number of one register.
pub(crate) enum ScalarMove {
    FromRelative { from: ScalarRegister, to: ScalarDestination },
    ToRelative { from: Uniform, to: ScalarDestination },
}

impl ScalarMove {
    pub fn execute(&self, wave: &mut Wave) -> Result<(), Fault> {
        let index = wave.dword(ScalarRegister::M0);
        let indexed = |register: ScalarRegister, pair: bool| {
            let end = u64::from(register.0) + u64::from(index) + 1 + u64::from(pair);
            within(RegisterFile::Scalar, end, wave.granted.sgprs)?;
            Ok(ScalarDestination { register: register.plus(index as usize), pair })
        };
        let (value, to) = match *self {
            Self::FromRelative { from, to } => (indexed(from, to.pair)?.read(wave), to),
            Self::ToRelative { from, to } => (wave.uniform(from), indexed(to.register, to.pair)?),
        };
        to.write(value, wave);
        Ok(())
    }
}
