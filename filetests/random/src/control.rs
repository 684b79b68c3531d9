//! Statements: assignments, calls, and control flow that always ends.

use crate::body::{Body, Typed, Variance, Want};
use crate::memory::{Area, PART, Usage};
use crate::theme::{BOOL, Feature, WORD};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    Block, ExtFuncData, ExternalName, InstBuilder, JumpTableData, Opcode, TrapCode, Value, types,
};
use halfwave_gpu_ir::AddressSpace;
use halfwave_gpu_ir::cranelift_frontend::Variable;

/// Loops nest no deeper, which bounds the running time.
const LOOP_DEPTH: usize = 3;

/// A loop around the current block.
#[derive(Clone, Copy)]
pub(crate) struct Loop {
    /// Where `continue` and `break` go.
    targets: [Block; 2],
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
        let may_loop = self.loops.len() < LOOP_DEPTH;
        match self.rng.below(36) {
            0..=9 => self.assignment(),
            10..=13 => self.observe_expression(),
            14..=16 => self.accesses(),
            17..=19 if self.has(Feature::Branches) => self.conditional(),
            20 | 21 if self.has(Feature::Loops) && may_loop => self.counted_loop(),
            22..=24 => self.leave_loop(),
            25 if self.has(Feature::Switches) => self.switch(),
            26 if self.has(Feature::Graphs) && may_loop => self.graph(),
            27 if self.has(Feature::EarlyReturns) => self.early_return(),
            28 | 29 => self.call(),
            30 | 31 if self.has(Feature::Atomics) => self.atomic(),
            32 if self.has(Feature::BlockCopies) => self.block_copy(),
            33 if self.has(Feature::Barriers) && self.converged => self.exchange(),
            34 if self.has(Feature::CrossLane) && self.converged => self.cross_lanes(),
            35 if self.has(Feature::Traps) => self.trap_not_taken(),
            _ => None,
        }
    }

    /// Up to `most` statements in `block`, whose values are not available afterwards.
    fn nested(&mut self, block: Block, most: u32, converged: bool) {
        let (available, outer) = (self.available.len(), self.converged);
        self.builder.switch_to_block(block);
        self.converged &= converged;
        let count = self.rng.below(most + 1);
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
        let condition =
            self.condition(Want { depth: self.theme.depth.min(2), ..self.want(variance) });
        let [first, second] = if self.rng.one_in(2) { [taken, other] } else { [other, taken] };
        self.builder.ins().brif(condition, first, &[], second, &[]);
    }

    fn conditional(&mut self) -> Option<()> {
        let ([then, join], variance) = (self.blocks(), self.any_variance());
        let otherwise = if self.rng.one_in(2) { self.builder.create_block() } else { join };
        self.branch(variance, [then, otherwise]);
        for arm in [then, otherwise].into_iter().filter(|&arm| arm != join) {
            self.nested(arm, 4, variance == Variance::Uniform);
            self.builder.ins().jump(join, &[]);
        }
        self.builder.switch_to_block(join);
        Some(())
    }

    fn table(&mut self, variance: Variance, targets: &[Block]) {
        let index = self.expression(WORD, self.want(variance));
        let index = self.with_constant(Opcode::Band, index, 7);
        let calls: Vec<_> = (0..2 + self.rng.below(7))
            .map(|_| self.builder.func.dfg.block_call(self.rng.pick(targets), &[]))
            .collect();
        let table = self.builder.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
        self.builder.ins().br_table(index, table);
    }

    fn switch(&mut self) -> Option<()> {
        let variance = self.any_variance();
        let cases: Vec<_> =
            (0..3 + self.rng.below(3)).map(|_| self.builder.create_block()).collect();
        let join = cases[cases.len() - 1];
        self.table(variance, &cases);
        for pair in cases.windows(2) {
            self.nested(pair[0], 2, variance == Variance::Uniform);
            let next = if self.rng.one_in(4) { pair[1] } else { join };
            self.builder.ins().jump(next, &[]);
        }
        self.builder.switch_to_block(join);
        Some(())
    }

    fn counted_loop(&mut self) -> Option<()> {
        let ([header, body, latch, exit], variance) = (self.blocks(), self.any_variance());
        let converged = self.converged && variance == Variance::Uniform && self.rng.one_in(2);
        let trips = self.operand(WORD, self.want(variance));
        let trips =
            self.with_constant(Opcode::Band, trips, if self.loops.is_empty() { 7 } else { 3 });
        let zero = self.word(0);
        let counter = self.declare(Typed { it: zero, sort: WORD, variance: Variance::ByPath });
        let test = |this: &mut Self, next| {
            let count = this.builder.use_var(counter.it);
            let more = this.builder.ins().icmp(IntCC::UnsignedLessThan, count, trips);
            this.builder.ins().brif(more, next, &[], exit, &[]);
        };
        let (tests_first, area) = (self.rng.one_in(2), self.rng.pick(&self.areas));
        let cursor = self.builder.declare_var(area.space.pointer_type());
        self.builder.def_var(cursor, area.base);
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
        self.loops.push(Loop { targets: [latch, exit], converged });
        self.builder.switch_to_block(body);
        let outer = self.converged;
        self.converged = converged;
        self.scoped(|this| this.walk(area, cursor, count.it));
        self.converged = outer;
        let rest = self.builder.create_block();
        self.builder.ins().jump(rest, &[]);
        self.nested(rest, 6, converged);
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

    /// Visits an array's next element, by its index or through a pointer that moves along.
    fn walk(&mut self, area: Area, cursor: Variable, count: Value) -> Option<()> {
        let sort = Some(self.any_sort())
            .filter(|sort| sort.ty().bytes() <= PART / 8 && self.rng.one_in(2))?;
        let size = self.word(sort.ty().bytes());
        let address = if self.rng.one_in(2) {
            let offset = self.op(Opcode::Imul, &[count, size]);
            self.advance(area.base, offset)
        } else {
            let address = self.builder.use_var(cursor);
            let next = self.advance(address, size);
            self.builder.def_var(cursor, next);
            address
        };
        self.element(area, sort, address);
        Some(())
    }

    /// A conditional `break` or `continue` of any loop around the block.
    fn leave_loop(&mut self) -> Option<()> {
        let depth = self.rng.any(0..self.loops.len())?;
        let variance = self.any_variance();
        let together = self.converged && variance == Variance::Uniform;
        if !together && self.loops[depth..].iter().any(|outer| outer.converged) {
            return None;
        }
        let (target, [leaving, next]) = (self.rng.pick(&self.loops[depth].targets), self.blocks());
        self.branch(variance, [leaving, next]);
        self.nested(leaving, 1, together);
        self.builder.ins().jump(target, &[]);
        self.builder.switch_to_block(next);
        Some(())
    }

    /// Blocks with random edges. Each visit burns fuel, and no edge leads back without any.
    fn graph(&mut self) -> Option<()> {
        let nodes: Vec<_> =
            (0..3 + self.rng.below(5)).map(|_| self.builder.create_block()).collect();
        let (exit, most) = (nodes[nodes.len() - 1], self.any_variance());
        let fuel = 2 + self.rng.below(if self.loops.is_empty() { 12 } else { 4 });
        let fuel = self.word(fuel);
        let fuel = self.declare(Typed { it: fuel, sort: WORD, variance: Variance::ByPath });
        let side_entry = self.rng.pick(&nodes);
        self.branch(most, [nodes[0], side_entry]);
        self.loops.push(Loop { targets: [exit; 2], converged: false });
        for (index, &node) in nodes[..nodes.len() - 1].iter().enumerate() {
            self.nested(node, 2, false);
            self.scoped(|this| {
                let left = this.builder.use_var(fuel.it);
                let left = this.with_constant(Opcode::Isub, left, 1);
                this.builder.def_var(fuel.it, left);
                let (later, variance) = (&nodes[index + 1..], this.any_variance().min(most));
                let (onward, back) =
                    (this.rng.pick(&[later[0], later[0], exit]), this.rng.pick(&nodes[..=index]));
                match this.rng.below(6) {
                    0 => _ = this.builder.ins().jump(later[0], &[]),
                    1 if this.has(Feature::Switches) => this.table(variance, later),
                    1 | 2 => {
                        let skip = this.rng.pick(later);
                        this.branch(variance, [later[0], skip]);
                    }
                    _ => {
                        let (zero, wish) =
                            (this.word(0), this.expression(BOOL, this.want(variance)));
                        let fuelled = this.builder.ins().icmp(IntCC::SignedGreaterThan, left, zero);
                        let again = this.op(Opcode::Band, &[wish, fuelled]);
                        this.builder.ins().brif(again, back, &[], onward, &[]);
                    }
                }
            });
        }
        self.loops.pop();
        self.builder.switch_to_block(exit);
        let it = self.builder.use_var(fuel.it);
        self.deliver(Typed { it, sort: WORD, variance: Variance::ByPath });
        Some(())
    }

    fn early_return(&mut self) -> Option<()> {
        if self.theme.cooperates() && self.output.is_some() {
            return None;
        }
        let ([leaving, next], variance) = (self.blocks(), self.any_variance());
        self.branch(variance, [leaving, next]);
        self.nested(leaving, 2, false);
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
            let own = self
                .areas
                .iter()
                .filter(|area| area.space == space && area.usage != Usage::ReadOnly);
            let own = self.rng.any(own.map(|area| area.base));
            arguments.push(if space == AddressSpace::Flat { self.flat_pointer()? } else { own? });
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
        let call = if self.has(Feature::IndirectCalls) && self.rng.one_in(2) {
            let address = self.builder.ins().func_addr(types::I64, callee);
            self.builder.ins().call_indirect(signature, address, &arguments)
        } else {
            self.builder.ins().call(callee, &arguments)
        };
        for (index, &sort) in helper.results.iter().enumerate() {
            let it = self.builder.inst_results(call)[index];
            self.deliver(Typed { it, sort, variance: Variance::Divergent });
        }
        Some(())
    }

    /// A trap whose condition no square meets: none is 2 modulo 4.
    fn trap_not_taken(&mut self) -> Option<()> {
        let variance = self.any_variance();
        let value = self.expression(WORD, self.want(variance));
        let square = self.op(Opcode::Imul, &[value, value]);
        let bit = self.with_constant(Opcode::Band, square, 2);
        self.builder.ins().trapnz(bit, TrapCode::unwrap_user(1));
        Some(())
    }
}
