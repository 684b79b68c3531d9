//! Which two instructions can issue as one VOPD pair, and in what shape.
//!
//! Each half claims register ports: a bank for each of its first two sources, a parity for its
//! destination and for a third source, and the Y slot if its opcode fits no other. Two halves pair
//! if their claims are disjoint and their scalar operands fit on the constant bus together.

use halfwave_machine_code::{Form, Inst, Opcode, Operand, Target};

use super::forms::accumulating_form;
use super::schedule::places;

/// Whether an instruction with this opcode can be half of a VOPD pair, given fitting operands.
pub(crate) fn may_pair(opcode: Opcode, target: Target) -> bool {
    let dual = |opcode: Opcode| opcode.has_form(target, Form::DualY);
    dual(opcode) || accumulating_form(opcode).is_some_and(dual)
}

/// Where each kind of claim starts in a set of ports.
const SOURCE_BANKS: [u32; 2] = [0, 4];
const THIRD_SOURCE_PARITY: u32 = 8;
const DESTINATION_PARITY: u32 = 10;
const PORTS: usize = 13;
const Y_SLOT: u16 = 1 << (PORTS - 1);

/// What one instruction asks of its partner.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Half {
    /// The ports that it claims as written, and as [`rewritten`].
    ports: [u16; 2],
    /// The scalar registers that it reads.
    scalars: u128,
    literal: Option<u32>,
}

impl Half {
    /// `inst` is in its shortest form.
    pub fn of(inst: &Inst, target: Target) -> Option<Self> {
        if inst.form != Form::Native || !inst.opcode.has_form(target, Form::DualY) {
            return None;
        }
        let as_written = ports(inst, target);
        let other = rewritten(inst, target).map_or(as_written, |inst| ports(&inst, target));
        let mut scalars = 0;
        for register in inst.srcs.iter().filter_map(|source| source.reg()) {
            if !register.is_vector() {
                scalars |= 1u128.checked_shl(register.index() as u32)?;
            }
        }
        // Sources such as `null` and the apertures use the constant bus without being registers.
        let unusual =
            |source: &Operand| matches!(source, Operand::Special(_)) && source.reg().is_none();
        let half = Self { ports: [as_written, other], scalars, literal: inst.literal() };
        (!inst.srcs.iter().any(unusual)).then_some(half)
    }

    /// The shapes, of this half and of the other, in which the two pair.
    fn shapes(&self, other: &Self) -> Option<(usize, usize)> {
        let disjoint =
            |&(mine, theirs): &(usize, usize)| self.ports[mine] & other.ports[theirs] == 0;
        [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find(disjoint)
    }

    fn uses_bus(&self) -> bool {
        self.scalars != 0 || self.literal.is_some()
    }

    fn shares_bus_with(&self, other: &Self, target: Target) -> bool {
        let literal = self.literal.or(other.literal);
        let bus = (self.scalars | other.scalars).count_ones() + u32::from(literal.is_some());
        bus <= target.processor.constant_bus && other.literal.or(literal) == literal
    }
}

/// Up to 64 halves, each at a place of its own. A set of them is one bit for each place, so a new
/// half's claims are compared with all of theirs at once.
#[derive(Debug)]
pub(super) struct Halves {
    halves: [Half; u64::BITS as usize],
    /// For each port and each shape, those that claim it.
    claims: [[u64; 2]; PORTS],
    bus_users: u64,
}

impl Default for Halves {
    fn default() -> Self {
        Self { halves: [Half::default(); _], claims: Default::default(), bus_users: 0 }
    }
}

impl Halves {
    pub fn get(&self, place: usize) -> &Half {
        &self.halves[place]
    }

    /// Puts a half in a place, and returns those of `others` that it pairs with.
    pub fn insert(&mut self, place: usize, half: Half, others: u64, target: Target) -> u64 {
        // For each of its shapes and each of theirs, those that it collides with.
        let mut collisions = [[0; 2]; 2];
        for (port, claims) in self.claims.iter_mut().enumerate() {
            let claimed = half.ports.map(|ports| u64::from(ports >> port & 1));
            for shape in 0..2 {
                collisions[shape][0] |= claims[0] * claimed[shape];
                collisions[shape][1] |= claims[1] * claimed[shape];
            }
            *claims = [0, 1].map(|shape| claims[shape] & !(1 << place) | claimed[shape] << place);
        }
        let mut partners =
            others & !collisions.as_flattened().iter().fold(u64::MAX, |all, set| all & set);
        self.bus_users &= !(1 << place);
        if half.uses_bus() {
            for other in places(partners & self.bus_users) {
                partners &=
                    !(u64::from(!half.shares_bus_with(&self.halves[other], target)) << other);
            }
            self.bus_users |= 1 << place;
        }
        self.halves[place] = half;
        partners
    }
}

/// The X and Y halves made of two instructions that pair. Both read their sources before either
/// writes, so their order does not matter.
pub(super) fn pair(halves: [(&Inst, &Half); 2], target: Target) -> [Inst; 2] {
    let [(first, first_half), (second, second_half)] = halves;
    let shapes = first_half.shapes(second_half).unwrap_or_default();
    let shaped =
        |inst: &Inst, shape| rewritten(inst, target).filter(|_| shape == 1).unwrap_or(*inst);
    let (mut x, mut y) = (shaped(first, shapes.0), shaped(second, shapes.1));
    if !x.opcode.has_form(target, Form::DualX) {
        (x, y) = (y, x);
    }
    [x.with_form(Form::DualX), y.with_form(Form::DualY)]
}

/// The same operation with its first two sources exchanged, if that is a VOPD half too.
fn rewritten(inst: &Inst, target: Target) -> Option<Inst> {
    match (inst.opcode, inst.srcs[0]) {
        (Opcode::VFmacF32, Operand::Literal(_)) => {
            Some(Inst { opcode: Opcode::VFmamkF32, ..inst.swapped(target)? })
        }
        (_, Operand::Vgpr(_)) => {
            inst.swapped(target).filter(|inst| inst.opcode.has_form(target, Form::DualY))
        }
        _ => None,
    }
}

fn ports(inst: &Inst, target: Target) -> u16 {
    let claim = |operand: Operand, bank_bits: u8, pattern: u16, position: u32| match operand {
        Operand::Vgpr(number) => pattern << (number & bank_bits) << position,
        _ => 0,
    };
    // Where sources must differ in parity, each claims both banks of its own.
    let (bank_bits, banks) =
        if target.processor.hazards.dual_source_parity { (1, 0b101) } else { (3, 1) };
    claim(inst.srcs[0], bank_bits, banks, SOURCE_BANKS[0])
        | claim(inst.srcs[1], bank_bits, banks, SOURCE_BANKS[1])
        | claim(inst.srcs[2], 1, 1, THIRD_SOURCE_PARITY)
        | claim(inst.dsts[0], 1, 1, DESTINATION_PARITY)
        | if inst.opcode.has_form(target, Form::DualX) { 0 } else { Y_SLOT }
}
