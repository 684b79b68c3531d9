//! One work-item: its frames, and running it until it has to wait for others.

use crate::access::space_named;
use crate::datum::Byte;
use crate::dispatch::Machine;
use crate::element::{Element, Kind, ones, spread_poison};
use crate::float::Results;
use crate::hardware::half_toward_zero;
use crate::matrix::dot2;
use crate::memory::{Memory, aperture};
use crate::plan::{Action, Place, Plan, Step};
use crate::stop::{Result, Stop, StopKind};
use crate::vector::{Lanes, rearrange};
use cranelift_codegen::entity::PrimaryMap;
use cranelift_codegen::ir::types;
use halfwave_gpu_ir::{AddressSpace, Effect, Facts, FunctionId, Intrinsic, StructArgument};

pub(crate) type Plans<'m> = PrimaryMap<FunctionId, Plan<'m>>;

/// Calls nest no deeper, so that endless recursion does not use up memory first.
const DEPTH_LIMIT: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Frame {
    pub function: FunctionId,
    /// The step that runs next, or that waits.
    pub step: usize,
    /// Where its values start.
    values: usize,
    /// Where its stack slots start.
    stack: usize,
}

/// What a work-item waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Ready,
    /// The other lanes of its wave.
    Wave,
    Barrier,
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
    pub fn start(&mut self, plans: &Plans, function: FunctionId, memory: &mut Memory) {
        (self.state, self.steps) = (State::Ready, 0);
        self.frames.clear();
        std::mem::swap(&mut self.stack, &mut memory.stack);
        self.enter(plans, function, memory);
        std::mem::swap(&mut self.stack, &mut memory.stack);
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

    fn enter(&mut self, plans: &Plans, function: FunctionId, memory: &mut Memory) {
        let plan = &plans[function];
        let values = self
            .frames
            .last()
            .map_or(0, |caller| caller.values + plans[caller.function].frame_size);
        if self.values.len() < values + plan.frame_size {
            self.values.resize(values + plan.frame_size, Element::default());
        }
        let slots = vec![Byte::UNDEFINED; plan.stack_size as usize];
        let stack = memory.allocate(AddressSpace::Private, slots, plan.stack_align) as usize;
        self.copy_objects(plan, memory);
        let (step, parameters) = plan.entry();
        self.frames.push(Frame { function, step: *step, values, stack });
        scatter(&self.passed, parameters, &mut self.values[values..]);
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
                    self.enter(plans, callee, &mut machine.memory);
                    return Ok(());
                }
                Next::TailCall(callee) => {
                    machine.memory.stack.truncate(frame.stack);
                    self.enter(plans, callee, &mut machine.memory);
                    return Ok(());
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
        if self.steps > machine.options.step_limit || self.frames.len() > DEPTH_LIMIT {
            return Err(Stop::new(StopKind::StepLimit, "too many steps"));
        }
        let plan = &plans[frame.function];
        let values = &mut self.values[frame.values..];
        let first =
            step.operands.first().map_or_else(Element::default, |place| values[place.lane(0)]);
        let mut kept = true;
        let edge = match &step.action {
            Action::Jump(edge) => Some(edge),
            Action::Branch(edges) => Some(&edges[usize::from(!machine.truth(first)?)]),
            Action::Switch(edges) => Some(
                edges[1..].get(machine.defined(first, "a branch")? as usize).unwrap_or(&edges[0]),
            ),
            Action::Call(callee) | Action::TailCall(callee) => {
                let arguments = &step.operands[usize::from(callee.is_none())..];
                gather(values, arguments, &mut self.passed);
                let callee = callee.map_or_else(
                    || pointee(plans, machine.defined(first, "an address")?, arguments),
                    Ok,
                )?;
                return Ok(if matches!(step.action, Action::Call(_)) {
                    Next::Call(callee)
                } else {
                    Next::TailCall(callee)
                });
            }
            Action::Return => {
                gather(values, &step.operands, &mut self.passed);
                return Ok(Next::Return);
            }
            Action::Trap(Some(truth)) if machine.truth(first)? != *truth => None,
            Action::Trap(_) => return Err(Stop::trap()),
            Action::Unreachable => return Err(Stop::undefined("unreachable code")),
            Action::Unsupported => {
                return Err(Stop::unsupported("an operation that the evaluator lacks"));
            }
            Action::Nothing => None,
            Action::Intrinsic(Intrinsic::Barrier | Intrinsic::ExecutionBarrier) => {
                return Ok(Next::Wait(State::Barrier));
            }
            Action::Intrinsic(intrinsic) if intrinsic.info().effect == Effect::Convergent => {
                return Ok(Next::Wait(State::Wave));
            }
            Action::Integer(integer) => {
                machine.require_defined(integer.may_trap(), step, values)?;
                kept = by_lane(
                    step,
                    values,
                    |lanes| integer.apply(lanes),
                    |lanes, result| integer.breaks_promise(lanes, result),
                )?;
                None
            }
            Action::Float(float) => {
                machine.require_defined(float.may_trap(), step, values)?;
                kept = by_lane(
                    step,
                    values,
                    |lanes| float.apply(lanes),
                    |lanes, result| float.breaks_promise(lanes, result),
                )?;
                None
            }
            Action::Constant(lanes) => set(step, values, lanes),
            Action::Rearrange(opcode, picks) => {
                set(step, values, &rearrange(*opcode, picks, step, values))
            }
            Action::StackAddress(offset) => {
                let flat = step.results[0].ty == types::I64;
                let high = if flat { aperture(AddressSpace::Private) << 32 } else { 0 };
                set(
                    step,
                    values,
                    &[Element::known(high | u64::from(offset.wrapping_add(frame.stack as u32)))],
                )
            }
            Action::Access(access) => {
                set(step, values, &machine.access(access, plan, step, values)?)
            }
            Action::Intrinsic(intrinsic) => {
                set(step, values, &machine.intrinsic(*intrinsic, step, values, self.lane)?)
            }
        };
        if let Some(edge) = edge {
            let (target, parameters) = &plan.blocks[edge.block];
            gather(values, &edge.arguments, &mut self.passed);
            scatter(&self.passed, parameters, values);
            return Ok(Next::Goto(*target));
        }
        if !(keeps_leading_zeros(step, values) && kept) && machine.broken_promise.is_none() {
            machine.broken_promise =
                Some(Stop::undefined("a broken promise").at(plan.describe(step)));
        }
        Ok(Next::Step)
    }
}

