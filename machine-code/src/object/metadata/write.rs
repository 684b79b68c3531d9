//! From kernels to the bytes of the note.

use rmp::encode::{ByteBuf, write_array_len, write_bool, write_map_len, write_str, write_uint};

use super::{KERNELS, SPACES, descriptor_symbol, target_name};
use crate::Target;
use crate::object::{Argument, ArgumentKind, Kernel};

/// The value of one key. A key whose value is `Absent` is left out.
enum Item<'a> {
    Absent,
    Bool(bool),
    Number(u32),
    Numbers(&'a [u32]),
    Text(&'a str),
    Texts(&'a [String]),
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
            Item::Texts(texts) => self.array(texts, |writer, text| writer.item(&Item::Text(text))),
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
            (".symbol", Text(&descriptor_symbol(name))),
            (
                ".uniform_work_group_size",
                if kernel.uniform_workgroups { Number(1) } else { Absent },
            ),
            (".uses_dynamic_stack", Bool(descriptor.dynamic_stack)),
            (".vgpr_count", Number(target.vector_registers(descriptor.vgprs, descriptor.agprs))),
            (".wavefront_size", Number(target.wave_size())),
            (
                ".workgroup_processor_mode",
                if processor.workgroup_processors {
                    Number(descriptor.wgp_mode(target).into())
                } else {
                    Absent
                },
            ),
        ]);
    }
}

/// The note's contents for these named kernels, and the formats of their `printf` calls.
pub fn write(target: Target, kernels: &[(&str, &Kernel)], formats: &[String]) -> Vec<u8> {
    let mut writer = Writer { out: ByteBuf::with_capacity(1024 * kernels.len() + 128), target };
    writer.map(&[
        (KERNELS, Item::Kernels(kernels)),
        (super::PRINTF, if formats.is_empty() { Item::Absent } else { Item::Texts(formats) }),
        ("amdhsa.target", Item::Text(&target_name(target))),
        ("amdhsa.version", Item::Numbers(&[1, 2])),
    ]);
    writer.out.into_vec()
}
