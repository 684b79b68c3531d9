//! What a function's arithmetic does with denormals and signalling NaNs.

use crate::FunctionKind;
use cranelift_codegen::ir::{Type, types};

/// What arithmetic does with denormal operands and results. Moves, changes of sign and class tests
/// are not arithmetic.
///
/// As in LLVM, flushing operands is binding. Flushing results is only allowed, except that
/// `gpu_canonicalize` must.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Denormals {
    /// Keeps them.
    #[default]
    Keep,
    /// Takes operands and results for a zero of the same sign.
    Flush,
    /// Only operands.
    FlushOperands,
    /// Only results.
    FlushResults,
    /// Does as the caller does; see [`Module::resolve_modes`](crate::Module::resolve_modes).
    Dynamic,
}

impl Denormals {
    /// The variants that a directive spells with a value.
    pub(crate) const QUALIFIED: [(&str, Self); 3] = [
        ("operands", Self::FlushOperands),
        ("results", Self::FlushResults),
        ("dynamic", Self::Dynamic),
    ];

    /// Whether a denormal operand counts as zero.
    pub fn flushes_operands(self) -> bool {
        matches!(self, Self::Flush | Self::FlushOperands)
    }

    /// Whether a denormal result may become zero.
    pub fn flushes_results(self) -> bool {
        matches!(self, Self::Flush | Self::FlushResults)
    }
}

/// The floating-point mode of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatMode {
    /// Denormals of `f32`.
    pub f32_denormals: Denormals,
    /// Denormals of `f16` and `f64`.
    pub f16_f64_denormals: Denormals,
    /// Denormals of bf16.
    pub bf16_denormals: Denormals,
    /// Whether the hardware's minimum and maximum quiet a signalling NaN instead of ignoring it.
    pub ieee: bool,
}

impl FloatMode {
    /// The mode that a function of `kind` has unless it asks for another.
    pub fn default_for(kind: FunctionKind) -> Self {
        Self { ieee: kind != FunctionKind::Shader, ..Self::default() }
    }

    /// The setting for the lanes of `ty`, reading `i16` as bf16.
    pub fn denormals(self, ty: Type) -> Denormals {
        match ty.lane_type() {
            types::F32 => self.f32_denormals,
            types::I16 => self.bf16_denormals,
            _ => self.f16_f64_denormals,
        }
    }

    /// Whether arithmetic on the lanes of `ty` keeps denormal operands and results.
    pub fn keeps_denormals(self, ty: Type) -> bool {
        self.denormals(ty) == Denormals::Keep
    }

    /// Whether arithmetic on every type does.
    pub fn keeps_all_denormals(self) -> bool {
        self.settings() == [Denormals::Keep; 3]
    }

    /// Whether any part of it is the caller's.
    pub fn is_dynamic(self) -> bool {
        self.settings().contains(&Denormals::Dynamic)
    }

    /// This mode in a call that is made in the mode `caller`.
    pub fn within(self, caller: Self) -> Self {
        let pick = |own, inherited| if own == Denormals::Dynamic { inherited } else { own };
        Self {
            f32_denormals: pick(self.f32_denormals, caller.f32_denormals),
            f16_f64_denormals: pick(self.f16_f64_denormals, caller.f16_f64_denormals),
            bf16_denormals: pick(self.bf16_denormals, caller.bf16_denormals),
            ieee: self.ieee,
        }
    }

    fn settings(self) -> [Denormals; 3] {
        [self.f32_denormals, self.f16_f64_denormals, self.bf16_denormals]
    }
}

impl Default for FloatMode {
    fn default() -> Self {
        let keep = Denormals::Keep;
        Self { f32_denormals: keep, f16_f64_denormals: keep, bf16_denormals: keep, ieee: true }
    }
}
