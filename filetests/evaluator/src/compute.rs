//! The steps that only give results, and the promises that their facts make.

use crate::element::{Element, Kind, ones, spread_poison};
use crate::float::Results;
use crate::machine::Machine;
use crate::memory::aperture;
use crate::plan::{Action, Plan, Step, scatter};
use crate::stop::{Result, Stop};
use crate::vector::rearrange;
use cranelift_codegen::ir::types;
use halfwave_gpu_ir::{AddressSpace, Facts, FloatMode};

/// What a step needs of the work-item that runs it.
pub(crate) struct Context<'a> {
    pub values: &'a mut [Element],
    /// Where the frame's stack slots start.
    pub stack: u32,
    pub lane: u32,
    pub mode: FloatMode,
}

impl Machine {
    /// Runs a step that neither changes the flow of control nor waits.
    pub fn compute(&mut self, plan: &Plan, step: &Step, context: Context) -> Result<()> {
        let Context { values, stack, lane, mode } = context;
        let mut kept = true;
        match &step.action {
            Action::Integer(integer) => {
                self.require_defined(integer.may_trap(), step, values)?;
                let breaks = |lanes: &_, result| integer.breaks_promise(lanes, result);
                kept = by_lane(step, values, |lanes| integer.apply(lanes), breaks)?;
            }
            Action::Float(float) => {
                let float = float.in_mode(mode);
                self.require_defined(float.may_trap(), step, values)?;
                let breaks = |lanes: &_, result| float.breaks_promise(lanes, result);
                kept = by_lane(step, values, |lanes| float.apply(lanes), breaks)?;
            }
            Action::Constant(lanes) => scatter(lanes, &step.results, values),
            Action::Rearrange(opcode, picks) => {
                scatter(&rearrange(*opcode, picks, step, values), &step.results, values);
            }
            Action::StackAddress(offset) => {
                let flat = step.results[0].ty == types::I64;
                let high = if flat { aperture(AddressSpace::Private) << 32 } else { 0 };
                let address = high | u64::from(offset.wrapping_add(stack));
                scatter(&[Element::known(address)], &step.results, values);
            }
            Action::Access(access) => {
                scatter(&self.access(access, plan, step, values, mode)?, &step.results, values);
            }
            Action::Buffer(access) => {
                scatter(
                    &self.buffer_access(access, plan, step, values, (lane, mode))?,
                    &step.results,
                    values,
                );
            }
            Action::Intrinsic(intrinsic) => {
                scatter(
                    &self.intrinsic(*intrinsic, step, values, lane, mode)?,
                    &step.results,
                    values,
                );
            }
            Action::Nothing => {}
            _ => return Err(Stop::unsupported("an operation that the evaluator lacks")),
        }
        if !(keeps_leading_zeros(step, values) && kept) && self.broken_promise.is_none() {
            self.broken_promise = Some(Stop::undefined("a broken promise").at(plan.describe(step)));
        }
        Ok(())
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
