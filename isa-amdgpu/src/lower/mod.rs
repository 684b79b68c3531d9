//! From allocated machine IR to the instructions that [`finish`](crate::finish) takes: replaces
//! the pseudo-instructions, and adds what enters and leaves the function.

mod caches;
mod calls;
mod gws;
mod indexed;
mod pages;
mod preload;
mod stack;

use crate::convention::ABORT_TRAP;
use crate::finish::{Code, Kind, Order};
use crate::frame::Frame;
use crate::mir::{self, BlockId, Effect, Exit, Idiom, Op, Place, Role, Test, high_variant};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::{Error, FunctionKind, Result};
use halfwave_machine_code::object::FloatMode;
use halfwave_machine_code::{Extra, Inst, Opcode, Operand, Part, Special, Target, slot};

struct Lowering<'a> {
    function: &'a mir::Function,
    target: Target,
    frame: &'a Frame,
    code: &'a mut Code,
    window: Option<pages::Window>,
    /// The block of each replay loop, in order.
    replays: Vec<BlockId>,
}

pub(crate) fn run(function: &mir::Function, frame: &Frame, code: &mut Code) -> Result<()> {
    code.reset(match frame.outline.kind {
        FunctionKind::Kernel(_) => Kind::Kernel,
        FunctionKind::Callable => Kind::Callable,
        FunctionKind::Shader => Kind::Shader,
    });
    code.set_preamble(preload::prologue(&frame.descriptor, function.target));
    let replays = gws::replays(function);
    let mut lowering =
        Lowering { function, target: function.target, frame, code, window: None, replays };
    // Two more blocks follow the function's own: where a wave halts after a trap, and the very end.
    let halt = BlockId::new(function.blocks.len());
    let mut halts = false;
    for block in function.blocks.values() {
        lowering.code.start_block();
        let insts = reachable(&block.insts, function.target);
        for inst in insts {
            lowering.code.set_line(inst.line);
            lowering.inst(inst).map_err(|error| error.at_line(inst.line))?;
        }
        lowering.code.set_line(0);
        let stop = insts.last().map(|inst| inst.op).filter(|&op| ends_block(op, function.target));
        halts |= stop == Some(Op::Trap);
        match block.exit {
            _ if stop == Some(Op::Trap) => lowering.exit(Exit::Jump(halt))?,
            _ if stop.is_some() => lowering.window = None,
            Exit::Return if halts && !frame.outline.is_callable() && !frame.outline.ends_wave => {
                lowering.exit(Exit::Jump(BlockId::new(halt.index() + 2)))?;
            }
            exit => lowering.exit(exit)?,
        }
    }
    if halts {
        lowering.abort_queue();
        lowering.code.start_block();
    }
    code.close(function.target);
    Ok(())
}

/// Whether the wave ends here, or must go on to halt.
fn ends_block(op: Op, target: Target) -> bool {
    op == Op::End || op == Op::Trap && target.processor.hazards.trap_ignored
}

fn reachable(insts: &[mir::Inst], target: Target) -> &[mir::Inst] {
    insts.split_inclusive(|inst| ends_block(inst.op, target)).next().unwrap_or_default()
}

fn physical(operand: mir::Operand) -> Result<Operand> {
    match operand.place {
        Place::Fixed(physical) => Ok(physical),
        _ => Err(Error::internal(format!("{operand} has no register"))),
    }
}

