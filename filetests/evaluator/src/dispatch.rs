//! The evaluator itself: calls, dispatches, and the scheduling of a workgroup.

use crate::datum::{Byte, Datum};
use crate::element::Element;
use crate::machine::Machine;
use crate::options::{Grid, Options};
use crate::plan::{Action, Plan, Setting};
use crate::races::History;
use crate::stop::{Result, Stop};
use crate::vector::Lanes;
use crate::wave::Wave;
use crate::work_item::{Plans, State, WorkItem};
use cranelift_codegen::ir::AbiParam;
use halfwave_gpu_ir::{AddressSpace, Function, FunctionId, Intrinsic, Module, Param, ParamKind};

/// Runs the functions of a module. Memory lasts from one call or dispatch to the next.
pub struct Evaluator<'m> {
    module: &'m Module,
    plans: Plans<'m>,
    machine: Machine,
    /// Finished work-items, whose memory the next ones use.
    spare: Vec<WorkItem>,
}

impl<'m> Evaluator<'m> {
    /// An evaluator of a module that is linked and verified.
    pub fn new(module: &'m Module, options: Options) -> Self {
        let machine = Machine::new(module, options);
        let setting = Setting { memory: &machine.memory, perturb: options.perturb };
        let plan = |function| Plan::new(function, setting);
        let plans = module.functions.values().map(plan).collect();
        Self { module, plans, machine, spare: Vec::new() }
    }

    /// The address of a new copy of `bytes` in `space`. LDS and private memory are for
    /// [`call`](Self::call): a dispatch has its own.
    pub fn allocate(&mut self, space: AddressSpace, bytes: &[u8]) -> u64 {
        self.machine.memory.allocate(space, Datum::new(bytes).0, 16)
    }

    /// The contents of memory.
    pub fn read(
        &mut self,
        space: AddressSpace,
        address: u64,
        len: usize,
    ) -> std::result::Result<Datum, Stop> {
        self.machine
            .memory
            .read(space, address, len)
            .map(|bytes| Datum(bytes.to_vec()))
            .map_err(|stop| *stop)
    }

