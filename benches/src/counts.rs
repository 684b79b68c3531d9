//! Counts what is in a code object. Both compilers' output goes through the same code.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use clap::ValueEnum;
use halfwave_machine_code::object::{CodeObject, Descriptor, LoadedKernel};
use halfwave_machine_code::{
    BufferAddress, Extra, Flow, Form, Inst, Opcode, Operand, Reg, Resources, ScratchStyle, Space,
    Target, decode_all,
};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SymbolKind};
use serde::{Deserialize, Serialize};

/// How many times an instruction is taken to run for each loop around it,
const LOOP_WEIGHT: u64 = 8;
/// up to this many loops.
const MAX_LOOP_DEPTH: i32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    Work,
    Copies16,
    Copies,
    LoopCopies,
    Bytes,
    Vgprs,
    Agprs,
    Occupancy,
    Scratch,
    LaneSpills,
    Waits,
    Pairs,
    Delays,
    Cycles,
}

impl Metric {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Copies16 => "16-bit copies",
            Self::Copies => "copies",
            Self::LoopCopies => "loop copies",
            Self::Bytes => "bytes",
            Self::Vgprs => "VGPRs",
            Self::Agprs => "AGPRs",
            Self::Occupancy => "occupancy",
            Self::Scratch => "scratch",
            Self::LaneSpills => "lane spills",
            Self::Waits => "waits, nops",
            Self::Pairs => "VOPD pairs",
            Self::Delays => "delays",
            Self::Cycles => "cycles",
        }
    }

    /// By how much `ours` is worse than `other`; negative if it is better.
    pub fn loss(self, ours: u64, other: u64) -> i64 {
        let excess = ours as i64 - other as i64;
        if matches!(self, Self::Occupancy | Self::Pairs) { -excess } else { excess }
    }
}

/// A function has occupancy only if it is a kernel, and cycles only if it was run.
pub type Counts = BTreeMap<Metric, u64>;

pub struct Function {
    /// Its instructions with their byte offsets.
    pub insts: Vec<(u32, Inst)>,
    pub counts: Counts,
}

/// The functions of a code object, by name.
pub fn functions(elf: &[u8], target: Target) -> Result<BTreeMap<String, Function>> {
    let file = ElfFile64::<Endianness>::parse(elf)?;
    // llc's output for a module with shaders is no HSA code object, and describes no kernels.
    let kernels = CodeObject::parse(elf).map(|object| object.kernels).unwrap_or_default();
    let mut functions = BTreeMap::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        let Some(section) = symbol.section_index() else { continue };
        let name = symbol.name()?;
        let bytes = file.section_by_index(section)?.data_range(symbol.address(), symbol.size())?;
        let bytes = bytes.with_context(|| format!("`{name}` lies outside its section"))?;
        let insts = decode_all(bytes, target).with_context(|| format!("cannot decode `{name}`"))?;
        // Firmware that preloads arguments enters after the prologue, which is mostly padding.
        let preloads =
            |it: &LoadedKernel| it.name == name && it.kernel.descriptor.preload_dwords > 0;
        let entry =
            if kernels.iter().any(preloads) { Descriptor::PRELOAD_PROLOGUE_BYTES } else { 0 };
        let mut counts = count(&insts[insts.partition_point(|inst| inst.0 < entry)..], target);
        counts.insert(Metric::Bytes, symbol.size());
        functions.insert(name.to_owned(), Function { insts, counts });
    }
    for kernel in &kernels {
        if let Some(function) = functions.get_mut(&kernel.name) {
            function.counts.insert(Metric::Occupancy, occupancy(kernel, target).into());
        }
    }
    Ok(functions)
}

fn occupancy(kernel: &LoadedKernel, target: Target) -> u32 {
    target.occupancy(Resources {
        sgprs: kernel.reported.sgprs,
        vgprs: kernel.reported.vgprs,
        agprs: 0,
        lds_bytes: kernel.reported.lds_bytes,
        workgroup_size: kernel.kernel.max_workgroup_size,
    })
}

