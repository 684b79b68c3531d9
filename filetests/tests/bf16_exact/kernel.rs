//! Compiles a kernel that applies one intrinsic to arrays, and runs it on the simulator.

use cranelift_codegen::ir::Type;
use halfwave_filetests::simulate::build;
use halfwave_isa_amdgpu::{Options, Target};
use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Program};

/// How a kernel meets its elements, which decides the instructions that it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One for each work-item.
    Scalar,
    /// A vector of two for each work-item.
    Pair,
    /// A vector of eight for each work-item, which is the quickest to simulate.
    Wide,
    /// One for each wave, in scalar registers.
    Uniform,
}

impl Shape {
    fn lanes(self) -> u32 {
        match self {
            Self::Scalar | Self::Uniform => 1,
            Self::Pair => 2,
            Self::Wide => 8,
        }
    }

    fn workgroup_size(self) -> u32 {
        if self == Self::Uniform { 1 } else { 64 }
    }
}

/// A call of `%bf16_name`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub name: &'a str,
    pub operands: &'a [Type],
    /// A last operand that is constant.
    pub constant: Option<u32>,
    /// The results, of which one is stored.
    pub results: &'a [Type],
    pub stored: usize,
}

impl Call<'_> {
    pub fn result(&self) -> Type {
        self.results[self.stored]
    }

    fn text(&self, shape: Shape) -> String {
        let list = |items: Vec<String>| items.join(", ");
        let vector = |ty: &Type| ty.by(shape.lanes()).unwrap();
        let address = |index: usize, ty: &Type| {
            let size = vector(ty).bytes();
            format!(
                "v4{index} = iconst.i64 {size}\nv5{index} = imul v15, v4{index}\nv6{index} = iadd v{index}, v5{index}\n"
            )
        };
        let output = self.operands.len();
        let mut params: Vec<_> = self.operands.iter().map(|ty| vector(ty).to_string()).collect();
        let mut args: Vec<_> = (0..output).map(|index| format!("v2{index}")).collect();
        let mut body = address(output, &self.result());
        for (index, ty) in self.operands.iter().enumerate() {
            body += &address(index, ty);
            body += &format!("v2{index} = load.{} aligned region1 v6{index}\n", vector(ty));
        }
        if let Some(constant) = self.constant {
            body += &format!("v29 = iconst.i32 {constant}\n");
            params.push("i32".into());
            args.push("v29".into());
        }
        let size = shape.workgroup_size();
        let item = if shape == Shape::Uniform { "iconst.i32 0" } else { "call fn1()" };
        format!(
            "function %run({}) {{\n;! kernel workgroup_size={size},1,1
             region0 = 1 \"global\"\nregion1 = 4 \"constant\"
             fn0 = %gpu_workgroup_id_x() -> i32\nfn1 = %gpu_workitem_id_x() -> i32
             fn2 = %bf16_{}({}) -> {}\nblock0({}):
             v10 = call fn0()\nv11 = {item}\nv12 = iconst.i32 {size}\nv13 = imul v10, v12
             v14 = iadd v13, v11\nv15 = uextend.i64 v14\n{body}{} = call fn2({})
             store aligned region0 v3{}, v6{output}\nreturn\n}}",
            list(vec!["i64".into(); output + 1]),
            self.name,
            list(params),
            list(self.results.iter().map(|ty| vector(ty).to_string()).collect()),
            list((0..=output).map(|index| format!("v{index}: i64")).collect()),
            list((0..self.results.len()).map(|index| format!("v3{index}")).collect()),
            list(args),
            self.stored,
        )
    }
}

/// A [`Call`], compiled.
pub struct Kernel {
    pub target: Target,
    pub shape: Shape,
    program: Program,
}

impl Kernel {
    /// One for each target and each of `shapes`.
    pub fn all(call: &Call<'_>, shapes: &[Shape]) -> Vec<Self> {
        let compile = |target, shape| {
            let text = call.text(shape);
            let module =
                halfwave_gpu_ir::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
            Self { target, shape, program: build(module, target, Options::default()).unwrap() }
        };
        Target::PRIMARY
            .iter()
            .flat_map(|&target| shapes.iter().map(move |&shape| compile(target, shape)))
            .collect()
    }

    /// The results for `count` elements, a multiple of 512, of each of the arrays `operands`.
    pub fn run(&self, operands: &[Vec<u8>], count: usize, result: Type, seed: u64) -> Vec<u8> {
        let options = halfwave_simulator::Options { seed, perturb: true, ..Default::default() };
        let mut device = Device::new(&self.program, options);
        let mut arguments: Vec<_> =
            operands.iter().map(|array| Argument::Pointer(device.allocate(array))).collect();
        let bytes = count * result.bytes() as usize;
        let output = device.allocate_junk(bytes);
        arguments.push(Argument::Pointer(output));
        let size = self.shape.workgroup_size();
        let dispatch = Dispatch {
            kernel: "run",
            workgroups: [count as u32 / size / self.shape.lanes(), 1, 1],
            workgroup_size: [size, 1, 1],
            dynamic_lds: 0,
            arguments: Arguments::Typed(&arguments),
        };
        device.dispatch(&dispatch).unwrap_or_else(|error| panic!("{error}"));
        device.read(output, bytes).unwrap().to_vec()
    }
}
