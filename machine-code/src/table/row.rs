//! The words that table rows are written in: a constructor for each family, then adjectives.

use super::Opcode;
use super::{info::*, meaning::*, operand::*};
use crate::{Part, slot};

const fn any(ty: OperandType) -> Slot {
    Slot { ty, class: OperandClass::Any }
}

pub const NONE: Slot = Slot { ty: OperandType::None, class: OperandClass::None };
pub const I16: Slot = any(OperandType::I16);
pub const F16: Slot = any(OperandType::F16);
pub const BF16: Slot = any(OperandType::Bf16);
pub const I32: Slot = any(OperandType::I32);
pub const F32: Slot = any(OperandType::F32);
pub const I64: Slot = any(OperandType::I64);
pub const F64: Slot = any(OperandType::F64);
pub const I32X4: Slot = registers(16, OperandClass::Vgpr);
pub const I16X2: Slot = any(OperandType::PackedI16);
pub const F16X2: Slot = any(OperandType::PackedF16);
pub const BF16X2: Slot = any(OperandType::PackedBf16);
pub const F32X2: Slot = any(OperandType::PackedF32);
pub const MIXED: Slot = any(OperandType::Mixed);
pub const MASK: Slot = any(OperandType::Mask).sgpr();
pub const LANE: Slot = I32.of(OperandClass::SgprOrInline);

impl Slot {
    const fn of(self, class: OperandClass) -> Self {
        Self { class, ..self }
    }

    /// Narrows a slot that the row left open.
    const fn or(self, class: OperandClass) -> Self {
        if matches!(self.class, OperandClass::Any) { self.of(class) } else { self }
    }

    pub(super) const fn sgpr(self) -> Self {
        self.of(OperandClass::Sgpr)
    }

    pub(super) const fn scalar(self) -> Self {
        self.of(OperandClass::Scalar)
    }

    pub(super) const fn vgpr(self) -> Self {
        self.of(OperandClass::Vgpr)
    }

    pub(super) const fn vector(self) -> Self {
        self.of(OperandClass::Vector)
    }

    pub(super) const fn agpr(self) -> Self {
        self.of(OperandClass::Agpr)
    }

    pub(super) const fn literal(self) -> Self {
        self.of(OperandClass::Literal)
    }
}

const fn registers(bytes: u8, class: OperandClass) -> Slot {
    let ty = match bytes.div_ceil(4) {
        1 => OperandType::I32,
        2 => OperandType::I64,
        dwords => OperandType::Tuple(dwords),
    };
    Slot { ty, class }
}

/// A row with everything that follows from its format and operands.
pub const fn op(format: Format, dst: Slot, sources: &[Slot]) -> Info {
    use Format::*;
    let (unit, mut cost) = match format {
        Sop1 | Sop2 | Sopc | Sopk => (Unit::Salu, Cost::Salu),
        Sopp => (Unit::Control, Cost::Control),
        Smem => (Unit::Smem, Cost::Smem),
        Vop1 | Vop2 | Vopc | Vop3 | Vop3p => (Unit::Valu, Cost::Valu),
        Ds => (Unit::Lds, Cost::Lds),
        Flat | Global | Scratch | Mubuf => (Unit::Vmem, Cost::Vmem),
    };
    let vector = matches!(unit, Unit::Valu | Unit::Lds | Unit::Vmem);
    let mut srcs = [NONE; 4];
    let mut i = 0;
    while i < sources.len() {
        srcs[i] = if vector { sources[i] } else { sources[i].or(OperandClass::Scalar) };
        i += 1;
    }
    if matches!(unit, Unit::Salu) && (dst.ty.is_float() || srcs[0].ty.is_float()) {
        cost = Cost::SaluFloat;
    }
    if matches!(dst.ty, OperandType::F64) || matches!(srcs[0].ty, OperandType::F64) {
        cost = Cost::Double;
    }
    Info {
        unit,
        cost,
        dsts: [dst.or(if vector { OperandClass::Vgpr } else { OperandClass::Sgpr }), NONE],
        srcs,
        tied: None,
        immediate: Immediate::None,
        flow: Flow::Next,
        compare: None,
        memory: None,
        matrix: None,
        conversion: None,
        dual: None,
        commutes: false,
        reads_scc: false,
        writes_scc: false,
        reads_exec: vector,
        writes_exec: false,
        reads_vcc: false,
        reads_m0: false,
        writes_m0: false,
        relative: false,
        cross_lane: false,
        gws: false,
        dot: false,
        unpacks: false,
        part_bits: 32,
        permutes: false,
        truth_table: false,
        writes_byte: false,
        saturates: false,
        side_effects: false,
        awaits_counters: false,
        format,
        reversed: None,
        other_half: OtherHalf::Zeroed,
        op_sel: false,
        native_only: false,
        whole_lanes: false,
        no_source_modifiers: false,
        no_clamp: false,
        no_omod: false,
    }
}

