//! Whole programs: a kernel, the functions that it calls, its variables and its launch.

use crate::body::{Body, Typed, Variance};
use crate::memory::{Area, Output, PART, Usage};
use crate::theme::{BOOL, Feature, Sort, Theme};
use crate::{Argument, Launch, Rng};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{
    self, InstBuilder, Opcode, Signature, StackSlotData, StackSlotKind, Type, Value, types,
};
use halfwave_evaluator::Grid;
use halfwave_gpu_ir::cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use halfwave_gpu_ir::{
    AddressSpace, Function, FunctionKind, Global, GpuBuilder, Inlining, Kernel, Linkage, Module,
    Param,
};
use std::fmt;

const INPUT_SIZE: u32 = 8192;
const TABLE_SIZE: u32 = 128;
/// The registers that a function's results must fit in.
const RESULT_REGISTERS: u32 = 32;

/// A module and one dispatch of a kernel in it.
#[derive(Clone, Debug)]
pub struct Program {
    /// The code, linked.
    pub module: Module,
    /// The dispatch.
    pub launch: Launch,
}

/// The module as CLIF, and then a filetest's `; dispatch:` line.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}; dispatch: {}", halfwave_gpu_ir::print(&self.module), self.launch)
    }
}

/// A callable function. It takes the input's address, then perhaps that of an area, then values.
pub(crate) struct Helper {
    pub name: String,
    pub area: Option<AddressSpace>,
    /// How many bytes before the area its address is.
    pub straying: u32,
    /// Whether the area is one that the whole workgroup only reads, for the time of the call.
    pub views: bool,
    pub parameters: Vec<(Sort, Variance)>,
    pub results: Vec<Sort>,
}

impl Helper {
    pub fn signature(&self) -> Signature {
        let pointers = [types::I64].into_iter().chain(self.area.map(AddressSpace::pointer_type));
        let params: Vec<_> =
            pointers.chain(self.parameters.iter().map(|(sort, _)| sort.ty())).collect();
        Function::signature(&params, &self.results.iter().map(|sort| sort.ty()).collect::<Vec<_>>())
    }
}

/// The program that `seed` stands for.
pub fn generate(seed: u64) -> Program {
    let mut rng = Rng::new(seed);
    let theme = Theme::new(&mut rng);
    let mut generator = Generator { rng, theme, module: Module::new(), helpers: Vec::new() };
    let table = Global {
        data: generator.rng.bytes(TABLE_SIZE as usize),
        ..Global::new("table", AddressSpace::Constant, TABLE_SIZE, 16)
    };
    generator.module.add_global(table);
    if generator.theme.has(Feature::Calls) {
        (0..=generator.rng.below(3)).for_each(|_| generator.helper());
    }
    let launch = generator.kernel();
    let mut module = generator.module;
    module.link().expect("every name is defined");
    Program { module, launch }
}

pub(crate) fn remove_unreachable_blocks(code: &mut ir::Function) {
    let tree = DominatorTree::with_function(code, &ControlFlowGraph::with_function(code));
    for block in code.layout.blocks().filter(|&block| !tree.is_reachable(block)).collect::<Vec<_>>()
    {
        code.layout.remove_block_and_insts(block);
    }
}

struct Generator {
    rng: Rng,
    theme: Theme,
    module: Module,
    helpers: Vec<Helper>,
}

impl Generator {
    /// A function whose body `fill` writes, given the parameters.
    fn function(
        &mut self,
        (name, kind): (&str, FunctionKind),
        signature: Signature,
        results: &[Sort],
        fill: impl FnOnce(&mut Body, &[Value]),
    ) -> Function {
        let mut code =
            ir::Function::with_name_signature(ir::UserFuncName::testcase(name), signature);
        let mut context = FunctionBuilderContext::new();
        let mut builder = FunctionBuilder::new(&mut code, &mut context);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let parameters = builder.block_params(entry).to_vec();
        let input = Area {
            space: AddressSpace::Global,
            base: parameters[0],
            size: INPUT_SIZE,
            usage: Usage::ReadOnly,
        };
        let float_mode = self.theme.float_mode(&mut self.rng, kind);
        let mut body = Body {
            float_mode,
            builder,
            rng: &mut self.rng,
            theme: &self.theme,
            helpers: &self.helpers,
            variables: Vec::new(),
            available: Vec::new(),
            areas: vec![input],
            output: None,
            results,
            loops: Vec::new(),
            hashes: Vec::new(),
            converged: kind != FunctionKind::Callable,
            budget: 0,
            facts: Vec::new(),
        };
        fill(&mut body, &parameters);
        body.finish();
        body.builder.seal_all_blocks();
        let facts = body.facts;
        // The builder may define a value by itself there, which text cannot express.
        remove_unreachable_blocks(&mut code);
        let mut function = Function::new(name, kind, code);
        function.float_mode = float_mode;
        for (inst, facts) in facts {
            function.facts[inst] = facts;
        }
        function
    }

