//! Values as bytes: the form of arguments, results and memory.

use crate::element::{Element, Kind};
use crate::format::Format;
use cranelift_codegen::ir::Type;
use std::fmt;

/// One byte of an [`Element`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Byte {
    bits: u8,
    open: u8,
    kind: Kind,
    /// Its position in the element, which keeps a NaN recognisable.
    index: u8,
}

impl Byte {
    /// A byte that was never written.
    pub const UNDEFINED: Self = Self { bits: 0xa7, open: 0xff, kind: Kind::Plain, index: 0 };

    pub fn known(bits: u8) -> Self {
        Self { bits, open: 0, kind: Kind::Plain, index: 0 }
    }

    /// The lanes of a value of type `ty`, as bytes.
    pub fn split(lanes: &[Element], ty: Type) -> impl Iterator<Item = Self> {
        lanes.iter().flat_map(move |lane| {
            (0..ty.lane_type().bytes() as u8).map(|index| Self {
                bits: (lane.bits >> (8 * index)) as u8,
                open: (lane.open >> (8 * index)) as u8,
                kind: lane.kind,
                index: if matches!(lane.kind, Kind::Nan(_)) { index } else { 0 },
            })
        })
    }

    /// The lanes of type `ty` that `bytes` hold.
    pub fn join(bytes: &[Self], ty: Type) -> impl Iterator<Item = Element> {
        bytes.chunks(ty.lane_type().bytes() as usize).map(Self::element)
    }

    fn element(bytes: &[Self]) -> Element {
        let mut element = Element::default();
        for byte in bytes.iter().rev() {
            element.bits = element.bits << 8 | u128::from(byte.bits);
            element.open = element.open << 8 | u128::from(byte.open);
        }
        if element.open == 0 {
            element
        } else if bytes.iter().any(|byte| byte.kind == Kind::Poison) {
            Element { bits: element.bits, ..Element::poison(8 * bytes.len() as u32) }
        } else if Self::leading_nan(bytes) == Some(bytes.len()) {
            Element { kind: bytes[0].kind, ..element }
        } else {
            element
        }
    }

    /// The size of the whole NaN that `bytes` start with, if they do.
    fn leading_nan(bytes: &[Self]) -> Option<usize> {
        let kind @ Kind::Nan(format) = bytes[0].kind else { return None };
        let nan = bytes.get(..format.width() as usize / 8)?;
        nan.iter()
            .zip(0..)
            .all(|(byte, at)| byte.kind == kind && byte.index == at)
            .then_some(nan.len())
    }
}

/// A value or a piece of memory: little-endian bytes, each bit of which is fixed or left open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datum(pub(crate) Vec<Byte>);

impl Datum {
    /// Exactly these bytes.
    pub fn new(bytes: &[u8]) -> Self {
        Self(bytes.iter().copied().map(Byte::known).collect())
    }

    /// The low bits of `bits`, as many as `ty` has.
    pub fn scalar(ty: Type, bits: u128) -> Self {
        Self::new(&bits.to_le_bytes()[..ty.bytes() as usize])
    }

    /// A vector with lanes of the lane type of `ty`.
    pub fn lanes(ty: Type, lanes: impl IntoIterator<Item = u128>) -> Self {
        Self(lanes.into_iter().flat_map(|bits| Self::scalar(ty.lane_type(), bits).0).collect())
    }

    /// One value that it may have.
    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().map(|byte| byte.bits).collect()
    }

    /// The first 16 of those bytes, as a number.
    pub fn bits(&self) -> u128 {
        Byte::element(&self.0[..self.0.len().min(16)]).bits
    }

    /// Whether no bit is left open.
    pub fn is_defined(&self) -> bool {
        self.0.iter().all(|byte| byte.open == 0)
    }

    /// Whether only the signs and payloads of NaNs are left open.
    pub fn is_defined_but_for_nans(&self) -> bool {
        self.0.iter().all(|byte| byte.open == 0 || matches!(byte.kind, Kind::Nan(_)))
    }

    /// How many bytes have no fixed bit.
    pub fn open_bytes(&self) -> usize {
        self.0.iter().filter(|byte| byte.open == 0xff).count()
    }

    /// Whether `actual` is a value that it may have.
    pub fn allows(&self, actual: &[u8]) -> bool {
        self.0.len() == actual.len() && self.first_difference(actual).is_none()
    }

    /// The offset of the first byte of `actual` that it does not allow.
    pub fn first_difference(&self, actual: &[u8]) -> Option<usize> {
        self.0.iter().zip(actual).enumerate().position(|(at, (byte, found))| {
            let lost_nan = |format: Format| {
                let nan =
                    Byte::leading_nan(&self.0[at..]).and_then(|size| actual.get(at..at + size));
                nan.is_some_and(|nan| !format.float(Self::new(nan).bits()).is_nan())
            };
            (byte.bits ^ found) & !byte.open != 0
                || matches!(byte.kind, Kind::Nan(format) if lost_nan(format))
        })
    }

    /// The bytes of `range`.
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        Self(self.0[range].to_vec())
    }
}

/// One hexadecimal number, with `?` for each digit that has an open bit.
impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("0x")?;
        for (byte, shift) in self.0.iter().rev().flat_map(|byte| [(byte, 4), (byte, 0)]) {
            match byte.open >> shift & 15 {
                0 => write!(f, "{:x}", byte.bits >> shift & 15)?,
                _ => f.write_str("?")?,
            }
        }
        Ok(())
    }
}
