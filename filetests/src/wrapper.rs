//! Kernels that call a function once for each row of a table, so that any signature can be run.

use crate::case::{Values, types_of};
use cranelift_codegen::ir::{self, InstBuilder, Type, Value, types};
use halfwave_evaluator::Grid;
use halfwave_gpu_ir::{
    AddressSpace, Builder, Function, FunctionId, FunctionKind, Inlining, Intrinsic, Kernel,
    Linkage, Module, Param,
};
use halfwave_random::{Argument, Launch};

/// Each value of a row starts at a multiple of this.
const ALIGNMENT: usize = 16;
const WORKGROUP_SIZE: usize = 64;
/// The registers that the results of a call must fit in.
const RESULT_REGISTERS: u32 = 32;

/// How a wrapper reaches the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    /// Inlined, with a row for each lane.
    Divergent,
    /// Inlined, with a row for each workgroup, so that the scalar unit does what it can.
    Uniform,
    /// Through the calling convention, with a row for each lane.
    Called,
}

impl Way {
    pub fn description(self) -> &'static str {
        match self {
            Self::Divergent => "on divergent arguments",
            Self::Uniform => "on uniform arguments",
            Self::Called => "when called",
        }
    }
}

/// A kernel of the input table, the output table and the number of rows.
pub(crate) struct Wrapper {
    pub way: Way,
    /// The name of its copy of the function.
    pub callee: String,
    kernel: String,
    params: Row,
    results: Row,
}

/// The layout of a row.
struct Row {
    fields: Vec<(usize, Type)>,
    size: usize,
}

impl Row {
    fn of(types: Vec<Type>) -> Self {
        let mut size = 0;
        let field = |ty: Type| {
            let offset = size;
            size += (ty.bytes() as usize).next_multiple_of(ALIGNMENT);
            (offset, ty)
        };
        Self { fields: types.into_iter().map(field).collect(), size: size.max(ALIGNMENT) }
    }
}

/// Adds a wrapper of `id` for each way that it can be run.
pub(crate) fn wrap(module: &mut Module, id: FunctionId) -> Vec<Wrapper> {
    // Only the copies are compiled, so that results too large for a call can still be inlined.
    let original = &mut module.functions[id];
    let signature = original.body.signature.clone();
    let registers: u32 =
        signature.returns.iter().map(|result| result.value_type.bytes().div_ceil(4)).sum();
    if original.kind == FunctionKind::Callable {
        original.linkage = Linkage::Internal;
    }
    let original = original.clone();
    let ways = [Way::Divergent, Way::Uniform, Way::Called].into_iter();
    let wrapper = |way| {
        let mut copy = Function {
            name: format!("{}.{way:?}", original.name),
            kind: FunctionKind::Callable,
            linkage: if way == Way::Called { Linkage::Export } else { Linkage::Internal },
            inlining: if way == Way::Called { Inlining::Never } else { Inlining::Always },
            ..original.clone()
        };
        copy.params.iter_mut().for_each(|param| param.inreg &= way == Way::Uniform);
        copy.scalar_results.fill(false);
        let (params, results) =
            (Row::of(types_of(&signature.params)), Row::of(types_of(&signature.returns)));
        let wrapper = Wrapper {
            way,
            callee: copy.name.clone(),
            kernel: format!("{}.kernel", copy.name),
            params,
            results,
        };
        let callee = module.add_function(copy);
        module.add_function(wrapper.kernel(callee, &original));
        wrapper
    };
    ways.filter(|&way| way != Way::Called || registers <= RESULT_REGISTERS).map(wrapper).collect()
}