macro_rules! constructors {
    ($($name:ident $format:ident),*) => {$(
        pub const fn $name<const N: usize>(dst: Slot, srcs: [Slot; N]) -> Info {
            op(Format::$format, dst, &srcs)
        }
    )*};
}
constructors!(sop1 Sop1, sop2 Sop2, sopc Sopc, vop1 Vop1, vop2 Vop2, vop3 Vop3, vop3p Vop3p);

pub const fn sopk<const N: usize>(dst: Slot, srcs: [Slot; N], immediate: Immediate) -> Info {
    let mut row = op(Format::Sopk, dst, &srcs);
    if matches!(row.srcs[0].class, OperandClass::Scalar) {
        row.srcs[0] = row.srcs[0].sgpr();
    }
    row.immediate(immediate)
}

pub const fn sopp(immediate: Immediate) -> Info {
    op(Format::Sopp, NONE, &[]).immediate(immediate).side_effects()
}

pub const fn branch(flow: Flow) -> Info {
    op(Format::Sopp, NONE, &[]).immediate(Immediate::Signed).flow(flow)
}

pub const fn saveexec(mask: Slot) -> Info {
    sop1(mask, [mask]).reads_exec().writes_exec().writes_scc()
}

/// A transcendental of one scalar, on the vector unit.
pub const fn scalar_transcendental(ty: Slot) -> Info {
    vop3(ty.sgpr(), [ty.scalar()]).transcendental().native_only().ignores_exec()
}

/// Exchanges the odd rows, or the upper half, of one register with the even or lower of another.
pub const fn lane_swap() -> Info {
    Info { native_only: false, ..vop1(I32, []).exchanges() }.whole_lanes().permutes()
}

/// A cache invalidation or write-back.
pub const fn cache(format: Format) -> Info {
    op(format, NONE, &[]).side_effects()
}

pub const fn compare(kind: CompareKind, condition: Condition, ty: CompareType) -> Info {
    let operand = any(ty.operand());
    let second = match (condition, ty) {
        (Condition::Class, CompareType::F16) => I16,
        (Condition::Class, _) => I32,
        _ => operand,
    };
    let mut row = match (kind, ty) {
        (CompareKind::Scalar, _) => sopc(NONE, [operand, second]).writes_scc(),
        (CompareKind::ScalarImmediate, CompareType::I32) => {
            sopk(NONE, [operand], Immediate::Signed).writes_scc()
        }
        (CompareKind::ScalarImmediate, _) => {
            sopk(NONE, [operand], Immediate::Unsigned).writes_scc()
        }
        (_, CompareType::I64 | CompareType::U64) => {
            op(Format::Vopc, MASK, &[operand, second]).cost(Cost::Wide)
        }
        _ => op(Format::Vopc, MASK, &[operand, second]),
    };
    row.writes_exec = matches!(kind, CompareKind::VectorExec);
    row.commutes = !matches!(kind, CompareKind::ScalarImmediate)
        && matches!(condition.swapped(), Some(swapped) if swapped as u8 == condition as u8);
    row.compare = Some(Compare { kind, condition, ty });
    row.no_clamp().no_omod()
}

