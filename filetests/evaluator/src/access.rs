//! Loads, stores, atomics, block copies and buffer accesses.

use crate::datum::Byte;
use crate::element::{Element, derived, ones};
use crate::float::{Arithmetic, FloatOp, NanRule};
use crate::integer::{Integer, IntegerOp};
use crate::machine::Machine;
use crate::memory::resolve;
use crate::plan::{Plan, Step};
use crate::races::Role;
use crate::stop::{Result, Stop};
use crate::vector::{Lanes, extend};
use cranelift_codegen::ir::{Endianness, Opcode, Type, Value};
use halfwave_gpu_ir::{Access, AccessKind, AddressSpace, Facts, FloatMode, Intrinsic, RmwOp};

impl Machine {
    /// Notes an access, if races are looked for.
    pub fn record(
        &mut self,
        role: Role,
        space: AddressSpace,
        address: u64,
        size: usize,
    ) -> Result<()> {
        let Some(history) = &mut self.history else { return Ok(()) };
        self.memory.read(space, address, size)?;
        match resolve(space, address) {
            (AddressSpace::Private, _) => Ok(()),
            (space, start) => history.record(
                self.turn,
                role,
                space == AddressSpace::Lds,
                start..start + size as u64,
            ),
        }
    }

    /// Makes the access, and gives its result if it has one.
    pub fn access(
        &mut self,
        access: &Access,
        plan: &Plan,
        step: &Step,
        values: &[Element],
        mode: FloatMode,
    ) -> Result<Lanes> {
        let dfg = &plan.function.body.dfg;
        let Access { space, ty, .. } = *access;
        let lanes = |value: Value| &values[plan.place(value).range()];
        let base = self.defined(lanes(access.address)[0], "an address")? as u64;
        let address = base.wrapping_add_signed(access.offset.into())
            & ones(space.pointer_type().bits()) as u64;
        if !address.is_multiple_of(access.align.into()) {
            return Err(Stop::undefined(format!(
                "{address:#x} is not aligned to {} bytes",
                access.align
            )));
        }
        let role = match access.kind {
            AccessKind::Load => Role::Read,
            AccessKind::Rmw(op, _) if self.history.is_some() && !plan.uses(step.results[0]) => {
                Role::of_update(op, ty.bytes())
            }
            _ => Role::Write,
        };
        self.record(role, space, address, ty.bytes() as usize)?;
        let flags = dfg.insts[step.inst].memflags().map(|flags| dfg.mem_flags[flags]);
        let big_endian =
            flags.is_some_and(|flags| flags.explicit_endianness() == Some(Endianness::Big));
        let in_order = |mut lanes: Lanes| {
            for lane in lanes.iter_mut().filter(|_| big_endian) {
                *lane = lane.rearranged(|bits| bits.swap_bytes() >> (128 - ty.lane_bits()));
            }
            lanes
        };
        let old = match access.kind {
            AccessKind::Store(_) => Lanes::new(),
            _ => in_order(
                Byte::join(self.memory.read(space, address, ty.bytes() as usize)?, ty).collect(),
            ),
        };
        let new = match access.kind {
            AccessKind::Load => {
                use Opcode::{Sload8, Sload8x8, Sload16, Sload16x4, Sload32, Sload32x2};
                let opcode = dfg.insts[step.inst].opcode();
                let is_signed =
                    matches!(opcode, Sload8 | Sload16 | Sload32 | Sload8x8 | Sload16x4 | Sload32x2);
                let width = step.results[0].ty.lane_bits();
                return Ok(old
                    .iter()
                    .map(|&lane| extend(lane, ty.lane_bits(), width, is_signed))
                    .collect());
            }
            AccessKind::Store(value) => Lanes::from_slice(lanes(value)),
            AccessKind::Rmw(op, value) => {
                let pairs = old.iter().zip(lanes(value));
                pairs
                    .map(|(&old, &operand)| combine(op, [old, operand], ty.lane_type(), mode))
                    .collect::<Result<_>>()?
            }
            // The usual loop compares memory with what it read there, whatever that was.
            AccessKind::Cas { expected, replacement } if lanes(expected)[0].bits == old[0].bits => {
                Lanes::from_slice(lanes(replacement))
            }
            AccessKind::Cas { expected, .. } => {
                let open = lanes(expected)[0].open | old[0].open != 0;
                Lanes::from_elem(old[0].opened(if open { ones(ty.bits()) } else { 0 }), 1)
            }
        };
        let target = self.memory.write(space, address, ty.bytes() as usize)?;
        target
            .iter_mut()
            .zip(Byte::split(&in_order(new), ty))
            .for_each(|(target, byte)| *target = byte);
        Ok(old)
    }

