//! The scalar instructions on lane masks, whose width is that of the wave.

use halfwave_machine_code::{Opcode, Target};

/// An operation on one or two lane masks.
#[derive(Clone, Copy)]
pub(crate) enum MaskOp {
    Move,
    And,
    AndNot,
    Nand,
    Or,
    OrNot,
    Nor,
    Xor,
    Xnor,
    /// Gives EXEC, and keeps in it the lanes of the operand.
    SaveAndKeep,
    /// Gives EXEC, and removes from it the lanes of the operand.
    SaveAndRemove,
    /// Gives EXEC, and adds to it the lanes of the operand.
    SaveAndAdd,
}

impl MaskOp {
    pub fn opcode(self, target: Target) -> Opcode {
        use Opcode::*;
        let (wave32, wave64) = match self {
            Self::Move => (SMovB32, SMovB64),
            Self::And => (SAndB32, SAndB64),
            Self::AndNot => (SAndn2B32, SAndn2B64),
            Self::Nand => (SNandB32, SNandB64),
            Self::Or => (SOrB32, SOrB64),
            Self::OrNot => (SOrn2B32, SOrn2B64),
            Self::Nor => (SNorB32, SNorB64),
            Self::Xor => (SXorB32, SXorB64),
            Self::Xnor => (SXnorB32, SXnorB64),
            Self::SaveAndKeep => (SAndSaveexecB32, SAndSaveexecB64),
            Self::SaveAndRemove => (SAndn1SaveexecB32, SAndn1SaveexecB64),
            Self::SaveAndAdd => (SOrSaveexecB32, SOrSaveexecB64),
        };
        if target.wave_size() == 32 { wave32 } else { wave64 }
    }
}
