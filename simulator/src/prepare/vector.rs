//! Prepares vector ALU instructions: decides what each modifier means for each operand.

use halfwave_machine_code::Opcode::*;
use halfwave_machine_code::{
    CompareKind, Cost, Dpp, DppPattern, Extra, Modifiers, Operand, OperandType, OtherHalf,
    Products, Select, Unused,
};

use super::operands::{optional, scalar_register, vector_register};
use super::{Context, NO_SEMANTICS, Reading};
use crate::action::Action;
use crate::vector::datapath::{
    Destination, Field, INDEXED_DESTINATION, Origin, Part, Rest, Source,
};
use crate::vector::kernel::{Kernel, Kind};
use crate::wave::{ScalarRegister, Uniform};
use crate::{Fault, semantics};

pub(super) fn bit(mask: u8, index: usize) -> bool {
    mask >> index & 1 != 0
}

fn sign_if(set: bool, kind: Kind) -> u32 {
    u32::from(set) << ((kind.bits() - 1) % 32)
}

fn selected(select: Select) -> Field {
    let byte = |index: u8| Field { shift: 8 * index, bits: 8 };
    match select {
        Select::Byte0 => byte(0),
        Select::Byte1 => byte(1),
        Select::Byte2 => byte(2),
        Select::Byte3 => byte(3),
        Select::Word0 => Field::half(false),
        Select::Word1 => Field::half(true),
        Select::Dword => Field::DWORD,
    }
}

