//! Counts what is in a code object. Both compilers' output goes through the same code.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use clap::ValueEnum;
use halfwave_machine_code::object::{CodeObject, Descriptor, LoadedKernel};
use halfwave_machine_code::{
    BufferAddress, Extra, Flow, FlowNode, Form, Inst, Opcode, Operand, Reg, Resources,
    ScratchStyle, Space, Target, decode_all, matrix_loops,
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
    LoopWork,
    Copies16,
    Copies,
    LoopCopies,
    Shuffles,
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
    MatrixUse,
}

impl Metric {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::LoopWork => "loop work",
            Self::Copies16 => "16-bit copies",
            Self::Copies => "copies",
            Self::LoopCopies => "loop copies",
            Self::Shuffles => "shuffles",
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
            Self::MatrixUse => "matrix use",
        }
    }

    /// By how much `ours` is worse than `other`; negative if it is better.
    pub fn loss(self, ours: u64, other: u64) -> i64 {
        let excess = ours as i64 - other as i64;
        if matches!(self, Self::Occupancy | Self::Pairs | Self::MatrixUse) {
            -excess
        } else {
            excess
        }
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
pub fn functions(
    elf: &[u8],
    target: Target,
    dynamic_lds: u32,
) -> Result<BTreeMap<String, Function>> {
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
            function
                .counts
                .insert(Metric::Occupancy, occupancy(kernel, target, dynamic_lds).into());
        }
    }
    Ok(functions)
}

fn occupancy(kernel: &LoadedKernel, target: Target, dynamic_lds: u32) -> u32 {
    target.occupancy(Resources {
        sgprs: kernel.reported.sgprs,
        vgprs: kernel.reported.vgprs,
        agprs: 0,
        lds_bytes: kernel.reported.lds_bytes + dynamic_lds,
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
    let mut counts = Counts::from([
        (Metric::Work, number(&is_work)),
        (
            Metric::Copies16,
            number(&|inst| is_copy(inst) && matches!(inst.opcode, VMovB16 | VSwapB16)),
        ),
        (Metric::Copies, number(&is_copy)),
        (Metric::LoopCopies, loop_copies),
        (
            Metric::Shuffles,
            number(&|inst| {
                matches!(inst.opcode, VMovB16 | VSwapB16 | VPermB32 | VAlignbitB32 | VPackB32F16)
            }),
        ),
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
    ]);
    counts.extend(loop_work(insts).map(|work| (Metric::LoopWork, work)));
    counts
}

fn is_work(inst: &Inst) -> bool {
    inst.opcode != Opcode::SDelayAlu && inst.form != Form::DualY
}

/// Work for a hundred matrix instructions, in the innermost loop that has the most of them.
fn loop_work(insts: &[(u32, Inst)]) -> Option<u64> {
    let node = |(index, (_, inst)): (usize, &(u32, Inst))| FlowNode {
        flow: inst.opcode.info().flow,
        target: branch_target(insts, index),
        multiplies: inst.matrix().is_some(),
    };
    let nodes: Vec<_> = insts.iter().enumerate().map(node).collect();
    let counts = matrix_loops(&nodes).into_iter().map(|body| {
        let products = body.iter().filter(|&&index| nodes[index].multiplies).count();
        (products as u64, body.iter().filter(|&&index| is_work(&insts[index].1)).count() as u64)
    });
    counts.max().map(|(products, work)| (100 * work).div_ceil(products))
}

/// The index of the instruction that the one at `index` branches to.
fn branch_target(insts: &[(u32, Inst)], index: usize) -> Option<usize> {
    let (offset, inst) = insts[index];
    let target = (offset + 4).saturating_add_signed(4 * inst.mods.imm);
    matches!(inst.opcode.info().flow, Flow::Branch | Flow::ConditionalBranch)
        .then(|| insts.partition_point(|entry| entry.0 < target))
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
    let back_edge = |index| Some((branch_target(insts, index).filter(|&to| to <= index)?, index));
    let last_branch_to: BTreeMap<_, _> = (0..insts.len()).filter_map(back_edge).collect();
    let mut changes = vec![0; insts.len() + 1];
    for (header, last) in last_branch_to {
        changes[header] += 1;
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

    #[test]
    fn loop_work_is_that_of_the_inner_loop_with_most_products() {
        let (product, nop) = (Inst::new(Opcode::VMfmaF32_32x32x8F16), Inst::new(Opcode::SNop));
        let back = |count: i32| Inst::new(Opcode::SCbranchScc1).with_imm(-count);
        let code = [nop, product, back(2), product, nop, product, nop, back(5), product, back(10)];
        let insts: Vec<_> = (0..).step_by(4).zip(code).collect();
        assert_eq!(loop_work(&insts), Some(250));
        assert_eq!(loop_work(&insts[..2]), None);
        let skip = Inst::new(Opcode::SCbranchScc0).with_imm(2);
        let code = [product, skip, product, Inst::new(Opcode::SEndpgm), back(5)];
        assert_eq!(loop_work(&(0..).step_by(4).zip(code).collect::<Vec<_>>()), Some(300));
    }
}
