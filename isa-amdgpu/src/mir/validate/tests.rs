//! Each rule refuses a function that breaks it, and no damage to a text makes reading it panic.

use crate::mir::parse;
use halfwave_machine_code::Target;

const SOUND: &str = r#"function "f": callable selected {
block0():
    t0:v@v0, t1:v@v1, t2:s@s16 = entry {ordered}
    t3:s = v_cmp_lt_u32 t0, t2
    branch (divergent t3) block1, block2
block1():
    [t4:v, t5:v] = global_load_dwordx2 [t0, t1] {imm=8 load=global.3}
    t6:half = v_add_f16 t4.h, 1.0 {neg=1}
    wait.loads {ordered}
    jump block3(t6, t2)
block2():
    t7:s2 = s_mov_b32 0x1234
    t7.1:s2 = s_mov_b32 -1 {glued}
    jump block3(t1.l, t2)
block3(t8:half, t9:s):
    t10:v = pack t8, #0x0
    return t10@v0 {ordered line=7}
}
"#;

fn refusal(text: &str) -> String {
    parse(text, Target::GFX1100).err().expect("the function is refused").message().into()
}

#[test]
fn a_sound_function_prints_as_it_was_read() {
    let functions = parse(SOUND, Target::GFX1100).unwrap();
    assert_eq!(functions[0].function.text(functions[0].quoted_name), SOUND);
}

#[test]
fn each_fault_is_named() {
    let faults = [
        ("t0:v@v0, t1", "t0:v@v0, t0:v@v2, t1", "t0 is defined twice"),
        ("t7.1:s2", "t7:s2", "t7 is defined twice"),
        (" {glued}", "", "t7 is defined twice"),
        ("pack t8", "pack t6", "t6 is used before it is defined"),
        ("v_cmp_lt_u32 t0, t2", "v_cmp_lt_u32 t0, t3", "t3 is used before it is defined"),
        ("block3(t6, t2)", "block3(t6)", "the arguments do not match the parameters"),
        ("block3(t1.l, t2)", "block3(t1, t2)", "the arguments do not match the parameters"),
        ("jump block3(t1.l, t2)", "jump block4()", "there is no block4"),
        ("jump block3(t6, t2)", "jump block2()", "a branch leads to a join"),
        ("    jump block3(t6, t2)\n", "", "only the last block has no exit"),
        ("    wait.loads", "    entry", "`entry` must come first, and once"),
        ("    wait.loads", "    return", "`return` must come last, and once"),
        ("divergent t3", "divergent t0", "a branch tests a vector"),
        ("divergent t3", "s_add_u32 t2, t2", "the test is no scalar compare"),
        ("block1():", "block1(): divergent_loop", "the block heads no loop"),
        ("selected", "vgprs_allocated", "a vector is a parameter"),
        ("v_cmp_lt_u32 t0, t2", "v_cmp_lt_u32 t0", "a slot is empty"),
        ("v_cmp_lt_u32 t0, t2", "v_cmp_lt_u32 t0, t2, t2", "the slot does not take this kind"),
        ("v_cmp_lt_u32 t0, t2", "v_cmp_lt_u32 t0, t2, t1@0", "two operands have one role"),
        ("v_cmp_lt_u32 t0, t2", "v_cmp_lt_u32 t0, #0x1", "a constant is not encoded"),
        ("v_cmp_lt_u32 t0, t2", "v_cmp_lt_u32 v0, t2", "a VGPR is named before allocation"),
        ("v_cmp_lt_u32 t0, t2", "v_cmp_lt_u32 t0, t2.1", "the temporary is not that wide"),
        ("v_cmp_lt_u32 t0, t2", "v_cmp_lt_u64 [t0, t1], t2", "the operand is not as wide"),
        ("s_mov_b32 0x1234", "s_mov_b32 t0", "a glued run has a vector temporary"),
        ("[t4:v, t5:v]", "t4:v", "the operand is not as wide"),
        (" load=global.3", "", "an access does not say what it may touch"),
        ("v_add_f16", "v_mac_f16", "the target lacks the opcode"),
        ("wait.loads", "s_waitcnt", "a wait is encoded before lowering"),
        ("wait.loads", "s_endpgm", "control flow is for exits"),
        ("wait.loads {ordered}", "wait.loads", "it must be ordered"),
        ("wait.loads", "call t2@callee", "the function is not marked as one that calls"),
        ("wait.loads", "spill t4", "the slot is outside the spill area"),
        ("return t10@v0", "return t10@s0", "the operands do not suit the operation"),
        ("pack t8,", "pack t8.h,", "a half has no halves"),
        ("t2:s@s16", "t2:s@s200", "the target has no such SGPR"),
        ("t3:s =", "t3:s8 =", "only a scalar load gives over 4 SGPRs"),
    ];
    for (old, new, reason) in faults {
        let message = refusal(&SOUND.replacen(old, new, 1));
        assert!(message.starts_with(reason), "`{new}` for `{old}`: {message}");
    }
}

#[test]
fn a_wide_tuple_is_no_parameter() {
    let text = r#"function "f": callable selected {
        block0():
            t0:s2@s16 = entry {ordered}
            t1:s8 = s_load_dwordx8 _, _, t0 {invariant=constant}
            jump block1(t1)
        block1(t2:s8):
            return {ordered}
        }"#;
    assert!(refusal(text).starts_with("a parameter has over 4 SGPRs"));
}

#[test]
fn each_phase_refuses_what_its_pass_removes() {
    let function = |phase: &str| {
        format!(
            "function \"f\": callable {phase} {{
            block0():
                t0:s@s16 = entry {{ordered}}
                branch (divergent t0) block1, block2
            block1():
                jump block3()
            block2():
                jump block3()
            block3():
                return {{ordered}}
            }}"
        )
    };
    assert!(parse(&function("vgprs_allocated"), Target::GFX1100).is_ok());
    assert!(refusal(&function("laid_out")).starts_with("a divergent branch is left"));
    let uniform = function("allocated").replace("divergent", "uniform");
    assert!(refusal(&uniform).starts_with("a temporary is left"));
}

#[test]
fn a_syntax_error_has_its_line() {
    let error = parse(&SOUND.replace("neg=1", "neg=x"), Target::GFX1100).err().unwrap();
    assert_eq!(error.message(), "expected an attribute, not `neg=x`");
    assert_eq!(error.location().map(|location| location.line), Some(8));
}

#[test]
fn damaged_text_is_refused_or_read_back() {
    let mut refused = 0;
    for at in 0..SOUND.len() {
        for replacement in ["", "9", "é", ",", "}", "\n", "99999999999"] {
            let text = [&SOUND[..at], replacement, &SOUND[at + 1..]].concat();
            let Ok(functions) = parse(&text, Target::GFX1100) else {
                refused += 1;
                continue;
            };
            let printed = functions[0].function.text("\"f\"");
            assert_eq!(
                parse(&printed, Target::GFX1100).unwrap()[0].function.text("\"f\""),
                printed
            );
        }
    }
    assert!(refused > 5 * SOUND.len());
}
