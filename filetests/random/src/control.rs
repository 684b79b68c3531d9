//! Statements: assignments, calls, and control flow that always ends.

use crate::body::{Body, Typed, Variance, Want};
use crate::memory::{Area, PART, Usage};
use crate::theme::{BOOL, Feature, WORD};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    Block, ExtFuncData, ExternalName, InstBuilder, JumpTableData, Opcode, TrapCode, Value, types,
};
use halfwave_gpu_ir::cranelift_frontend::Variable;
use halfwave_gpu_ir::{AddressSpace, GpuBuilder};
use std::ops::RangeInclusive;

/// Loops nest no deeper, which bounds the running time.
const LOOP_DEPTH: usize = 3;

/// A loop around the current block.
#[derive(Clone, Copy)]
pub(crate) struct Loop {
    /// Where `continue` goes.
    latch: Block,
    /// Where `break` goes.
    exit: Block,
    /// Whether the workgroup must stay together in it.
    converged: bool,
}

impl Body<'_> {
    pub fn statements(&mut self, count: u32) {
        for _ in 0..count {
            if self.budget == 0 {
                return;
            }
            self.budget -= 1;
            // A statement may not fit the theme or the place; then another is drawn.
            while self.statement().is_none() {}
        }
    }

    fn statement(&mut self) -> Option<()> {
        let eager = self.has(Feature::Hashes) && self.rng.one_in(2);
        match self.rng.below(36) {
            choice if eager || choice >= 25 => self.control_flow(),
            0..=9 => self.assignment(),
            10..=13 => self.observe_expression(),
            14..=16 => self.accesses(),
            17 | 18 => self.call(),
            19 | 20 if self.has(Feature::Atomics) => self.atomic(),
            21 if self.has(Feature::BlockCopies) => self.block_copy(),
            22 if self.has(Feature::Barriers) && self.converged => self.exchange(),
            23 if self.has(Feature::CrossLane) && self.converged => self.cross_lanes(),
            24 if self.has(Feature::Traps) => self.trap_not_taken(),
            _ => None,
        }
    }

    fn control_flow(&mut self) -> Option<()> {
        let may_loop = self.loops.len() < LOOP_DEPTH;
        match self.rng.below(12) {
            0..=2 if self.has(Feature::Branches) => self.conditional(),
            3..=5 if self.has(Feature::Loops) && may_loop => self.counted_loop(),
            6..=8 => self.leave_loop(),
            9 if self.has(Feature::Switches) => self.switch(),
            10 if self.has(Feature::Graphs) && may_loop => self.graph(),
            11 if self.has(Feature::EarlyReturns) => self.early_return(),
            _ => None,
        }
    }

    /// What a branch depends on.
    fn branch_variance(&mut self) -> Variance {
        let parts_lanes = self.has(Feature::Hashes) && self.rng.one_in(2);
        if parts_lanes { Variance::Divergent } else { self.any_variance() }
    }

    /// Some statements in `block`, whose values are not available afterwards.
    fn nested(&mut self, block: Block, count: RangeInclusive<u32>, converged: bool) {
        let (available, outer) = (self.available.len(), self.converged);
        self.builder.switch_to_block(block);
        self.converged &= converged;
        self.leave_trace();
        let count = count.start() + self.rng.below(count.end() + 1 - count.start());
        self.statements(count);
        self.available.truncate(available);
        self.converged = outer;
    }

    /// Runs `generate`, and forgets the values that it made.
    pub fn scoped<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let available = self.available.len();
        let result = generate(self);
        self.available.truncate(available);
        result
    }

    pub fn blocks<const N: usize>(&mut self) -> [Block; N] {
        [(); N].map(|()| self.builder.create_block())
    }

    pub fn declare(&mut self, value: Typed<Value>) -> Typed<Variable> {
        let variable = Typed {
            it: self.builder.declare_var(value.sort.ty()),
            sort: value.sort,
            variance: value.variance,
        };
        self.builder.def_var(variable.it, value.it);
        variable
    }

    fn assignment(&mut self) -> Option<()> {
        let assignable =
            |variable: &Typed<_>| self.converged || variable.variance != Variance::Uniform;
        let [target, other] =
            [(); 2].map(|()| self.rng.any(self.variables.iter().copied().filter(assignable)));
        let (target, other) = (target?, other?);
        let old = self.builder.use_var(target.it);
        if (target.sort, target.variance) == (other.sort, other.variance)
            && target.it != other.it
            && self.rng.one_in(3)
        {
            let swapped = self.builder.use_var(other.it);
            self.builder.def_var(other.it, old);
            self.builder.def_var(target.it, swapped);
            return Some(());
        }
        // The old value is likely to take part, so that earlier statements still matter.
        self.available.extend([Typed { it: old, sort: target.sort, variance: target.variance }; 3]);
        let variance = if self.rng.one_in(4) {
            self.any_variance().min(target.variance)
        } else {
            target.variance
        };
        let value = self.expression(target.sort, self.want(variance));
        self.builder.def_var(target.it, value);
        Some(())
    }

    /// Makes use of a value that a statement has made.
    pub fn deliver(&mut self, value: Typed<Value>) {
        let variance =
            value.variance.max(if self.converged { Variance::Uniform } else { Variance::ByPath });
        let fits =
            |variable: &&Typed<_>| variable.sort == value.sort && variable.variance >= variance;
        if let Some(variable) = self.rng.any(self.variables.iter().filter(fits)) {
            self.builder.def_var(variable.it, value.it);
        }
        if self.rng.one_in(2) {
            self.observe(value.it);
        }
        self.available.push(value);
    }

    pub fn branch(&mut self, variance: Variance, [taken, other]: [Block; 2]) {
        let want = Want { depth: self.theme.depth.min(2), ..self.want(variance) };
        let condition = self.hashed_test(variance).unwrap_or_else(|| self.condition(want));
        let [first, second] = if self.rng.one_in(2) { [taken, other] } else { [other, taken] };
        self.builder.ins().brif(condition, first, &[], second, &[]);
    }

    fn conditional(&mut self) -> Option<()> {
        let ([then, join], variance) = (self.blocks(), self.branch_variance());
        let otherwise = if self.rng.one_in(2) { self.builder.create_block() } else { join };
        self.branch(variance, [then, otherwise]);
        for arm in [then, otherwise].into_iter().filter(|&arm| arm != join) {
            self.nested(arm, 0..=4, variance == Variance::Uniform);
            self.builder.ins().jump(join, &[]);
        }
        self.builder.switch_to_block(join);
        Some(())
    }

    /// A word with only the bits of `mask`, which is at most 7.
    fn small_number(&mut self, variance: Variance, mask: u32) -> Value {
        let want = self.want(variance);
        let number = self.hashed_number(variance).unwrap_or_else(|| self.operand(WORD, want));
        self.with_constant(Opcode::Band, number, mask.into())
    }

    fn table(&mut self, variance: Variance, targets: &[Block]) {
        let index = self.small_number(variance, 7);
        let calls: Vec<_> = (0..2 + self.rng.below(7))
            .map(|_| self.builder.func.dfg.block_call(self.rng.pick(targets), &[]))
            .collect();
        let table = self.builder.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
        self.builder.ins().br_table(index, table);
    }

    fn switch(&mut self) -> Option<()> {
        let variance = self.branch_variance();
        let cases: Vec<_> =
            (0..3 + self.rng.below(3)).map(|_| self.builder.create_block()).collect();
        let join = cases[cases.len() - 1];
        self.table(variance, &cases);
        for pair in cases.windows(2) {
            self.nested(pair[0], 0..=2, variance == Variance::Uniform);
            let next = if self.rng.one_in(4) { pair[1] } else { join };
            self.builder.ins().jump(next, &[]);
        }
        self.builder.switch_to_block(join);
        Some(())
    }

    fn counted_loop(&mut self) -> Option<()> {
        let ([header, body, latch, exit], variance) = (self.blocks(), self.branch_variance());
        let converged = self.converged && variance == Variance::Uniform && self.rng.one_in(2);
        let trips = self.small_number(variance, if self.loops.is_empty() { 7 } else { 3 });
        let zero = self.word(0);
        let counter = self.declare(Typed { it: zero, sort: WORD, variance: Variance::ByPath });
        let test = |this: &mut Self, next| {
            let count = this.builder.use_var(counter.it);
            let more = this.builder.ins().icmp(IntCC::UnsignedLessThan, count, trips);
            this.builder.ins().brif(more, next, &[], exit, &[]);
        };
        let (tests_first, area) = (self.rng.one_in(2), self.rng.pick(&self.areas));
        let cursor = self.builder.declare_var(area.space.pointer_type());
        let behind = self.theme.straying(self.rng);
        let start = self.with_constant(Opcode::Isub, area.base, behind.into());
        self.builder.def_var(cursor, start);
        self.builder.ins().jump(header, &[]);
        self.builder.switch_to_block(header);
        let count =
            Typed { it: self.builder.use_var(counter.it), sort: WORD, variance: counter.variance };
        if tests_first {
            test(self, body)
        } else {
            _ = self.builder.ins().jump(body, &[])
        }

        self.available.extend([count; 2]);
        self.loops.push(Loop { latch, exit, converged });
        self.builder.switch_to_block(body);
        let outer = self.converged;
        self.converged = converged;
        self.scoped(|this| this.walk(area, cursor, behind, count.it));
        self.converged = outer;
        let rest = self.builder.create_block();
        self.builder.ins().jump(rest, &[]);
        let fewest = if self.has(Feature::Hashes) { 3 } else { 0 };
        self.nested(rest, fewest..=6, converged);
        self.loops.pop();
        self.builder.ins().jump(latch, &[]);

        self.builder.switch_to_block(latch);
        let next = self.with_constant(Opcode::Iadd, count.it, 1);
        self.builder.def_var(counter.it, next);
        if tests_first {
            _ = self.builder.ins().jump(header, &[])
        } else {
            test(self, header)
        }
        self.builder.switch_to_block(exit);
        self.deliver(count);
        Some(())
    }

    /// Visits an array's next element, by its index or through a pointer that moves along,
    /// `behind` bytes before the element.
    fn walk(&mut self, area: Area, cursor: Variable, behind: u32, count: Value) -> Option<()> {
        let sort = Some(self.any_sort())
            .filter(|sort| sort.ty().bytes() <= PART / 8 && self.rng.one_in(2))?;
        let size = self.word(sort.ty().bytes());
        let address = if self.rng.one_in(2) {
            let offset = self.op(Opcode::Imul, &[count, size]);
            self.advance(area.base, offset)
        } else {
            let address = self.builder.use_var(cursor);
            let next = if behind == 0 {
                self.advance(address, size)
            } else {
                self.with_constant(Opcode::Iadd, address, sort.ty().bytes().into())
            };
            self.builder.def_var(cursor, next);
            self.with_constant(Opcode::Iadd, address, behind.into())
        };
        self.element(area, sort, address);
        Some(())
    }

    /// A conditional `break` or `continue` of any loop around the block.
    fn leave_loop(&mut self) -> Option<()> {
        let depth = self.rng.any(0..self.loops.len())?;
        let variance = self.branch_variance();
        let together = self.converged && variance == Variance::Uniform;
        if !together && self.loops[depth..].iter().any(|outer| outer.converged) {
            return None;
        }
        let Loop { latch, exit, .. } = self.loops[depth];
        let (target, [leaving, next]) = (self.rng.pick(&[latch, exit, exit]), self.blocks());
        self.branch(variance, [leaving, next]);
        self.nested(leaving, 0..=1, together);
        self.builder.ins().jump(target, &[]);
        self.builder.switch_to_block(next);
        Some(())
    }

    /// Blocks with random edges. Each visit burns fuel, and no edge leads back without any.
    fn graph(&mut self) -> Option<()> {
        let scale = if self.has(Feature::Hashes) && self.loops.is_empty() { 2 } else { 1 };
        let nodes: Vec<_> =
            (0..3 + self.rng.below(5 * scale)).map(|_| self.builder.create_block()).collect();
        let (exit, most) = (nodes[nodes.len() - 1], self.branch_variance());
        let fuel = scale * (2 + self.rng.below(if self.loops.is_empty() { 12 } else { 4 }));
        let fuel = self.word(fuel);
        let fuel = self.declare(Typed { it: fuel, sort: WORD, variance: Variance::ByPath });
        if self.rng.one_in(2) {
            self.builder.ins().jump(nodes[0], &[]);
        } else {
            let side_entry = self.rng.pick(&nodes);
            self.branch(most, [nodes[0], side_entry]);
        }
        self.loops.push(Loop { latch: exit, exit, converged: false });
        for done in 1..nodes.len() {
            let (earlier, later) = nodes.split_at(done);
            self.nested(earlier[done - 1], 0..=2, false);
            let variance = self.branch_variance().min(most);
            self.scoped(|this| this.leave_node(earlier, later, fuel.it, variance));
        }
        self.loops.pop();
        self.builder.switch_to_block(exit);
        let it = self.builder.use_var(fuel.it);
        self.deliver(Typed { it, sort: WORD, variance: Variance::ByPath });
        Some(())
    }

    /// Ends the last of the `earlier` nodes of a graph.
    fn leave_node(
        &mut self,
        earlier: &[Block],
        later: &[Block],
        fuel: Variable,
        variance: Variance,
    ) {
        let left = self.builder.use_var(fuel);
        let left = self.with_constant(Opcode::Isub, left, 1);
        self.builder.def_var(fuel, left);
        let far = self.rng.pick(later);
        let near = self.rng.pick(&[later[0], later[0], later[0], far]);
        match self.rng.below(8) {
            0 => _ = self.builder.ins().jump(near, &[]),
            1 if self.has(Feature::Switches) => self.table(variance, later),
            1..=3 => self.branch(variance, [later[0], far]),
            _ => {
                let (zero, want) = (self.word(0), self.want(variance));
                let wish =
                    self.hashed_test(variance).unwrap_or_else(|| self.expression(BOOL, want));
                let fuelled = self.builder.ins().icmp(IntCC::SignedGreaterThan, left, zero);
                let again = self.op(Opcode::Band, &[wish, fuelled]);
                self.builder.ins().brif(again, self.rng.pick(earlier), &[], near, &[]);
            }
        }
    }

    fn early_return(&mut self) -> Option<()> {
        if self.theme.cooperates() && self.output.is_some() {
            return None;
        }
        let ([leaving, next], variance) = (self.blocks(), self.branch_variance());
        self.branch(variance, [leaving, next]);
        self.nested(leaving, 0..=2, false);
        self.scoped(Self::finish);
        self.builder.switch_to_block(next);
        Some(())
    }

    /// Returns from the function.
    pub fn finish(&mut self) {
        let want = Want { depth: 1, ..self.want(Variance::Divergent) };
        let results: Vec<_> =
            self.results.iter().map(|&sort| self.expression(sort, want)).collect();
        self.builder.ins().return_(&results);
    }

    fn call(&mut self) -> Option<()> {
        let helper = self.rng.any(self.helpers)?;
        let mut arguments = vec![self.areas[0].base];
        if let Some(space) = helper.area {
            let base = if helper.views { self.first_part()? } else { self.own_base(space)? };
            arguments.push(self.with_constant(Opcode::Isub, base, helper.straying.into()));
        }
        for &(sort, variance) in &helper.parameters {
            // An argument in scalar registers is one that the compiler can see is uniform.
            let variance =
                if variance == Variance::Uniform { variance } else { self.any_variance() };
            arguments.push(self.expression(sort, Want { depth: 1, ..self.want(variance) }));
        }
        let signature = self.builder.import_signature(helper.signature());
        let name = ExternalName::testcase(&helper.name);
        let callee = self.builder.import_function(ExtFuncData {
            name,
            signature,
            colocated: true,
            patchable: false,
        });
        if helper.views {
            self.builder.barrier();
        }
        let call = if self.has(Feature::IndirectCalls) && self.rng.one_in(2) {
            let address = self.builder.ins().func_addr(types::I64, callee);
            self.builder.ins().call_indirect(signature, address, &arguments)
        } else {
            self.builder.ins().call(callee, &arguments)
        };
        if helper.views {
            self.builder.barrier();
        }
        for (index, &sort) in helper.results.iter().enumerate() {
            let it = self.builder.inst_results(call)[index];
            self.deliver(Typed { it, sort, variance: Variance::Divergent });
        }
        Some(())
    }

    fn own_base(&mut self, space: AddressSpace) -> Option<Value> {
        let own = |area: &&Area| area.space == space && area.usage != Usage::ReadOnly;
        let base = self.rng.any(self.areas.iter().filter(own).map(|area| area.base));
        if space == AddressSpace::Flat { self.flat_pointer() } else { base }
    }

    /// The part of global memory that the workgroup's first work-item writes, if all are here.
    fn first_part(&self) -> Option<Value> {
        self.areas.iter().find_map(|area| match (area.space, area.usage) {
            (AddressSpace::Global, Usage::Part(parts)) if self.converged => Some(parts),
            _ => None,
        })
    }

    fn trap_not_taken(&mut self) -> Option<()> {
        let variance = self.any_variance();
        let value = self.expression(WORD, self.want(variance));
        let zero = self.unknown_zero(value);
        self.builder.ins().trapnz(zero, TrapCode::unwrap_user(1));
        Some(())
    }
}