const fn memory(space: Space, access: Access) -> Info {
    let (format, address, base, offset) = match space {
        Space::Scalar => (Format::Smem, NONE, I64.sgpr(), I32.sgpr()),
        Space::ScalarBuffer => (Format::Smem, NONE, registers(16, OperandClass::Sgpr), I32.sgpr()),
        Space::Flat => (Format::Flat, I64.vgpr(), NONE, NONE),
        Space::Global => (Format::Global, I64.vgpr(), I64.sgpr(), NONE),
        Space::Scratch => (Format::Scratch, I32.vgpr(), I32.sgpr(), NONE),
        Space::Buffer => (Format::Mubuf, I64.vgpr(), registers(16, OperandClass::Sgpr), LANE),
        Space::Lds => (Format::Ds, I32.vgpr(), NONE, NONE),
    };
    let lds = matches!(space, Space::Lds);
    let class = match access {
        _ if matches!(format, Format::Smem) => OperandClass::Sgpr,
        // LLVM rejects some float atomics on AGPRs and drops `sc1` from others.
        Access::Atomic { op, .. } if op as u8 >= AtomicOp::FAdd as u8 && !lds => OperandClass::Vgpr,
        _ => OperandClass::Vector,
    };
    let (one, two) = (registers(access.bytes(), class), registers(access.bytes() * 2, class));
    let (dst, data, data2) = match access {
        Access::Load { part: Part::Whole, .. } => (one, NONE, None),
        Access::Load { .. } => (I16.of(class), NONE, None),
        Access::LoadTransposed { .. } if lds => (one, NONE, None),
        Access::LoadTransposed { bytes, .. } => {
            (Slot { ty: OperandType::Factor(bytes / 4), class }, NONE, None)
        }
        Access::LoadToLds { .. } => (NONE, NONE, None),
        Access::Store { bytes: 1 | 2, .. } => (NONE, I16.of(class), None),
        Access::Store { .. } => (NONE, one, None),
        Access::Load2 { .. } => (two, NONE, None),
        Access::Store2 { .. } => (NONE, one, Some(one)),
        Access::Atomic { op: AtomicOp::CompareSwap, .. } if lds => (NONE, one, Some(one)),
        Access::Atomic { op: AtomicOp::CompareSwap, .. } => (one, two, None),
        Access::Atomic { .. } if lds => (NONE, one, None),
        Access::AtomicReturn { op: AtomicOp::CompareSwap, .. } => (one, one, Some(one)),
        Access::Atomic { .. } | Access::AtomicReturn { .. } => (one, one, None),
    };
    let mut row = op(format, dst, &[address, data, base, offset]);
    if let Some(data2) = data2 {
        row.srcs[slot::DATA2] = data2;
    }
    row.memory = Some(Memory { space, access });
    row
}

pub const fn load(space: Space, bytes: u8) -> Info {
    memory(space, Access::load(bytes))
}

pub const fn load_unsigned(space: Space, bytes: u8, part: Part) -> Info {
    memory(space, Access::Load { bytes, signed: false, part })
}

pub const fn load_signed(space: Space, bytes: u8, part: Part) -> Info {
    memory(space, Access::Load { bytes, signed: true, part })
}

pub const fn load_transposed(space: Space, bytes: u8, bits: u8) -> Info {
    memory(space, Access::LoadTransposed { bytes, bits }).cross_lane()
}

pub const fn load_to_lds(space: Space, bytes: u8) -> Info {
    memory(space, Access::LoadToLds { bytes }).reads_m0().side_effects()
}

pub const fn store(space: Space, bytes: u8) -> Info {
    memory(space, Access::store(bytes))
}

pub const fn store_high(space: Space, bytes: u8) -> Info {
    memory(space, Access::Store { bytes, part: Part::High })
}

pub const fn atomic(space: Space, op: AtomicOp, bytes: u8) -> Info {
    memory(space, Access::Atomic { op, bytes })
}

pub const fn lds(access: Access) -> Info {
    memory(Space::Lds, access)
}

pub const fn lds_returning(op: AtomicOp, bytes: u8) -> Info {
    lds(Access::AtomicReturn { op, bytes })
}

/// Counts the active lanes into the LDS dword at `m0` plus the offset, and gives its old value.
pub const fn lds_counter() -> Info {
    op(Format::Ds, I32.vector(), &[]).cross_lane().reads_m0().side_effects()
}

/// Passes the first active lane's count to the resource that `m0[21:16]` plus the offset numbers.
pub const fn gws() -> Info {
    Info { gws: true, ..op(Format::Ds, NONE, &[I32.vgpr()]) }.reads_m0().side_effects()
}

/// A DS instruction that moves data between lanes and touches no memory.
pub const fn lds_crossbar<const N: usize>(srcs: [Slot; N]) -> Info {
    op(Format::Ds, I32.vector(), &srcs).cross_lane()
}

