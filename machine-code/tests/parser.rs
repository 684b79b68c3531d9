//! The assembly parser, without LLVM. `llvm_assembler` compares it with LLVM's.

mod support {
    pub mod instructions;
}

use std::collections::BTreeMap;

use halfwave_machine_code::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const HAND_WRITTEN: &str = include_str!("support/hand_written.s");

fn text(code: &[Inst], target: Target) -> String {
    code.iter().map(|inst| inst.display(target).to_string()).collect::<Vec<_>>().join(" :: ")
}

#[test]
fn every_row_parses_to_what_was_printed() {
    let mut failures = BTreeMap::new();
    for target in Target::PRIMARY {
        for code in support::instructions::samples(target, 6) {
            let line = text(&code, target);
            let problem = match parse_assembly(&line, target) {
                Ok(parsed) if parsed == code => continue,
                Ok(parsed) => text(&parsed, target),
                Err(error) => error.to_string(),
            };
            failures.insert(code[0].opcode, format!("{target}: {line}: {problem}\n"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.into_values().collect::<String>());
}

#[test]
fn comments_and_empty_lines_are_skipped() {
    let code = parse_assembly("; first\n\ts_nop 1 // second\r\n\n\ts_nop 2;", Target::GFX900);
    assert_eq!(code, Ok([1, 2].map(|count| Inst::new(Opcode::SNop).with_imm(count)).into()));
}

#[test]
fn an_error_names_its_place_and_cause() {
    let deep = format!("s_nop {}", "(".repeat(100));
    for (text, offset, cause) in [
        ("s_nop 0\n\tagain: s_nop 0", 9, "labels are not supported"),
        ("1:", 0, "labels are not supported"),
        (".long 5", 0, "directives are not supported"),
        ("s_branch again", 9, "`s_branch` does not take `again` on gfx900"),
        ("v_frob v0", 0, "no instruction `v_frob` is known on gfx900"),
        ("v_mov_b32 v0", 0, "`v_mov_b32` takes 2 operands, not 1"),
        ("v_mov_b32 v256, 0", 10, "there is no register `v256`"),
        ("v_mov_b32 v0, v[2:3]", 14, "expected 32 bits of registers, not 64"),
        ("v_mov_b32 v0, 1 << 32", 14, "the integer does not fit the operand"),
        ("v_add_f16 v0, 1e5, v1", 14, "the float does not fit the operand"),
        ("v_add_f16 v0, v1.h, v1", 14, "this operand cannot be half of a register"),
        (
            "v_mov_b32 v0, v1 row_share:1",
            17,
            "`v_mov_b32` does not take `row_share` like that on gfx900",
        ),
        (
            "v_add_f32 v0, s1, s2",
            0,
            "`v_add_f32`: too many scalar registers and literals for the constant bus",
        ),
        ("s_mov_b64 s[1:2], 0", 0, "`s_mov_b64`: a register tuple is not aligned"),
        ("s_waitcnt lgkmcnt(16)", 18, "expected a number from 0 to 15"),
        ("s_nop vmcnt(0)", 6, "expected a 16-bit immediate of this instruction"),
        ("s_nop 1 / 0", 10, "`/` cannot take this value"),
        (&deep, 39, "the expression is nested over 32 deep"),
    ] {
        let expected = AssemblyError { offset, cause: cause.into() };
        assert_eq!(parse_assembly(text, Target::GFX900), Err(expected), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn spliced_lines_parse_or_are_refused(picks: [prop::sample::Index; 4], target in 0..Target::PRIMARY.len()) {
        let lines: Vec<_> = HAND_WRITTEN.lines().filter(|line| !line.is_empty()).collect();
        let (first, second) = (picks[0].get(&lines), picks[1].get(&lines));
        let line = format!("{}{}", &first[..=picks[2].index(first.len())], &second[picks[3].index(second.len())..]);
        let target = Target::PRIMARY[target];
        match parse_assembly(&line, target) {
            Ok(code) => prop_assert_eq!(parse_assembly(&text(&code, target), target), Ok(code)),
            Err(error) => prop_assert!(error.offset <= line.len()),
        }
    }
}
