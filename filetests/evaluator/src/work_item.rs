//! One work-item: its frames, and running it until it has to wait for others.

use crate::compute::Context;
use crate::datum::Byte;
use crate::element::Element;
use crate::machine::Machine;
use crate::memory::Memory;
use crate::plan::{Action, Place, Plan, Step, gather, scatter};
use crate::stop::{Result, Stop, StopKind};
use cranelift_codegen::entity::PrimaryMap;
use halfwave_gpu_ir::{AddressSpace, Effect, FloatMode, FunctionId, Intrinsic, StructArgument};

pub(crate) type Plans<'m> = PrimaryMap<FunctionId, Plan<'m>>;

/// Calls nest no deeper, so that endless recursion does not use up memory first.
const DEPTH_LIMIT: usize = 10_000;
/// Nor do the callers' values have more lanes,
const VALUE_LIMIT: usize = 1 << 22;
/// or the stack more bytes. A GPU has an eighth of this.
const STACK_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Frame {
    pub function: FunctionId,
    /// The step that runs next, or that waits.
    pub step: usize,
    /// Where its values start.
    values: usize,
    /// Where its stack slots start.
    stack: usize,
    mode: FloatMode,
}

/// What a work-item waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    Ready,
    /// The other lanes of its wave.
    Wave,
    Barrier,
    #[default]
    Done,
}

/// What follows a step.
enum Next {
    Step,
    Goto(usize),
    Wait(State),
    Call(FunctionId),
    TailCall(FunctionId),
    Return,
}

#[derive(Default)]
pub(crate) struct WorkItem {
    pub state: State,
    pub id: [u32; 3],
    pub lane: u32,
    pub frames: Vec<Frame>,
    pub stack: Vec<Byte>,
    /// The lanes of the values that a branch, a call or a return is passing.
    pub passed: Vec<Element>,
    values: Vec<Element>,
    steps: u64,
}

impl WorkItem {
    /// Makes this a new work-item that is about to run `function` on what `passed` holds.
    pub fn start(
        &mut self,
        plans: &Plans,
        function: FunctionId,
        memory: &mut Memory,
    ) -> Result<()> {
        (self.state, self.steps) = (State::Ready, 0);
        self.frames.clear();
        std::mem::swap(&mut self.stack, &mut memory.stack);
        let entered = self.enter(plans, function, FloatMode::default(), memory);
        std::mem::swap(&mut self.stack, &mut memory.stack);
        entered
    }

    /// Whether it has run before, and so has buffers that are worth keeping.
    pub fn has_memory(&self) -> bool {
        self.frames.capacity() > 0
    }

    /// The values of the innermost frame.
    pub fn values(&mut self) -> &mut [Element] {
        &mut self.values[self.frames.last().map_or(0, |frame| frame.values)..]
    }

    /// Goes past the step that it waited at.
    pub fn resume(&mut self) {
        self.frames.last_mut().expect("a waiting work-item has a frame").step += 1;
        self.state = State::Ready;
    }

    /// Runs until it waits or is done.
    pub fn run(&mut self, plans: &Plans, machine: &mut Machine) -> Result<()> {
        std::mem::swap(&mut self.stack, &mut machine.memory.stack);
        machine.turn.item = self.id;
        let mut result = Ok(());
        while self.state == State::Ready && result.is_ok() {
            result = self.run_frame(plans, machine);
        }
        std::mem::swap(&mut self.stack, &mut machine.memory.stack);
        result
    }

    fn enter(
        &mut self,
        plans: &Plans,
        function: FunctionId,
        caller_mode: FloatMode,
        memory: &mut Memory,
    ) -> Result<()> {
        let plan = &plans[function];
        let values = self
            .frames
            .last()
            .map_or(0, |caller| caller.values + plans[caller.function].frame_size);
        let objects = plan.function.body.signature.params.iter().filter_map(StructArgument::of);
        let sizes = objects.map(|object| object.size).chain([plan.stack_size, plan.stack_align]);
        let stack_end = memory.stack.len() as u64 + sizes.map(u64::from).sum::<u64>();
        if self.frames.len() > DEPTH_LIMIT || values > VALUE_LIMIT || stack_end > STACK_LIMIT {
            let cause = format!("too large a stack in {:?}", plan.function.name);
            return Err(Stop::new(StopKind::StepLimit, cause));
        }
        if self.values.len() < values + plan.frame_size {
            self.values.resize(values + plan.frame_size, Element::default());
        }
        let slots = vec![Byte::UNDEFINED; plan.stack_size as usize];
        let stack = memory.allocate(AddressSpace::Private, slots, plan.stack_align) as usize;
        self.copy_objects(plan, memory);
        let (step, parameters) = plan.entry();
        let mode = plan.function.float_mode.within(caller_mode);
        self.frames.push(Frame { function, step: *step, values, stack, mode });
        scatter(&self.passed, parameters, &mut self.values[values..]);
        Ok(())
    }

