//! The known reasons for LLVM's code to differ from the evaluator.
//!
//! No reason excuses a function. Each has a *model*: the IR, rewritten to do what LLVM's code does
//! or to leave open what LLVM may choose. LLVM is excused in a trial only if the evaluator, running
//! the model on the same inputs, allows all that LLVM's code gave.

use std::collections::HashMap;
use std::fmt::Write;

use halfwave_machine_code::{Opcode, decode_all};
use halfwave_simulator::Program;
use halfwave_test_support::Peer;

use crate::syntax::{Instruction, Operand, Type, items};

/// The classes of `llvm.is.fpclass` that are denormal.
const DENORMAL: u32 = 0x90;
const ARITHMETIC: [&str; 8] =
    ["fadd", "fsub", "fmul", "fdiv", "llvm.sqrt", "llvm.ldexp", "llvm.fma", "llvm.fmuladd"];
const CONVERSIONS: [&str; 3] = ["sitofp", "uitofp", "fptrunc"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exception {
    Poison,
    BooleanByEquality,
    Bf16RoundedTwice,
    Bf16Truncated,
    F16KeptInF32,
    MixFlushesF16,
}

impl Exception {
    pub const ALL: [Self; 6] = [
        Self::Poison,
        Self::BooleanByEquality,
        Self::Bf16RoundedTwice,
        Self::Bf16Truncated,
        Self::F16KeptInF32,
        Self::MixFlushesF16,
    ];

    pub fn reason(self) -> &'static str {
        match self {
            Self::Poison => "the importer gives poison another value than LLVM does",
            Self::BooleanByEquality => "LLVM converts only -1.0 to a signed true, not -1.5",
            Self::Bf16RoundedTwice => "LLVM rounds to f32 and then to bf16",
            Self::Bf16Truncated => "LLVM truncates to bf16",
            Self::F16KeptInF32 => "LLVM keeps f16 values in f32",
            Self::MixFlushesF16 => "LLVM uses v_mad_mix_f32, which may flush f16 denormals",
        }
    }

    /// Whether it is known of the code that `peer` made for the function of this name.
    pub fn applies(self, peer: Peer, program: &Program, function: &str) -> bool {
        let (target, object) = (program.target(), program.code_object());
        match self {
            Self::Poison | Self::BooleanByEquality => true,
            Self::Bf16RoundedTwice => target.processor.alu16,
            Self::Bf16Truncated => !target.processor.alu16,
            Self::F16KeptInF32 => !target.processor.alu16 && peer == Peer::Llvm22,
            Self::MixFlushesF16 => {
                let bytes = object.symbol(function).map_or(&[][..], |it| object.bytes(it));
                let code = decode_all(bytes, target).unwrap_or_default();
                code.iter().any(|(_, inst)| inst.opcode == Opcode::VMadMixF32)
            }
        }
    }

    /// The model of a module.
    pub fn model(self, module: &str) -> String {
        let mut model = Model::default();
        for line in module.lines() {
            if line.starts_with("define ") {
                model.unrounded.clear();
            }
            let rewritten = Instruction::parse(line).and_then(|inst| {
                Some(format!("  {} = {}", inst.result, model.rewrite(self, &inst)?))
            });
            writeln!(model.text, "{}", rewritten.as_deref().unwrap_or(line)).unwrap();
        }
        model.text
    }
}

/// The suffix of an intrinsic that is overloaded on `ty`, whose element is spelled `element` there.
fn suffix(ty: Type<'_>, element: &str) -> String {
    ty.lanes.map_or(element.to_owned(), |lanes| format!("v{lanes}{element}"))
}

/// A module that is being rewritten.
#[derive(Default)]
struct Model {
    text: String,
    /// The f32 values that 16-bit results were made from.
    unrounded: HashMap<String, String>,
}

impl Model {
    /// Adds an instruction, and gives the name of its result.
    fn define(&mut self, expression: impl std::fmt::Display) -> String {
        let name = format!("%model.{}", self.text.len());
        writeln!(self.text, "  {name} = {expression}").unwrap();
        name
    }

    /// The new expression for the instruction's result, if it gets one.
    fn rewrite(&mut self, exception: Exception, inst: &Instruction<'_>) -> Option<String> {
        let (ty, wide) = (inst.ty, inst.ty.of("float"));
        let is = |operations: &[&str]| operations.contains(&inst.operation);
        let rounds = is(&ARITHMETIC) || is(&CONVERSIONS);
        match (exception, ty.element) {
            (Exception::Poison, _) => self.with_poison(inst),
            (Exception::BooleanByEquality, "i1") if is(&["fptosi"]) => {
                let source = inst.operands[0];
                Some(format!("fcmp oeq {source}, {}", source.ty.splat("-1.0")))
            }
            (Exception::Bf16RoundedTwice, "bfloat") if is(&["sitofp", "uitofp", "llvm.fma"]) => {
                Some(format!("fptrunc {wide} {} to {ty}", self.in_f32(inst)))
            }
            (Exception::Bf16Truncated, "bfloat") if is(&["llvm.fmuladd"]) => {
                let [a, b, c] = inst.operands[..] else { return None };
                let product = self.truncated(&Instruction {
                    operation: "fmul",
                    operands: vec![a, b],
                    ..*inst
                });
                let product = Operand { ty, value: &self.define(product) };
                Some(self.truncated(&Instruction {
                    operation: "fadd",
                    operands: vec![product, c],
                    ..*inst
                }))
            }
            (Exception::Bf16Truncated, "bfloat") if rounds => Some(self.truncated(inst)),
            // Even what only passes through f32 changes, if it is a signalling NaN.
            (Exception::F16KeptInF32, "half")
                if is(&ARITHMETIC) || is(&["fneg", "select", "insertelement", "llvm.copysign"]) =>
            {
                let value = self.in_f32(inst);
                self.unrounded.insert(inst.result.to_owned(), value.clone());
                Some(format!("fptrunc {wide} {value} to {ty}"))
            }
            (Exception::MixFlushesF16, "float") if is(&["fpext"]) => {
                // A constant is extended by the compiler.
                let source = Some(inst.operands[0])
                    .filter(|it| it.ty.element == "half" && it.is_variable())?;
                Some(format!("fpext {} {} to {ty}", source.ty, self.flushed(source)))
            }
            _ => None,
        }
    }