impl Lowering<'_> {
    fn push<const D: usize, const S: usize>(
        &mut self,
        opcode: Opcode,
        dsts: [Operand; D],
        srcs: [Operand; S],
    ) {
        self.code.push(Inst::new(opcode).with_dsts(dsts).with_srcs(srcs));
    }

    fn constant(&self, value: u32) -> Operand {
        Operand::inline_integer((value as i32).into()).unwrap_or(Operand::Literal(value))
    }

    fn switch_mode(&mut self, mode: Option<FloatMode>) {
        let Some((field, bits)) = mode.map(|mode| mode.as_setreg(self.target)) else { return };
        let set = Inst::new(Opcode::SSetregImm32B32).with_srcs([Operand::Literal(bits)]);
        self.code.push(set.with_imm(field.into()));
    }

    fn inst(&mut self, inst: &mir::Inst) -> Result<()> {
        let operands = &self.function.operands[inst.operands()];
        match inst.op {
            Op::Machine(opcode) => self.machine(opcode, inst)?,
            Op::Entry => {
                self.switch_mode(self.frame.outline.modes.on_entry);
                self.prologue();
            }
            Op::Return => {
                self.window = None;
                self.switch_mode(self.frame.outline.modes.before_return);
                self.epilogue();
            }
            Op::Call => {
                self.call(self.function.uses(inst))?;
                self.switch_mode(self.frame.outline.modes.after_calls);
            }
            Op::Spill | Op::Reload | Op::StackArgument => self.frame_access(inst, operands)?,
            Op::Address(referent) if let Operand::Sgpr(pair) = physical(operands[0])? => {
                self.code.push_address(pair, referent, inst.mods.imm);
            }
            Op::ReadIndexed | Op::WriteIndexed => self.indexed(inst)?,
            Op::Wait(accesses) => self.code.push_wait(accesses),
            Op::ScheduleBarrier | Op::ScheduleGroup => self.code.push_schedule_barrier(),
            Op::AsyncMark => self.code.push_mark(),
            Op::AsyncWait => self.code.push_wait_for_marks(inst.mods.imm as u16),
            Op::WriteBack(scope) => {
                caches::write_back(scope, self.target).into_iter().for_each(|it| self.code.push(it))
            }
            Op::Invalidate(scope) => self.code.push(caches::invalidate(scope, self.target)),
            Op::Gws(opcode) => self.global_wave_sync(opcode, inst)?,
            Op::End => self.push(Opcode::SEndpgm, [], []),
            Op::Trap => self.code.push(Inst::new(Opcode::STrap).with_imm(ABORT_TRAP)),
            _ => {
                return Err(Error::internal(format!(
                    "`{}` was not lowered",
                    self.function.display(inst)
                )));
            }
        }
        Ok(())
    }

    fn machine(&mut self, opcode: Opcode, inst: &mir::Inst) -> Result<()> {
        let info = opcode.info();
        let mut lowered = Inst { form: inst.form, mods: inst.mods, ..Inst::new(opcode) };
        if inst.page().is_some() {
            self.turn_to_page(inst);
            lowered.mods.imm = 0;
        }
        // Backwards, so that a tuple is named by its first register.
        for &def in self.function.defs(inst).iter().rev() {
            let slot = def.role.slot().ok_or_else(|| Error::internal("a result has no slot"))?;
            lowered.dsts[slot] = physical(def)?;
        }
        let is_high =
            |operands: &[mir::Operand]| matches!(operands, [only] if only.part == Part::High);
        let defs_high = is_high(
            self.function.defs(inst).chunk_by(|a, b| a.role == b.role).next().unwrap_or_default(),
        );
        match defs_high.then(|| high_variant(opcode)).flatten() {
            Some(variant) => lowered.opcode = variant,
            None => lowered.mods.op_sel |= u8::from(defs_high) << 3,
        }
        for tuple in self.function.uses(inst).chunk_by(|a, b| a.role == b.role) {
            let Some(index) = tuple[0].role.slot() else { continue };
            if let (Role::B_SCALES, Extra::Scaled { b_scales, .. }) =
                (tuple[0].role, &mut lowered.mods.extra)
            {
                if let Operand::Vgpr(number) = physical(tuple[0])? {
                    *b_scales = number;
                }
                continue;
            }
            let wanted = info.srcs[index];
            lowered.srcs[index] = physical(tuple[0])?;
            if info.memory.is_some() {
                lowered.opcode = high_variant(opcode)
                    .filter(|_| is_high(tuple) && index == slot::DATA)
                    .unwrap_or(lowered.opcode);
            } else if let [only] = tuple
                && only.part != Part::Whole
            {
                lowered.mods.op_sel |= u8::from(is_high(tuple)) << index;
                // A half feeds both elements of packed math.
                lowered.mods.op_sel_hi &=
                    !(u8::from(wanted.ty.is_packed() && !is_high(tuple)) << index);
            }
        }
        // A matrix product that names no accumulator has it tied to its result.
        let in_place = info.matrix.is_some() && lowered.srcs[2] == Operand::None;
        if let Some(tied) = info.tied.or(in_place.then_some(2)) {
            lowered.srcs[usize::from(tied)] = lowered.dsts[0];
            lowered.mods.op_sel |= u8::from(defs_high) << tied;
        }
        if mir::swaps_lanes(info) {
            let second = physical(self.function.defs(inst)[1])?;
            (lowered.dsts[1], lowered.srcs[0]) = (second, second);
        }
        if mir::returns_in_data(info) && lowered.dsts[0] != Operand::None {
            lowered.srcs[slot::DATA] = lowered.dsts[0];
        }
        if info.memory.is_some()
            && lowered.srcs[slot::OFFSET] == Operand::ZERO
            && !self.target.processor.buffer_inline_offset
        {
            lowered.srcs[slot::OFFSET] = Operand::NULL;
        }
        lowered.mods.cache = caches::bits(&lowered, inst.policy, self.target);
        match inst.effect {
            _ if info.memory.is_none() => self.code.push(lowered),
            _ if inst.idiom == Idiom::Async => self.code.push_async(lowered),
            Effect::Invariant(space) => self.code.push_access(lowered, space, Order::Invariant),
            Effect::Load(alias) | Effect::Store(alias) => {
                self.code.push_access(lowered, alias.space, Order::Plain)
            }
            Effect::Ordered(Some(space)) => self.code.push_access(lowered, space, Order::Ordered),
            Effect::None | Effect::Ordered(None) => self.code.push(lowered),
        }
        Ok(())
    }

    fn exit(&mut self, exit: Exit) -> Result<()> {
        self.exchange_page(None);
        let opcode = match exit {
            Exit::Return | Exit::Jump(_) => Opcode::SBranch,
            Exit::Branch(Test::AnyActive, _) => Opcode::SCbranchExecnz,
            Exit::Branch(Test::Uniform(_), _) => Opcode::SCbranchVccnz,
            Exit::Branch(Test::Compare(compare, [a, b]), _) => {
                self.push(compare, [], [physical(a)?, physical(b)?]);
                Opcode::SCbranchScc1
            }
            Exit::Branch(Test::Divergent(_), _) => {
                return Err(Error::internal("a divergent branch was not lowered"));
            }
        };
        for (&target, opcode) in exit.successors().iter().zip([opcode, Opcode::SBranch]) {
            self.code.push_branch(opcode, self.first_piece(target));
        }
        Ok(())
    }

    /// Does what the trap handler would have: interrupts the host with an abort, and halts.
    fn abort_queue(&mut self) {
        const GET_DOORBELL: i32 = 128;
        const DOORBELL_MASK: u32 = 0x3ff;
        const QUEUE_ABORT: u32 = 0x400;
        const INTERRUPT: i32 = 1;
        const FATAL_HALT: i32 = 5;
        let [doorbell, m0] = [Special::VccLo, Special::M0].map(Operand::Special);
        self.code.start_block();
        self.code
            .push(Inst::new(Opcode::SSendmsgRtnB32).with_dsts([doorbell]).with_imm(GET_DOORBELL));
        self.push(Opcode::SAndB32, [doorbell], [doorbell, Operand::Literal(DOORBELL_MASK)]);
        self.push(Opcode::SOrB32, [m0], [doorbell, Operand::Literal(QUEUE_ABORT)]);
        self.code.push(Inst::new(Opcode::SSendmsg).with_imm(INTERRUPT));
        let forever = self.code.start_block();
        self.code.push(Inst::new(Opcode::SSethalt).with_imm(FATAL_HALT));
        self.code.push_branch(Opcode::SBranch, forever);
    }
}
