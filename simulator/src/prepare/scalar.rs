//! Prepares scalar ALU and control instructions.

use halfwave_machine_code::Opcode::*;
use halfwave_machine_code::{
    CompareKind, CompareType, Event, HardwareField, HardwareRegister, Immediate, Message,
};

use super::operands::scalar_register;
use super::{Context, NO_SEMANTICS};
use crate::action::Action;
use crate::scalar::{ScalarDestination, ScalarMove, ScalarOperation};
use crate::semantics::compare::Relation;
use crate::semantics::scalar::{Function, function, reads_signed_pair};
use crate::wave::Uniform;
use crate::{ABORT_TRAP, Fault};

/// With no debugger attached, this trap returns at once.
const DEBUG_TRAP: u16 = 3;

const WORKGROUP_BARRIER: i32 = -1;

impl Context<'_> {
    pub(super) fn scalar(self) -> Result<Action, Fault> {
        let Self { inst, target, next, .. } = self;
        let info = inst.opcode.info();
        let to = ScalarDestination {
            register: scalar_register(inst.dsts[0])?,
            pair: info.dsts[0].ty.dwords(target) == 2,
        };
        let constant = Uniform::Constant((inst.mods.imm as u32).into());
        let immediate = inst.mods.imm as u16;
        let field = HardwareField::decode(immediate);
        let message = Message::from_number(immediate as u8, target);
        let set_mode = |offset| {
            let register = HardwareRegister::Mode.number(target).ok_or(NO_SEMANTICS)?;
            Ok(Action::SetRegister {
                field: HardwareField { register, offset, size: 4 },
                from: constant,
            })
        };
        let operation =
            |function, sources| Action::Scalar(ScalarOperation { function, sources, to });
        let set =
            |value| operation(Function::Plain(|value, _| value), [Uniform::Constant(value); 2]);
        let branch = |flag, taken_if| {
            let address = next.wrapping_add_signed(4 * i64::from(immediate as i16));
            (self.resolve)(address)
                .map(|to| Action::Branch { flag, taken_if, to })
                .ok_or(Fault::BadJump { address })
        };

        if let Some(compare) = info.compare {
            let second = if compare.kind == CompareKind::ScalarImmediate {
                constant
            } else {
                self.uniform(1)?
            };
            let function = Function::Compare {
                relation: Relation::of(compare.condition),
                signed: compare.ty == CompareType::I32,
            };
            return Ok(operation(function, [self.uniform(0)?, second]));
        }
        if let Some(function) = function(inst.opcode) {
            let first = self
                .signed_literal(0)
                .filter(|_| reads_signed_pair(inst.opcode))
                .unwrap_or(self.uniform(0)?);
            let sources = if info.immediate == Immediate::None {
                [first, self.uniform(1)?]
            } else {
                [constant, first]
            };
            return Ok(operation(function, sources));
        }
        Ok(match inst.opcode {
            SBranch => branch(Uniform::Constant(1), 1)?,
            SCbranchScc0 => branch(Uniform::Scc, 0)?,
            SCbranchScc1 => branch(Uniform::Scc, 1)?,
            SCbranchVccz => branch(Uniform::VccIsZero, 1)?,
            SCbranchVccnz => branch(Uniform::VccIsZero, 0)?,
            SCbranchExecz => branch(Uniform::ExecIsZero, 1)?,
            SCbranchExecnz => branch(Uniform::ExecIsZero, 0)?,
            SGetpcB64 => set(next),
            SSetpcB64 | SSwappcB64 => {
                Action::Jump { to: self.uniform(0)?, link: to.register, next }
            }
            SEndpgm => Action::End,
            SCodeEnd => Action::Invalid(Fault::RanOffEnd),
            SBarrier => Action::Barrier { signals: true, waits: true },
            SBarrierSignal if inst.srcs[0].integer_value() == Some(WORKGROUP_BARRIER.into()) => {
                Action::Barrier { signals: true, waits: false }
            }
            SBarrierWait if inst.mods.imm == WORKGROUP_BARRIER => {
                Action::Barrier { signals: false, waits: true }
            }
            SBarrierSignal | SBarrierWait => {
                Action::Invalid(Fault::Unsupported("a barrier other than the workgroup's"))
            }

            STrap if immediate == DEBUG_TRAP => Action::Nothing,
            STrap => Action::Trap {
                ignorable: immediate == ABORT_TRAP && target.processor.hazards.trap_ignored,
            },
            SSethalt if immediate & 1 != 0 => Action::Trap { ignorable: false },
            SSendmsg if message == Some(Message::Interrupt) => Action::Interrupt,
            SSendmsghalt => Action::Trap { ignorable: false },
            SSendmsgRtnB32 | SSendmsgRtnB64 if message == Some(Message::ReturnRealtime) => {
                Action::ReadClock(to)
            }
            // The first doorbell, and no trap handler.
            SSendmsgRtnB32 | SSendmsgRtnB64 => set(0),
            _ if info.awaits_counters => {
                let counters = target.processor.counters;
                Action::AwaitVector(counters.decode(inst)[counters.index_of(Event::Load)])
            }

            SMovrelsB32 | SMovrelsB64 => Action::Relative(ScalarMove::FromRelative {
                from: scalar_register(inst.srcs[0])?,
                to,
            }),
            SMovreldB32 | SMovreldB64 => {
                Action::Relative(ScalarMove::ToRelative { from: self.uniform(0)?, to })
            }
            SSetGprIdxOn => Action::Indexing(Some((self.uniform(0)?, immediate as u8 & 15))),
            SSetGprIdxOff => Action::Indexing(None),
            SGetregB32 => Action::GetRegister { field, to: to.register },
            SSetregB32 | SSetregImm32B32 => Action::SetRegister { field, from: self.uniform(0)? },
            SRoundMode => set_mode(0)?,
            SDenormMode => set_mode(4)?,

            SNop
            | SWaitcntDepctr
            | SDelayAlu
            | SClause
            | SSleep
            | SSetprio
            | SSethalt
            | SSendmsg
            | SWakeup
            | SIcacheInv
            | SIncperflevel
            | SDecperflevel
            | SSetInstPrefetchDistance => Action::Nothing,
            _ => return Err(NO_SEMANTICS),
        })
    }
}