    /// Points each struct argument that is being passed at a copy of its object.
    fn copy_objects(&mut self, plan: &Plan, memory: &mut Memory) {
        let mut lane = 0;
        for param in &plan.function.body.signature.params {
            if let Some(object) = StructArgument::of(param) {
                let (address, size) = (self.passed[lane].bits as u64, object.size as usize);
                let bytes = memory
                    .read(AddressSpace::Private, address, size)
                    .map_or_else(|_| vec![Byte::UNDEFINED; size], <[Byte]>::to_vec);
                let copy = memory.allocate(AddressSpace::Private, bytes, 1 << object.align_log2());
                self.passed[lane] = Element::known(copy);
            }
            lane += param.value_type.lane_count() as usize;
        }
    }

    fn run_frame(&mut self, plans: &Plans, machine: &mut Machine) -> Result<()> {
        let mut frame = self.frames.pop().expect("a ready work-item has a frame");
        let plan = &plans[frame.function];
        loop {
            let step = &plan.steps[frame.step];
            match self
                .execute(plans, step, frame, machine)
                .map_err(|stop| stop.at(plan.describe(step)))?
            {
                Next::Step => frame.step += 1,
                Next::Goto(target) => frame.step = target,
                Next::Wait(state) => {
                    self.state = state;
                    self.frames.push(frame);
                    return Ok(());
                }
                Next::Call(callee) => {
                    self.frames.push(frame);
                    return self.enter(plans, callee, frame.mode, &mut machine.memory);
                }
                Next::TailCall(callee) => {
                    machine.memory.stack.truncate(frame.stack);
                    return self.enter(plans, callee, frame.mode, &mut machine.memory);
                }
                Next::Return => break,
            }
        }
        machine.memory.stack.truncate(frame.stack);
        match self.frames.last() {
            Some(caller) => {
                let results = &plans[caller.function].steps[caller.step].results;
                scatter(&self.passed, results, &mut self.values[caller.values..]);
                self.resume();
            }
            None => self.state = State::Done,
        }
        Ok(())
    }

    fn execute(
        &mut self,
        plans: &Plans,
        step: &Step,
        frame: Frame,
        machine: &mut Machine,
    ) -> Result<Next> {
        self.steps += 1;
        if self.steps > machine.options.step_limit {
            return Err(Stop::new(StopKind::StepLimit, "too many steps"));
        }
        let plan = &plans[frame.function];
        let values = &mut self.values[frame.values..];
        let first =
            step.operands.first().map_or_else(Element::default, |place| values[place.lane(0)]);
        let edge = match &step.action {
            Action::Jump(edge) => edge,
            Action::Branch(edges) => &edges[usize::from(!machine.truth(first)?)],
            Action::Switch(edges) => {
                edges[1..].get(machine.defined(first, "a branch")? as usize).unwrap_or(&edges[0])
            }
            Action::Call(callee) | Action::TailCall(callee) => {
                let arguments = &step.operands[usize::from(callee.is_none())..];
                gather(values, arguments, &mut self.passed);
                let callee = match *callee {
                    Some(callee) => callee,
                    None => pointee(plans, machine.defined(first, "an address")?, arguments)?,
                };
                let is_tail = matches!(step.action, Action::TailCall(_));
                return Ok(if is_tail { Next::TailCall(callee) } else { Next::Call(callee) });
            }
            Action::Return => {
                gather(values, &step.operands, &mut self.passed);
                return Ok(Next::Return);
            }
            Action::Trap(Some(truth)) if machine.truth(first)? != *truth => return Ok(Next::Step),
            Action::Trap(_) => return Err(Stop::trap()),
            Action::Unreachable => return Err(Stop::undefined("unreachable code")),
            Action::Intrinsic(
                Intrinsic::Barrier | Intrinsic::ExecutionBarrier | Intrinsic::BarrierWait,
            ) => {
                return Ok(Next::Wait(State::Barrier));
            }
            Action::Intrinsic(intrinsic)
                if intrinsic.info().effect == Effect::Convergent
                    || *intrinsic == Intrinsic::LoadTransposed =>
            {
                return Ok(Next::Wait(State::Wave));
            }
            _ => {
                let context = Context {
                    values,
                    stack: frame.stack as u32,
                    lane: self.lane,
                    mode: frame.mode,
                };
                return machine.compute(plan, step, context).map(|()| Next::Step);
            }
        };
        let (target, parameters) = &plan.blocks[edge.block];
        gather(values, &edge.arguments, &mut self.passed);
        scatter(&self.passed, parameters, values);
        Ok(Next::Goto(*target))
    }
}

/// The function at `address`, if it takes such arguments.
fn pointee(plans: &Plans, address: u128, arguments: &[Place]) -> Result<FunctionId> {
    let fits = |plan: &Plan| {
        plan.entry().1.iter().map(|place| place.ty).eq(arguments.iter().map(|place| place.ty))
    };
    let function =
        Memory::function_at(address as u64).filter(|&id| plans.get(id).is_some_and(fits));
    function.ok_or_else(|| Stop::undefined("a call of something that is no such function"))
}