/// One dense product, whose result is `m` by `m`.
const fn shape(class: MatrixClass, input: Element, output: Element, m: u8, k: u8) -> Matrix {
    let (sparse, any_format, scaled) = (false, false, false);
    Matrix { class, m, k, blocks: 1, inputs: [input; 2], sparse, any_format, scaled, output }
}

const fn matrix(shape: Matrix, factor: Slot, sums: Slot) -> Info {
    let mut row = vop3p(sums, [factor, factor, sums.of(OperandClass::VectorOrInline)]);
    row.matrix = Some(shape);
    row.cost(Cost::Matrix).cross_lane().no_modifiers()
}

/// An MFMA of `blocks` products, each `m` by `m` by `k`, spread over 64 lanes.
pub const fn mfma(input: Element, m: u8, k: u8, blocks: u8) -> Info {
    const fn spread(elements: u32, element: Element) -> Slot {
        registers((elements * element.bits() / 64 / 8) as u8, OperandClass::Vector)
    }
    let (class, output) = match input {
        Element::F32 => (MatrixClass::Sgemm, Element::F32),
        Element::F64 => (MatrixClass::Dgemm, Element::F64),
        Element::I8 => (MatrixClass::Xdl, Element::I32),
        _ => (MatrixClass::Xdl, Element::F32),
    };
    let rows = m as u32 * blocks as u32;
    let shape = Matrix { blocks, ..shape(class, input, output, m, k) };
    matrix(shape, spread(rows * k as u32, input), spread(rows * m as u32, output))
}

/// A 16 by 16 by `k` WMMA.
pub const fn wmma(input: Element, output: Element, k: u8) -> Info {
    let factor = OperandType::Factor((16 * k as u32 * input.bits() / (32 * 32)) as u8);
    let sums = OperandType::Sums((16 * 16 * output.bits() / (32 * 32)) as u8);
    matrix(shape(MatrixClass::Wmma, input, output, 16, k), any(factor).vgpr(), any(sums).vgpr())
}

/// The product `dense`, with an A that takes only the registers of that of `half`.
const fn sparse(mut dense: Info, half: Info) -> Info {
    dense.srcs[0] = half.srcs[0];
    dense.srcs[2] = dense.dsts[0];
    dense.srcs[Matrix::INDICES] = I32.vgpr();
    dense.matrix.as_mut().unwrap().sparse = true;
    dense.tied(2)
}

pub const fn smfmac(input: Element, m: u8, k: u8) -> Info {
    sparse(mfma(input, m, k, 1), mfma(input, m, k / 2, 1))
}

pub const fn swmmac(input: Element, output: Element, k: u8) -> Info {
    sparse(wmma(input, output, k), wmma(input, output, k / 2))
}

/// The operand that holds so many elements of a conversion.
const fn elements(element: Element, count: u8) -> Slot {
    match (element, count) {
        (Element::F32, 1) => F32,
        (Element::F32, 2) => F32X2.vgpr(),
        (Element::F16, 1) => F16,
        (Element::F16, 2) => F16X2,
        (Element::Bf16, 1) => BF16,
        (Element::Bf16, 2) => BF16X2,
        (_, 1 | 2) => I32,
        _ => registers((count as u32 * element.bits() / 8) as u8, OperandClass::Vgpr),
    }
}

/// A conversion of `count` elements. `op_sel` places a source or a result of under 32 bits.
pub const fn convert(from: Element, to: Element, count: u8) -> Info {
    let (read, written) = (count as u32 * from.bits(), count as u32 * to.bits());
    let result = if written == 16 && count == 2 { I16 } else { elements(to, count) };
    let mut row = vop3(result, [elements(from, count)]).converts().op_sel(OtherHalf::Kept);
    if from.bits() <= 8 && read < 32 {
        row.part_bits = read as u8;
    }
    row.writes_byte = written == 8;
    row.no_source_modifiers = count > 2;
    row.conversion =
        Some(Conversion { from, to, count, sources: 1, stochastic: false, scaled: false });
    row.no_clamp().no_omod()
}

macro_rules! adjectives {
    ($($name:ident),*) => {$(
        pub(super) const fn $name(mut self) -> Self {
            self.$name = true;
            self
        }
    )*};
}

