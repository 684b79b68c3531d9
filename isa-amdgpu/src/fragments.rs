//! Matrix products for the builder, in whichever of MFMA and WMMA the target has.
//!
//! The lane layouts are those of AMD's matrix instruction calculator. The instructions get their
//! factors the other way round, so that a lane holds neighbours in a row of the result. Both
//! factors take their depth in the same order, which leaves that order free: each lane takes a run.

use cranelift_codegen::ir::types::{F16, F32, I8, I16, I32};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use halfwave_gpu_ir::cranelift_frontend::FunctionBuilder;
use halfwave_gpu_ir::{
    AddressSpace, Error, Facts, FactsBuilder, Flags, GpuBuilder, Intrinsic, Operand, Result,
};
use halfwave_machine_code::{Generation, Opcode, Target};

/// A matrix in memory, from its first element on.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    space: AddressSpace,
    element: Type,
    address: Value,
    /// The elements from one row to the next, and from one column to the next.
    strides: [Operand; 2],
}

impl Matrix {
    /// One whose rows start `stride` elements apart. That is an `i32` or a literal, and is below 2^24.
    pub fn row_major(
        space: AddressSpace,
        element: Type,
        address: Value,
        stride: impl Into<Operand>,
    ) -> Self {
        Self { space, element, address, strides: [stride.into(), Operand::Literal(1)] }
    }

    /// The same memory, with rows as columns.
    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    /// The part that starts so many rows down and columns across, each an `i32` or a literal.
    pub fn at(
        self,
        b: &mut FunctionBuilder,
        row: impl Into<Operand>,
        column: impl Into<Operand>,
    ) -> Self {
        self.part(b, self.space.pointer_type(), [row.into(), column.into()])
    }

    /// The same for a part that starts less than 4 GiB further on. Where lanes take different parts
    /// of a tile that they share, this saves them arithmetic in 64 bits.
    pub fn near(
        self,
        b: &mut FunctionBuilder,
        row: impl Into<Operand>,
        column: impl Into<Operand>,
    ) -> Self {
        self.part(b, I32, [row.into(), column.into()])
    }

    /// The offset is computed in `ty`.
    fn part(self, b: &mut FunctionBuilder, ty: Type, indices: [Operand; 2]) -> Self {
        let [down, across] = [0, 1].map(|axis| {
            let [index, stride] = [indices[axis], self.strides[axis]].map(|operand| {
                let narrow = operand.value(b, I32);
                if ty == I32 { narrow } else { b.ins().uextend(ty, narrow) }
            });
            b.ins().imul(index, stride)
        });
        let elements = b.ins().iadd(down, across);
        let bytes = b.ins().imul_imm_u(elements, i64::from(self.element.bytes()));
        let address = b.element_address(I8, self.address, bytes);
        Self { address: b.promise(address, Flags::SAME_OBJECT), ..self }
    }

    /// The first `count` elements of the first row, as a vector. `count` is a power of two.
    pub fn load(self, b: &mut FunctionBuilder, count: u32) -> Value {
        let Some(ty) = self.element.by(count) else {
            b.refuse(&format!("no vector has {count} lanes of {}", self.element));
            return self.address;
        };
        if self.strides[1] == Operand::Literal(1) || count == 1 {
            let flags = self.space.flags(b.func);
            return b.with_facts(self.alignment(), |b| b.ins().load(ty, flags, self.address, 0));
        }
        (0..count).fold(b.apply(Intrinsic::Undef, &[], ty), |vector, column| {
            let element = self.at(b, 0, column).load(b, 1);
            b.ins().insertlane(vector, element, column as u8)
        })
    }

    /// Writes the lanes of `vector` to the start of the first row.
    pub fn store(self, b: &mut FunctionBuilder, vector: Value) {
        let (flags, ty) = (self.space.flags(b.func), b.type_of(vector));
        if ty.lane_type() != self.element {
            return b.refuse(&format!("an {ty} cannot be stored in a matrix of {}", self.element));
        }
        if self.strides[1] == Operand::Literal(1) || !ty.is_vector() {
            b.with_facts(self.alignment(), |b| b.ins().store(flags, vector, self.address, 0));
            return;
        }
        for column in 0..ty.lane_count() {
            let element = b.ins().extractlane(vector, column as u8);
            self.at(b, 0, column).store(b, element);
        }
    }

    /// Every `step`th column.
    fn thinned(self, b: &mut FunctionBuilder, step: u32) -> Self {
        let stride = match self.strides[1] {
            Operand::Literal(stride) => Operand::Literal(stride * i64::from(step)),
            Operand::Value(stride) => b.ins().imul_imm_u(stride, i64::from(step)).into(),
        };
        Self { strides: [self.strides[0], stride], ..self }
    }

    fn alignment(self) -> Facts {
        Facts { align_log2: self.element.bytes().max(1).ilog2() as u8, ..Facts::default() }
    }
}

/// A wave's copy of 16 by 32 elements of a left factor, or 32 by 16 of a right one.
#[derive(Clone, Debug)]
pub struct Factor(Vec<Value>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    Mfma,
    /// gfx11's WMMA, for which each 16 lanes hold the whole of both factors.
    Replicated,
    /// gfx12's WMMA.
    Compact,
}

/// A target's matrix instructions, as products of fragments that a whole wave holds. Sums are
/// 16 by 16 `f32` values, of which each lane has a vector that any elementwise operation takes.
/// Every lane of the wave must be active.
#[derive(Clone, Copy, Debug)]
pub struct MatrixUnit {
    element: Type,
    layout: Layout,
    instruction: Intrinsic,
    /// The instructions in one product.
    steps: u32,
    /// The groups of 16 lanes in a wave.
    groups: u32,
}

