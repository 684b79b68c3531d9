//! Helpers that make GPU operations read like the rest of `cranelift-frontend` code.

use crate::function::{has_types, import_by_name, symbol};
use crate::{AddressSpace, Function, Intrinsic, relation};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{Inst, InstBuilder, MemFlagsData, Type, Value, types};
use cranelift_frontend::FunctionBuilder;

macro_rules! same_type_operations {
    ($($method:ident $intrinsic:ident ($first:ident $(, $rest:ident)*);)*) => {$(
        #[doc = concat!("Calls [`Intrinsic::", stringify!($intrinsic), "`].")]
        fn $method(&mut self, $first: Value $(, $rest: Value)*) -> Value {
            let ty = self.type_of($first);
            self.apply(Intrinsic::$intrinsic, &[$first $(, $rest)*], ty)
        }
    )*};
}

macro_rules! dispatch_values {
    ($($method:ident $intrinsic:ident;)*) => {$(
        #[doc = concat!("Calls [`Intrinsic::", stringify!($intrinsic), "`].")]
        fn $method(&mut self) -> Value {
            self.apply(Intrinsic::$intrinsic, &[], types::I32)
        }
    )*};
}

/// GPU and bf16 operations for a [`FunctionBuilder`]. [`GpuBuilder::apply`] reaches the
/// intrinsics that have no method of their own.
pub trait GpuBuilder {
    /// Calls an intrinsic that has any number of results.
    fn call_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], results: &[Type]) -> Inst;

    /// Calls an intrinsic that has one result.
    fn apply(&mut self, intrinsic: Intrinsic, args: &[Value], result: Type) -> Value;

    /// The type of `value`.
    fn type_of(&self, value: Value) -> Type;

    /// The flags of a naturally aligned `load` or `store` in `space`.
    fn aligned_in(&mut self, space: AddressSpace) -> MemFlagsData;

    /// The address of the module's variable `name`, which lives in `space`.
    fn address_of(&mut self, name: &str, space: AddressSpace) -> Value;

    /// The bf16 nearest to `value`.
    fn bf16_const(&mut self, value: f32) -> Value;

    /// Compares bf16 values as `fcmp` compares floats.
    fn bf16_compare(&mut self, condition: FloatCC, a: Value, b: Value) -> Value;

    same_type_operations! {
        bf16_add Bf16Add (a, b);
        bf16_sub Bf16Sub (a, b);
        bf16_mul Bf16Mul (a, b);
        bf16_div Bf16Div (a, b);
        bf16_fma Bf16Fma (a, b, c);
        bf16_neg Bf16Neg (a);
        bf16_abs Bf16Abs (a);
        bf16_sqrt Bf16Sqrt (a);
        bf16_exp Bf16Exp (a);
        bf16_log Bf16Log (a);
        bf16_minnum Bf16Minnum (a, b);
        bf16_maxnum Bf16Maxnum (a, b);
    }

    dispatch_values! {
        workitem_id_x WorkitemIdX;
        workitem_id_y WorkitemIdY;
        workitem_id_z WorkitemIdZ;
        workgroup_id_x WorkgroupIdX;
        workgroup_id_y WorkgroupIdY;
        workgroup_id_z WorkgroupIdZ;
        workgroup_size_x WorkgroupSizeX;
        workgroup_size_y WorkgroupSizeY;
        workgroup_size_z WorkgroupSizeZ;
        lane_id LaneId;
    }

    /// Widens bf16 to `f32`, element by element.
    fn bf16_to_f32(&mut self, value: Value) -> Value {
        let ty = with_lanes_of(types::F32, self.type_of(value));
        self.apply(Intrinsic::Bf16ToFloat, &[value], ty)
    }

    /// Rounds a float to bf16, element by element.
    fn bf16_from_float(&mut self, value: Value) -> Value {
        let ty = with_lanes_of(types::I16, self.type_of(value));
        self.apply(Intrinsic::Bf16FromFloat, &[value], ty)
    }

    /// Calls [`Intrinsic::Barrier`].
    fn barrier(&mut self) -> Inst {
        self.call_intrinsic(Intrinsic::Barrier, &[], &[])
    }
}

fn with_lanes_of(lane: Type, shape: Type) -> Type {
    lane.by(shape.lane_count()).unwrap_or(lane)
}

impl GpuBuilder for FunctionBuilder<'_> {
    fn call_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], results: &[Type]) -> Inst {
        let params: Vec<Type> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let known = self.func.dfg.ext_funcs.iter().find(|&(callee, data)| {
            Intrinsic::of(&data.name) == Some(intrinsic)
                && has_types(self.func, callee, &params, results)
        });
        let callee = known.map(|(callee, _)| callee).unwrap_or_else(|| {
            import_by_name(self.func, intrinsic.info().name, Function::signature(&params, results))
        });
        self.ins().call(callee, args)
    }

    fn apply(&mut self, intrinsic: Intrinsic, args: &[Value], result: Type) -> Value {
        let inst = self.call_intrinsic(intrinsic, args, &[result]);
        self.inst_results(inst)[0]
    }

    fn type_of(&self, value: Value) -> Type {
        self.func.dfg.value_type(value)
    }

    fn aligned_in(&mut self, space: AddressSpace) -> MemFlagsData {
        space.flags(self.func).with_aligned()
    }

    fn address_of(&mut self, name: &str, space: AddressSpace) -> Value {
        let global = self.create_global_value(symbol(name));
        self.ins().symbol_value(space.pointer_type(), global)
    }

    fn bf16_const(&mut self, value: f32) -> Value {
        self.ins().iconst(types::I16, i64::from(half::bf16::from_f32(value).to_bits()))
    }

    fn bf16_compare(&mut self, condition: FloatCC, a: Value, b: Value) -> Value {
        let relations = self.ins().iconst(types::I32, i64::from(relation::of(condition)));
        let truth = self.type_of(a).as_truthy();
        self.apply(Intrinsic::Bf16Compare, &[a, b, relations], truth)
    }
}
