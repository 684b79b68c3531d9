//! Derives a 64-bit address from that of an earlier access in its block, where the two differ by a
//! constant, or by a uniform stride that recurs. Failing that, it does so with their 32-bit indices.
//!
//! Both accesses happen, so the promises in both addresses hold, and the difference is exact. That
//! needs no proof that any sum without its constant stays in range.

mod polynomial;

use self::polynomial::{Factor, Monomial, Polynomial, Terms};
use crate::expr::Expr;
use crate::simplify::Simplifier;
use crate::{bytes, edit};
use cranelift_codegen::ir::{Block, Inst, InstructionData, Opcode, Type, Value, types};
use halfwave_gpu_ir::analysis::{Flow, Origin, low_bits};
use halfwave_gpu_ir::{AddressSpace, Facts, Flags, Function};
use rustc_hash::FxHashMap;

/// How many earlier addresses are tried for a stride.
const RECENT: usize = 8;
/// Neighbours that are further apart would gain nothing by sharing a register.
const FARTHEST: u64 = 1 << 23;

/// A multiple of a product.
type Stride = (Monomial, i64);

#[derive(Debug)]
struct Address {
    value: Value,
    sum: Polynomial,
    origin: Origin,
    /// The first access that has it, or for an index its own instruction.
    first: Inst,
    /// The earlier address that it follows, with the stride if that is not zero.
    source: Option<(usize, Option<Stride>)>,
    /// What stands for it: a value, and the bytes after that.
    place: (Value, i64),
}

impl Address {
    fn new(value: Value, origin: Origin, first: Inst) -> Self {
        Self { value, sum: Polynomial::default(), origin, first, source: None, place: (value, 0) }
    }
}

#[derive(Debug, Default)]
pub struct Rebaser {
    addresses: Vec<Address>,
    accesses: Vec<(Inst, usize)>,
    by_value: FxHashMap<Value, usize>,
    by_terms: FxHashMap<Terms, usize>,
    /// How often each stride occurs, and its value once that is made.
    strides: FxHashMap<Stride, (u32, Option<Value>)>,
}

impl Rebaser {
    /// Says whether anything changed. `sweep` has just swept the function.
    pub fn run(&mut self, function: &mut Function, flow: &Flow, sweep: &Simplifier) -> bool {
        let mut changed = false;
        for &block in flow.order() {
            for inst in function.body.layout.block_insts(block) {
                self.collect(function, sweep, inst);
            }
            if self.addresses.len() > 1 {
                self.derive(function, sweep);
                changed |= self.rewrite_accesses(function);
                self.turn_to_indices(function, sweep, block);
                self.derive(function, sweep);
                changed |= self.replace_indices(function);
            }
            self.forget();
        }
        changed
    }

    fn forget(&mut self) {
        for address in self.addresses.drain(..) {
            self.by_value.remove(&address.value);
            self.by_terms.remove(&address.sum.terms);
            address.source.and_then(|it| it.1).map(|stride| self.strides.remove(&stride));
        }
        self.accesses.clear();
    }

    /// Takes up the words that the remaining addresses are indexed by, whose sums may wrap.
    fn turn_to_indices(&mut self, function: &Function, sweep: &Simplifier, block: Block) {
        let body = &function.body;
        let remaining = self.addresses.iter().filter(|it| it.place.0 == it.value);
        let factors = remaining.flat_map(|it| &it.sum.terms).flat_map(|term| term.0.factors());
        let is_index = |&value: &Value| {
            body.dfg.value_type(value) == types::I32
                && edit::home(body, value) == Some(block)
                && edit::definition(body, value).is_some_and(|it| it.opcode() == Opcode::Iadd)
        };
        let indices = factors.map(|factor| factor.value).filter(is_index);
        let mut indices: Vec<_> =
            indices.map(|it| (body.dfg.value_def(it).unwrap_inst(), it)).collect();
        indices.sort_by(|a, b| body.layout.pp_cmp(a.0, b.0));
        indices.dedup();
        self.forget();
        self.addresses.extend(indices.into_iter().map(|(inst, value)| {
            Address::new(value, sweep.analysis.origin(function, value), inst)
        }));
    }

    fn replace_indices(&self, function: &mut Function) -> bool {
        let derived = self.addresses.iter().filter(|it| it.place.0 != it.value);
        for &Address { first, place: (base, distance), .. } in derived.clone() {
            let distance =
                insert(function, first, types::I32, Expr::constant((distance as u32).into()));
            function.body.dfg.insts[first] =
                InstructionData::Binary { opcode: Opcode::Iadd, args: [base, distance] };
            function.facts[first] = Facts::default();
        }
        derived.count() > 0
    }

