//! `%gpu_whole_wave`: selects again what leads to its operand, between two switches of EXEC.

use super::Selector;
use super::values::Words;
use crate::mir::{Effect, Op, Operand};
use crate::uniformity::Spread;
use cranelift_codegen::ir::{Inst, Value};
use halfwave_gpu_ir::{self as ir, Error, Intrinsic, Limit, Result};
use halfwave_machine_code::Opcode;
use rustc_hash::FxHashMap;

const INSTRUCTIONS: Limit =
    Limit::new(1 << 14, "instructions behind a whole-wave value", "compute less in that mode");

/// The state of selection while all lanes are active.
pub(super) struct Region {
    /// The lanes that were active before.
    active: Operand,
    /// The uniform values that come from outside. Rules must not look through them.
    inputs: Vec<Value>,
}

impl Region {
    pub fn takes(&self, value: Value) -> bool {
        self.inputs.contains(&value)
    }
}

impl Selector<'_> {
    pub(super) fn whole_wave(&mut self, result: Value, value: Value) -> Result<()> {
        let insts = self.whole_wave_instructions(value)?;
        let word =
            if insts.is_empty() { self.piece(value) } else { self.in_whole_wave(&insts, value)? };
        self.define(result, &[word]);
        Ok(())
    }

    /// `%gpu_set_inactive`, which outside such a region has no inactive lanes to set.
    pub(super) fn set_inactive(&mut self, result: Value, args: &[Value]) {
        let [own, other] = [args[0], args[1]].map(|arg| self.piece(arg));
        let word = match &self.region {
            Some(region) => self.valu(Opcode::VCndmaskB32, [other, own, region.active]),
            None => own,
        };
        self.define(result, &[word]);
    }

    /// The operands of `inst` that inactive lanes read too.
    fn whole_wave_operands(&self, inst: Inst) -> &[Value] {
        let is_boundary = self.clif.intrinsic(inst) == Some(Intrinsic::SetInactive);
        &self.dfg.inst_args(inst)[usize::from(is_boundary)..]
    }

    /// The instructions behind `value` that depend on the inactive lanes, each after its operands'.
    fn whole_wave_instructions(&self, value: Value) -> Result<Vec<Inst>> {
        use Intrinsic::{LaneId, MbcntHi, MbcntLo, SetInactive};
        let maker =
            |value: Value| self.dfg.value_def(value).inst().filter(|&it| self.is_repeatable(it));
        let mut depends = FxHashMap::<Inst, bool>::default();
        let (mut pending, mut insts) = (Vec::from_iter(maker(value)), Vec::new());
        while let Some(&inst) = pending.last() {
            INSTRUCTIONS.check(depends.len() as u64)?;
            let makers = || self.whole_wave_operands(inst).iter().filter_map(|&arg| maker(arg));
            if let Some(unknown) = makers().find(|maker| !depends.contains_key(maker)) {
                pending.push(unknown);
                continue;
            }
            let is_source =
                matches!(self.clif.intrinsic(inst), Some(SetInactive | LaneId | MbcntLo | MbcntHi));
            let is_inside = is_source || makers().any(|maker| depends[&maker]);
            depends.insert(inst, is_inside);
            insts.extend(pending.pop().filter(|_| is_inside));
        }
        Ok(insts)
    }

    fn is_repeatable(&self, inst: Inst) -> bool {
        let opcode = self.dfg.insts[inst].opcode();
        match self.clif.intrinsic(inst) {
            Some(Intrinsic::WholeWave) => false,
            Some(intrinsic) => {
                !matches!(intrinsic.info().effect, ir::Effect::Reads | ir::Effect::Writes)
            }
            None => !opcode.can_load() && !opcode.is_call(),
        }
    }

    fn in_whole_wave(&mut self, insts: &[Inst], value: Value) -> Result<Operand> {
        let results = || insts.iter().flat_map(|&inst| self.dfg.inst_results(inst)).copied();
        let mut made: Vec<Value> = results().collect();
        made.sort_unstable();
        let operands = insts.iter().flat_map(|&inst| self.whole_wave_operands(inst)).copied();
        let mut inputs: Vec<_> = operands.filter(|arg| made.binary_search(arg).is_err()).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let is_divergent = |&input: &Value| self.spread(input) == Spread::Divergent;
        let has_escaped =
            |&value: &Value| self.subject.uniformity.has_escaped(value, self.viewpoint);
        if inputs.iter().any(is_divergent) || made.iter().any(has_escaped) {
            return Err(Error::unsupported(
                "a whole-wave value depends on what inactive lanes lack",
            )
            .with_help("pass each divergent value through `set.inactive`, and use no branch"));
        }

        let outside: Vec<_> =
            made.iter().chain(&inputs).map(|&it| (it, self.tables.held[it])).collect();
        for &input in &inputs {
            let words: Words = self.words(input);
            let words: Words = words.into_iter().map(|piece| self.uniform_word(piece)).collect();
            self.define(input, &words);
        }
        let shared = std::mem::take(&mut self.tables.made);
        let active = self.mask_temp();
        self.emit(Op::EnterWholeWave, &[active], &[]).effect = Effect::Ordered(None);
        (self.region, self.prefers_vector) = (Some(Region { active, inputs }), false);
        insts.iter().try_for_each(|&inst| self.inst(inst))?;
        let word = self.piece(value);
        self.emit(Op::LeaveWholeWave, &[], &[active]).effect = Effect::Ordered(None);

        (self.region, self.tables.made, self.mir.outline.has_whole_wave) = (None, shared, true);
        outside.into_iter().for_each(|(value, held)| self.tables.held[value] = held);
        // The copy keeps later passes from folding the region's last instruction into a use.
        Ok(if self.is_vector(word) { self.valu(Opcode::VMovB32, [word]) } else { word })
    }

    fn uniform_word(&mut self, piece: Operand) -> Operand {
        let word = self.widened(piece);
        self.in_scalar(word)
    }
}
