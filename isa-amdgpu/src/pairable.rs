//! Which instructions could form a VOPD pair, given the right registers.
//!
//! This only steers the scheduler and the allocator. [`finish`](crate::finish) forms the pairs.

use crate::finish::may_pair;
use crate::mir::{Function, Inst, Op, Place, Role};
use halfwave_machine_code::{self as mc, Form, Modifiers, Opcode, Part};

/// What an instruction asks of its partner, apart from registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pairable {
    needs_second_slot: bool,
    literal: Option<u32>,
    /// The scalar register that it reads.
    scalar: Option<(Place, u8)>,
}

impl Pairable {
    pub fn of(function: &Function, inst: &Inst) -> Option<Self> {
        let target = function.target;
        let mut this = Self { needs_second_slot: true, literal: None, scalar: None };
        let opcode = match (inst.op, function.uses(inst)) {
            _ if !target.dual_issue() => return None,
            (Op::Machine(opcode), _) if may_pair(opcode, target) => opcode,
            // These become a mask or a shift.
            (Op::Pack, [low, high]) if low.place == Place::Constant(0) => {
                this.literal = (high.part == Part::High).then_some(0xffff_0000);
                return function.vector_temp(*high).map(|_| this);
            }
            _ => return None,
        };
        this.needs_second_slot = opcode.info().dual.is_some_and(|dual| !dual.fits_x());
        let mut has_vector = opcode == Opcode::VMovB32;
        for &source in function.uses(inst) {
            match source.place {
                Place::Temp(temp) if function.temps[temp].is_vector() => {
                    has_vector |= source.role < Role::ADDEND
                }
                Place::Fixed(mc::Operand::Literal(bits)) => this.literal = Some(bits),
                Place::Fixed(mc::Operand::Inline(_)) | Place::Undefined => {}
                place => this.scalar = Some((place, source.dword)),
            }
        }
        (has_vector && inst.form == Form::Native && inst.mods == Modifiers::default())
            .then_some(this)
    }

    pub fn fits(self, other: Self) -> bool {
        let literal = self.literal.or(other.literal);
        let two_scalars = self.scalar.zip(other.scalar).is_some_and(|(a, b)| a != b);
        !(self.needs_second_slot && other.needs_second_slot)
            && other.literal.or(literal) == literal
            && !(two_scalars && literal.is_some())
    }
}
