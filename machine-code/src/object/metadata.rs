//! The MessagePack note that tells the runtime how to launch each kernel, written and read.

use std::fmt::{self, Display};

use rmp::encode::{ByteBuf, write_array_len, write_bool, write_map_len, write_str, write_uint};
use rmpv::ValueRef;

use super::{Argument, ArgumentKind, BufferSpace, Descriptor, Hidden, Kernel, Reported};
use crate::Target;

/// What is added to a kernel's name to make the symbol of its descriptor.
pub(super) const DESCRIPTOR_SUFFIX: &str = ".kd";

const SPACES: [(BufferSpace, &str); 3] = [
    (BufferSpace::Global, "global"),
    (BufferSpace::Constant, "constant"),
    (BufferSpace::Generic, "generic"),
];

/// The value of one key. A key whose value is `Absent` is left out.
enum Item<'a> {
    Absent,
    Bool(bool),
    Number(u32),
    Numbers(&'a [u32]),
    Text(&'a str),
    Arguments(&'a [Argument]),
    Kernels(&'a [(&'a str, &'a Kernel)]),
}

struct Writer {
    out: ByteBuf,
    target: Target,
}

// Writing to a `ByteBuf` cannot fail, so every pattern below is irrefutable.
impl Writer {
    /// Keys are given in the sorted order that LLVM writes them in.
    fn map(&mut self, entries: &[(&str, Item)]) {
        let present = || entries.iter().filter(|(_, item)| !matches!(item, Item::Absent));
        let Ok(_) = write_map_len(&mut self.out, present().count() as u32);
        for (key, item) in present() {
            self.item(&Item::Text(key));
            self.item(item);
        }
    }

    fn array<T>(&mut self, elements: &[T], write: impl Fn(&mut Self, &T)) {
        let Ok(_) = write_array_len(&mut self.out, elements.len() as u32);
        elements.iter().for_each(|element| write(self, element));
    }

    fn item(&mut self, item: &Item) {
        match *item {
            Item::Absent => {}
            Item::Bool(value) => {
                let Ok(()) = write_bool(&mut self.out, value);
            }
            Item::Number(value) => {
                let Ok(_) = write_uint(&mut self.out, value.into());
            }
            Item::Text(text) => {
                let Ok(()) = write_str(&mut self.out, text);
            }
            Item::Numbers(values) => {
                self.array(values, |writer, &value| writer.item(&Item::Number(value)))
            }
            Item::Arguments(arguments) => self.array(arguments, Self::argument),
            Item::Kernels(kernels) => {
                self.array(kernels, |writer, (name, kernel)| writer.kernel(name, kernel))
            }
        }
    }

    fn argument(&mut self, argument: &Argument) {
        use Item::*;
        let (kind, space, alignment) = match &argument.kind {
            ArgumentKind::ByValue => ("by_value", Absent, Absent),
            ArgumentKind::GlobalBuffer(space) => {
                ("global_buffer", Text(SPACES[*space as usize].1), Absent)
            }
            ArgumentKind::DynamicShared { alignment } => {
                ("dynamic_shared_pointer", Text("local"), Number(*alignment))
            }
            ArgumentKind::Hidden(hidden) => (hidden.value_kind(), Absent, Absent),
            ArgumentKind::Other(kind) => (kind.as_str(), Absent, Absent),
        };
        self.map(&[
            (".address_space", space),
            (".name", argument.name.as_deref().map_or(Absent, Text)),
            (".offset", Number(argument.offset)),
            (".pointee_align", alignment),
            (".size", Number(argument.size)),
            (".value_kind", Text(kind)),
        ]);
    }

    fn kernel(&mut self, name: &str, kernel: &Kernel) {
        use Item::*;
        let target = self.target;
        let descriptor = kernel.descriptor.covering_inputs(target);
        let processor = target.processor;
        self.map(&[
            (".agpr_count", if processor.agprs > 0 { Number(descriptor.agprs) } else { Absent }),
            (".args", Arguments(&kernel.arguments)),
            (".group_segment_fixed_size", Number(descriptor.lds_bytes)),
            (".kernarg_segment_align", Number(kernel.kernarg_alignment)),
            (".kernarg_segment_size", Number(descriptor.kernarg_bytes)),
            (".max_flat_workgroup_size", Number(kernel.max_workgroup_size)),
            (".name", Text(name)),
            (".private_segment_fixed_size", Number(descriptor.scratch_bytes)),
            (
                ".reqd_workgroup_size",
                kernel.required_workgroup_size.as_ref().map_or(Absent, |size| Numbers(size)),
            ),
            (".sgpr_count", Number(descriptor.total_sgprs(target))),
            (".symbol", Text(&[name, DESCRIPTOR_SUFFIX].concat())),
            (".uses_dynamic_stack", Bool(descriptor.dynamic_stack)),
            (".vgpr_count", Number(target.vector_registers(descriptor.vgprs, descriptor.agprs))),
            (".wavefront_size", Number(processor.wave_size)),
            (
                ".workgroup_processor_mode",
                if processor.workgroup_processors {
                    Number(target.wgp_mode().into())
                } else {
                    Absent
                },
            ),
        ]);
    }
}

/// The target's name in metadata and assembly.
pub(super) fn target_name(target: Target) -> String {
    format!("amdgcn-amd-amdhsa--{target}")
}

/// The note's contents for these named kernels.
pub(super) fn write(target: Target, kernels: &[(&str, &Kernel)]) -> Vec<u8> {
    let mut writer = Writer { out: ByteBuf::with_capacity(1024 * kernels.len() + 128), target };
    writer.map(&[
        ("amdhsa.kernels", Item::Kernels(kernels)),
        ("amdhsa.target", Item::Text(&target_name(target))),
        ("amdhsa.version", Item::Numbers(&[1, 2])),
    ]);
    writer.out.into_vec()
}

/// A parsed note, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(&'a ValueRef<'a>);

/// The key that is missing or has a value of the wrong type.
pub(super) type BadKey = &'static str;

/// Parses a note's contents. Real ones are five levels deep.
pub(super) fn parse(mut bytes: &[u8]) -> Option<ValueRef<'_>> {
    rmpv::decode::read_value_ref_with_max_depth(&mut bytes, 64).ok()
}

impl<'a> Node<'a> {
    /// The kernels of a whole note.
    pub fn kernels(note: &'a ValueRef<'a>) -> impl Iterator<Item = Self> {
        Self(note).list("amdhsa.kernels")
    }

    fn get(self, key: &str) -> Option<Self> {
        let ValueRef::Map(entries) = self.0 else { return None };
        entries
            .iter()
            .find(|(name, _)| Node(name).as_text() == Some(key))
            .map(|(_, value)| Self(value))
    }

    fn as_text(self) -> Option<&'a str> {
        if let ValueRef::String(text) = self.0 { text.as_str() } else { None }
    }

    fn as_number(self) -> Option<u32> {
        self.0.as_u64()?.try_into().ok()
    }

    fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(key).and_then(|node| node.0.as_array()).into_iter().flatten().map(Self)
    }

    pub fn text(self, key: BadKey) -> Result<&'a str, BadKey> {
        self.get(key).and_then(Self::as_text).ok_or(key)
    }

    fn number(self, key: BadKey) -> Result<u32, BadKey> {
        self.get(key).and_then(Self::as_number).ok_or(key)
    }

    fn argument(self) -> Result<Argument, BadKey> {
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
    pub fn kernel(self, descriptor: Descriptor) -> Result<(Kernel, Reported), BadKey> {
        let required: Vec<_> =
            self.list(".reqd_workgroup_size").filter_map(Self::as_number).collect();
        let kernel = Kernel {
            descriptor,
            arguments: self.list(".args").map(Self::argument).collect::<Result<_, _>>()?,
            kernarg_alignment: self.number(".kernarg_segment_align")?,
            max_workgroup_size: self.number(".max_flat_workgroup_size")?,
            required_workgroup_size: required.try_into().ok(),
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

/// A parsed note as the YAML of an `.amdgpu_metadata` block.
pub(super) fn yaml<'a>(note: &'a ValueRef<'a>) -> impl Display {
    fmt::from_fn(|f| write_yaml(f, note, "", 0))
}

/// Writes a map's entries one to a line. The first line continues whatever has been written.
fn write_yaml(
    f: &mut fmt::Formatter<'_>,
    value: &ValueRef,
    key: &str,
    indent: usize,
) -> fmt::Result {
    match value {
        ValueRef::Map(entries) => {
            entries.iter().enumerate().try_for_each(|(index, (key, value))| {
                let key = Node(key).as_text().unwrap_or_default();
                if index > 0 {
                    write!(f, "\n{:indent$}", "")?;
                }
                write!(f, "{key}:")?;
                write_yaml(f, value, key, indent + 2)
            })
        }
        ValueRef::Array(elements) if elements.is_empty() => f.write_str(" []"),
        ValueRef::Array(elements) => elements.iter().try_for_each(|element| {
            write!(
                f,
                "\n{:indent$}-{}",
                "",
                if matches!(element, ValueRef::Map(_)) { " " } else { "" }
            )?;
            write_yaml(f, element, key, indent + 2)
        }),
        ValueRef::String(text) => {
            // Without the tag, LLVM reads a name such as "1" or "true" as a number or a boolean.
            f.write_str(if key == ".name" { " !str \"" } else { " \"" })?;
            for character in text.as_str().unwrap_or_default().chars() {
                match character {
                    '0'..='9' | 'a'..='z' | 'A'..='Z' | '_' | '.' | '-' | '+' | ':' => {
                        write!(f, "{character}")?
                    }
                    _ => write!(f, "\\U{:08x}", u32::from(character))?,
                }
            }
            f.write_str("\"")
        }
        scalar => write!(f, " {scalar}"),
    }
}
