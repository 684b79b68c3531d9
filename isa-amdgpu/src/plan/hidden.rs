//! Which hidden arguments a function may read. The runtime fills only those that are listed, but
//! listing a service that nothing uses can make a launch fail.

use cranelift_codegen::ir::{Block, Inst, InstructionData, Opcode, Value};
use halfwave_gpu_ir::analysis::{Analysis, Flow, Globals, destinations, sign_extend};
use halfwave_gpu_ir::{AccessKind, Function, Intrinsic, Service, Services};
use halfwave_machine_code::object::Hidden;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// Sets of hidden arguments, by their position in [`Hidden::ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct HiddenReads {
    certain: u32,
    /// Those within reach of an address that is not known exactly.
    possible: u32,
}

impl HiddenReads {
    pub fn only(hidden: Hidden) -> Self {
        Self { certain: 1 << hidden as u32, possible: 0 }
    }

    /// What `function` reads through `%gpu_hidden_arguments`.
    pub fn through_block(function: &Function, globals: &Globals) -> Self {
        let reads = Tracer::new(function, globals).trace(Intrinsic::HiddenArguments, 0);
        // Listing one that nothing reads is harmless, and marks the block as present.
        Self { certain: reads.certain.max(1), ..reads }
    }

    /// What a kernel reads through `%gpu_kernel_arguments`, whose hidden block starts at `block`.
    /// An offset that varies stays among the explicit arguments.
    pub fn through_segment(kernel: &Function, globals: &Globals, block: u32) -> Self {
        let start = -i64::from(block);
        Self {
            possible: 0,
            ..Tracer::new(kernel, globals).trace(Intrinsic::KernelArguments, start)
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self { certain: self.certain | other.certain, possible: self.possible | other.possible }
    }

    /// Rules out the services that a kernel promises not to use, and a buffer that no format is for.
    pub fn narrow(&mut self, unused: Services, has_printf_formats: bool) {
        self.possible &= !set_of(|hidden| match hidden {
            Hidden::PrintfBuffer => !has_printf_formats,
            Hidden::HostcallBuffer => unused.contains(Service::Hostcall),
            Hidden::MultigridSyncArg => unused.contains(Service::MultigridSync),
            Hidden::HeapV1 => unused.contains(Service::Heap),
            Hidden::DefaultQueue => unused.contains(Service::DefaultQueue),
            Hidden::CompletionAction => unused.contains(Service::CompletionAction),
            Hidden::QueuePtr => unused.contains(Service::Queue),
            _ => false,
        });
    }

    pub fn iter(self) -> impl Iterator<Item = Hidden> {
        let all = self.certain | self.possible;
        Hidden::ALL.iter().copied().filter(move |&hidden| all >> hidden as u32 & 1 != 0)
    }
}

fn set_of(is_member: impl Fn(Hidden) -> bool) -> u32 {
    Hidden::ALL.iter().filter(|&&hidden| is_member(hidden)).map(|&hidden| 1 << hidden as u32).sum()
}

/// The least and greatest value of each range that a number may lie in.
type Ranges = SmallVec<[(i64, i64); 2]>;

/// Past this many ranges, one that spans them all stands for them.
const MOST_RANGES: usize = 8;
/// How many selects and extensions are looked through for the ranges of an offset.
const DEPTH: u32 = 3;

fn bounded(ranges: impl Iterator<Item = (i64, i64)>) -> Ranges {
    let ranges: Ranges = ranges.collect();
    if ranges.len() <= MOST_RANGES {
        return ranges;
    }
    ranges.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).into_iter().collect()
}

/// Follows addresses forward from an intrinsic, in a function in legal form.
struct Tracer<'a> {
    function: &'a Function,
    globals: &'a Globals,
    /// Computed only if an offset is not a constant.
    analysis: Option<Analysis>,
    /// How far into the hidden block each address is.
    addresses: FxHashMap<Value, Ranges>,
    reads: HiddenReads,
}

impl<'a> Tracer<'a> {
    fn new(function: &'a Function, globals: &'a Globals) -> Self {
        let (addresses, reads) = Default::default();
        Self { function, globals, analysis: None, addresses, reads }
    }

    /// What is read through the result of `source`, which is `start` bytes into the block.
    fn trace(mut self, source: Intrinsic, start: i64) -> HiddenReads {
        let (function, mut flow) = (self.function, Flow::default());
        let dfg = &function.body.dfg;
        flow.compute(&function.body);
        for &block in flow.order() {
            for inst in function.body.layout.block_insts(block) {
                if function.intrinsic(inst) == Some(source) {
                    self.addresses.insert(dfg.first_result(inst), smallvec![(start, start)]);
                } else if dfg.inst_values(inst).any(|value| self.ranges(value).is_some())
                    && self.follow(inst, &flow, block).is_none()
                {
                    self.reads.possible = set_of(|_| true);
                }
            }
        }
        self.reads
    }