    fn helper(&mut self) {
        let Self { rng, theme, .. } = self;
        let most = if rng.one_in(6) { 40 } else { 5 };
        let variances =
            [Variance::Divergent, Variance::Divergent, Variance::Divergent, Variance::Uniform];
        let parameters =
            (0..rng.below(most)).map(|_| (rng.pick(&theme.sorts), rng.pick(&variances))).collect();
        let mut results: Vec<_> = (0..=rng.below(most)).map(|_| rng.pick(&theme.sorts)).collect();
        while results.iter().map(|sort| sort.ty().bytes().div_ceil(4)).sum::<u32>()
            > RESULT_REGISTERS
        {
            results.pop();
        }
        let area = rng.any(theme.spaces.iter().copied());
        let views = area == Some(AddressSpace::Global) && theme.has(Feature::Barriers);
        let straying = if views { 0 } else { theme.straying(rng) };
        let name = format!("helper{}", self.helpers.len());
        let helper = Helper { name, area, straying, views, parameters, results };
        let first_value = 1 + usize::from(area.is_some());
        let identity = (helper.name.as_str(), FunctionKind::Callable);
        let mut function =
            self.function(identity, helper.signature(), &helper.results, |body, values| {
                if let Some(space) = area {
                    let base = body.with_constant(Opcode::Iadd, values[1], straying.into());
                    let usage = if views { Usage::ReadOnly } else { Usage::Own };
                    body.areas.push(Area { space, base, size: PART, usage });
                }
                body.add_table();
                if body.theme.spaces.contains(&AddressSpace::Private) {
                    body.add_stack_area();
                }
                for (&it, &(sort, variance)) in values[first_value..].iter().zip(&helper.parameters)
                {
                    let variable = body.declare(Typed { it, sort, variance });
                    body.variables.push(variable);
                }
                body.fill(body.theme.variables / 2, body.theme.statements / 3 + 1);
            });
        // An indirect call cannot tell which parameters are in scalar registers.
        let has_inreg = !self.theme.has(Feature::IndirectCalls);
        for param in &mut function.params[..1 + usize::from(views)] {
            let (inreg, known) = (has_inreg && !self.rng.one_in(4), !self.rng.one_in(4));
            let pointer = Param::pointer(AddressSpace::Global);
            *param = Param { inreg, noalias: known, readonly: known, ..pointer };
        }
        if let Some(space) = area.filter(|_| !views && self.rng.one_in(2)) {
            function.params[1] = Param::pointer(space);
        }
        for (param, (_, variance)) in
            function.params[first_value..].iter_mut().zip(&helper.parameters)
        {
            param.inreg = *variance == Variance::Uniform && has_inreg;
        }
        function.inlining =
            self.rng.pick(&[Inlining::Never, Inlining::Never, Inlining::Auto, Inlining::Always]);
        function.linkage = self.rng.pick(&[Linkage::Internal, Linkage::Export]);
        self.module.add_function(function);
        self.helpers.push(helper);
    }

    fn grid(&mut self) -> Grid {
        let workgroup_size = match self.rng.below(12) {
            0..=2 if self.theme.has(Feature::Hashes) => [70, 1, 1],
            0 => [1, 1, 1],
            1 => [4, 3, 1],
            2 => [3, 2, 2],
            3 => [64, 1, 1],
            4 | 5 => [33 + self.rng.below(48), 1, 1],
            _ => [2 + self.rng.below(15), 1, 1],
        };
        Grid {
            workgroups: [if self.rng.one_in(6) { 2 } else { 1 }, 1, 1],
            workgroup_size,
            dynamic_lds: 0,
        }
    }

    fn kernel(&mut self) -> Launch {
        let mut grid = self.grid();
        let workgroup_size: u32 = grid.workgroup_size.iter().product();
        let items = workgroup_size * grid.workgroups[0];
        let dynamic = self.rng.one_in(4) && self.theme.spaces.contains(&AddressSpace::Lds);
        let lds = self.theme.lds_padding() + workgroup_size * PART;
        let (fixed_lds, dynamic_lds) = if dynamic { (0, lds) } else { (lds, 0) };
        grid.dynamic_lds = dynamic_lds;
        self.module.add_global(Global::new("shared", AddressSpace::Lds, fixed_lds, 16));

        let Self { rng, theme, .. } = self;
        let sorts: Vec<_> = (0..rng.below(6))
            .map(|_| rng.pick(&theme.sorts))
            .filter(|&sort| sort != BOOL && sort.ty().bytes() <= 16)
            .collect();
        let params: Vec<Type> =
            [types::I64; 3].into_iter().chain(sorts.iter().map(|sort| sort.ty())).collect();
        let kernel = match rng.below(3) {
            0 => Kernel::default(),
            1 => Kernel {
                max_workgroup_size: 256,
                min_waves_per_eu: rng.pick(&[1, 1, 8]),
                ..Kernel::default()
            },
            _ => Kernel::with_workgroup_size(grid.workgroup_size),
        };
        let mut output_len = 0;
        let mut function = self.function(
            ("main", FunctionKind::Kernel(kernel)),
            Function::signature(&params, &[]),
            &[],
            |body, values| {
                let (local, group) = body.position(grid.workgroup_size);
                let first = body.with_constant(Opcode::Imul, group, workgroup_size.into());
                let index = body.op(Opcode::Iadd, &[first, local]);
                body.output =
                    Some(Output { base: values[1], index, len: 0, workgroup_size, items });
                body.add_areas(values[2], first, local);
                for (&it, &sort) in values[3..].iter().zip(&sorts) {
                    let variable = body.declare(Typed { it, sort, variance: Variance::Uniform });
                    body.variables.push(variable);
                }
                body.fill(body.theme.variables, body.theme.statements);
                body.observe_state();
                output_len = body.output.map_or(0, |output| output.len);
            },
        );
        for (index, param) in function.params[..3].iter_mut().enumerate() {
            let known = self.rng.one_in(2);
            *param = Param {
                noalias: known,
                readonly: known && index == 0,
                align_log2: 4,
                ..Param::pointer(AddressSpace::Global)
            };
        }
        self.module.add_function(function);

        let buffers = [INPUT_SIZE, output_len, items * PART]
            .map(|len| Argument::Seeded { seed: self.rng.below(1000).into(), len: len as usize });
        let values = sorts.iter().map(|sort| Argument::Value(self.rng.value(sort.ty())));
        Launch {
            kernel: "main".into(),
            grid,
            arguments: buffers.into_iter().chain(values).collect(),
        }
    }
}