    /// Runs `gpu_memcpy`, `gpu_memmove` or `gpu_memset`.
    pub fn copy_or_fill(
        &mut self,
        intrinsic: Intrinsic,
        step: &Step,
        values: &[Element],
    ) -> Result<()> {
        let operand = |index: usize| values[step.operands[index].lane(0)];
        let size = self.defined(operand(2), "a size")? as usize;
        if size == 0 {
            return Ok(());
        }
        let to = self.defined(operand(0), "an address")? as u64;
        self.record(Role::Write, space_named(operand(3)), to, size)?;
        if intrinsic == Intrinsic::Memset {
            let byte =
                Byte::split(&[operand(1)], step.operands[1].ty).next().expect("an i8 has a byte");
            self.memory.write(space_named(operand(3)), to, size)?.fill(byte);
            return Ok(());
        }
        let from = self.defined(operand(1), "an address")? as u64;
        self.record(Role::Read, space_named(operand(4)), from, size)?;
        let overlaps = operand(3) == operand(4) && from != to && from.abs_diff(to) < size as u64;
        if overlaps && intrinsic == Intrinsic::Memcpy {
            return Err(Stop::undefined("a copy between overlapping ranges"));
        }
        let bytes = self.memory.read(space_named(operand(4)), from, size)?.to_vec();
        self.memory.write(space_named(operand(3)), to, size)?.copy_from_slice(&bytes);
        Ok(())
    }
}

/// The address space that an intrinsic's constant names.
pub(crate) fn space_named(code: Element) -> AddressSpace {
    AddressSpace::from_code(code.bits as u64).expect("the verifier checks address spaces")
}

/// What a read-modify-write stores in one lane.
pub(crate) fn combine(
    op: RmwOp,
    operands: [Element; 2],
    ty: Type,
    mode: FloatMode,
) -> Result<Element> {
    let facts = Facts::default();
    let integer = |opcode, operands: &[Element]| {
        Ok(Integer { op: IntegerOp::Clif(opcode), width: ty.bits(), result: ty, facts }
            .apply(operands)?[0])
    };
    // The memory system's own arithmetic keeps denormals whatever the mode.
    let float = |op| {
        let arithmetic = Arithmetic::new(op, (ty, ty), facts, None)
            .ok_or_else(|| Stop::unsupported(format!("{ty} is not a float")))?;
        let own = arithmetic.in_mode(mode).apply(&operands)?[0];
        if mode.keeps_denormals(ty) {
            return Ok(own);
        }
        let keeping = FloatMode { ieee: mode.ieee, ..FloatMode::default() };
        Ok(own.or(arithmetic.in_mode(keeping).apply(&operands)?[0]))
    };
    let [old, operand] = operands;
    let counted = |bits| Ok(derived(&operands, bits, ty.bits()));
    match op {
        RmwOp::Xchg => Ok(operand),
        RmwOp::Add => integer(Opcode::Iadd, &operands),
        RmwOp::Sub => integer(Opcode::Isub, &operands),
        RmwOp::And => integer(Opcode::Band, &operands),
        RmwOp::Nand => integer(Opcode::Bnot, &[integer(Opcode::Band, &operands)?]),
        RmwOp::Or => integer(Opcode::Bor, &operands),
        RmwOp::Xor => integer(Opcode::Bxor, &operands),
        RmwOp::Smin => integer(Opcode::Smin, &operands),
        RmwOp::Smax => integer(Opcode::Smax, &operands),
        RmwOp::Umin => integer(Opcode::Umin, &operands),
        RmwOp::Umax => integer(Opcode::Umax, &operands),
        RmwOp::IncWrap => counted(if old.bits >= operand.bits { 0 } else { old.bits + 1 }),
        RmwOp::DecWrap => counted(old.bits.wrapping_sub(1).min(operand.bits)),
        RmwOp::Fadd => float(FloatOp::Add),
        RmwOp::Fsub => float(FloatOp::Sub),
        RmwOp::Fmin => float(FloatOp::Min(NanRule::IgnoreQuiet)),
        RmwOp::Fmax => float(FloatOp::Max(NanRule::IgnoreQuiet)),
        RmwOp::UsubCond => counted(old.bits.checked_sub(operand.bits).unwrap_or(old.bits)),
        RmwOp::UsubSat => counted(old.bits.saturating_sub(operand.bits)),
        RmwOp::Fminimum => float(FloatOp::Min(NanRule::Propagate)),
        RmwOp::Fmaximum => float(FloatOp::Max(NanRule::Propagate)),
    }
}