    #[inline]
    fn ranges(&self, address: Value) -> Option<&Ranges> {
        self.addresses.get(&self.function.body.dfg.resolve_aliases(address))
    }

    /// Notes what `inst` does with an address, unless it takes that out of sight.
    fn follow(&mut self, inst: Inst, flow: &Flow, block: Block) -> Option<()> {
        let dfg = &self.function.body.dfg;
        match dfg.insts[inst] {
            InstructionData::IntCompare { .. } => {}
            InstructionData::Binary { opcode: Opcode::Iadd, args: [a, b] } => {
                let sums = self.sums(a, b).or_else(|| self.sums(b, a))?;
                self.addresses.insert(dfg.first_result(inst), sums);
            }
            InstructionData::Ternary { opcode: Opcode::Select, args: [_, a, b] } => {
                [a, b].into_iter().for_each(|arm| self.pass(arm, dfg.first_result(inst)));
            }
            data if data.opcode().is_branch() => {
                for call in destinations(&self.function.body, inst) {
                    let target = call.block(&dfg.value_lists);
                    for (argument, &param) in
                        call.args(&dfg.value_lists).zip(dfg.block_params(target))
                    {
                        let argument = argument.as_value()?;
                        // The users of a loop's parameter have been passed already.
                        if flow.rank(target) <= flow.rank(block) && self.ranges(argument).is_some()
                        {
                            return None;
                        }
                        self.pass(argument, param);
                    }
                }
            }
            _ => self.load(inst)?,
        }
        Some(())
    }

    /// Notes that `to` may be `from`.
    fn pass(&mut self, from: Value, to: Value) {
        if let Some(ranges) = self.ranges(from).cloned() {
            let known = self.addresses.entry(to).or_default();
            *known = bounded(known.iter().copied().chain(ranges));
        }
    }

    fn load(&mut self, inst: Inst) -> Option<()> {
        let access = self.function.access(inst).filter(|access| access.kind == AccessKind::Load)?;
        for (first, last) in self.ranges(access.address)?.clone() {
            let start = first.saturating_add(access.offset.into());
            let end = last.saturating_add(i64::from(access.offset) + i64::from(access.ty.bytes()));
            let set =
                if first == last { &mut self.reads.certain } else { &mut self.reads.possible };
            *set |= set_of(|hidden| {
                start < (hidden.offset() + hidden.size()).into() && end > hidden.offset().into()
            });
        }
        Some(())
    }

    /// The ranges of `address + offset`, if only the first is an address.
    fn sums(&mut self, address: Value, offset: Value) -> Option<Ranges> {
        let starts = self.ranges(address).filter(|_| self.ranges(offset).is_none())?.clone();
        let offsets = self.offsets(offset, DEPTH);
        let add = |a: (i64, i64), b: (i64, i64)| {
            a.0.checked_add(b.0).zip(a.1.checked_add(b.1)).unwrap_or((i64::MIN, i64::MAX))
        };
        Some(bounded(starts.iter().flat_map(|&a| offsets.iter().map(move |&b| add(a, b)))))
    }

    /// The signed ranges of an integer. Device libraries choose an offset by the ABI's version.
    fn offsets(&mut self, offset: Value, depth: u32) -> Ranges {
        let (function, dfg) = (self.function, &self.function.body.dfg);
        if let Some(bits) = function.constant(offset) {
            let number = sign_extend(bits, dfg.value_type(offset).bits());
            return smallvec![(number, number)];
        }
        match dfg.value_def(offset).inst().filter(|_| depth > 0).map(|inst| dfg.insts[inst]) {
            Some(InstructionData::Ternary { opcode: Opcode::Select, args: [_, a, b] }) => {
                return bounded([a, b].into_iter().flat_map(|arm| self.offsets(arm, depth - 1)));
            }
            Some(InstructionData::Unary { opcode: Opcode::Uextend | Opcode::Sextend, arg }) => {
                let narrow = self.offsets(arg, depth - 1);
                if narrow.iter().all(|&(least, _)| least >= 0) {
                    return narrow;
                }
            }
            _ => {}
        }
        let analysis = self.analysis.get_or_insert_with(|| {
            let mut analysis = Analysis::default();
            analysis.compute(function, self.globals);
            analysis
        });
        let known = analysis.known(function, offset);
        smallvec![(known.min, known.max)]
    }
}
