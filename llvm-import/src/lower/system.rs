//! The intrinsics of the wave as a whole: its registers, clocks, messages and reductions.

use super::body::Body;
use super::builtin::Call;
use super::float::FloatOperator;
use super::memory::{Memory, Place};
use crate::ast::{Operand, Signedness, Span};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{AddressSpace, Assembly, Error, Intrinsic, Result, RmwOp};

/// The number of the MODE register in `s_getreg` and `s_setreg`.
const MODE: u32 = 1;
/// Where the hidden arguments hold the queue's address.
const QUEUE_POINTER: u128 = 200;

/// What one of them does.
#[derive(Clone, Copy)]
pub enum System {
    /// One instruction, with the constraints of its result and arguments.
    Line {
        template: &'static str,
        constraints: &'static str,
        has_side_effects: bool,
    },
    GetRegister,
    SetRegister,
    GetRounding,
    SetRounding,
    /// A float operation in the rounding mode that is in force, with its metadata last.
    Constrained(FloatOperator),
    ReadRegister,
    QueuePointer,
    InverseBallot,
    Reduce(RmwOp),
    /// The negated sum.
    ReduceDifference(RmwOp),
}

impl System {
    /// The one that `llvm.amdgcn.NAME` is.
    pub fn named(name: &str) -> Option<Self> {
        let line =
            |template, constraints| Self::Line { template, constraints, has_side_effects: true };
        let pure =
            |template, constraints| Self::Line { template, constraints, has_side_effects: false };
        Some(match name {
            "s.getreg" => Self::GetRegister,
            "s.setreg" => Self::SetRegister,
            "queue.ptr" => Self::QueuePointer,
            "inverse.ballot" => Self::InverseBallot,
            "s.memtime" => line("s_memtime $0", "=s"),
            "s.memrealtime" => line("s_memrealtime $0", "=s"),
            "s.getpc" => line("s_getpc_b64 $0", "=s"),
            "s.sendmsghalt" => line("s_sendmsghalt $0", "n,{m0}"),
            "s.sendmsg.rtn.i32" => line("s_sendmsg_rtn_b32 $0, $1", "=s,n"),
            "s.sendmsg.rtn.i64" => line("s_sendmsg_rtn_b64 $0, $1", "=s,n"),
            "s.sethalt" => line("s_sethalt $0", "n"),
            "s.incperflevel" => line("s_incperflevel $0", "n"),
            "s.decperflevel" => line("s_decperflevel $0", "n"),
            "s.dcache.inv" => line("s_dcache_inv", ""),
            "s.dcache.inv.vol" => line("s_dcache_inv_vol", ""),
            "s.dcache.wb" => line("s_dcache_wb", ""),
            "buffer.wbinvl1.vol" => line("buffer_wbinvl1_vol", ""),
            "ds.append" => line("ds_append $0", "=v,{m0},n"),
            "ds.consume" => line("ds_consume $0", "=v,{m0},n"),
            "ds.gws.init" => line("s_lshl_b32 m0, $1, 16\nds_gws_init $0 gds", "v,s"),
            "ds.gws.barrier" => line("s_lshl_b32 m0, $1, 16\nds_gws_barrier $0 gds", "v,s"),
            "s.wqm.i32" => pure("s_wqm_b32 $0, $1", "=s,s"),
            "s.wqm.i64" => pure("s_wqm_b64 $0, $1", "=s,s"),
            "s.quadmask.i32" => pure("s_quadmask_b32 $0, $1", "=s,s"),
            "s.quadmask.i64" => pure("s_quadmask_b64 $0, $1", "=s,s"),
            "s.bitreplicate" => pure("s_bitreplicate_b64_b32 $0, $1", "=s,s"),
            _ => match name.strip_prefix("wave.reduce.")? {
                "min" => Self::Reduce(RmwOp::Smin),
                "max" => Self::Reduce(RmwOp::Smax),
                "sub" => Self::ReduceDifference(RmwOp::Add),
                "fsub" => Self::ReduceDifference(RmwOp::Fadd),
                op => Self::Reduce(RmwOp::from_name(op).filter(|op| op.can_reduce())?),
            },
        })
    }
}

