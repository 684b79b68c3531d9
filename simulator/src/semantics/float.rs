//! Vector floating-point arithmetic.

use halfwave_machine_code::Opcode::{self, *};
use halfwave_machine_code::Processor;

use crate::float::approximate::Approximate;
use crate::float::arithmetic::{
    add, extremum, fma, fma_to_half, fract, frexp, integral, ldexp, mad, mul, mul_legacy, sub,
};
use crate::float::division::{Divisible, fixup, fmas, scale, trig_preop};
use crate::float::{F16, convert};
use crate::prepare::Reading;
use crate::vector::kernel::{Environment, Flushing, Kernel, Outcome, Parameter, lanewise};

/// An operation that exists in more than one format.
#[derive(Clone, Copy)]
enum Common {
    Add,
    Sub,
    Subrev,
    Mul,
    Fma,
    Mad,
    Min,
    Max,
    Min3,
    Max3,
    Med3,
    Maxmin,
    Minmax,
    Minimum,
    Maximum,
    Minimum3,
    Maximum3,
    MaximumMinimum,
    MinimumMaximum,
    Fract,
    Trunc,
    Ceil,
    Rndne,
    Floor,
    FrexpMant,
    DivFixup,
    Rcp,
    Rsq,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
}

impl Common {
    fn kernel<F: Approximate + Parameter + Outcome>(self) -> Kernel {
        let (minimum, maximum) = (extremum::<F, false>, extremum::<F, true>);
        let kernel = match self {
            Self::Add => {
                lanewise(add::<F>).directed(|a: F, b: F, at: Environment| at.rounding.add(a, b))
            }
            Self::Sub => {
                lanewise(sub::<F>).directed(|a: F, b: F, at: Environment| at.rounding.sub(a, b))
            }
            Self::Subrev => lanewise(|a: F, b: F| sub(b, a))
                .directed(|a: F, b: F, at: Environment| at.rounding.sub(b, a)),
            Self::Mul => {
                lanewise(mul::<F>).directed(|a: F, b: F, at: Environment| at.rounding.mul(a, b))
            }
            Self::Fma => lanewise(fma::<F>)
                .directed(|a: F, b: F, c: F, at: Environment| at.rounding.fma(a, b, c)),
            Self::Mad => lanewise(mad::<F>)
                .directed(|a: F, b: F, c: F, at: Environment| at.rounding.mad(a, b, c)),
            Self::Min => lanewise(|a: F, b: F, at: Environment| at.nans.min(a, b)),
            Self::Max => lanewise(|a: F, b: F, at: Environment| at.nans.max(a, b)),
            Self::Min3 => {
                lanewise(|a: F, b: F, c: F, at: Environment| at.nans.min(at.nans.min(a, b), c))
            }
            Self::Max3 => {
                lanewise(|a: F, b: F, c: F, at: Environment| at.nans.max(at.nans.max(a, b), c))
            }
            Self::Med3 => lanewise(|a: F, b: F, c: F, at: Environment| at.nans.median(a, b, c)),
            Self::Maxmin => {
                lanewise(|a: F, b: F, c: F, at: Environment| at.nans.min(at.nans.max(a, b), c))
            }
            Self::Minmax => {
                lanewise(|a: F, b: F, c: F, at: Environment| at.nans.max(at.nans.min(a, b), c))
            }
            Self::Minimum => lanewise(minimum),
            Self::Maximum => lanewise(maximum),
            Self::Minimum3 => lanewise(move |a: F, b: F, c: F| minimum(minimum(a, b), c)),
            Self::Maximum3 => lanewise(move |a: F, b: F, c: F| maximum(maximum(a, b), c)),
            Self::MaximumMinimum => lanewise(move |a: F, b: F, c: F| minimum(maximum(a, b), c)),
            Self::MinimumMaximum => lanewise(move |a: F, b: F, c: F| maximum(minimum(a, b), c)),
            Self::Fract => {
                lanewise(fract::<F>).directed(|a: F, at: Environment| at.rounding.fract(a))
            }
            Self::Trunc => lanewise(|a: F| integral(a, f64::trunc)),
            Self::Ceil => lanewise(|a: F| integral(a, f64::ceil)),
            Self::Rndne => lanewise(|a: F| integral(a, f64::round_ties_even)),
            Self::Floor => lanewise(|a: F| integral(a, f64::floor)),
            Self::FrexpMant => lanewise(|a: F| frexp(a).0),
            Self::DivFixup => lanewise(fixup::<F>),
            Self::Rcp => lanewise(|a: F, at: Environment| at.accuracy.rcp(a)),
            Self::Rsq => lanewise(|a: F, at: Environment| at.accuracy.rsq(a)),
            Self::Sqrt => lanewise(|a: F, at: Environment| at.accuracy.sqrt(a)),
            Self::Exp => lanewise(|a: F, at: Environment| at.accuracy.exp(a)),
            Self::Log => lanewise(|a: F, at: Environment| at.accuracy.log(a)),
            Self::Sin => lanewise(|a: F, at: Environment| at.accuracy.sin(a)),
            Self::Cos => lanewise(|a: F, at: Environment| at.accuracy.cos(a)),
        };
        Kernel {
            has_pole: matches!(self, Self::DivFixup | Self::Rcp | Self::Rsq | Self::Log),
            ..kernel
        }
    }
}