impl MatrixUnit {
    /// The rows and the columns of sums.
    pub const SIZE: u32 = 16;
    /// The columns of a left factor, and the rows of a right one.
    pub const DEPTH: u32 = 32;

    /// The unit of `target` for factors of `element`: `f16`, or `i16` for bf16.
    ///
    /// # Errors
    /// For another type, and for a target without matrix instructions.
    pub fn new(target: Target, element: Type) -> Result<Self> {
        use Intrinsic::*;
        let (layout, steps, [f16, bf16]) = if target.has(Opcode::VMfmaF32_16x16x32Bf16) {
            (Layout::Mfma, 1, [Mfma16x16x32F16, Mfma16x16x32Bf16])
        } else if target.has(Opcode::VMfmaF32_16x16x16F16) {
            (Layout::Mfma, 2, [Mfma16x16x16F16, Mfma16x16x16Bf16])
        } else if target.generation() >= Generation::Gfx11 {
            let is_compact = target.generation() >= Generation::Gfx12;
            (
                if is_compact { Layout::Compact } else { Layout::Replicated },
                2,
                [WmmaF32F16, WmmaF32Bf16],
            )
        } else {
            let error = Error::unsupported(format!("{} has no matrix instructions", target.name()));
            return Err(error.with_help("compile for CDNA from gfx90a on, or for gfx11 or later"));
        };
        let instruction = match element {
            F16 => f16,
            I16 => bf16,
            _ => return Err(Error::unsupported(format!("factors are f16 or bf16, not {element}"))),
        };
        Ok(Self { element, layout, instruction, steps, groups: target.wave_size() / Self::SIZE })
    }

    /// Sums that are all zero.
    pub fn zeros(&self, b: &mut FunctionBuilder) -> Value {
        let zero = b.ins().f32const(0.0);
        b.ins().splat(F32.by(self.sums_per_lane()).unwrap_or(F32), zero)
    }

    /// The first 16 rows and 32 columns of `matrix`.
    pub fn load_left(&self, b: &mut FunctionBuilder, matrix: Matrix) -> Factor {
        if matrix.element != self.element {
            b.refuse(&format!("the factors are of {}, not {}", self.element, matrix.element));
        }
        let (row, group) = Self::seat(b);
        let (run, first) = match self.layout {
            Layout::Replicated => (Self::DEPTH, Operand::Literal(0)),
            _ => {
                let run = Self::DEPTH / self.groups;
                (run, b.ins().imul_imm_u(group, i64::from(run)).into())
            }
        };
        let (own, count) = (matrix.near(b, row, first), run / self.steps);
        Factor((0..self.steps).map(|step| own.at(b, 0, step * count).load(b, count)).collect())
    }

    /// The first 32 rows and 16 columns of `matrix`. That is fastest if it is column-major.
    pub fn load_right(&self, b: &mut FunctionBuilder, matrix: Matrix) -> Factor {
        self.load_left(b, matrix.transposed())
    }

    /// `left * right + sums`.
    pub fn multiply(
        &self,
        b: &mut FunctionBuilder,
        left: &Factor,
        right: &Factor,
        sums: Value,
    ) -> Value {
        let no_broadcast = (self.layout == Layout::Mfma).then(|| [b.ins().iconst(I32, 0); 3]);
        left.0.iter().zip(&right.0).fold(sums, |sums, (&left, &right)| {
            let operands = [[right, left, sums]].into_iter().chain(no_broadcast).flatten();
            b.apply(self.instruction, &Vec::from_iter(operands), b.type_of(sums))
        })
    }

    /// The first 16 rows and columns of `matrix`, laid out as sums are, with its own element type.
    pub fn load_sums(&self, b: &mut FunctionBuilder, matrix: Matrix) -> Value {
        self.own_sums(b, matrix).load(b, self.sums_per_lane())
    }

    /// Writes sums, converted beforehand to the type of `matrix`, to its first 16 rows and columns.
    pub fn store_sums(&self, b: &mut FunctionBuilder, sums: Value, matrix: Matrix) {
        self.own_sums(b, matrix).store(b, sums);
    }

    /// The length of a lane's vector of sums.
    pub fn sums_per_lane(&self) -> u32 {
        Self::SIZE / self.groups
    }

    /// The row and column of element `index` of this lane's sums, as for a mask or a bias.
    pub fn position(&self, b: &mut FunctionBuilder, index: u32) -> (Value, Value) {
        let (row, group) = Self::seat(b);
        let first = match self.layout {
            Layout::Mfma => b.ins().imul_imm_u(group, 4),
            Layout::Replicated => group,
            Layout::Compact => {
                let (odd, upper) = (b.ins().band_imm_u(group, 1), b.ins().band_imm_u(group, 2));
                let (half, quarter) = (b.ins().imul_imm_u(odd, 8), b.ins().imul_imm_u(upper, 2));
                b.ins().iadd(half, quarter)
            }
        };
        (row, b.ins().iadd_imm_u(first, i64::from(index * self.column_step())))
    }

    fn column_step(&self) -> u32 {
        if self.layout == Layout::Replicated { self.groups } else { 1 }
    }

    fn own_sums(&self, b: &mut FunctionBuilder, matrix: Matrix) -> Matrix {
        let (row, column) = self.position(b, 0);
        matrix.near(b, row, column).thinned(b, self.column_step())
    }

    /// The lane's place in its group, and the group's in the wave.
    fn seat(b: &mut FunctionBuilder) -> (Value, Value) {
        let lane = b.lane_id();
        let place = b.ins().band_imm_u(lane, i64::from(Self::SIZE - 1));
        (place, b.ins().ushr_imm_u(lane, i64::from(Self::SIZE.ilog2())))
    }
}
