//! A whole program as one assembly file, from which LLVM's assembler makes the same code,
//! descriptors and metadata. Only references to data are left to its linker.

use std::fmt::{self, Display, Formatter};

use super::link::{Area, Linked, end_filler};
use super::{
    AddressHalf, Alias, Code, Data, Descriptor, Function, Input, LineTable, Linkage, Program,
    Referent, WriteError, dwarf, metadata,
};
use crate::print::Listing;
use crate::{FlatScratchSetup, Generation, Padding, ScratchStyle, WaveSize};

impl Program {
    /// The program as assembly. It is refused in the same cases as the code object.
    pub fn assembly(&self) -> Result<String, WriteError> {
        self.assembly_with(None)
    }

    /// As [`assembly`](Self::assembly), and with `lines` as `.file` and `.loc` directives.
    pub fn assembly_with(&self, lines: Option<&LineTable>) -> Result<String, WriteError> {
        let code = self.encode()?;
        let longest_clash = self
            .names()
            .filter_map(|name| name.strip_prefix(".L"))
            .map(|rest| rest.chars().take_while(|&c| c == '_').count() + 1);
        let prefix = format!(".L{}", "_".repeat(longest_clash.max().unwrap_or(0)));
        Ok(Assembly { linked: self.place(&code, lines)?, prefix }.to_string())
    }
}

struct Assembly<'a> {
    linked: Linked<'a>,
    /// What every label starts with, and no symbol does.
    prefix: String,
}

/// The characters that a quoted name escapes.
const ESCAPED: [char; 2] = ['\\', '"'];

/// A name as one token. Inside quotes the assembler takes every character as it is, a line break
/// included, but for `\` and `"`.
fn symbol(name: &str) -> impl Display {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with(|c: char| c.is_ascii_digit());
    fmt::from_fn(move |f| {
        if plain {
            f.write_str(name)
        } else {
            write!(f, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
        }
    })
}

impl Display for Assembly<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let program = self.linked.program;
        writeln!(f, "    .amdgcn_target \"{}\"", metadata::target_name(program.target))?;
        let version = program.target.processor.code_object_version();
        writeln!(f, "    .amdhsa_code_object_version {version}\n    .text")?;
        let lines = self.linked.lines;
        lines.map_or(Ok(()), |lines| dwarf::open_assembly(f, lines, &self.prefix))?;
        self.text(f)?;
        lines.map_or(Ok(()), |lines| dwarf::close_assembly(f, lines, &self.prefix))?;
        for function in &program.functions {
            let Some(kernel) = &function.kernel else { continue };
            let descriptor = kernel.descriptor.covering_inputs(program.target);
            write!(f, "\n    .section .rodata,\"a\",@progbits")?;
            if function.name.contains(ESCAPED) {
                self.raw_descriptor(f, &function.name, &descriptor)?;
            } else {
                self.descriptor(f, &function.name, &descriptor)?;
            }
        }
        for (index, data) in program.data.iter().enumerate() {
            self.data(f, index, data)?;
        }
        program.aliases.iter().try_for_each(|alias| self.alias(f, alias))?;
        let yaml = metadata::yaml(program.metadata());
        writeln!(f, "\n    .amdgpu_metadata\n---\n{yaml}\n...\n    .end_amdgpu_metadata")
    }
}

fn declare(
    f: &mut Formatter<'_>,
    name: &str,
    linkage: Linkage,
    kind: &str,
    alignment: u64,
) -> fmt::Result {
    let name = symbol(name);
    writeln!(f)?;
    if linkage == Linkage::Global {
        writeln!(f, "    .globl {name}\n    .protected {name}")?;
    }
    writeln!(f, "    .type {name},@{kind}\n    .p2align {}\n{name}:", alignment.ilog2())
}

