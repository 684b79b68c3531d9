//! The lane patterns of DPP, and their `dpp_ctrl` codes.

use std::fmt;

use crate::Target;

/// Which lane each lane reads. A row is 16 lanes; "left" is towards lane 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DppPattern {
    /// Lane `n` of each quad reads the quad's lane `[n]`.
    QuadPerm([u8; 4]),
    /// The same for each eight lanes. It has no code, but an [encoding](crate::Dpp8) of its own.
    OctetPerm([u8; 8]),
    /// Reads this many lanes up, 1 to 15, within the row.
    RowShiftLeft(u8),
    /// Reads this many lanes down within the row.
    RowShiftRight(u8),
    /// Reads this many lanes down, wrapping round the row.
    RowRotateRight(u8),
    /// Reads the next lane of the wave (gfx9).
    WaveShiftLeft,
    /// The same, wrapping (gfx9).
    WaveRotateLeft,
    /// Reads the previous lane of the wave (gfx9).
    WaveShiftRight,
    /// The same, wrapping (gfx9).
    WaveRotateRight,
    /// Reverses each row.
    RowMirror,
    /// Reverses each half row.
    RowHalfMirror,
    /// Reads the last lane of the previous row (gfx9).
    RowBroadcast15,
    /// Rows 2 and 3 read lane 31 (gfx9).
    RowBroadcast31,
    /// Reads this lane of the row (gfx11).
    RowShare(u8),
    /// The same, under gfx942's name.
    RowNewBroadcast(u8),
    /// Reads the lane whose number differs in these bits (gfx11).
    RowXorMask(u8),
}

impl DppPattern {
    /// The pattern with this code, if the target has it.
    pub fn decode(control: u16, target: Target) -> Option<Self> {
        let amount = control as u8 & 15;
        let rdna = target.generation().is_rdna();
        Some(match control {
            0..=0xff => {
                Self::QuadPerm(std::array::from_fn(|lane| (control >> (2 * lane)) as u8 & 3))
            }
            0x101..=0x10f => Self::RowShiftLeft(amount),
            0x111..=0x11f => Self::RowShiftRight(amount),
            0x121..=0x12f => Self::RowRotateRight(amount),
            0x130 if !rdna => Self::WaveShiftLeft,
            0x134 if !rdna => Self::WaveRotateLeft,
            0x138 if !rdna => Self::WaveShiftRight,
            0x13c if !rdna => Self::WaveRotateRight,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 if !rdna => Self::RowBroadcast15,
            0x143 if !rdna => Self::RowBroadcast31,
            0x150..=0x15f if target.processor.dpp_new_broadcast => Self::RowNewBroadcast(amount),
            0x150..=0x15f if rdna => Self::RowShare(amount),
            0x160..=0x16f if rdna => Self::RowXorMask(amount),
            _ => return None,
        })
    }
}

impl fmt::Display for DppPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::QuadPerm([a, b, c, d]) => write!(f, "quad_perm:[{a},{b},{c},{d}]"),
            Self::OctetPerm(lanes) => {
                write!(f, "dpp8:[{}]", lanes.map(|lane| lane.to_string()).join(","))
            }
            Self::RowShiftLeft(n) => write!(f, "row_shl:{n}"),
            Self::RowShiftRight(n) => write!(f, "row_shr:{n}"),
            Self::RowRotateRight(n) => write!(f, "row_ror:{n}"),
            Self::WaveShiftLeft => f.write_str("wave_shl:1"),
            Self::WaveRotateLeft => f.write_str("wave_rol:1"),
            Self::WaveShiftRight => f.write_str("wave_shr:1"),
            Self::WaveRotateRight => f.write_str("wave_ror:1"),
            Self::RowMirror => f.write_str("row_mirror"),
            Self::RowHalfMirror => f.write_str("row_half_mirror"),
            Self::RowBroadcast15 => f.write_str("row_bcast:15"),
            Self::RowBroadcast31 => f.write_str("row_bcast:31"),
            Self::RowShare(n) => write!(f, "row_share:{n}"),
            Self::RowNewBroadcast(n) => write!(f, "row_newbcast:{n}"),
            Self::RowXorMask(n) => write!(f, "row_xmask:{n}"),
        }
    }
}