/// Lists each common operation with its opcodes for f16, f32 and f64.
macro_rules! by_format {
    ($opcode:expr; $($common:ident: [$($half:ident)*] [$($single:ident)*] [$($double:ident)*])*) => {
        match $opcode {
            $($($half => Some(Common::$common.kernel::<F16>()),)*
              $($single => Some(Common::$common.kernel::<f32>()),)*
              $($double => Some(Common::$common.kernel::<f64>()),)*)*
            _ => None,
        }
    };
}

fn common(opcode: Opcode) -> Option<Kernel> {
    by_format! { opcode;
        Add:            [VAddF16 VPkAddF16 SAddF16] [VAddF32 VPkAddF32 SAddF32] [VAddF64]
        Sub:            [VSubF16 SSubF16]           [VSubF32 SSubF32]           []
        Subrev:         [VSubrevF16]                [VSubrevF32]                []
        Mul:            [VMulF16 VPkMulF16 SMulF16] [VMulF32 VPkMulF32 SMulF32] [VMulF64]
        Min:            [VMinF16 VPkMinF16 SMinF16] [VMinF32 SMinF32]           [VMinF64]
        Max:            [VMaxF16 VPkMaxF16 SMaxF16] [VMaxF32 SMaxF32]           [VMaxF64]
        Min3:           [VMin3F16]                  [VMin3F32]                  []
        Max3:           [VMax3F16]                  [VMax3F32]                  []
        Med3:           [VMed3F16]                  [VMed3F32]                  []
        Maxmin:         [VMaxminF16]                [VMaxminF32]                []
        Minmax:         [VMinmaxF16]                [VMinmaxF32]                []
        Fract:          [VFractF16]                 [VFractF32]                 [VFractF64]
        Trunc:          [VTruncF16 STruncF16]       [VTruncF32 STruncF32]       [VTruncF64]
        Ceil:           [VCeilF16 SCeilF16]         [VCeilF32 SCeilF32]         [VCeilF64]
        Rndne:          [VRndneF16 SRndneF16]       [VRndneF32 SRndneF32]       [VRndneF64]
        Floor:          [VFloorF16 SFloorF16]       [VFloorF32 SFloorF32]       [VFloorF64]
        FrexpMant:      [VFrexpMantF16]             [VFrexpMantF32]             [VFrexpMantF64]
        Rsq:            [VRsqF16 VSRsqF16]          [VRsqF32 VSRsqF32]          [VRsqF64]
        Sqrt:           [VSqrtF16 VSSqrtF16]        [VSqrtF32 VSSqrtF32]        [VSqrtF64]
        Exp:            [VExpF16 VSExpF16]          [VExpF32 VSExpF32]          []
        Log:            [VLogF16 VSLogF16]          [VLogF32 VSLogF32]          []
        Sin:            [VSinF16]                   [VSinF32]                   []
        Cos:            [VCosF16]                   [VCosF32]                   []
        Rcp:            [VRcpF16 VSRcpF16]          [VRcpF32 VRcpIflagF32 VSRcpF32] [VRcpF64]
        DivFixup:       [VDivFixupF16 VDivFixupLegacyF16] [VDivFixupF32]              [VDivFixupF64]
        Fma:            [VFmaF16 VFmaLegacyF16 VFmacF16 VFmaakF16 VFmamkF16 VPkFmaF16 SFmacF16]
                        [VFmaF32 VFmacF32 VFmaakF32 VFmamkF32 VPkFmaF32 VFmaMixF32 SFmacF32 SFmaakF32 SFmamkF32]
                        [VFmaF64 VFmacF64]
        Mad:            [VMadF16 VMadLegacyF16 VMacF16 VMadakF16 VMadmkF16]
                        [VMadF32 VMacF32 VMadakF32 VMadmkF32]
                        []
        Minimum:        [VMinimumF16 VPkMinimumF16 SMinimumF16]
                        [VMinimumF32 SMinimumF32]
                        [VMinimumF64]
        Minimum3:       [VMinimum3F16 VPkMinimum3F16] [VMinimum3F32]              []
        Maximum:        [VMaximumF16 VPkMaximumF16 SMaximumF16]
                        [VMaximumF32 SMaximumF32]
                        [VMaximumF64]
        Maximum3:       [VMaximum3F16 VPkMaximum3F16] [VMaximum3F32]              []
        MaximumMinimum: [VMaximumminimumF16]        [VMaximumminimumF32]        []
        MinimumMaximum: [VMinimummaximumF16]        [VMinimummaximumF32]        []
    }
}