impl Wrapper {
    fn kernel(&self, callee: FunctionId, original: &Function) -> Function {
        let params = [types::I64, types::I64, types::I32];
        let body = ir::Function::with_name_signature(
            ir::UserFuncName::default(),
            Function::signature(&params, &[]),
        );
        let attributes = Kernel { max_workgroup_size: WORKGROUP_SIZE as u32, ..Kernel::default() };
        let mut kernel = Function::new(&self.kernel, FunctionKind::Kernel(attributes), body);
        kernel.float_mode = original.float_mode;
        kernel.params[..2].fill(Param { noalias: true, ..Param::pointer(AddressSpace::Global) });
        kernel.params[0].readonly = true;
        let callee = kernel.import_function(callee, original.body.signature.clone());
        let [entry, work, done] = [(); 3].map(|()| kernel.body.dfg.make_block());
        [entry, work, done].into_iter().for_each(|block| kernel.body.layout.append_block(block));
        let [input, output, rows] = params.map(|ty| kernel.body.dfg.append_block_param(entry, ty));

        let mut builder = Builder::at_end(&mut kernel, entry);
        let mut row = builder.apply(Intrinsic::WorkgroupIdX, &[], types::I32);
        if self.way != Way::Uniform {
            let first = scaled(&mut builder, row, WORKGROUP_SIZE);
            let lane = builder.apply(Intrinsic::WorkitemIdX, &[], types::I32);
            row = builder.ins().iadd(first, lane);
        }
        let exists = builder.ins().icmp(ir::condcodes::IntCC::UnsignedLessThan, row, rows);
        builder.ins().brif(exists, work, &[], done, &[]);

        builder.goto_end(work);
        let [input, output] =
            [(input, &self.params), (output, &self.results)].map(|(table, layout)| {
                let offset = scaled(&mut builder, row, layout.size);
                let offset = builder.ins().uextend(types::I64, offset);
                builder.ins().iadd(table, offset)
            });
        let flags = builder.flags(AddressSpace::Global);
        builder.facts.align_log2 = ALIGNMENT.ilog2() as u8;
        let arguments: Vec<_> = self
            .params
            .fields
            .iter()
            .map(|&(at, ty)| builder.ins().load(ty, flags, input, at as i32))
            .collect();
        let aligned = std::mem::take(&mut builder.facts);
        let call = builder.ins().call(callee, &arguments);
        builder.facts = aligned;
        for (index, &(at, _)) in self.results.fields.iter().enumerate() {
            let result = builder.function.body.dfg.inst_results(call)[index];
            builder.ins().store(flags, result, output, at as i32);
        }
        builder.facts = Default::default();
        builder.ins().jump(done, &[]);
        builder.goto_end(done);
        builder.ins().return_(&[]);
        kernel
    }

    /// The dispatch that calls the function on each of `rows`.
    pub fn launch(&self, rows: &[&Values]) -> Launch {
        let mut input = vec![0xa5; rows.len() * self.params.size];
        for (row, arguments) in input.chunks_mut(self.params.size).zip(rows) {
            for ((at, _), bytes) in self.params.fields.iter().zip(*arguments) {
                row[*at..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        let (groups, size) = match self.way {
            Way::Uniform => (rows.len(), 1),
            _ => (rows.len().div_ceil(WORKGROUP_SIZE), WORKGROUP_SIZE),
        };
        Launch {
            kernel: self.kernel.clone(),
            grid: Grid {
                workgroups: [groups as u32, 1, 1],
                workgroup_size: [size as u32, 1, 1],
                dynamic_lds: 0,
            },
            arguments: vec![
                Argument::Buffer(input),
                Argument::Buffer(vec![0xa5; rows.len() * self.results.size]),
                Argument::Value((rows.len() as u32).to_le_bytes().into()),
            ],
        }
    }

    /// The results of each row, from the buffers after the dispatch.
    pub fn results(&self, buffers: &[Vec<u8>]) -> Vec<Values> {
        let fields = |row: &[u8]| {
            self.results
                .fields
                .iter()
                .map(|&(at, ty)| row[at..][..ty.bytes() as usize].to_vec())
                .collect()
        };
        buffers[1].chunks(self.results.size).map(fields).collect()
    }
}

fn scaled(builder: &mut Builder, value: Value, factor: usize) -> Value {
    let factor = builder.constant(types::I32, factor as u64);
    builder.ins().imul(value, factor)
}