fn count(insts: &[(u32, Inst)], target: Target) -> Counts {
    use Opcode::*;
    let all = || insts.iter().map(|entry| &entry.1);
    let number = |test: &dyn Fn(&Inst) -> bool| all().filter(|inst| test(inst)).count() as u64;
    let highest = |file: Reg| {
        let spans =
            all().flat_map(|inst| inst.reads(target).into_iter().chain(inst.writes(target)));
        let ends =
            spans.filter(|span| span.first.0 / 256 == file.0 / 256).map(|span| span.indices().end);
        ends.max().map_or(0, |end| (end - file.index()) as u64)
    };
    let weights = loop_depths(insts).map(|depth| LOOP_WEIGHT.pow(depth.min(MAX_LOOP_DEPTH) as u32));
    let loop_copies =
        all().zip(weights).filter(|(inst, _)| is_copy(inst)).map(|entry| entry.1).sum();
    Counts::from([
        (Metric::Work, number(&|inst| inst.opcode != SDelayAlu && inst.form != Form::DualY)),
        (
            Metric::Copies16,
            number(&|inst| is_copy(inst) && matches!(inst.opcode, VMovB16 | VSwapB16)),
        ),
        (Metric::Copies, number(&is_copy)),
        (Metric::LoopCopies, loop_copies),
        (Metric::Vgprs, highest(Reg::vgpr(0))),
        (Metric::Agprs, highest(Reg::agpr(0))),
        (Metric::Scratch, number(&|inst| is_scratch_access(inst, target))),
        (Metric::LaneSpills, number(&|inst| inst.opcode == VWritelaneB32)),
        (
            Metric::Waits,
            number(&|inst| matches!(inst.opcode, SWaitcnt | SWaitcntVscnt | SWaitcntDepctr | SNop)),
        ),
        (Metric::Pairs, number(&|inst| inst.form == Form::DualX)),
        (Metric::Delays, number(&|inst| inst.opcode == SDelayAlu)),
    ])
}

/// A move or swap between VGPRs within each lane.
fn is_copy(inst: &Inst) -> bool {
    use Opcode::*;
    matches!(inst.opcode, VMovB16 | VMovB32 | VMovB64 | VPkMovB32 | VSwapB16 | VSwapB32)
        && inst.srcs.iter().any(|source| matches!(source, Operand::Vgpr(_)))
        && !matches!(inst.form, Form::Dpp | Form::LongDpp)
}

fn is_scratch_access(inst: &Inst, target: Target) -> bool {
    match inst.opcode.info().memory.map(|memory| memory.space) {
        Some(Space::Scratch) => true,
        Some(Space::Buffer) => {
            target.processor.scratch == ScratchStyle::Buffer
                && inst.mods.extra != Extra::Buffer(BufferAddress::Addr64)
        }
        _ => false,
    }
}

/// For each instruction, how many loops it lies in. A loop reaches from a branch target to the
/// last branch back to it.
fn loop_depths(insts: &[(u32, Inst)]) -> impl Iterator<Item = i32> {
    let mut last_branch_to = BTreeMap::new();
    for (index, &(offset, inst)) in insts.iter().enumerate() {
        if matches!(inst.opcode.info().flow, Flow::Branch | Flow::ConditionalBranch)
            && inst.mods.imm < 0
        {
            last_branch_to.insert((offset + 4).saturating_add_signed(4 * inst.mods.imm), index);
        }
    }
    let mut changes = vec![0; insts.len() + 1];
    for (header, last) in last_branch_to {
        changes[insts.partition_point(|entry| entry.0 < header)] += 1;
        changes[last + 1] -= 1;
    }
    changes.into_iter().scan(0, |depth, change| {
        *depth += change;
        Some(*depth)
    })
}

#[cfg(test)]
mod tests {
    use halfwave_machine_code::Operand::{Sgpr, Vgpr};

    use super::*;

    #[test]
    fn copies_and_work_follow_their_definitions() {
        let mov =
            |opcode, dst, source| Inst::new(opcode).with_dsts([Vgpr(dst)]).with_srcs([source]);
        let insts = [
            (0, mov(Opcode::VMovB16, 9, Vgpr(1))),
            (4, Inst::new(Opcode::SDelayAlu)),
            (8, mov(Opcode::VMovB32, 2, Vgpr(3)).with_form(Form::DualX)),
            (8, mov(Opcode::VMovB32, 5, Sgpr(3)).with_form(Form::DualY)),
            (16, Inst::new(Opcode::SCbranchExecnz).with_imm(-3)),
            (20, mov(Opcode::VMovB32, 2, Vgpr(3)).with_form(Form::Dpp)),
        ];
        let counts = count(&insts, Target::GFX1100);
        let metrics =
            [Metric::Work, Metric::Copies16, Metric::Copies, Metric::LoopCopies, Metric::Vgprs];
        assert_eq!(metrics.map(|metric| counts[&metric]), [4, 1, 2, 1 + LOOP_WEIGHT, 10]);
    }
}