    fn collect(&mut self, function: &Function, sweep: &Simplifier, inst: Inst) {
        let access =
            bytes::is_plain_access(function, inst).then(|| function.access(inst)).flatten();
        let Some(access) = access else { return };
        if matches!(access.space, AddressSpace::Global | AddressSpace::Constant) {
            let value = access.address;
            let index = *self.by_value.entry(value).or_insert_with(|| {
                self.addresses.push(Address::new(
                    value,
                    sweep.analysis.origin(function, value),
                    inst,
                ));
                self.addresses.len() - 1
            });
            self.accesses.push((inst, index));
        }
    }

    /// Finds the earlier address that the one at `index` could follow.
    fn relate(&mut self, function: &Function, sweep: &Simplifier, index: usize) {
        let value = self.addresses[index].value;
        self.addresses[index].sum = Polynomial::of(function, &sweep.analysis, value);
        let (earlier, [own, ..]) = self.addresses.split_at_mut(index) else { return };
        let is_near = |other: &Address| {
            other.origin == own.origin && own.sum.constant.abs_diff(other.sum.constant) <= FARTHEST
        };
        let first = *self.by_terms.entry(own.sum.terms.clone()).or_insert(index);
        if first < index {
            let is_address = function.body.dfg.value_type(value) == types::I64;
            own.source = (is_address && is_near(&earlier[first])).then_some((first, None));
            return;
        }
        // A scalar base with a lane's word takes one addition at most already.
        if has_lane_offset(function, value) {
            return;
        }
        let is_stride = |factor: Factor| !sweep.seems_divergent(factor.value);
        let candidates = earlier.iter().enumerate().rev().take(RECENT).filter_map(|(at, other)| {
            let stride = own.sum.only_difference(&other.sum).filter(|_| is_near(other))?;
            stride.0.factors().all(is_stride).then_some((at, stride))
        });
        if let Some((at, stride)) = candidates.min_by_key(|it| it.1.1.unsigned_abs()) {
            own.source = Some((at, Some(stride)));
            self.strides.entry(stride).or_default().0 += 1;
        }
    }

    /// Gives each address its place.
    fn derive(&mut self, function: &mut Function, sweep: &Simplifier) {
        (0..self.addresses.len()).for_each(|index| self.relate(function, sweep, index));
        for index in 0..self.addresses.len() {
            let Address { source: Some((source, stride)), first, origin, .. } =
                self.addresses[index]
            else {
                continue;
            };
            let (mut base, offset) = self.addresses[source].place;
            let ty = function.body.dfg.value_type(base);
            if let Some(stride) = stride {
                let (count, made) = self.strides.entry(stride).or_default();
                if *count < 2 {
                    continue;
                }
                let step = *made.get_or_insert_with(|| build(function, first, ty, stride));
                base = insert(function, first, ty, Expr::Bin(Opcode::Iadd, base, step));
                if ty == types::I64 && !matches!(origin, Origin::Plain | Origin::Mixed) {
                    let sum = function.body.dfg.value_def(base).unwrap_inst();
                    function.facts[sum] = Flags::SAME_OBJECT.into();
                }
            }
            let distance = self.addresses[index]
                .sum
                .constant
                .wrapping_sub(self.addresses[source].sum.constant);
            self.addresses[index].place = (base, offset + distance);
        }
    }

    fn rewrite_accesses(&self, function: &mut Function) -> bool {
        let mut changed = false;
        for &(inst, index) in &self.accesses {
            let Address { value, place: (base, distance), .. } = self.addresses[index];
            if let InstructionData::Load { arg: address, offset, .. }
            | InstructionData::Store { args: [_, address], offset, .. } =
                &mut function.body.dfg.insts[inst]
                && let Ok(total) = i32::try_from(i64::from(*offset) + distance)
                && base != value
            {
                (*address, *offset, changed) = (base, total.into(), true);
            }
        }
        changed
    }
}

fn has_lane_offset(function: &Function, address: Value) -> bool {
    let is_word = |term| {
        edit::definition(&function.body, term).is_some_and(|it| it.opcode() == Opcode::Uextend)
    };
    let sum = edit::definition(&function.body, address);
    matches!(sum, Some(InstructionData::Binary { opcode: Opcode::Iadd, args }) if is_word(args[1]))
}

/// A value that is computed before `next`.
fn insert(function: &mut Function, next: Inst, ty: Type, expr: Expr) -> Value {
    let inst = expr.build(function, ty);
    function.body.layout.insert_inst(inst, next);
    function.lines[inst] = function.lines[next];
    function.body.dfg.first_result(inst)
}

fn build(function: &mut Function, next: Inst, ty: Type, (monomial, multiple): Stride) -> Value {
    let mut product =
        insert(function, next, ty, Expr::constant(multiple as u64 & low_bits(ty.bits())));
    for Factor { value, is_signed } in monomial.factors() {
        let extend = if is_signed { Opcode::Sextend } else { Opcode::Uextend };
        let is_wide = function.body.dfg.value_type(value) == ty;
        let wide =
            if is_wide { value } else { insert(function, next, ty, Expr::Un(extend, value)) };
        product = insert(function, next, ty, Expr::Bin(Opcode::Imul, wide, product));
    }
    product
}