impl Body<'_> {
    pub fn system(&mut self, system: System, call: Call) -> Result<Span> {
        let result = match system {
            System::Line { template, constraints, has_side_effects } => {
                return self.line(template, constraints, has_side_effects, call);
            }
            System::GetRegister => match self.mode_field(call.exactly::<1>()?[0])? {
                Some(field) => self.get_mode(field),
                None => return self.line("s_getreg_b32 $0, $1", "=s,n", true, call),
            },
            System::SetRegister => {
                let [register, value] = call.exactly()?;
                let Some(field) = self.mode_field(register)? else {
                    return self.line("s_setreg_b32 $0, $1", "n,s", true, call);
                };
                let value = self.scalar_of(value, Scalar::WORD)?;
                return Ok(self.set_mode(field, value));
            }
            // LLVM counts from toward zero, and the hardware from to nearest.
            System::GetRounding => {
                let own = self.get_mode([0, 2]);
                self.rotated_rounding(own, 1)
            }
            System::SetRounding => {
                let wanted = self.scalar_of(call.exactly::<1>()?[0], Scalar::WORD)?;
                let own = self.rotated_rounding(wanted, 3);
                let both_fields = self.with_constant(Opcode::Imul, own, 0b0101);
                return Ok(self.set_mode([0, 4], both_fields));
            }
            System::Constrained(op) => {
                let args = call.args.get(..op.operand_count()).filter(|args| args[0].ty == call.ty);
                // Rounding to bf16 is done on the bits, and so always to nearest.
                call.check(call.ty.lanes().is_some_and(|(lane, _)| lane.clif().is_float()))?;
                self.builder.function.is_strict = true;
                return self.float(op, args.ok_or_else(|| call.mismatch())?, call.facts);
            }
            System::ReadRegister => self.read_register(call)?,
            System::QueuePointer => {
                let block = self.builder.apply(Intrinsic::HiddenArguments, &[], types::I64);
                let address = self.with_constant(Opcode::Iadd, block, QUEUE_POINTER);
                let place = Place::new(address, Memory::Space(AddressSpace::Constant), 8);
                return self.load(place, call.ty);
            }
            System::InverseBallot => {
                let [mask] = call.exactly()?;
                call.check(
                    matches!(mask.ty, Type::Scalar(Scalar::Int(32 | 64))) && call.ty == Type::BOOL,
                )?;
                let (mask, lane) =
                    (self.scalar(mask)?, self.builder.apply(Intrinsic::LaneId, &[], types::I32));
                let shifted = self.binary(Opcode::Ushr, mask, lane);
                let bit = self.with_constant(Opcode::Band, shifted, 1);
                let zero = self.int(self.builder.type_of(bit), 0);
                self.builder.ins().icmp(IntCC::NotEqual, bit, zero)
            }
            System::Reduce(op) => self.wave_reduction(op, call)?,
            System::ReduceDifference(op) => {
                let sum = self.wave_reduction(op, call)?;
                if op.is_float() {
                    self.builder.ins().fneg(sum)
                } else {
                    self.builder.ins().ineg(sum)
                }
            }
        };
        call.check(
            matches!(call.ty, Type::Scalar(it) if it.clif() == self.builder.type_of(result)),
        )?;
        Ok(self.record(&[result]))
    }

    fn line(
        &mut self,
        template: &str,
        constraints: &str,
        has_side_effects: bool,
        call: Call,
    ) -> Result<Span> {
        let assembly = Assembly { template: template.into(), constraints: constraints.into() };
        self.assemble(assembly, has_side_effects, call.args, call.ty)
    }

    /// The first bit and the size of what `s_getreg` names, if that is in the MODE register.
    fn mode_field(&self, register: Operand) -> Result<Option<[u32; 2]>> {
        let code = self.immediate(register)?;
        Ok((code & 63 == MODE).then_some([code >> 6 & 31, (code >> 11 & 31) + 1]))
    }

    fn get_mode(&mut self, field: [u32; 2]) -> Value {
        let field = field.map(|number| self.code(number));
        self.builder.apply(Intrinsic::GetMode, &field, types::I32)
    }

    fn set_mode(&mut self, field: [u32; 2], value: Value) -> Span {
        let [offset, size] = field.map(|number| self.code(number));
        self.builder.call(Intrinsic::SetMode, &[offset, size, value], &[]);
        self.builder.function.is_strict = true;
        Span::default()
    }

    fn rotated_rounding(&mut self, rounding: Value, by: u128) -> Value {
        let sum = self.with_constant(Opcode::Iadd, rounding, by);
        self.with_constant(Opcode::Band, sum, 3)
    }

    fn read_register(&mut self, call: Call) -> Result<Value> {
        let (name, Type::Scalar(ty @ Scalar::Int(32 | 64))) =
            (self.context.ast.metadata_text(call.exactly::<1>()?[0]), call.ty)
        else {
            return Err(call.mismatch());
        };
        let first_lane = match name {
            Some("exec" | "exec_lo") => 0,
            Some("exec_hi") => 32,
            _ => {
                let name = name.unwrap_or_default().escape_debug();
                return Err(Error::unsupported(format!("the register `{name}` cannot be read"))
                    .with_help("only EXEC holds anything that a program can rely on"));
            }
        };
        let always = self.constant(types::I8, 1);
        let active = self.builder.apply(Intrinsic::Ballot, &[always], types::I64);
        let wanted = self.shift(Opcode::Ushr, active, first_lane);
        Ok(self.resize(wanted, ty.clif(), Signedness::Unsigned))
    }

    /// The second argument only suggests a method.
    fn wave_reduction(&mut self, op: RmwOp, call: Call) -> Result<Value> {
        let [value, _] = call.exactly()?;
        call.check(matches!(value.ty, Type::Scalar(it) if it.is_float() == op.is_float()))?;
        let args = [self.scalar(value)?, self.code(op as u32)];
        Ok(self.builder.apply(Intrinsic::WaveReduce, &args, self.builder.type_of(args[0])))
    }
}