impl Context<'_> {
    pub(super) fn vector(self, second: Option<Self>) -> Result<Action, Fault> {
        let inst = self.inst;
        let info = inst.opcode.info();
        if info.matrix.is_some() {
            return Ok(Action::Matrix(Box::new(self.matrix()?)));
        }
        if let Some(meaning) = info.conversion {
            return Ok(Action::Conversion(Box::new(self.conversion(meaning)?)));
        }
        let parts = match (inst.opcode, second) {
            (VNop, _) => return Ok(Action::Nothing),
            _ if info.cross_lane => return self.cross_lane().map(Action::CrossLane),
            (VSwapB16 | VSwapB32, _) => self.swap()?.into(),
            (VMqsadU32U8, _) => self.four_sums()?.into(),
            (_, Some(second)) => vec![self.whole()?, second.whole()?],
            _ if info.srcs[0].ty.is_packed() && !info.dot => {
                vec![self.element(false)?, self.element(true)?]
            }
            _ => vec![self.whole()?],
        };
        Ok(Action::Lanewise(parts.into()))
    }

    /// Whether it computes with floats in scalar registers.
    pub(super) fn is_uniform_float(self) -> bool {
        self.inst.opcode.info().cost == Cost::SaluFloat
            || self.inst.opcode.is_scalar_transcendental()
    }

    /// Such an instruction does what the vector one does.
    pub(super) fn uniform_float(self) -> Result<Action, Fault> {
        let source = |slot, kind| {
            let source = self.source(slot, kind)?;
            let takes_high = self.inst.opcode == SCvtHiF32F16;
            Ok(if takes_high { Source { field: Field::half(true), ..source } } else { source })
        };
        let part = self.part(source, |_| Ok(None))?;
        Ok(Action::UniformFloat(Box::new(part), optional(self.inst.dsts[0], scalar_register)?))
    }

    /// A part with the instruction's kernel and output modifiers, and the given operands.
    fn part(
        self,
        source: impl Fn(usize, Kind) -> Result<Source, Fault>,
        destination: impl Fn(Kind) -> Result<Option<Destination>, Fault>,
    ) -> Result<Part, Fault> {
        let Self { inst, target, .. } = self;
        let info = inst.opcode.info();
        let kernel: Kernel = semantics::kernel(inst, target, self.reading).ok_or(NO_SEMANTICS)?;
        let float_result = kernel.value.is_some_and(Kind::is_float);
        if (inst.mods.clamp || inst.mods.omod != 0) && info.dsts[0].ty.is_float() && !float_result {
            return Err(Fault::Unsupported("an output modifier on a packed result"));
        }
        let mut sources = [None; 4];
        for (slot, kind) in kernel.sources.into_iter().enumerate() {
            sources[slot] = kind.map(|kind| source(slot, kind)).transpose()?;
        }
        let mask = inst.dsts[usize::from(kernel.value.is_some())];
        let to_exec = info.compare.is_some_and(|compare| compare.kind == CompareKind::VectorExec);
        Ok(Part {
            sources,
            destination: kernel.value.map_or(Ok(None), destination)?,
            flags: [
                optional(mask, scalar_register).ok().flatten().filter(|_| kernel.flag),
                to_exec.then_some(ScalarRegister::EXEC),
            ],
            dpp: match inst.mods.extra {
                Extra::Dpp(controls) => Some((
                    DppPattern::decode(controls.control, target)
                        .ok_or(Fault::Unsupported("a reserved DPP pattern"))?,
                    controls,
                )),
                Extra::Dpp8(lanes) => {
                    let unmasked =
                        Dpp { row_mask: 15, bank_mask: 15, bound_ctrl: true, ..Dpp::default() };
                    Some((
                        lanes.pattern(),
                        Dpp { fetch_inactive: lanes.fetch_inactive, ..unmasked },
                    ))
                }
                _ => None,
            },
            dpp_source: inst.opcode.dpp_source(target) as u8,
            clamp: inst.mods.clamp && !inst.opcode.ignores_clamp(target),
            omod: inst.mods.omod,
            omod_in_every_mode: target.processor.errata.omod_in_every_mode,
            indexed: match inst.opcode {
                VMovrelsB32 => 1,
                VMovreldB32 => INDEXED_DESTINATION,
                _ => 0,
            },
            kernel,
        })
    }

    fn whole(self) -> Result<Part, Fault> {
        self.part(|slot, kind| self.source(slot, kind), |kind| self.destination(kind).map(Some))
    }

    fn source(self, slot: usize, kind: Kind) -> Result<Source, Fault> {
        let mods = &self.inst.mods;
        let ty = self.inst.opcode.info().srcs[slot].ty;
        let kind =
            if ty == OperandType::Mixed && bit(mods.op_sel_hi, slot) { Kind::F16 } else { kind };
        let origin = match (kind, self.signed_literal(slot)) {
            // `v_div_fmas` does not name its mask.
            (Kind::Flag, _) if self.inst.srcs[slot] == Operand::None => {
                Origin::Uniform(Uniform::Pair(ScalarRegister::VCC))
            }
            (Kind::Signed64, Some(literal)) => Origin::Uniform(literal),
            // A selection can reach the high half of a constant.
            (Kind::Int16, _) => self.origin(slot, OperandType::PackedI16)?,
            (Kind::F16, _) => self.origin(slot, OperandType::PackedF16)?,
            _ if self.reading == Reading::Rival && self.inst.has_single_constant(slot) => {
                self.origin(slot, OperandType::F16)?
            }
            _ => self.origin(slot, ty)?,
        };
        let mut source = Source::plain(origin, kind);
        if kind == Kind::Flag {
            return Ok(source);
        }
        match mods.extra {
            Extra::Sdwa(sdwa) if slot < 2 => {
                (source.field, source.sign_extend) =
                    (selected(sdwa.src_sel[slot]), bit(sdwa.sext, slot))
            }
            // The two bits that number the byte are in reverse order.
            _ if self.inst.opcode.info().part_bits == 8 => {
                source.field = Field { shift: 8 * (mods.op_sel.reverse_bits() >> 6), bits: 8 }
            }
            _ if kind.bits() == 16 && mods.picks_high(slot) => source.field = Field::half(true),
            _ => {}
        }
        let (neg, abs) = (bit(mods.neg, slot), bit(mods.abs, slot));
        if !self.inst.opcode.info().dot {
            (source.clear, source.flip) = (sign_if(abs, kind), sign_if(neg, kind));
        } else if ty.is_float() && ty.is_packed() {
            source.flip = sign_if(neg, Kind::F16) | sign_if(abs, Kind::F32);
        } else if ty.is_float() {
            // On the addend, `neg_hi` has been measured only from gfx11 on.
            let products = self.target.processor.errata.products;
            let abs = abs && matches!(products, Products::Rdna3 | Products::Rdna4);
            (source.clear, source.flip) = (sign_if(abs, kind), sign_if(neg, kind));
        }
        Ok(source)
    }

    pub(super) fn other_half(self) -> Rest {
        match self.inst.opcode.other_half(self.target) {
            OtherHalf::Kept => Rest::Kept,
            OtherHalf::Zeroed => Rest::Zeroed,
            OtherHalf::Undefined => Rest::Spoiled,
        }
    }

    fn destination(self, kind: Kind) -> Result<Destination, Fault> {
        let inst = self.inst;
        let (field, rest) = match inst.mods.extra {
            Extra::Sdwa(sdwa) => {
                let rest = match sdwa.dst_unused {
                    Unused::Pad => Rest::Zeroed,
                    Unused::Sext => Rest::SignExtended,
                    Unused::Preserve => Rest::Kept,
                };
                (selected(sdwa.dst_sel), rest)
            }
            _ if kind.bits() == 16 => (
                Field::half(
                    inst.mods.picks_high(Modifiers::DESTINATION)
                        || semantics::writes_high_half(inst.opcode),
                ),
                self.other_half(),
            ),
            _ => (Field::DWORD, Rest::Zeroed),
        };
        Ok(Destination { register: vector_register(inst.dsts[0])?, field, rest })
    }

    /// The part of packed math that makes the low or the high element.
    fn element(self, high: bool) -> Result<Part, Fault> {
        let inst = self.inst;
        let source = |slot: usize, kind: Kind| {
            let (slot, selection) = match (inst.opcode, high) {
                (VPkMovB32, _) => (usize::from(high), inst.mods.op_sel),
                (_, false) => (slot, inst.mods.op_sel),
                (_, true) => (slot, inst.mods.op_sel_hi),
            };
            let origin = self.origin(slot, inst.opcode.info().srcs[slot].ty)?;
            let flip = sign_if(bit(if high { inst.mods.abs } else { inst.mods.neg }, slot), kind);
            let source = Source { flip, ..Source::plain(origin, kind) };
            Ok(match origin {
                _ if !bit(selection, slot) => source,
                _ if kind.bits() == 16 => Source { field: Field::half(true), ..source },
                Origin::Vector(register) => {
                    Source { origin: Origin::Vector(register.plus(1)), ..source }
                }
                Origin::Uniform(Uniform::Pair(register)) => {
                    Source { origin: Origin::Uniform(Uniform::Dword(register.plus(1))), ..source }
                }
                Origin::Uniform(_) => {
                    Source { origin: Origin::Uniform(Uniform::Constant(0)), ..source }
                }
            })
        };
        self.part(source, |kind| {
            let register = vector_register(inst.dsts[0])?;
            Ok(Some(match kind.bits() {
                16 => Destination { register, field: Field::half(high), rest: Rest::Kept },
                _ => Destination {
                    register: register.plus(high.into()),
                    field: Field::DWORD,
                    rest: Rest::Kept,
                },
            }))
        })
    }

    fn swap(self) -> Result<[Part; 2], Fault> {
        let inst = self.inst;
        let side = |operand, select| {
            let field = if inst.opcode == VSwapB16 {
                Field::half(inst.mods.picks_high(select))
            } else {
                Field::DWORD
            };
            Ok(Destination { register: vector_register(operand)?, field, rest: Rest::Kept })
        };
        let (a, b) = (side(inst.dsts[0], Modifiers::DESTINATION)?, side(inst.srcs[0], 0)?);
        let copy = |from: Destination, to| {
            self.part(
                |_, kind| {
                    Ok(Source {
                        field: from.field,
                        ..Source::plain(Origin::Vector(from.register), kind)
                    })
                },
                |_| Ok(Some(to)),
            )
        };
        Ok([copy(b, a)?, copy(a, b)?])
    }

    /// The datapath is 64 bits wide, so each part of `v_mqsad_u32_u8` makes two of its sums.
    fn four_sums(self) -> Result<[Part; 2], Fault> {
        let (sums, result) =
            (vector_register(self.inst.srcs[2])?, vector_register(self.inst.dsts[0])?);
        let upper = self.part(
            |slot, kind| match slot {
                2 => Ok(Source::plain(Origin::Vector(sums.plus(2)), kind)),
                _ => self.source(slot, kind),
            },
            |kind| Ok(Some(Destination { register: result.plus(2), ..self.destination(kind)? })),
        )?;
        Ok([self.whole()?, Part { kernel: semantics::upper_distances(), ..upper }])
    }
}
