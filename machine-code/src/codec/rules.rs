//! Rules that span several operands, and the choice of the shortest form that obeys them.

use super::validate::{Fit, Misfit, require};
use crate::{Extra, Form, Inst, Opcode, Operand, OperandClass, OperandType, Target, Unit};

/// The distinct scalar values that VALU instructions read.
#[derive(Default)]
struct Bus {
    values: [(Operand, u8); 8],
    count: usize,
}

impl Bus {
    #[inline]
    fn read(&mut self, operand: Operand, dwords: u8) {
        if !self.values[..self.count].contains(&(operand, dwords)) {
            self.values[self.count] = (operand, dwords);
            self.count += 1;
        }
    }

    /// Even in wave32, LLVM does not let this share a slot with a named `vcc_lo`.
    fn read_unnamed_vcc(&mut self) {
        self.read(Operand::VCC, 2);
    }

    #[inline]
    fn read_sources(&mut self, inst: &Inst, target: Target) {
        let info = inst.opcode.info();
        for (index, &src) in inst.srcs.iter().enumerate() {
            match src {
                Operand::NULL => {}
                Operand::M0 if inst.opcode == Opcode::VWritelaneB32 && index == 1 => {}
                Operand::Special(_)
                    if index == 2 && (inst.form.is_dual() || inst.form == Form::Sdwa) =>
                {
                    self.read_unnamed_vcc()
                }
                // A register or literal that is read at two widths counts twice.
                Operand::Sgpr(_) | Operand::Special(_) | Operand::Literal(_) => {
                    self.read(src, info.srcs[index].ty.dwords(target));
                }
                _ => {}
            }
        }
        if info.reads_vcc {
            self.read_unnamed_vcc();
        }
        if info.reads_m0 {
            self.read(Operand::M0, 1);
        }
    }
}

impl Inst {
    /// Whether the instruction reads no more scalar values than the constant bus carries.
    #[inline]
    pub fn fits_constant_bus(&self, target: Target) -> bool {
        if self.opcode.info().unit != Unit::Valu {
            return true;
        }
        let mut bus = Bus::default();
        bus.read_sources(self, target);
        bus.count <= self.opcode.constant_bus(target) as usize
    }

    /// The same operation with its first two sources, and their modifiers, exchanged.
    pub fn swapped(&self, target: Target) -> Option<Self> {
        if self.form.is_dpp() {
            return None;
        }
        let mut swapped = Self { opcode: self.opcode.swapped(target)?, ..*self };
        swapped.srcs.swap(0, 1);
        let swap_bits = |bits: &mut u8| *bits = *bits & !3 | (*bits & 1) << 1 | *bits >> 1 & 1;
        let mods = &mut swapped.mods;
        [&mut mods.neg, &mut mods.abs, &mut mods.op_sel, &mut mods.op_sel_hi]
            .into_iter()
            .for_each(swap_bits);
        if let Extra::Sdwa(sdwa) = &mut mods.extra {
            sdwa.src_sel.swap(0, 1);
            swap_bits(&mut sdwa.sext);
        }
        Some(swapped)
    }

    /// The VGPR with the amount of a 64-bit shift, if the shift goes wrong unless the VGPR after it
    /// is allocated.
    #[inline]
    pub fn exposed_shift_amount(&self, target: Target) -> Option<u8> {
        let is_affected =
            target.processor.errata.shift_amount_at_end && self.opcode.is_wide_shift();
        match self.srcs[0] {
            Operand::Vgpr(number) if is_affected && number % 8 == 7 => Some(number),
            _ => None,
        }
    }

    /// Whether a source of mixed precision is a float inline constant that is marked as an f32.
    /// LLVM takes it for one; tinygrad's emulator gives it the bits of the f16 all the same.
    #[inline]
    pub fn has_single_constant(&self, source: usize) -> bool {
        self.opcode.info().srcs[source].ty == OperandType::Mixed
            && self.mods.op_sel_hi >> source & 1 == 0
            && matches!(self.srcs[source], constant @ Operand::Inline(_) if constant.integer_value().is_none())
    }