impl Info {
    adjectives!(
        commutes,
        reads_scc,
        writes_scc,
        reads_exec,
        writes_exec,
        reads_vcc,
        reads_m0,
        writes_m0,
        cross_lane,
        dot,
        unpacks,
        truth_table,
        writes_byte,
        saturates,
        side_effects,
        awaits_counters,
        native_only,
        whole_lanes,
        no_source_modifiers,
        no_clamp,
        no_omod
    );

    pub(super) const fn immediate(self, immediate: Immediate) -> Self {
        Self { immediate, ..self }
    }

    pub(super) const fn cost(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }

    pub(super) const fn converts(self) -> Self {
        self.cost(Cost::Convert)
    }

    pub(super) const fn transcendental(self) -> Self {
        self.cost(if matches!(self.cost, Cost::Double) {
            Cost::DoubleTranscendental
        } else {
            Cost::Transcendental
        })
    }

    pub(super) const fn flow(self, flow: Flow) -> Self {
        Self { flow, ..self }.cost(Cost::Branch)
    }

    pub(super) const fn tied(self, source: u8) -> Self {
        Self { tied: Some(source), ..self }
    }

    const fn first_free_source(&self) -> usize {
        let mut source = 0;
        while !matches!(self.srcs[source].ty, OperandType::None) {
            source += 1;
        }
        source
    }

    const fn and_source(mut self, source: Slot) -> Self {
        self.srcs[self.first_free_source()] = source;
        self
    }

    /// Reads its destination as one more source.
    pub(super) const fn accumulates(self) -> Self {
        self.and_source(self.dsts[0]).tied(self.first_free_source() as u8)
    }

    pub(super) const fn interleaves(mut self) -> Self {
        let conversion = self.conversion.as_mut().unwrap();
        conversion.sources = 2;
        self.srcs[0] = elements(conversion.from, conversion.count / 2);
        self.and_source(self.srcs[0])
    }

    pub(super) const fn stochastic(mut self) -> Self {
        self.conversion.as_mut().unwrap().stochastic = true;
        self.and_source(I32)
    }

    /// Takes a scale. It comes last, but for the destination of which one byte is replaced.
    pub(super) const fn scaled(mut self) -> Self {
        self.conversion.as_mut().unwrap().scaled = true;
        let row = self.and_source(F32);
        if row.writes_byte { row.accumulates() } else { row }
    }

    pub(super) const fn any_format(mut self) -> Self {
        self.matrix.as_mut().unwrap().any_format = true;
        self
    }

    pub(super) const fn block_scaled(mut self) -> Self {
        self.matrix.as_mut().unwrap().scaled = true;
        self.and_source(I32.vgpr())
    }

    pub(super) const fn reads_part(self, part_bits: u8) -> Self {
        Self { part_bits, ..self }
    }

    pub(super) const fn permutes(self) -> Self {
        Self { permutes: true, ..self }.cross_lane()
    }

    /// Exchanges its two registers: each source is the other destination.
    pub(super) const fn exchanges(mut self) -> Self {
        self.dsts[1] = self.dsts[0];
        self.srcs[0] = self.dsts[0];
        self.accumulates().native_only().cost(Cost::Wide)
    }

    /// A matrix product whose B has other elements than its A, of the same size.
    pub(super) const fn times(mut self, b: Element) -> Self {
        self.matrix.as_mut().unwrap().inputs[1] = b;
        self
    }

    /// Writes a lane mask as its second result.
    pub(super) const fn carries(mut self) -> Self {
        self.dsts[1] = MASK;
        self
    }

    pub(super) const fn reversed(self, other: Opcode) -> Self {
        Self { reversed: Some(other), ..self }
    }

    pub(super) const fn dual(self, number: u8) -> Self {
        Self { dual: Some(Dual { number }), ..self }
    }

    pub(super) const fn relative(self) -> Self {
        Self { relative: true, ..self }.reads_m0().native_only()
    }

    pub(super) const fn ignores_exec(self) -> Self {
        Self { reads_exec: false, ..self }
    }

    pub(super) const fn no_modifiers(self) -> Self {
        self.no_source_modifiers().no_clamp().no_omod()
    }

    pub(super) const fn other_half(self, other_half: OtherHalf) -> Self {
        Self { other_half, ..self }
    }

    /// Has `op_sel` on gfx9 too, where it treats the other half of a 16-bit result like this.
    pub(super) const fn op_sel(self, other_half: OtherHalf) -> Self {
        Self { op_sel: true, other_half, ..self }
    }
}
