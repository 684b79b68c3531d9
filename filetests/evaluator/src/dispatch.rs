//! The evaluator itself: calls, dispatches, and the scheduling of a workgroup.

use crate::datum::{Byte, Datum};
use crate::element::Element;
use crate::memory::{Memory, aperture};
use crate::plan::{Action, Plan};
use crate::races::{History, Turn};
use crate::stop::{Result, Stop};
use crate::vector::Lanes;
use crate::wave::Wave;
use crate::work_item::{Plans, State, WorkItem};
use halfwave_gpu_ir::{AddressSpace, Function, FunctionId, Module, ParamKind};

/// How to evaluate.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Lanes in a wave: 32 or 64.
    pub wave_size: u32,
    /// A seed that moves the hardware's approximations within their documented error.
    pub perturb: Option<u64>,
    /// What happens when open bits decide a branch, an address or a trap.
    pub on_undefined: OnUndefined,
    /// The most instructions that one work-item may run.
    pub step_limit: u64,
    /// Whether a dispatch stops at an access that no barrier orders against another work-item's.
    pub detect_races: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            wave_size: 64,
            perturb: None,
            on_undefined: OnUndefined::Stop,
            step_limit: 10_000_000,
            detect_races: false,
        }
    }
}

/// What happens when open bits decide what a program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnUndefined {
    /// It stops with [`StopKind::Undefined`](crate::StopKind::Undefined). This is for a program
    /// whose results are the reference.
    Stop,
    /// It goes on with the concrete bits, as a machine would. This is for the output of a pass.
    Continue,
}

/// The shape of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Workgroups along each axis.
    pub workgroups: [u32; 3],
    /// Work-items in a workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// Bytes of LDS beyond the variables.
    pub dynamic_lds: u32,
}

/// One work-item.
impl Default for Grid {
    fn default() -> Self {
        Self { workgroups: [1; 3], workgroup_size: [1; 3], dynamic_lds: 0 }
    }
}

/// What the work-items share.
pub(crate) struct Machine {
    pub options: Options,
    pub memory: Memory,
    pub grid: Grid,
    pub turn: Turn,
    pub history: Option<History>,
    pub arguments: u64,
    pub hidden_arguments: u64,
    pub packet: u64,
    pub broken_promise: Option<Box<Stop>>,
}

impl Machine {
    /// The bits of a value that decides `what`.
    pub fn defined(&self, value: Element, what: &str) -> Result<u128> {
        if value.open != 0 && self.options.on_undefined == OnUndefined::Stop {
            return Err(Stop::undefined(format!("{what} that depends on undefined bits")));
        }
        Ok(value.bits)
    }

    pub fn truth(&self, condition: Element) -> Result<bool> {
        condition.truth().map_or_else(|| Ok(self.defined(condition, "a branch")? != 0), Ok)
    }

    /// Writes the kernel's arguments, the hidden ones and the dispatch packet.
    fn describe_dispatch(&mut self, grid: Grid, mut arguments: Vec<Byte>) {
        let block = |size: usize, fields: &mut dyn Iterator<Item = (usize, usize, u64)>| {
            let mut bytes = vec![Byte::known(0); size];
            for (offset, size, value) in fields {
                bytes[offset..offset + size]
                    .copy_from_slice(&Datum::new(&value.to_le_bytes()[..size]).0);
            }
            bytes
        };
        let axes = || {
            (0..3).map(|axis| {
                (axis, u64::from(grid.workgroups[axis]), u64::from(grid.workgroup_size[axis]))
            })
        };
        let dimensions = axes()
            .rfind(|&(_, count, size)| count * size > 1)
            .map_or(1, |(axis, ..)| axis as u64 + 1);
        let hidden = [
            (64, 2, dimensions),
            (120, 4, grid.dynamic_lds.into()),
            (192, 4, aperture(AddressSpace::Private)),
            (196, 4, aperture(AddressSpace::Lds)),
        ];
        let sizes =
            axes().flat_map(|(axis, count, size)| [(4 * axis, 4, count), (12 + 2 * axis, 2, size)]);
        arguments.resize(arguments.len().next_multiple_of(8), Byte::UNDEFINED);
        self.hidden_arguments = self.arguments + arguments.len() as u64;
        arguments.extend(block(256, &mut sizes.chain(hidden)));
        self.memory.replace(self.arguments, arguments);
        let sizes = axes().flat_map(|(axis, count, size)| {
            [(4 + 2 * axis, 2, size), (12 + 4 * axis, 4, count * size)]
        });
        let packet = block(64, &mut sizes.chain([(2, 2, dimensions), (40, 8, self.arguments)]));
        self.memory.replace(self.packet, packet);
        (self.grid, self.turn) = (grid, Turn::default());
    }
}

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
        let mut memory = Memory::new(module);
        let plans = module
            .functions
            .values()
            .map(|function| Plan::new(function, &memory, options.perturb))
            .collect();
        let [arguments, packet] =
            [(); 2].map(|()| memory.allocate(AddressSpace::Constant, Vec::new(), 1));
        let grid = Grid::default();
        let mut machine = Machine {
            options,
            memory,
            grid,
            turn: Turn::default(),
            history: None,
            arguments,
            hidden_arguments: 0,
            packet,
            broken_promise: None,
        };
        machine.describe_dispatch(grid, Vec::new());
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
        item.start(&self.plans, id, &mut self.machine.memory);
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
            self.machine.turn = Turn { workgroup, ..Turn::default() };
            let memory = &mut self.machine.memory;
            memory.lds =
                vec![Byte::UNDEFINED; (memory.dynamic_lds + u64::from(grid.dynamic_lds)) as usize];
            let mut items = Vec::new();
            for (index, position) in positions(grid.workgroup_size).enumerate() {
                let mut item = self.spare.pop().unwrap_or_default();
                (item.id, item.lane) = (position, index as u32 % self.machine.options.wave_size);
                item.stack.clear();
                item.passed.clone_from(&parameters);
                item.start(&self.plans, id, &mut self.machine.memory);
                item.run(&self.plans, &mut self.machine)?;
                if item.state == State::Done {
                    self.spare.push(std::mem::take(&mut item));
                    item.state = State::Done;
                }
                items.push(item);
            }
            self.finish(&mut items)?;
            self.spare.extend(items.into_iter().filter(|item| item.frames.capacity() > 0));
        }
        Ok(())
    }

    /// The function of this name, if it takes `arguments`.
    fn begin(&mut self, name: &str, arguments: &[Datum]) -> Result<(FunctionId, &'m Function)> {
        (self.machine.broken_promise, self.machine.history) = (None, None);
        let found = self.module.functions.iter().find(|(_, function)| function.name == name);
        let (id, function) =
            found.ok_or_else(|| Stop::unsupported(format!("there is no function {name:?}")))?;
        let sizes =
            function.params.iter().zip(&function.body.signature.params).map(|(param, abi)| {
                match param.kind {
                    ParamKind::ByReference(size) => size as usize,
                    _ => abi.value_type.bytes() as usize,
                }
            });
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
    fn exchange(&self, wave: &mut [WorkItem]) -> Result<bool> {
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
        for (lane, item) in wave.iter_mut().enumerate().filter(|(_, item)| waits(item)) {
            let result = Wave { lanes: &lanes, step }.apply(intrinsic, lane).map_err(place)?;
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