    /// The instruction in its short form if it fits there, as it is or with its sources exchanged.
    #[inline]
    pub fn shortest(&self, target: Target) -> Self {
        let form = match self.form {
            Form::Long => Form::Native,
            Form::LongDpp if self.opcode.has_form(target, Form::Dpp) => Form::Dpp,
            _ => return *self,
        };
        let shorten =
            |inst: Self| Some(inst.with_form(form)).filter(|short| short.validate(target).is_ok());
        shorten(*self).or_else(|| shorten(self.swapped(target)?)).unwrap_or(*self)
    }
}

/// The VGPR, if any, that each of a VOPD half's three read ports fetches.
fn ports(half: &Inst) -> [Option<u8>; 3] {
    std::array::from_fn(|port| match half.srcs[port] {
        Operand::Vgpr(number) => Some(number),
        _ => None,
    })
}

/// Whether each port's two registers differ in the bits of its mask, or are one and may be `shared`.
fn ports_differ(x: &Inst, y: &Inst, masks: [u8; 3], shared: bool) -> bool {
    let (x, y) = (ports(x), ports(y));
    let fits = |x: u8, y: u8, mask: u8| (x ^ y) & mask != 0 || shared && x == y;
    (0..3).all(|port| x[port].zip(y[port]).is_none_or(|(x, y)| fits(x, y, masks[port])))
}

/// Whether the halves may read one VGPR through one port. The pair then takes more than a cycle,
/// so neither may overwrite a source of the other (llvm-project, pull request 196198).
fn may_share(x: &Inst, y: &Inst, target: Target) -> bool {
    target.processor.dual_shared_source
        && !x.srcs.contains(&y.dsts[0])
        && !y.srcs.contains(&x.dsts[0])
}

/// What the encoding and the register file demand of two valid halves.
pub(super) fn validate_pair(x: &Inst, y: &Inst, target: Target) -> Fit {
    require(x.form == Form::DualX && y.form == Form::DualY, Misfit::Unpaired)?;
    let opposite =
        matches!((x.dsts[0], y.dsts[0]), (Operand::Vgpr(x), Operand::Vgpr(y)) if (x ^ y) & 1 != 0);
    // The second of two moves then reads through the third port (LLVM's `checkVOPDRegConstraints`).
    let two_moves =
        target.processor.dual_shared_source && [x.opcode, y.opcode] == [Opcode::VMovB32; 2];
    let banks_fit = two_moves || ports_differ(x, y, [3, 3, 1], may_share(x, y, target));
    require(opposite && banks_fit, Misfit::DualBanks)?;
    require(x.literal().zip(y.literal()).is_none_or(|(x, y)| x == y), Misfit::Literal)?;
    let mut bus = Bus::default();
    bus.read_sources(x, target);
    bus.read_sources(y, target);
    require(bus.count <= target.processor.constant_bus as usize, Misfit::ConstantBus)
}

/// Checks that two instructions, in [`Form::DualX`] and [`Form::DualY`], can safely issue as one
/// VOPD pair. Both read the old values of all registers; whether that is meant is not checked.
pub fn validate_dual(x: &Inst, y: &Inst, target: Target) -> Result<(), Misfit> {
    x.validate(target)?;
    y.validate(target)?;
    validate_pair(x, y, target)?;
    require(
        !target.processor.hazards.dual_source_parity || ports_differ(x, y, [1; 3], false),
        Misfit::DualBanks,
    )
}

/// Whether the halves of a valid pair lie in one bank only by reading the same VGPR, which LLVM 22
/// cannot assemble.
pub fn shares_a_source(x: &Inst, y: &Inst) -> bool {
    [x.opcode, y.opcode] != [Opcode::VMovB32; 2] && !ports_differ(x, y, [3, 3, 1], false)
}

/// The source slot that the second source field of a short form holds.
#[inline]
pub(super) fn second_field_source(opcode: Opcode) -> usize {
    // The constant of `v_fmamk_f32` has no field, so the addend moves up.
    if opcode.info().srcs[1].class == OperandClass::Literal { 2 } else { 1 }
}