impl Body<'_> {
    /// The work-item's number in its workgroup, and the workgroup's.
    fn position(&mut self, [width, height, _]: [u32; 3]) -> (Value, Value) {
        let mut local = self.builder.workitem_id_x();
        if height > 1 {
            for (id, stride) in [
                (self.builder.workitem_id_y(), width),
                (self.builder.workitem_id_z(), width * height),
            ] {
                let offset = self.with_constant(Opcode::Imul, id, stride.into());
                local = self.op(Opcode::Iadd, &[local, offset]);
            }
        }
        (local, self.builder.workgroup_id_x())
    }

    fn add_table(&mut self) {
        if self.rng.one_in(4) {
            let (space, usage) = (AddressSpace::Constant, Usage::ReadOnly);
            let base = self.builder.address_of("table", space);
            self.areas.push(Area { space, base, size: TABLE_SIZE, usage });
        }
    }

    fn add_stack_area(&mut self) {
        let padding =
            if self.has(Feature::FarOffsets) { self.rng.pick(&[4048, 4096, 8208]) } else { 0 };
        let align_log2 = self.rng.pick(&[4, 4, 4, 6]);
        let slot = self.builder.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            padding + PART,
            align_log2,
        ));
        let base = self.builder.ins().stack_addr(types::I32, slot, padding as i32);
        let area = Area { space: AddressSpace::Private, base, size: PART, usage: Usage::Own };
        self.initialise(area);
        self.areas.push(area);
    }

    /// The kernel's areas. `first` numbers the workgroup's first work-item in the grid.
    fn add_areas(&mut self, buffer: Value, first: Value, local: Value) {
        self.add_table();
        let [first, local] =
            [first, local].map(|index| self.with_constant(Opcode::Imul, index, PART.into()));
        for &space in &self.theme.spaces {
            match space {
                AddressSpace::Private => self.add_stack_area(),
                AddressSpace::Flat => {
                    let base = self.flat_pointer();
                    self.areas.extend(base.map(|base| Area {
                        space,
                        base,
                        size: PART,
                        usage: Usage::Own,
                    }));
                }
                _ => {
                    let in_lds = space == AddressSpace::Lds;
                    let parts = if in_lds {
                        let shared = self.builder.address_of("shared", space);
                        self.with_constant(Opcode::Iadd, shared, self.theme.lds_padding().into())
                    } else {
                        self.advance(buffer, first)
                    };
                    let area = Area {
                        space,
                        base: self.advance(parts, local),
                        size: PART,
                        usage: Usage::Part(parts),
                    };
                    if in_lds {
                        self.initialise(area);
                    }
                    self.areas.push(area);
                }
            }
        }
    }

    /// Declares variables, and generates the statements of the function.
    fn fill(&mut self, variables: u32, statements: u32) {
        for _ in 0..=variables {
            let (sort, variance) = (self.any_sort(), self.any_variance());
            let it = if self.rng.one_in(5) {
                self.any_constant(sort)
            } else {
                self.input(sort, variance)
            };
            let variable = self.declare(Typed { it, sort, variance });
            self.variables.push(variable);
        }
        if self.has(Feature::Hashes) {
            self.start_hashes();
        }
        self.budget = statements;
        self.statements(statements);
        self.reveal_hashes();
    }

    /// Stores most variables, and some of the memory that does not outlive the kernel.
    fn observe_state(&mut self) {
        for index in 0..self.variables.len() {
            if !self.rng.one_in(8) {
                let value = self.builder.use_var(self.variables[index].it);
                self.observe(value);
            }
        }
        for area in self.areas.clone() {
            if matches!(area.space, AddressSpace::Lds | AddressSpace::Private) && self.rng.one_in(2)
            {
                self.observe_area(area);
            }
        }
    }
}