/// Gives the step its result, if it has one. Such a step takes no edge.
fn set<T>(step: &Step, values: &mut [Element], lanes: &[Element]) -> Option<T> {
    scatter(lanes, &step.results, values);
    None
}

fn gather(values: &[Element], places: &[Place], lanes: &mut Vec<Element>) {
    lanes.clear();
    lanes.extend(places.iter().flat_map(|place| &values[place.range()]));
}

fn scatter(lanes: &[Element], places: &[Place], values: &mut [Element]) {
    for (at, lane) in places.iter().flat_map(|place| place.range()).zip(lanes) {
        values[at] = *lane;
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

/// Applies an operation to each lane, and says whether its promises were kept. Result lanes that
/// the first operand lacks are zero.
fn by_lane(
    step: &Step,
    values: &mut [Element],
    apply: impl Fn(&[Element]) -> Result<Results>,
    breaks_promise: impl Fn(&[Element], Element) -> bool,
) -> Result<bool> {
    let mut kept = true;
    let mut operands = [Element::default(); 4];
    let operands = &mut operands[..step.operands.len()];
    let present = step.operands[0].ty.lane_count();
    for lane in 0..step.results[0].ty.lane_count() {
        for (operand, place) in operands.iter_mut().zip(&step.operands) {
            *operand = if lane < present { values[place.lane(lane)] } else { Element::default() };
        }
        let results = apply(operands)?;
        let promises = step.facts != Facts::default();
        let open = operands.iter().any(|operand| operand.open != 0);
        let broken = promises && breaks_promise(operands, results[0]);
        kept &= !broken || open;
        for (place, result) in step.results.iter().zip(results) {
            let width = place.ty.lane_bits();
            values[place.lane(lane)] = match (broken, promises && open) {
                (true, false) => Element::poison(width),
                // Other values of the open bits may break the promise.
                (_, true) => Element { bits: result.bits, ..Element::poison(width) },
                (false, false) => spread_poison(operands, result, width),
            };
        }
    }
    Ok(kept)
}

/// Whether the result has the leading zeros that were promised. It becomes poison if not.
fn keeps_leading_zeros(step: &Step, values: &mut [Element]) -> bool {
    let zeros = u32::from(step.facts.leading_zeros);
    let Some(place) = step.results.first().filter(|_| zeros > 0) else { return true };
    let width = place.ty.lane_bits();
    let mut kept = true;
    for lane in values[place.range()]
        .iter_mut()
        .filter(|lane| lane.bits > ones(width.saturating_sub(zeros)))
    {
        (*lane, kept) = (Element::poison(width), false);
    }
    kept
}

impl Machine {
    /// The intrinsics that are neither lane-wise arithmetic nor wait for other work-items.
    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        step: &Step,
        values: &[Element],
        lane: u32,
    ) -> Result<Lanes> {
        use Intrinsic as I;
        let operand = |index: usize| values[step.operands[index].lane(0)];
        let computed = |bits: u64| {
            let operands: Lanes = (0..step.operands.len()).map(operand).collect();
            let width = step.results[0].ty.bits();
            let open =
                if operands.iter().any(|operand| operand.open != 0) { ones(width) } else { 0 };
            spread_poison(
                &operands,
                Element::known(u128::from(bits) & ones(width)).opened(open),
                width,
            )
        };
        let lower_lanes = |first: u32| {
            let mask = operand(0).bits & ones(lane) >> first;
            computed(operand(1).bits as u64 + u64::from(mask.count_ones()))
        };
        let axis = |x: Intrinsic| intrinsic as usize - x as usize;
        let result = match intrinsic {
            I::WorkitemIdX | I::WorkitemIdY | I::WorkitemIdZ => {
                Element::known(self.turn.item[axis(I::WorkitemIdX)])
            }
            I::WorkgroupIdX | I::WorkgroupIdY | I::WorkgroupIdZ => {
                Element::known(self.turn.workgroup[axis(I::WorkgroupIdX)])
            }
            I::WorkgroupSizeX | I::WorkgroupSizeY | I::WorkgroupSizeZ => {
                Element::known(self.grid.workgroup_size[axis(I::WorkgroupSizeX)])
            }
            I::WorkgroupCountX | I::WorkgroupCountY | I::WorkgroupCountZ => {
                Element::known(self.grid.workgroups[axis(I::WorkgroupCountX)])
            }
            I::LaneId => Element::known(lane),
            I::MbcntLo => lower_lanes(0),
            I::MbcntHi => lower_lanes(32),
            I::WaveSize => Element::known(self.options.wave_size),
            I::KernelArguments => Element::known(self.arguments),
            I::HiddenArguments => Element::known(self.hidden_arguments),
            I::DispatchPacket => Element::known(self.packet),
            I::Aperture => Element::known(aperture(space_named(operand(0)))),
            I::ToFlat if operand(0).bits == ones(32) => computed(0),
            I::ToFlat => computed(aperture(space_named(operand(1))) << 32 | operand(0).bits as u64),
            I::FromFlat if operand(0).bits == 0 => computed(u64::MAX),
            I::FromFlat => computed(operand(0).bits as u64),
            I::Dot2F16 | I::Dot2Bf16 => dot2(step, values),
            I::PackF16TowardZero => return Ok((0..2).map(operand).map(half_toward_zero).collect()),
            I::Undef => {
                let ty = step.results[0].ty;
                return Ok(Lanes::from_elem(
                    Element::undefined(ty.lane_bits()),
                    ty.lane_count() as usize,
                ));
            }
            I::BufferLoad | I::BufferStore => return self.buffer_access(step, values),
            I::Memcpy | I::Memmove | I::Memset => {
                return self.copy_or_fill(intrinsic, step, values).map(|()| Lanes::new());
            }
            I::Fence | I::Sleep => return Ok(Lanes::new()),
            _ => return Err(Stop::unsupported("an intrinsic that the evaluator lacks")),
        };
        Ok(Lanes::from_elem(result, 1))
    }

    /// Stops if open bits decide whether the step traps.
    fn require_defined(&self, may_trap: bool, step: &Step, values: &[Element]) -> Result<()> {
        let mut lanes =
            step.operands.iter().filter(|_| may_trap).flat_map(|place| &values[place.range()]);
        lanes.try_for_each(|&lane| match lane.kind {
            Kind::Nan(_) if step.operands[0].ty.lane_type().is_float() => Ok(()),
            _ => self.defined(lane, "a trap").map(drop),
        })
    }
}
