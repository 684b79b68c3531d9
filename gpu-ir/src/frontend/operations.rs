//! Helpers that make GPU operations read like the rest of `cranelift-frontend` code.

use super::notes::{Topic, write_text};
use crate::function::{has_types, import_by_name, symbol};
use crate::{AddressSpace, Function, Intrinsic, relation};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{ExternalName, Inst, InstBuilder, MemFlagsData, Type, Value, types};
use cranelift_frontend::FunctionBuilder;
use std::cmp::Ordering;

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

    /// Calls the module's function `name`, which may be defined later.
    fn call_function(&mut self, name: &str, args: &[Value], results: &[Type]) -> Inst;

    /// The type of `value`.
    fn type_of(&self, value: Value) -> Type;

    /// The flags of a naturally aligned `load` or `store` in `space`.
    fn aligned_in(&mut self, space: AddressSpace) -> MemFlagsData;

    /// The address of the module's variable `name`, which lives in `space`.
    fn address_of(&mut self, name: &str, space: AddressSpace) -> Value;

    /// The address of `array[index]`, for an array of `ty` and an unsigned `index`.
    fn element_address(&mut self, ty: Type, array: Value, index: Value) -> Value;

    /// Loads `array[index]`, from a naturally aligned array of `ty`.
    fn load_element(&mut self, space: AddressSpace, ty: Type, array: Value, index: Value) -> Value;

    /// Stores `value` in `array[index]`, of a naturally aligned array.
    fn store_element(
        &mut self,
        space: AddressSpace,
        value: Value,
        array: Value,
        index: Value,
    ) -> Inst;

    /// The work-item's x in the whole grid.
    fn global_id_x(&mut self) -> Value;

    /// The bf16 nearest to `value`.
    fn bf16_const(&mut self, value: f32) -> Value;

    /// Compares bf16 values as `fcmp` compares floats.
    fn bf16_compare(&mut self, condition: FloatCC, a: Value, b: Value) -> Value;

    /// Prints a message for each work-item, once the dispatch has ended. The conversions are C's,
    /// without `%s` and `*`. They need no lengths, and those of floats take an `i16` as bf16.
    fn printf(&mut self, format: &str, arguments: &[Value]);

    /// Makes the function fail to compile, with this message and the current source location.
    fn refuse(&mut self, message: &str);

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
        self.call_function(intrinsic.info().name, args, results)
    }

    fn call_function(&mut self, name: &str, args: &[Value], results: &[Type]) -> Inst {
        let params: Vec<Type> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let spelled = ExternalName::testcase(name);
        let known = self.func.dfg.ext_funcs.iter().find(|&(callee, data)| {
            data.name == spelled && has_types(self.func, callee, &params, results)
        });
        let callee = known.map(|(callee, _)| callee).unwrap_or_else(|| {
            import_by_name(self.func, name, Function::signature(&params, results))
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

    fn element_address(&mut self, ty: Type, array: Value, index: Value) -> Value {
        let pointer = self.type_of(array);
        let index = match self.type_of(index).bits().cmp(&pointer.bits()) {
            Ordering::Less => self.ins().uextend(pointer, index),
            Ordering::Equal => index,
            Ordering::Greater => self.ins().ireduce(pointer, index),
        };
        let offset = self.ins().imul_imm_u(index, i64::from(ty.bytes()));
        self.ins().iadd(array, offset)
    }

    fn load_element(&mut self, space: AddressSpace, ty: Type, array: Value, index: Value) -> Value {
        let (flags, address) = (self.aligned_in(space), self.element_address(ty, array, index));
        self.ins().load(ty, flags, address, 0)
    }

    fn store_element(
        &mut self,
        space: AddressSpace,
        value: Value,
        array: Value,
        index: Value,
    ) -> Inst {
        let ty = self.type_of(value);
        let (flags, address) = (self.aligned_in(space), self.element_address(ty, array, index));
        self.ins().store(flags, value, address, 0)
    }

    fn global_id_x(&mut self) -> Value {
        let (group, size) = (self.workgroup_id_x(), self.workgroup_size_x());
        let (first, within) = (self.ins().imul(group, size), self.workitem_id_x());
        self.ins().iadd(first, within)
    }

    fn printf(&mut self, format: &str, arguments: &[Value]) {
        super::printf::printf(self, format, arguments);
    }

    fn refuse(&mut self, message: &str) {
        let place = self.ins().nop();
        write_text(self.func, place, Topic::Mistake, message);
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
