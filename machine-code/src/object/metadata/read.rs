//! From anyone's note to kernels. A parsed value can take 200 times the memory of its bytes, so
//! only one kernel is parsed at a time, and its size is limited.

use std::io::ErrorKind;

use rmp::decode::{read_array_len, read_map_len};
use rmpv::ValueRef;
use rmpv::decode::read_value_ref_with_max_depth;

use super::{KERNELS, PRINTF, SPACES};
use crate::object::{
    Argument, ArgumentKind, BufferSpace, Descriptor, Hidden, Kernel, LoadError, Reported,
};

/// Enough for a kernel with 65,536 arguments.
const MAX_VALUE_BYTES: usize = 4 << 20;
/// Real notes are five levels deep.
const MAX_DEPTH: usize = 64;
const MALFORMED: LoadError = LoadError::Damaged("the metadata is not a MessagePack map");

/// Calls `visit` on the entry of each kernel of a note, and gives the note's `printf` formats.
pub fn read(
    mut note: &[u8],
    mut visit: impl FnMut(Node) -> Result<(), LoadError>,
) -> Result<Vec<String>, LoadError> {
    let mut formats = Vec::new();
    for _ in 0..read_map_len(&mut note).or(Err(MALFORMED))? {
        match text(&next_value(&mut note)?) {
            Some(KERNELS) => {
                for _ in 0..read_array_len(&mut note).or(Err(LoadError::Metadata(KERNELS)))? {
                    visit(Node(&next_value(&mut note)?))?;
                }
            }
            Some(PRINTF) => {
                let list = next_value(&mut note)?;
                let entries = list.as_array().ok_or(LoadError::Metadata(PRINTF))?;
                formats = entries
                    .iter()
                    .filter_map(|entry| match entry {
                        ValueRef::String(format) => {
                            Some(String::from_utf8_lossy(format.as_bytes()).into_owned())
                        }
                        _ => None,
                    })
                    .collect();
            }
            _ => drop(next_value(&mut note)?),
        }
    }
    Ok(formats)
}

fn next_value<'a>(note: &mut &'a [u8]) -> Result<ValueRef<'a>, LoadError> {
    let length = note.len().min(MAX_VALUE_BYTES);
    let mut window = &note[..length];
    match read_value_ref_with_max_depth(&mut window, MAX_DEPTH) {
        Ok(value) => {
            *note = &note[length - window.len()..];
            Ok(value)
        }
        Err(error) if length < note.len() && error.kind() == ErrorKind::UnexpectedEof => {
            Err(LoadError::TooLarge {
                most: MAX_VALUE_BYTES as u64,
                what: "bytes in one entry of its metadata",
            })
        }
        Err(_) => Err(MALFORMED),
    }
}

pub(super) fn text<'a>(value: &'a ValueRef) -> Option<&'a str> {
    if let ValueRef::String(text) = value { text.as_str() } else { None }
}

/// A part of a parsed note.
#[derive(Clone, Copy)]
pub struct Node<'a>(&'a ValueRef<'a>);

impl<'a> Node<'a> {
    fn get(self, key: &str) -> Option<Self> {
        let ValueRef::Map(entries) = self.0 else { return None };
        entries.iter().find(|(name, _)| text(name) == Some(key)).map(|(_, value)| Self(value))
    }

    fn as_number(self) -> Option<u32> {
        self.0.as_u64()?.try_into().ok()
    }

    fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(key).and_then(|node| node.0.as_array()).into_iter().flatten().map(Self)
    }

    pub fn text(self, key: &'static str) -> Result<&'a str, LoadError> {
        self.get(key).and_then(|node| text(node.0)).ok_or(LoadError::Metadata(key))
    }

    fn number(self, key: &'static str) -> Result<u32, LoadError> {
        self.get(key).and_then(Self::as_number).ok_or(LoadError::Metadata(key))
    }

    fn argument(self) -> Result<Argument, LoadError> {
        let kind = match self.text(".value_kind")? {
            "by_value" => ArgumentKind::ByValue,
            "global_buffer" => {
                let space = SPACES.iter().find(|(_, name)| self.text(".address_space") == Ok(name));
                ArgumentKind::GlobalBuffer(space.map_or(BufferSpace::Global, |&(space, _)| space))
            }
            "dynamic_shared_pointer" => ArgumentKind::DynamicShared {
                alignment: self.number(".pointee_align").unwrap_or(1),
            },
            kind => match Hidden::ALL.iter().find(|hidden| hidden.value_kind() == kind) {
                Some(&hidden) => ArgumentKind::Hidden(hidden),
                None => ArgumentKind::Other(kind.into()),
            },
        };
        let name = self.text(".name").ok().map(String::from);
        Ok(Argument { name, offset: self.number(".offset")?, size: self.number(".size")?, kind })
    }

    /// The kernel that this entry and its descriptor describe.
    pub fn kernel(self, descriptor: Descriptor) -> Result<(Kernel, Reported), LoadError> {
        let required: Vec<_> =
            self.list(".reqd_workgroup_size").filter_map(Self::as_number).collect();
        let kernel = Kernel {
            descriptor,
            arguments: self.list(".args").map(Self::argument).collect::<Result<_, _>>()?,
            kernarg_alignment: self.number(".kernarg_segment_align")?,
            max_workgroup_size: self.number(".max_flat_workgroup_size")?,
            required_workgroup_size: required.try_into().ok(),
            uniform_workgroups: self.number(".uniform_work_group_size") == Ok(1),
        };
        let reported = Reported {
            kernarg_bytes: self.number(".kernarg_segment_size")?,
            lds_bytes: self.number(".group_segment_fixed_size")?,
            scratch_bytes: self.number(".private_segment_fixed_size")?,
            sgprs: self.number(".sgpr_count")?,
            vgprs: self.number(".vgpr_count")?,
            agprs: self.number(".agpr_count").unwrap_or(0),
        };
        Ok((kernel, reported))
    }
}