fn division_step<F: Divisible + Parameter + Outcome>() -> Kernel {
    lanewise(fmas::<F>)
        .directed(|a: F, b: F, c: F, scaled: bool, at: Environment| {
            at.rounding.fmas(a, b, c, scaled)
        })
        .flushing(Flushing::ResultOnly)
}

/// Where the range is narrow, an angle beyond it counts as 0.
fn within_range(turns: f32) -> f32 {
    if turns.is_finite() && turns.abs() > 256.0 { 0.0 } else { turns }
}

/// The face of a cube that a direction points at, the two coordinates on it, and twice the
/// component along its axis.
fn cube_face(x: f32, y: f32, z: f32) -> [f32; 4] {
    let (first_face, major, [s, t]) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        (4.0, z, if z < 0.0 { [-x, -y] } else { [x, -y] })
    } else if y.abs() >= x.abs() {
        (2.0, y, if y < 0.0 { [x, -z] } else { [x, z] })
    } else {
        (0.0, x, if x < 0.0 { [z, -y] } else { [-z, -y] })
    };
    [first_face + f32::from(major < 0.0), s, t, mul(major, 2.0)]
}

pub(super) fn kernel(opcode: Opcode, processor: &Processor, reading: Reading) -> Option<Kernel> {
    Some(match opcode {
        VSinF32 if processor.narrow_trig_range => {
            lanewise(|a: f32, at: Environment| at.accuracy.sin(within_range(a)))
        }
        VCosF32 if processor.narrow_trig_range => {
            lanewise(|a: f32, at: Environment| at.accuracy.cos(within_range(a)))
        }
        VMinF32 | VMaxF32 | VMinF64 | VMaxF64 | VMin3F32 | VMax3F32 | VMed3F32
            if processor.errata.min_max_keep_denormals =>
        {
            common(opcode)?.flushing(Flushing::Never)
        }
        VMinLegacyF32 => {
            lanewise(|a: f32, b: f32| if a < b { a } else { b }).flushing(Flushing::Never)
        }
        VMaxLegacyF32 => {
            lanewise(|a: f32, b: f32| if a > b { a } else { b }).flushing(Flushing::Never)
        }
        VMulLegacyF32 => lanewise(mul_legacy).directed(|a: f32, b: f32, at: Environment| {
            if a == 0.0 || b == 0.0 { 0.0 } else { at.rounding.mul(a, b) }
        }),
        VFmaLegacyF32 | VFmacLegacyF32 => {
            lanewise(
                |a: f32, b: f32, c: f32, at: Environment| {
                    if a == 0.0 || b == 0.0 { c } else { at.rounding.fma(a, b, c) }
                },
            )
        }
        VRsqClampF32 => {
            lanewise(|a: f32, at: Environment| at.accuracy.rsq(a).clamp(f32::MIN, f32::MAX))
        }
        VRsqClampF64 => {
            lanewise(|a: f64, at: Environment| at.accuracy.rsq(a).clamp(f64::MIN, f64::MAX))
        }
        VCubeidF32 => lanewise(|x: f32, y: f32, z: f32| cube_face(x, y, z)[0]),
        VCubescF32 => lanewise(|x: f32, y: f32, z: f32| cube_face(x, y, z)[1]),
        VCubetcF32 => lanewise(|x: f32, y: f32, z: f32| cube_face(x, y, z)[2]),
        VCubemaF32 => lanewise(|x: f32, y: f32, z: f32| cube_face(x, y, z)[3]),
        VFmaMixloF16 | VFmaMixhiF16 if reading == Reading::Rival => lanewise(fma_to_half)
            .directed(|a: f32, b: f32, c: f32, at: Environment| at.rounding.fma_to_half(a, b, c)),
        VFmaMixloF16 | VFmaMixhiF16 => {
            lanewise(|a: f32, b: f32, c: f32| convert::<f32, F16>(fma(a, b, c))).directed(
                |a: f32, b: f32, c: f32, at: Environment| {
                    at.rounding.narrow::<f32, F16>(at.rounding.fma(a, b, c))
                },
            )
        }
        VMadMixF32 => lanewise(mad::<f32>)
            .directed(|a: f32, b: f32, c: f32, at: Environment| at.rounding.mad(a, b, c))
            .flushing(Flushing::Always),
        VMadMixloF16 | VMadMixhiF16 => {
            lanewise(|a: f32, b: f32, c: f32| convert::<f32, F16>(mad(a, b, c)))
                .directed(|a: f32, b: f32, c: f32, at: Environment| {
                    at.rounding.narrow::<f32, F16>(at.rounding.mad(a, b, c))
                })
                .flushing(Flushing::Always)
        }
        VLdexpF16 => lanewise(|a: F16, exponent: i16| ldexp(a, exponent.into())).directed(
            |a: F16, exponent: i16, at: Environment| at.rounding.ldexp(a, exponent.into()),
        ),
        VLdexpF32 => lanewise(ldexp::<f32>)
            .directed(|a: f32, exponent: i32, at: Environment| at.rounding.ldexp(a, exponent)),
        VLdexpF64 => lanewise(ldexp::<f64>)
            .directed(|a: f64, exponent: i32, at: Environment| at.rounding.ldexp(a, exponent)),
        VFrexpExpI16F16 => lanewise(|a: F16| frexp(a).1 as i16),
        VFrexpExpI32F32 => lanewise(|a: f32| frexp(a).1),
        VFrexpExpI32F64 => lanewise(|a: f64| frexp(a).1),
        VDivScaleF32 => lanewise(scale::<f32>),
        VDivScaleF64 => lanewise(scale::<f64>),
        VDivFmasF32 => division_step::<f32>(),
        VDivFmasF64 => division_step::<f64>(),
        VTrigPreopF64 => lanewise(trig_preop),
        _ => return common(opcode),
    })
}
