//! Integer operations of at most 32 bits.

use super::Selector;
use super::patterns::{Operation, both_orders};
use super::valu::Source;
use super::values::constant_of;
use crate::mir::Operand;
use cranelift_codegen::ir::{Inst, Opcode as Clif, Value, types};
use halfwave_gpu_ir::analysis::sign_extend;
use halfwave_gpu_ir::{Flags, Intrinsic, Result};
use halfwave_machine_code::Opcode;

/// What a 32-bit instruction needs above a narrow operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Upper {
    Anything,
    Zeros,
    Sign,
}

/// The instructions for a binary operation.
pub(super) struct Binary {
    scalar: Option<Opcode>,
    word: Opcode,
    pub half: Opcode,
    pub packed: Option<Opcode>,
    upper: Upper,
    /// The second operand is an amount, which vector instructions take first.
    pub shifts: bool,
    pub saturates: bool,
}

pub(super) fn binary(operation: Operation) -> Option<Binary> {
    use {Opcode::*, Operation::Intrinsic as Call, Operation::Plain, Upper::*};
    let plain = |scalar, word, half, packed, upper| Binary {
        scalar: Some(scalar),
        word,
        half,
        packed,
        upper,
        shifts: false,
        saturates: false,
    };
    let shift = |scalar, word, half, packed, upper| Binary {
        shifts: true,
        ..plain(scalar, word, half, Some(packed), upper)
    };
    let saturating = |word, half, packed| Binary {
        scalar: None,
        word,
        half,
        packed: Some(packed),
        upper: Anything,
        shifts: false,
        saturates: true,
    };
    Some(match operation {
        Plain(Clif::Iadd) => plain(SAddI32, VAddU32, VAddU16, Some(VPkAddU16), Anything),
        Plain(Clif::Isub) => plain(SSubI32, VSubU32, VSubU16, Some(VPkSubU16), Anything),
        Plain(Clif::Imul) => plain(SMulI32, VMulLoU32, VMulLoU16, Some(VPkMulLoU16), Anything),
        Plain(Clif::Umulhi) => plain(SMulHiU32, VMulHiU32, VMulHiU32, None, Zeros),
        Plain(Clif::Smulhi) => plain(SMulHiI32, VMulHiI32, VMulHiI32, None, Sign),
        Plain(Clif::Band) => plain(SAndB32, VAndB32, VAndB16, None, Anything),
        Plain(Clif::Bor) => plain(SOrB32, VOrB32, VOrB16, None, Anything),
        Plain(Clif::Bxor) => plain(SXorB32, VXorB32, VXorB16, None, Anything),
        Plain(Clif::Umin) => plain(SMinU32, VMinU32, VMinU16, Some(VPkMinU16), Zeros),
        Plain(Clif::Umax) => plain(SMaxU32, VMaxU32, VMaxU16, Some(VPkMaxU16), Zeros),
        Plain(Clif::Smin) => plain(SMinI32, VMinI32, VMinI16, Some(VPkMinI16), Sign),
        Plain(Clif::Smax) => plain(SMaxI32, VMaxI32, VMaxI16, Some(VPkMaxI16), Sign),
        Plain(Clif::Ishl) | Call(Intrinsic::Shl) => {
            shift(SLshlB32, VLshlrevB32, VLshlrevB16, VPkLshlrevB16, Anything)
        }
        Plain(Clif::Ushr) | Call(Intrinsic::Ushr) => {
            shift(SLshrB32, VLshrrevB32, VLshrrevB16, VPkLshrrevB16, Zeros)
        }
        Plain(Clif::Sshr) | Call(Intrinsic::Sshr) => {
            shift(SAshrI32, VAshrrevI32, VAshrrevI16, VPkAshrrevI16, Sign)
        }
        Call(Intrinsic::UaddSat) => saturating(VAddU32, VAddU16, VPkAddU16),
        Call(Intrinsic::SaddSat) => saturating(VAddI32, VAddI16, VPkAddI16),
        Call(Intrinsic::UsubSat) => saturating(VSubU32, VSubU16, VPkSubU16),
        Call(Intrinsic::SsubSat) => saturating(VSubI32, VSubI16, VPkSubI16),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn integer(
        &mut self,
        inst: Inst,
        operation: Operation,
        args: &[Value],
    ) -> Result<()> {
        let result = self.dfg.first_result(inst);
        let scalar = self.is_scalar(result) && !self.prefers_vector;
        // Only now is the address of a variable known, and that of the first is zero.
        let rest = (operation == Clif::Iadd.into())
            .then(|| self.beside_zero([args[0], args[1]]))
            .flatten();
        let rest = rest.map(|rest| self.piece(rest));
        let piece = match (
            rest.or_else(|| self.fuse(result, operation, args, scalar)),
            binary(operation),
        ) {
            (Some(word), _) => word,
            (_, Some(row))
                if !self.is_narrow(result) || scalar || !self.has_narrow_form(result, &row) =>
            {
                self.binary_in_words(operation, &row, [args[0], args[1]], scalar)
            }
            (_, Some(row)) => self.binary_in_halves(result, &row, [args[0], args[1]]),
            _ => self.other_integer(operation, args, scalar).ok_or_else(|| self.illegal(inst))?,
        };
        self.define(result, &[piece]);
        Ok(())
    }

    /// One of two terms, if the other is the address of a variable and zero.
    pub(super) fn beside_zero(&mut self, terms: [Value; 2]) -> Option<Value> {
        let is_zero = |this: &mut Self, term| {
            this.operands::<0>(term, Clif::SymbolValue).is_some()
                && this.piece(term) == Operand::ZERO
        };
        both_orders(terms).into_iter().find(|terms| is_zero(self, terms[0])).map(|terms| terms[1])
    }

    fn has_narrow_form(&self, result: Value, row: &Binary) -> bool {
        self.type_of(result) == types::I16 && self.target.has(row.half)
    }

    fn binary_in_halves(&mut self, result: Value, row: &Binary, args: [Value; 2]) -> Operand {
        if row.half == Opcode::VAddU16
            && let Some((factors, addend)) = both_orders(args)
                .into_iter()
                .find_map(|[a, b]| Some((self.absorb::<2>(a, Clif::Imul)?, b)))
            && !row.saturates
        {
            let sources = [factors[0], factors[1], addend].map(|value| self.piece(value));
            if self.fit_one_instruction(&sources) {
                return self.valu(Opcode::VMadU16, sources);
            }
        }
        let [a, mut b] = args.map(|arg| self.piece(arg));
        if row.shifts
            && let Some(amount) = constant_of(b)
        {
            b = Operand::constant(amount % self.type_of(result).bits());
        }
        let sources = if row.shifts { [b, a] } else { [a, b] }.map(Source::from);
        if row.saturates {
            self.valu_clamped(row.half, &sources)
        } else {
            self.valu(row.half, sources)
        }
    }

    fn binary_in_words(
        &mut self,
        operation: Operation,
        row: &Binary,
        args: [Value; 2],
        scalar: bool,
    ) -> Operand {
        let bits = self.type_of(args[0]).bits();
        if let (true, Operation::Plain(opcode @ (Clif::Band | Clif::Bor | Clif::Bxor))) =
            (bits < 32, operation)
        {
            let [a, b] = args.map(|arg| self.piece(arg));
            return self.narrow_bitwise(opcode, a, b, bits);
        }
        let a = self.word_source(args[0], row.upper);
        let b = if row.shifts {
            self.shift_amount(args[1], bits).into()
        } else {
            self.word_source(args[1], row.upper)
        };
        let word = match row.scalar {
            Some(opcode) if scalar => self.salu(opcode, [a.words[0], b.words[0]]),
            _ if row.saturates => self.valu_clamped(row.word, &[a, b]),
            _ if row.shifts => self.valu(row.word, [b, a]),
            _ => {
                let opcode = self.cheapest(row.word, args);
                self.valu(opcode, [a, b])
            }
        };
        if bits < 32 && row.upper != Upper::Anything {
            self.mark_extended(word, bits, row.upper == Upper::Sign);
        }
        word
    }

    /// The vector opcode that the target has for `opcode`, or a quicker one that these operands allow.
    fn cheapest(&self, opcode: Opcode, args: [Value; 2]) -> Opcode {
        match opcode {
            Opcode::VMulLoU32 | Opcode::VMulHiU32 | Opcode::VMulHiI32 => {
                match (opcode, self.are_24_bit(args)) {
                    (Opcode::VMulLoU32, Some(false)) => Opcode::VMulU32U24,
                    (Opcode::VMulLoU32, Some(true)) => Opcode::VMulI32I24,
                    (Opcode::VMulHiU32, Some(false)) => Opcode::VMulHiU32U24,
                    (Opcode::VMulHiI32, Some(true)) => Opcode::VMulHiI32I24,
                    _ => opcode,
                }
            }
            _ => self.with_carry_if_needed(opcode),
        }
    }

    /// If both factors fit the 24-bit multiplier, whether they must be read as signed.
    pub(super) fn are_24_bit(&self, factors: [Value; 2]) -> Option<bool> {
        let known = factors.map(|factor| self.known(factor));
        let unsigned =
            self.is_narrow(factors[0]) || known.iter().all(|known| known.fits_unsigned(24));
        (unsigned || known.iter().all(|known| known.fits_signed(24))).then_some(!unsigned)
    }

    fn word_source(&mut self, value: Value, upper: Upper) -> Source {
        if upper != Upper::Anything || !self.is_narrow(value) {
            return self.extended_source(value, upper == Upper::Sign);
        }
        let piece = self.piece(value);
        // Small negative numbers are inline constants.
        let signed = constant_of(piece)
            .map(|bits| sign_extend(bits.into(), self.type_of(value).bits()) as u32);
        signed.map_or(piece, Operand::constant).into()
    }

    /// An amount for a shift that the hardware reduces modulo 32 or 64, of a `bits`-bit value.
    pub(super) fn shift_amount(&mut self, amount: Value, bits: u32) -> Operand {
        let redundant =
            |&(_, mask): &(Value, u64)| bits >= 32 && (!mask as u32).is_multiple_of(bits);
        let amount = self
            .with_constant(amount, Clif::Band)
            .filter(redundant)
            .map_or(amount, |(inner, _)| inner);
        let piece = self.piece(amount);
        let word = self.widened(piece);
        match constant_of(word) {
            Some(amount) => Operand::constant(amount % bits),
            None if bits >= 32 || self.known(amount).umax() < bits.into() => word,
            None => self.bitwise(Clif::Band, word, Operand::constant(bits - 1)),
        }
    }

    pub(super) fn may_be_zero(&self, result: Value, operand: Value) -> bool {
        !self.promises(result, Flags::NONZERO) && !self.known(operand).is_nonzero()
    }

    fn other_integer(
        &mut self,
        operation: Operation,
        args: &[Value],
        scalar: bool,
    ) -> Option<Operand> {
        let (a, bits) = (self.piece(args[0]), self.type_of(args[0]).bits());
        let in_halves = bits == 16 && self.target.processor.alu16 && self.is_vector(a);
        let opcode = match operation {
            Operation::Plain(opcode) => opcode,
            Operation::Intrinsic(intrinsic) => return self.integer_intrinsic(intrinsic, args),
        };
        Some(match opcode {
            Clif::Ineg if in_halves => self.valu(Opcode::VSubU16, [Operand::ZERO, a]),
            Clif::Ineg => self.subtract(Operand::ZERO, a),
            Clif::Bnot if in_halves && self.target.has(Opcode::VNotB16) => {
                self.valu(Opcode::VNotB16, [a])
            }
            Clif::Bnot if scalar => self.salu(Opcode::SNotB32, [a]),
            Clif::Bnot => self.valu(Opcode::VNotB32, [a]),
            Clif::Iabs if in_halves => {
                let negated = self.valu(Opcode::VSubU16, [Operand::ZERO, a]);
                self.valu(Opcode::VMaxI16, [a, negated])
            }
            Clif::Iabs => match self.extend(args[0], true) {
                word if self.is_vector(word) => {
                    let negated = self.subtract(Operand::ZERO, word);
                    self.valu(Opcode::VMaxI32, [word, negated])
                }
                word => self.salu(Opcode::SAbsI32, [word]),
            },
            Clif::Bitselect => {
                let [yes, no] = [args[1], args[2]].map(|arg| self.piece(arg));
                self.bit_select(a, yes, no)
            }
            Clif::Popcnt if scalar => self.salu(Opcode::SBcnt1I32B32, [a]),
            Clif::Popcnt => self.valu(Opcode::VBcntU32B32, [a, Operand::ZERO]),
            Clif::Bitrev => self.unary(Opcode::SBrevB32, Opcode::VBfrevB32, a),
            Clif::Clz | Clif::Ctz => self.zero_count(opcode, a),
            _ => return None,
        })
    }

    fn integer_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Operand> {
        let piece = |this: &mut Self, index: usize| this.piece(args[index]);
        Some(match intrinsic {
            Intrinsic::FunnelRight => {
                let sources = [piece(self, 0), piece(self, 1), self.shift_amount(args[2], 32)];
                self.valu(Opcode::VAlignbitB32, sources)
            }
            Intrinsic::Perm => {
                let sources = [0, 1, 2].map(|index| piece(self, index));
                self.valu(Opcode::VPermB32, sources)
            }
            // The sum of absolute differences adds the kept bit and 0x7fff, from different halves.
            Intrinsic::Bf16RoundBits => {
                let word = piece(self, 0);
                let word = if self.target.processor.constant_bus > 1 {
                    word
                } else {
                    self.in_vector(word)
                };
                let kept = self.valu(Opcode::VAndB32, [Operand::constant(0x1_0000), word]);
                self.valu(Opcode::VSadU16, [kept, Operand::constant(0x7fff), word])
            }
            _ => return None,
        })
    }

    /// Selects `uadd_overflow` and `usub_overflow`.
    pub(super) fn overflowing(&mut self, inst: Inst, opcode: Clif, args: &[Value]) {
        let sources = [args[0], args[1]].map(|arg| Source::from(self.piece(arg)));
        let opcode =
            if opcode == Clif::UaddOverflow { Opcode::VAddCoU32 } else { Opcode::VSubCoU32 };
        let computed = self.valu_results(opcode, &sources);
        let results = self.dfg.inst_results(inst);
        self.define(results[0], &computed.words[..1]);
        self.define_mask(results[1], computed.carry);
    }
}
