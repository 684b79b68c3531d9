//! Makes a kernel in LLVM IR from a line of `calls.txt`.

use halfwave_machine_code::Target;
use std::fmt::Write;

/// The room that each lane has for each operand in the input.
const OPERAND_BYTES: usize = 128;
const MOST_OPERANDS: usize = 9;

/// A call of an intrinsic.
pub struct Call {
    pub name: &'static str,
    result: &'static str,
    /// The type of each operand, and its kind or its constants.
    operands: Vec<(&'static str, &'static str)>,
}

/// How many elements a type has, and their type.
fn elements(ty: &str) -> (usize, &str) {
    match ty.trim_matches(['<', '>']).split_once(" x ") {
        Some((count, element)) => (count.parse().unwrap(), element),
        None => (1, ty),
    }
}

fn bits(element: &str) -> usize {
    match element {
        "half" | "bfloat" => 16,
        "float" => 32,
        "double" => 64,
        integer => integer[1..].parse().unwrap(),
    }
}

/// The instructions that turn `%$raw`, a vector of random integers as wide as the elements of `ty`,
/// into `%$`. Each kind but `any` suits an intrinsic whose result would be open or dull without it.
fn shape(ty: &str, kind: &str) -> String {
    let (count, element) = elements(ty);
    let vector = |element: &str| format!("<{count} x {element}>");
    let (width, raw) = (bits(element), vector(&format!("i{}", bits(element))));
    let with = |name, opcode, operand, constant: i64| {
        format!("%${name} = {opcode} {raw} %${operand}, splat (i{width} {constant})\n")
    };
    let bytes = |byte: u8| i64::from_le_bytes([byte; 8]) >> (64 - width);
    let (shift, kept) = match kind {
        "small" => ("ashr", 2),
        "natural" | "brain" => ("lshr", 2),
        _ => ("ashr", 12),
    };
    let mut text = match kind {
        "any" => with("bits", "xor", "raw", 0),
        // Half of the bytes are zero.
        "holes" => with("odd", "and", "raw", bytes(1)) + &with("bits", "mul", "odd", 0xa5),
        // Close to where a sum saturates.
        "extreme" => with("near", "ashr", "raw", 31) + &with("bits", "xor", "near", 0x7fff_ffc0),
        // 8-bit floats of a few binades.
        "bytes" => with("low", "and", "raw", bytes(0x8f)) + &with("bits", "or", "low", bytes(0x40)),
        "positive" => {
            with("low", "and", "raw", bytes(0x07)) + &with("bits", "or", "low", bytes(0x40))
        }
        // Scales near 1: as bytes, and as an f32.
        "exponents" => {
            with("low", "and", "raw", bytes(1)) + &with("bits", "or", "low", bytes(0x7e))
        }
        "scale" => with("low", "and", "raw", 0x01ff_ffff) + &with("bits", "or", "low", 0x3e00_0000),
        _ => with("bits", shift, "raw", width as i64 - kept),
    };
    let float = vector(if kind == "brain" { "bfloat" } else { element });
    if kind == "any" || kind == "scale" || element.starts_with('i') && kind != "brain" {
        return text + &format!("%$ = bitcast {raw} %$bits to {ty}\n");
    }
    let divisor = match kind {
        "moderate" => "8.0",
        "fraction" => "16384.0",
        _ => "1.0",
    };
    let scalar = elements(&float).1;
    writeln!(text, "%$whole = sitofp {raw} %$bits to {float}").unwrap();
    writeln!(text, "%$scaled = fdiv {float} %$whole, splat ({scalar} {divisor})").unwrap();
    text + &format!("%$ = bitcast {float} %$scaled to {ty}\n")
}

impl Call {
    pub fn parse(line: &'static str) -> Self {
        let (head, operands) = line.trim_end_matches(')').split_once('(').unwrap();
        let (result, name) = head.rsplit_once(' ').unwrap();
        let operands = operands.split(", ").map(|it| it.rsplit_once(' ').unwrap()).collect();
        Self { name, result, operands }
    }

    /// How many sets of constants there are.
    fn variants(&self) -> usize {
        self.operands.iter().map(|(_, choices)| choices.split('/').count()).max().unwrap()
    }

    fn result_bytes(&self) -> usize {
        let (count, element) = elements(self.result);
        count.next_power_of_two() * bits(element) / 8
    }

    /// The sizes of the kernel's two buffers.
    pub fn buffers(&self, lanes: usize) -> [usize; 2] {
        [MOST_OPERANDS * OPERAND_BYTES, 2 * self.variants() * self.result_bytes()]
            .map(|it| it * lanes)
    }

    /// The kernel `k`, for one wave. It makes each call on operands that differ by lane, and again
    /// on uniform ones.
    pub fn kernel(&self, target: Target) -> String {
        let lanes = target.wave_size() as usize;
        let mut body = String::new();
        for (round, index) in ["%lane", "0"].into_iter().enumerate() {
            let random = self.operands.iter().enumerate().filter(|(_, it)| !is_constant(it.1));
            for (order, (position, &(ty, kind))) in random.enumerate() {
                // Each 16 lanes may have to hold the same factors of a WMMA.
                let repeats = target.processor.wmma_replicates
                    && self.name.starts_with("wmma")
                    && order < 2
                    && round == 0;
                let index = if repeats { "%row" } else { index };
                let (count, element) = elements(ty);
                let load = format!(
                    "%$at = getelementptr [{MOST_OPERANDS} x [{OPERAND_BYTES} x i8]], ptr addrspace(1) %in, i32 {index}, i32 {position}\n\
                     %$raw = load <{count} x i{}>, ptr addrspace(1) %$at, align 16\n",
                    bits(element)
                );
                body += &(load + &shape(ty, kind)).replace('$', &format!("v{round}.{position}"));
            }
            for variant in 0..self.variants() {
                body += &self.call(round, variant, lanes);
            }
        }
        format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) %out) {{\n\
             %lane = call i32 @llvm.amdgcn.workitem.id.x()\n%row = and i32 %lane, 15\n{body}ret void\n}}\n\
             declare i32 @llvm.amdgcn.workitem.id.x()\ndeclare {} @llvm.amdgcn.{}({})\n",
            self.result,
            self.name,
            self.operands.iter().map(|it| it.0).collect::<Vec<_>>().join(", ")
        )
    }

    fn call(&self, round: usize, variant: usize, lanes: usize) -> String {
        let operand =
            |(position, &(ty, choices)): (usize, &(&str, &str))| match is_constant(choices) {
                true => format!("{ty} {}", choices.split('/').cycle().nth(variant).unwrap()),
                false => format!("{ty} %v{round}.{position}"),
            };
        let operands: Vec<_> = self.operands.iter().enumerate().map(operand).collect();
        let (Self { name, result, .. }, n) = (self, round * self.variants() + variant);
        format!(
            "%r{n} = call {result} @llvm.amdgcn.{name}({})\n\
             %to{n} = getelementptr [{lanes} x {result}], ptr addrspace(1) %out, i32 {n}, i32 %lane\n\
             store {result} %r{n}, ptr addrspace(1) %to{n}, align 2\n",
            operands.join(", ")
        )
    }
}

fn is_constant(choices: &str) -> bool {
    choices.starts_with(|first: char| first.is_ascii_digit())
}
