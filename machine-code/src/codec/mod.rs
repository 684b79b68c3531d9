//! Instructions to dwords and back.
//!
//! [`layout`] says where each field lies, [`validate`] what fits in it, and the encoder and decoder
//! only move fields. Decoding an encoded instruction gives it back exactly.

mod decode;
mod encode;
mod layout;
mod operand;
mod rules;
mod validate;

pub use decode::{DecodeError, Decoded, Undecodable, decode, decode_all};
pub use encode::{EncodeError, encode};
pub(crate) use layout::Layouts;
pub use rules::{shares_a_source, validate_dual};
pub use validate::Misfit;
