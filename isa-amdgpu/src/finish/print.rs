//! The code between two passes, as assembly whose branches name their blocks.

use super::code::{Code, Note};
use super::op::issues;
use halfwave_machine_code::{DelayAlu, Inst, Target, listing};

impl Code {
    pub(crate) fn text(&self, target: Target) -> String {
        let line = |insts: &[Inst]| format!("    {}\n", listing(insts, target).trim());
        let mut text = String::new();
        for block in 0..self.body.block_count() {
            text += &format!("block{block}:\n");
            for (_, issue) in issues(self.body.block(block), 0) {
                let (op, insts) = (&issue[0], issue.iter().map(|op| op.inst).collect::<Vec<_>>());
                text.extend(op.delay.map(|delay| line(&[DelayAlu::inst(delay)])));
                text += &match op.note {
                    Note::Branch(to) => {
                        format!("    {} block{to}\n", op.inst.opcode.mnemonic(target))
                    }
                    Note::Mark => "    async_mark\n".into(),
                    Note::ScheduleBarrier => "    schedule_barrier\n".into(),
                    Note::WaitForMarks(latest) => format!("    async_wait {latest}\n"),
                    Note::Wait(accesses) => format!("    {}\n", crate::mir::Op::Wait(accesses)),
                    Note::End => String::new(),
                    _ => line(&insts),
                };
            }
        }
        text
    }

    /// The first instruction that has no encoding, and why.
    pub(crate) fn validate(&self, target: Target) -> Result<(), String> {
        self.body.ops.iter().try_for_each(|op| {
            let fault = |reason: String| format!("{reason}: {:?}", op.inst);
            if matches!(
                op.note,
                Note::Wait(_) | Note::Mark | Note::WaitForMarks(_) | Note::ScheduleBarrier
            ) {
                return Ok(());
            }
            op.inst.validate(target).map_err(|error| fault(error.to_string()))?;
            let fits = op.inst.fits_constant_bus(target);
            fits.then_some(()).ok_or_else(|| fault("the constant bus is overloaded".into()))
        })
    }
}
