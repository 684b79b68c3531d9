//! Inline constants and literals: which operand gives which bits, for each operand type.

use crate::{Operand, OperandType, Target};

const ZERO: u8 = 128;
const SIXTY_FOUR: u8 = 192;
const MINUS_ONE: u8 = 193;
const MINUS_SIXTEEN: u8 = 208;
const FIRST_FLOAT: u8 = 240;
const INVERSE_TWO_PI: u8 = 248;

/// The float constants in the order of their codes, as text and in each format.
const TEXTS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const F16: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const F32: [u64; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];
const F64: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc4_5f30_6dc9_c882,
];

/// How many bits of a constant an operand of this type sees. Packed f32 sees only its low element.
fn constant_bits(ty: OperandType) -> u32 {
    match ty {
        OperandType::I64 | OperandType::F64 | OperandType::Mask => 64,
        _ if ty.is_16_bit() => 16,
        _ => 32,
    }
}

fn truncate(bits: u64, ty: OperandType) -> u64 {
    bits & u64::MAX >> (64 - constant_bits(ty))
}

impl Operand {
    /// The inline constant 0.
    pub const ZERO: Self = Self::Inline(ZERO);

    /// The inline constant for an integer from -16 to 64.
    #[inline]
    pub const fn inline_integer(value: i64) -> Option<Self> {
        match value {
            0..=64 => Some(Self::Inline(ZERO + value as u8)),
            -16..0 => Some(Self::Inline(SIXTY_FOUR + -value as u8)),
            _ => None,
        }
    }

    /// The inline constant that an operand of type `ty` reads as `bits`, which are zero-extended.
    ///
    /// For a packed 16-bit type the bits are both elements under neutral `op_sel`, so a splat of
    /// 1.0 is asked for as `0x3c00` and used with `op_sel_hi` clear. For packed f32 they are the
    /// low element. bf16 gets only integers, as its float codes are not documented.
    #[inline]
    pub fn inline(bits: u64, ty: OperandType, target: Target) -> Option<Self> {
        if truncate(bits, ty) != bits || ty.is_16_bit() && !target.processor.alu16 {
            return None;
        }
        let unused = 64 - constant_bits(ty);
        Self::inline_integer((bits << unused) as i64 >> unused).or_else(|| {
            let floats = match ty {
                OperandType::I16
                | OperandType::Bf16
                | OperandType::PackedBf16
                | OperandType::Mask => return None,
                OperandType::F16 | OperandType::PackedF16 => &F16,
                OperandType::I64 | OperandType::F64 => &F64,
                _ => &F32,
            };
            let code = FIRST_FLOAT + floats.iter().position(|&float| float == bits)? as u8;
            is_inline_code(code, target).then_some(Self::Inline(code))
        })
    }

    /// The inline constant, or failing that the literal, that an operand of type `ty` reads as
    /// `bits`. A 64-bit literal is the high half of an f64, or an integer below 2^31.
    #[inline]
    pub fn constant(bits: u64, ty: OperandType, target: Target) -> Option<Self> {
        Self::inline(bits, ty, target).or(match ty {
            OperandType::F64 => (bits as u32 == 0).then_some(Self::Literal((bits >> 32) as u32)),
            OperandType::I64 => (bits < 1 << 31).then_some(Self::Literal(bits as u32)),
            OperandType::Mask | OperandType::Mixed => None,
            OperandType::Tuple(_) | OperandType::Factor(_) | OperandType::Sums(_) => None,
            _ => (truncate(bits, ty) == bits).then_some(Self::Literal(bits as u32)),
        })
    }

    /// The bits, zero-extended, that an operand of type `ty` reads from this constant. An integer
    /// literal is zero-extended to 64 bits, though the signed opcodes extend its sign.
    #[inline]
    pub fn constant_value(self, ty: OperandType) -> Option<u64> {
        let bits = match self {
            Self::Literal(bits) if ty == OperandType::F64 => u64::from(bits) << 32,
            Self::Literal(bits) => u64::from(bits),
            Self::Inline(code @ FIRST_FLOAT..=INVERSE_TWO_PI) => {
                let index = usize::from(code - FIRST_FLOAT);
                match ty {
                    OperandType::F16 | OperandType::PackedF16 => F16[index],
                    OperandType::Bf16 | OperandType::PackedBf16 => F32[index] >> 16,
                    OperandType::I64 | OperandType::F64 => F64[index],
                    _ => F32[index],
                }
            }
            _ => self.integer_value()? as u64,
        };
        Some(truncate(bits, ty))
    }

    /// The f16 inline constant that has exactly the value of the f32 `bits`. 1/(2 pi) has none.
    pub fn inline_as_half(bits: u32) -> Option<u16> {
        let exact = &F32[..usize::from(INVERSE_TWO_PI - FIRST_FLOAT)];
        exact.iter().position(|&single| single == bits.into()).map(|index| F16[index] as u16)
    }

    /// The assembly text of a float inline constant, for an f64 operand or a narrower one.
    pub(crate) fn float_text(self, ty: OperandType) -> Option<&'static str> {
        match self {
            Self::Inline(INVERSE_TWO_PI) if constant_bits(ty) == 64 => Some("0.15915494309189532"),
            Self::Inline(code) => TEXTS.get(usize::from(code.checked_sub(FIRST_FLOAT)?)).copied(),
            _ => None,
        }
    }

    /// Every inline constant of any target.
    pub(crate) fn all_inline() -> impl Iterator<Item = Self> {
        (ZERO..=MINUS_SIXTEEN).chain(FIRST_FLOAT..=INVERSE_TWO_PI).map(Self::Inline)
    }

    /// The value of an integer inline constant.
    #[inline]
    pub fn integer_value(self) -> Option<i64> {
        match self {
            Self::Inline(code @ ZERO..=SIXTY_FOUR) => Some(i64::from(code - ZERO)),
            Self::Inline(code @ MINUS_ONE..=MINUS_SIXTEEN) => Some(-i64::from(code - SIXTY_FOUR)),
            _ => None,
        }
    }
}

/// Whether this operand code is an inline constant on the target.
pub(crate) fn is_inline_code(code: u8, target: Target) -> bool {
    matches!(code, ZERO..=MINUS_SIXTEEN | FIRST_FLOAT..INVERSE_TWO_PI)
        || code == INVERSE_TWO_PI && target.processor.inline_inverse_two_pi
}