    /// The address of a function or a variable.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        let symbol = self.module.symbols().find(|&symbol| self.module.name(symbol) == name)?;
        Some(self.machine.memory.address_of(symbol))
    }

    /// The first fact, such as `nuw`, that did not hold in the last call or dispatch. Its
    /// instruction gave poison, which matters only if it reaches a result.
    pub fn broken_promise(&self) -> Option<&Stop> {
        self.machine.broken_promise.as_deref()
    }

    /// Runs a function in one work-item, and gives its results.
    pub fn call(
        &mut self,
        name: &str,
        arguments: &[Datum],
    ) -> std::result::Result<Vec<Datum>, Stop> {
        self.try_call(name, arguments).map_err(|stop| *stop)
    }

    /// Runs a kernel. A parameter that is passed by reference takes the bytes that it refers to.
    pub fn dispatch(
        &mut self,
        name: &str,
        grid: Grid,
        arguments: &[Datum],
    ) -> std::result::Result<(), Stop> {
        self.try_dispatch(name, grid, arguments).map_err(|stop| *stop)
    }

    fn try_call(&mut self, name: &str, arguments: &[Datum]) -> Result<Vec<Datum>> {
        let (id, function) = self.begin(name, arguments)?;
        let signature = &function.body.signature;
        let mut item = self.spare.pop().unwrap_or_default();
        item.passed.clear();
        for (argument, param) in arguments.iter().zip(&signature.params) {
            item.passed.extend(Byte::join(&argument.0, param.value_type));
        }
        (item.id, item.lane, item.stack) = ([0; 3], 0, self.machine.memory.stack.clone());
        item.start(&self.plans, id, &mut self.machine.memory)?;
        self.finish(std::slice::from_mut(&mut item))?;
        std::mem::swap(&mut item.stack, &mut self.machine.memory.stack);
        let mut lanes = item.passed.as_slice();
        let results = signature.returns.iter().map(|result| {
            let own =
                lanes.split_off(..result.value_type.lane_count() as usize).unwrap_or_default();
            Datum(Byte::split(own, result.value_type).collect())
        });
        let results = results.collect();
        self.spare.push(item);
        Ok(results)
    }

    fn try_dispatch(&mut self, name: &str, grid: Grid, arguments: &[Datum]) -> Result<()> {
        let (id, function) = self.begin(name, arguments)?;
        let (mut segment, mut parameters) = (Vec::new(), Vec::new());
        for ((argument, param), abi) in
            arguments.iter().zip(&function.params).zip(&function.body.signature.params)
        {
            let by_reference = matches!(param.kind, ParamKind::ByReference(_));
            let align = if by_reference { 1 << param.align_log2 } else { argument.0.len() };
            segment.resize(segment.len().next_multiple_of(align), Byte::UNDEFINED);
            if by_reference {
                parameters.push(Element::known(self.machine.arguments + segment.len() as u64));
            } else {
                parameters.extend(Byte::join(&argument.0, abi.value_type));
            }
            segment.extend(&argument.0);
        }
        self.machine.describe_dispatch(grid, segment);
        self.machine.history = self.machine.options.detect_races.then(History::default);
        for workgroup in positions(grid.workgroups) {
            self.machine.start_workgroup(workgroup);
            self.run_workgroup(id, &parameters)?;
        }
        Ok(())
    }

    fn run_workgroup(&mut self, kernel: FunctionId, parameters: &[Element]) -> Result<()> {
        let mut items = Vec::new();
        for (index, position) in (0..).zip(positions(self.machine.grid.workgroup_size)) {
            let mut item = self.spare.pop().unwrap_or_default();
            (item.id, item.lane) = (position, index % self.machine.options.wave_size);
            item.stack.clear();
            item.passed = parameters.into();
            item.start(&self.plans, kernel, &mut self.machine.memory)?;
            item.run(&self.plans, &mut self.machine)?;
            // One that never waits hands its memory on at once, and an empty one keeps its lane.
            if item.state == State::Done {
                self.spare.push(std::mem::take(&mut item));
            }
            items.push(item);
        }
        self.finish(&mut items)?;
        self.spare.extend(items.into_iter().filter(WorkItem::has_memory));
        Ok(())
    }

    /// The function of this name, if it takes `arguments`.
    fn begin(&mut self, name: &str, arguments: &[Datum]) -> Result<(FunctionId, &'m Function)> {
        (self.machine.broken_promise, self.machine.history) = (None, None);
        let found = self.module.functions.iter().find(|(_, function)| function.name == name);
        let (id, function) =
            found.ok_or_else(|| Stop::unsupported(format!("there is no function {name:?}")))?;
        let size = |(param, abi): (&Param, &AbiParam)| match param.kind {
            ParamKind::ByReference(size) => size as usize,
            _ => abi.value_type.bytes() as usize,
        };
        let sizes = function.params.iter().zip(&function.body.signature.params).map(size);
        if !sizes.eq(arguments.iter().map(|argument| argument.0.len())) {
            return Err(Stop::unsupported(format!(
                "the arguments do not fit the parameters of {name:?}"
            )));
        }
        Ok((id, function))
    }

    /// Runs a workgroup to its end.
    fn finish(&mut self, items: &mut [WorkItem]) -> Result<()> {
        loop {
            for wave in items.chunks_mut(self.machine.options.wave_size as usize) {
                loop {
                    wave.iter_mut()
                        .try_for_each(|item| item.run(&self.plans, &mut self.machine))?;
                    if !self.exchange(wave)? {
                        break;
                    }
                }
            }
            if items.iter().all(|item| item.state == State::Done) {
                return Ok(());
            }
            self.machine.turn.barriers += 1;
            items.iter_mut().filter(|item| item.state == State::Barrier).for_each(WorkItem::resume);
        }
    }

    /// Runs the cross-lane operation that lanes of `wave` wait at, and says whether any did.
    fn exchange(&mut self, wave: &mut [WorkItem]) -> Result<bool> {
        let waits = |item: &WorkItem| item.state == State::Wave;
        let Some(first) = wave.iter().find(|item| waits(item)) else { return Ok(false) };
        let frame = first.frames[first.frames.len() - 1];
        let plan = &self.plans[frame.function];
        let step = &plan.steps[frame.step];
        let place = |stop: Box<Stop>| stop.at(plan.describe(step));
        if wave.iter().any(|item| waits(item) && item.frames != first.frames) {
            return Err(place(Stop::unsupported(
                "a cross-lane operation in divergent control flow",
            )));
        }
        let Action::Intrinsic(intrinsic) = step.action else {
            unreachable!("only intrinsics wait")
        };
        let operands = |item: &mut WorkItem| {
            waits(item).then(|| {
                step.operands
                    .iter()
                    .map(|place| Lanes::from_slice(&item.values()[place.range()]))
                    .collect()
            })
        };
        let mut lanes: Vec<_> = wave.iter_mut().map(operands).collect();
        lanes.resize(self.machine.options.wave_size as usize, None);
        let options = self.machine.options;
        if intrinsic == Intrinsic::LoadTransposed {
            self.machine.load_rows(&mut lanes, step.results[0].ty).map_err(place)?;
        }
        for (lane, item) in wave.iter_mut().enumerate().filter(|(_, item)| waits(item)) {
            let result =
                Wave { lanes: &lanes, step, options }.apply(intrinsic, lane).map_err(place)?;
            item.values()[step.results[0].range()].copy_from_slice(&result);
            item.resume();
        }
        Ok(true)
    }
}

/// Every position in a box, x fastest.
fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}
