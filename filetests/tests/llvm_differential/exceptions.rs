//! Where LLVM's code is no reference, so that the evaluator alone judges ours.

use halfwave_machine_code::Target;

use crate::source::Definition;

/// Why LLVM's code may differ from the evaluator.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exception {
    pub reason: &'static str,
    /// LLVM's code must still agree in at least one trial.
    pub only_some_inputs: bool,
}

fn always(reason: &'static str) -> Option<Exception> {
    Some(Exception { reason, only_some_inputs: false })
}

/// Why LLVM's code cannot be called as ours is, if it cannot.
pub fn other_convention(function: &Definition, target: Target) -> Option<Exception> {
    let header = function.header();
    let has_16_bit_values = ["half", "bfloat", "x i16>"].iter().any(|ty| header.contains(ty));
    if !target.processor.alu16 && has_16_bit_values && !header.contains("amdgpu_kernel") {
        always("LLVM passes 16-bit values in 32 bits")
    } else {
        None
    }
}

/// What explains a difference, if anything does.
pub fn known_difference(function: &Definition, target: Target) -> Option<Exception> {
    let has_line = |test: &dyn Fn(&str) -> bool| function.text.lines().any(test);
    let has = |line: &str, words: &[&str]| words.iter().any(|word| line.contains(word));
    let wide_to_bf16 =
        |line: &str| has(line, &["itofp"]) && has(line, &["i32", "i64"]) && has(line, &["bfloat"]);
    let fused_bf16 = |line: &str| has(line, &["@llvm.fma."]) && has(line, &["bfloat"]);
    let undefined_lane =
        |line: &str| has(line, &["shufflevector"]) && has(line, &["i32 undef", "i32 poison"]);
    let may_be_poison = |line: &str| {
        let variable_last = line.rsplit(' ').next().is_some_and(|word| word.starts_with('%'));
        has(line, &["load i23"])
            || (has(line, &["= fptosi"]) && line.ends_with("to i1"))
            || (variable_last
                && has(line, &["extractelement", "insertelement", "= shl", "= lshr", "= ashr"]))
    };
    let through_f32 = !target.processor.alu16;
    if through_f32 && function.mentions(&["bfloat"]) {
        always("LLVM truncates to bf16")
    } else if through_f32 && function.mentions(&["half"]) {
        always("LLVM keeps f16 values in f32")
    } else if has_line(&wide_to_bf16) || has_line(&fused_bf16) {
        always("LLVM rounds to bf16 twice")
    } else if has_line(&undefined_lane) {
        always("the importer gives an undefined lane a value")
    } else if has_line(&may_be_poison) {
        Some(Exception {
            reason: "LLVM's code does too, but for inputs that make poison",
            only_some_inputs: true,
        })
    } else {
        None
    }
}