impl Assembly<'_> {
    /// The functions, and the padding after them.
    fn text(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let program = self.linked.program;
        let references = program
            .functions
            .iter()
            .flat_map(|function| &function.references)
            .map(|reference| reference.referent);
        let pointers =
            program.data.iter().flat_map(|data| &data.pointers).map(|pointer| pointer.referent);
        let aliased = program.aliases.iter().map(|alias| alias.referent);
        let mut referred_to = vec![false; program.functions.len()];
        for referent in references.chain(pointers).chain(aliased) {
            if let Referent::Function(index) = referent {
                referred_to[index as usize] = true;
            }
        }
        for (index, function) in program.functions.iter().enumerate() {
            declare(
                f,
                &function.name,
                function.visibility(),
                "function",
                function.entry_alignment(),
            )?;
            if referred_to[index] {
                writeln!(f, "{}:", self.label(Referent::Function(index as u32)))?;
            }
            self.function(f, index, function, &self.linked.code[index])?;
        }
        let Padding { alignment, bytes } = program.target.processor.end_padding;
        if bytes > 0 {
            let filler = end_filler(program.target);
            writeln!(
                f,
                "\n    .p2alignl {}, {filler:#x}\n    .fill {}, 4, {filler:#x}",
                alignment.ilog2(),
                bytes / 4
            )?;
        }
        Ok(())
    }

    /// References go through labels, as a symbol called `v0` or `exec` would read as a register.
    fn label(&self, referent: Referent) -> String {
        match referent {
            Referent::Function(index) => format!("{}function{index}", self.prefix),
            Referent::Data(index) => format!("{}data{index}", self.prefix),
            Referent::Inst(_) => unreachable!("the listing labels instructions"),
        }
    }

    fn function(
        &self,
        f: &mut Formatter<'_>,
        index: usize,
        function: &Function,
        code: &Code,
    ) -> fmt::Result {
        let far_targets =
            function.references.iter().filter_map(|reference| match reference.referent {
                Referent::Inst(index) => Some(index as usize),
                _ => None,
            });
        let prefix = format!("{}BB{index}_", self.prefix);
        let mut listing =
            Listing::new(&function.code, self.linked.program.target, &prefix, far_targets);
        let rows = self.linked.lines.iter().flat_map(|lines| &lines.functions[index]);
        listing.directives.extend(rows.map(|row| (row.inst as usize, dwarf::location(row))));
        for (reference, fixup) in function.references.iter().zip(&code.fixups) {
            let from_pc = i64::from(fixup.literal) - i64::from(fixup.pc);
            let low = reference.half == AddressHalf::Low;
            let label = match reference.referent {
                Referent::Inst(index) => listing.labels[&(index as usize)].clone(),
                referent => self.label(referent),
            };
            let expression = if let Referent::Data(_) = reference.referent {
                format!(
                    "{label}@rel32@{}{:+}",
                    if low { "lo" } else { "hi" },
                    reference.addend.wrapping_add(from_pc)
                )
            } else {
                // `.` is the start of the instruction, whose literal follows its other dwords.
                let before_literal = 4 * i64::from(
                    function.code[reference.inst as usize].dwords(self.linked.program.target) - 1,
                );
                let addend = reference.addend.wrapping_add(from_pc - before_literal);
                format!("({label}-.{addend:+}){}", if low { "&0xffffffff" } else { ">>32" })
            };
            listing.symbolic.insert(reference.inst as usize, expression);
        }
        writeln!(f, "{listing}    .size {}, {}", symbol(&function.name), code.bytes())
    }

    /// A descriptor as bytes, for names with escapes, which `.amdhsa_kernel` does not undo.
    fn raw_descriptor(
        &self,
        f: &mut Formatter<'_>,
        name: &str,
        descriptor: &Descriptor,
    ) -> fmt::Result {
        let (own, bytes) =
            (metadata::descriptor_symbol(name), descriptor.encode(self.linked.program.target, 0));
        declare(f, &own, Linkage::Global, "object", Descriptor::BYTES as u64)?;
        plain_bytes(f, &bytes, 0..Descriptor::ENTRY_OFFSET.start)?;
        writeln!(f, "    .quad {}@rel64-{}", symbol(name), symbol(&own))?;
        plain_bytes(f, &bytes, Descriptor::ENTRY_OFFSET.end..Descriptor::BYTES)?;
        writeln!(f, "    .size {}, {}", symbol(&own), Descriptor::BYTES)
    }

    fn descriptor(
        &self,
        f: &mut Formatter<'_>,
        name: &str,
        descriptor: &Descriptor,
    ) -> fmt::Result {
        let target = self.linked.program.target;
        let (processor, mode) = (target.processor, descriptor.float_mode);
        let input = |input| Some(u32::from(descriptor.inputs.contains(input)));
        let only = |present: bool, value: Option<u32>| value.filter(|_| present);
        let buffer_scratch = processor.scratch == ScratchStyle::Buffer;
        let own_flat_scratch = processor.flat_scratch != FlatScratchSetup::Automatic;
        let rdna = target.generation().is_rdna();
        let preloads = descriptor.preload_dwords > 0;
        let f16_modes = target.generation() >= Generation::Gfx9;
        let fields = [
            ("group_segment_fixed_size", Some(descriptor.lds_bytes)),
            ("private_segment_fixed_size", Some(descriptor.scratch_bytes)),
            ("kernarg_size", Some(descriptor.kernarg_bytes)),
            ("user_sgpr_count", Some(descriptor.user_sgprs)),
            (
                "user_sgpr_private_segment_buffer",
                only(buffer_scratch, input(Input::PrivateSegmentBuffer)),
            ),
            ("user_sgpr_dispatch_ptr", input(Input::DispatchPtr)),
            ("user_sgpr_queue_ptr", input(Input::QueuePtr)),
            ("user_sgpr_kernarg_segment_ptr", input(Input::KernargSegmentPtr)),
            ("user_sgpr_kernarg_preload_length", only(preloads, Some(descriptor.preload_dwords))),
            ("user_sgpr_kernarg_preload_offset", only(preloads, Some(descriptor.preload_offset))),
            ("user_sgpr_dispatch_id", input(Input::DispatchId)),
            ("user_sgpr_flat_scratch_init", only(own_flat_scratch, input(Input::FlatScratchInit))),
            ("user_sgpr_private_segment_size", input(Input::PrivateSegmentSize)),
            ("wavefront_size32", only(rdna, Some(u32::from(target.wave == WaveSize::Wave32)))),
            ("uses_dynamic_stack", Some(descriptor.dynamic_stack.into())),
            (
                "system_sgpr_private_segment_wavefront_offset",
                only(buffer_scratch, input(Input::Scratch)),
            ),
            ("enable_private_segment", only(!buffer_scratch, input(Input::Scratch))),
            ("system_sgpr_workgroup_id_x", input(Input::WorkgroupIdX)),
            ("system_sgpr_workgroup_id_y", input(Input::WorkgroupIdY)),
            ("system_sgpr_workgroup_id_z", input(Input::WorkgroupIdZ)),
            ("system_sgpr_workgroup_info", input(Input::WorkgroupInfo)),
            ("system_vgpr_workitem_id", Some(descriptor.last_workitem_id)),
            ("next_free_vgpr", Some(target.vector_registers(descriptor.vgprs, descriptor.agprs))),
            ("next_free_sgpr", Some(descriptor.sgprs)),
            ("accum_offset", only(processor.agprs > 0, Some(descriptor.accumulation_offset()))),
            ("reserve_vcc", Some(descriptor.special_sgprs.vcc.into())),
            (
                "reserve_flat_scratch",
                only(own_flat_scratch, Some(descriptor.special_sgprs.flat_scratch.into())),
            ),
            ("float_round_mode_32", Some(mode.rounding_32 as u32)),
            ("float_round_mode_16_64", Some(mode.rounding_16_64 as u32)),
            ("float_denorm_mode_32", Some(mode.denormals_32 as u32)),
            ("float_denorm_mode_16_64", Some(mode.denormals_16_64 as u32)),
            ("dx10_clamp", only(processor.ieee_mode, Some(mode.dx10_clamp.into()))),
            ("ieee_mode", only(processor.ieee_mode, Some(mode.ieee.into()))),
            ("fp16_overflow", only(f16_modes, Some(mode.f16_overflow_clamp.into()))),
            ("workgroup_processor_mode", only(rdna, Some(descriptor.wgp_mode(target).into()))),
            ("memory_ordered", only(rdna, Some(1))),
            ("forward_progress", only(rdna, Some(1))),
        ];
        writeln!(f, "\n    .p2align 6\n    .amdhsa_kernel {}", symbol(name))?;
        for (field, value) in fields {
            value.map_or(Ok(()), |value| writeln!(f, "        .amdhsa_{field} {value}"))?;
        }
        writeln!(f, "    .end_amdhsa_kernel")
    }

    fn alias(&self, f: &mut Formatter<'_>, alias: &Alias) -> fmt::Result {
        let (name, (area, bytes)) = (symbol(&alias.name), self.linked.extent(alias));
        let kind = if area == Area::Text { "function" } else { "object" };
        writeln!(f, "\n    .globl {name}\n    .protected {name}\n    .type {name},@{kind}")?;
        writeln!(f, "    .set {name}, {}+{}", self.label(alias.referent), bytes.start)?;
        writeln!(f, "    .size {name}, {}", bytes.end - bytes.start)
    }

    fn data(&self, f: &mut Formatter<'_>, index: usize, data: &Data) -> fmt::Result {
        let (section, bytes) = match self.linked.placement.data[index].0 {
            Area::Constants | Area::Text => (".rodata,\"a\",@progbits", &data.bytes[..]),
            Area::Variables => (".data,\"aw\",@progbits", &data.bytes[..]),
            Area::Zeros => (".bss,\"aw\",@nobits", &[][..]),
        };
        write!(f, "\n    .section {section}")?;
        declare(f, &data.name, data.linkage, "object", data.alignment.into())?;
        writeln!(f, "{}:", self.label(Referent::Data(index as u32)))?;
        let mut pointers: Vec<_> = data.pointers.iter().collect();
        pointers.sort_by_key(|pointer| pointer.offset);
        let mut written = 0;
        for pointer in pointers {
            plain_bytes(f, bytes, written..pointer.offset as usize)?;
            writeln!(f, "    .quad {}{:+}", self.label(pointer.referent), pointer.addend)?;
            written = pointer.offset as usize + 8;
        }
        plain_bytes(f, bytes, written..data.size.max(1) as usize)?;
        writeln!(f, "    .size {}, {}", symbol(&data.name), data.size)
    }
}

/// Writes a range of `bytes`, which are taken to go on with zeros.
fn plain_bytes(f: &mut Formatter<'_>, bytes: &[u8], range: std::ops::Range<usize>) -> fmt::Result {
    let given = &bytes[range.start.min(bytes.len())..range.end.min(bytes.len())];
    let mut zeros = 0;
    for line in given.chunks(16) {
        if line.iter().all(|&byte| byte == 0) {
            zeros += line.len();
            continue;
        }
        zero_bytes(f, std::mem::take(&mut zeros))?;
        write!(f, "    .byte {:#04x}", line[0])?;
        line[1..].iter().try_for_each(|byte| write!(f, ", {byte:#04x}"))?;
        writeln!(f)?;
    }
    zero_bytes(f, zeros + range.len() - given.len())
}

fn zero_bytes(f: &mut Formatter<'_>, count: usize) -> fmt::Result {
    if count == 0 { Ok(()) } else { writeln!(f, "    .zero {count}") }
}