    /// The high half of the result of the same operation in f32.
    fn truncated(&mut self, inst: &Instruction<'_>) -> String {
        let [wide, words, halves] = ["float", "i32", "i16"].map(|element| inst.ty.of(element));
        let value = self.in_f32(inst);
        let bits = self.define(format!("bitcast {wide} {value} to {words}"));
        let high = self.define(format!("lshr {words} {bits}, {}", words.splat(16)));
        let kept = self.define(format!("trunc {words} {high} to {halves}"));
        format!("bitcast {halves} {kept} to {}", inst.ty)
    }

    /// The result of the same operation in f32.
    fn in_f32(&mut self, inst: &Instruction<'_>) -> String {
        let Instruction { operation, flags, ty, ref operands, .. } = *inst;
        let wide = ty.of("float");
        if CONVERSIONS.contains(&operation) {
            return match operands[0] {
                // The product quiets a NaN.
                source if source.ty == wide => {
                    self.define(format!("fmul {source}, {}", wide.splat("1.0")))
                }
                source => self.define(format!("{operation} {source} to {wide}")),
            };
        }
        let mut widen = |operand: &Operand<'_>| {
            let wide = operand.ty.of("float");
            match self.unrounded.get(operand.value) {
                _ if operand.ty.element != ty.element => operand.to_string(),
                Some(value) => format!("{wide} {value}"),
                None => format!("{wide} {}", self.define(format!("fpext {operand} to {wide}"))),
            }
        };
        let operands = operands.iter().map(&mut widen).collect::<Vec<_>>().join(", ");
        self.define(match operation {
            "select" | "insertelement" => format!("{operation} {flags}{operands}"),
            _ if operation.starts_with("llvm.") => {
                format!("call {flags}{wide} @{operation}.{}({operands})", suffix(ty, "f32"))
            }
            _ => format!("{operation} {flags}{}", operands.replace(&format!(", {wide} "), ", ")),
        })
    }

    /// An f16 operand, with each denormal made a zero of its sign.
    fn flushed(&mut self, operand: Operand<'_>) -> String {
        let (ty, truths, suffix) = (operand.ty, operand.ty.of("i1"), suffix(operand.ty, "f16"));
        let is_denormal = self
            .define(format!("call {truths} @llvm.is.fpclass.{suffix}({operand}, i32 {DENORMAL})"));
        let zero = self
            .define(format!("call {ty} @llvm.copysign.{suffix}({ty} zeroinitializer, {operand})"));
        self.define(format!("select {truths} {is_denormal}, {ty} {zero}, {operand}"))
    }

    /// Spells out the poison that the importer replaces with a value, so that it stays open.
    fn with_poison(&mut self, inst: &Instruction<'_>) -> Option<String> {
        let ty = inst.ty;
        let below = |operand: Operand<'_>, bound: u32| {
            (
                operand.ty.of("i1").to_string(),
                format!("icmp ult {operand}, {}", operand.ty.splat(bound)),
            )
        };
        let (truths, is_defined) = match (inst.operation, &inst.operands[..]) {
            ("shl" | "lshr" | "ashr", &[_, amount]) if amount.is_variable() => {
                below(amount, ty.element.strip_prefix('i')?.parse().ok()?)
            }
            ("extractelement" | "insertelement", &[vector, .., index]) if index.is_variable() => {
                below(index, vector.ty.lanes?)
            }
            ("load", &[_, pointer, ..]) => return self.load_with_padding(ty, pointer),
            ("shufflevector", &[_, _, mask]) => {
                let lanes = items(mask.value.strip_prefix('<')?.strip_suffix('>')?);
                let is_defined =
                    |lane: &&str| !lane.ends_with("undef") && !lane.ends_with("poison");
                let lanes: Vec<_> =
                    lanes.iter().map(|it| format!("i1 {}", is_defined(it))).collect();
                let truths = ty.of("i1").to_string();
                (truths.clone(), format!("freeze {truths} <{}>", lanes.join(", ")))
            }
            _ => return None,
        };
        let (is_defined, value) = (self.define(is_defined), self.define(inst.expression));
        Some(format!("select {truths} {is_defined}, {ty} {value}, {ty} poison"))
    }

    /// Only a store of the same type gives a meaning to the load of an integer that does not fill
    /// its bytes, and that store clears the padding.
    fn load_with_padding(&mut self, ty: Type<'_>, pointer: Operand<'_>) -> Option<String> {
        let bits: u32 = ty.to_string().strip_prefix('i')?.parse().ok()?;
        let whole = Some(bits.next_multiple_of(8)).filter(|&whole| bits < whole && whole < 64)?;
        let bytes = self.define(format!("load i{whole}, {pointer}, align 1"));
        let wide = self.define(format!("zext i{whole} {bytes} to i64"));
        let is_defined = self.define(format!("icmp ult i64 {wide}, {}", 1u64 << bits));
        let value = self.define(format!("select i1 {is_defined}, i64 {wide}, i64 poison"));
        Some(format!("trunc i64 {value} to {ty}"))
    }
}
