//! The runner fails what is wrong, says where, and blesses only stored output.

use halfwave_filetests::{FileReport, Settings, run, run_file};
use halfwave_machine_code::Target;

const TARGET: &str = ";! target amdgcn-amd-amdhsa gfx900";
const DOUBLE: &str =
    "function %double(i32) -> i32 {\nblock0(v0: i32):\n    v1 = iadd v0, v0\n    return v1\n}";
const UNUSED_SUM: &str = r#"function "f": callable selected {
block0():
    t0:v@v0 = entry {ordered}
    t1:v = v_add_u32 t0, t0
    return t0@v0 {ordered}
}"#;

/// The report on a CLIF file of `text`, and its text afterwards.
fn run_text(text: &str, settings: &Settings) -> (FileReport, String) {
    run_as(".clif", text, settings)
}

fn run_as(suffix: &str, text: &str, settings: &Settings) -> (FileReport, String) {
    let file = tempfile::Builder::new().suffix(suffix).tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    (run_file(file.path(), settings).unwrap(), std::fs::read_to_string(&file).unwrap())
}

/// The one failure of a test of `%double` that has `comments` under it, from line 8.
fn failure(test: &str, comments: &str) -> String {
    let (report, _) =
        run_text(&format!("test {test}\n{TARGET}\n{DOUBLE}\n{comments}\n"), &Settings::default());
    let [failure] = &report.failures[..] else { panic!("{:?}", report.failures) };
    failure.split_once(".clif:").unwrap().1.to_owned()
}

#[test]
fn a_wrong_value_fails_on_its_line() {
    let lines = "; run: %double(1) == 2\n; run: %double(2) == 5";
    assert_eq!(
        failure("run", lines),
        "9: run on gfx900: %double(0x2) gave 0x4 on divergent arguments; expected 0x5"
    );
    assert_eq!(
        failure("interpret", lines),
        "9: interpret: %double(0x2) gave 0x4 on the evaluator; expected 0x5"
    );
    assert!(failure("run", "; run: %double(1) == trap").ends_with("expected a trap"));
    assert!(failure("run", "; run: %double(1) != 2").ends_with("expected anything else"));
}

#[test]
fn a_test_that_checks_nothing_fails() {
    for test in ["run", "compile", "error", "reference"] {
        assert!(failure(test, "").contains("has no"), "{test}");
    }
    let (report, _) = run_text("test compile precise-output\n", &Settings::default());
    assert!(report.failures[0].ends_with(":1: the file has no function"));
    assert!(!run(&[], &Settings::default()).unwrap().passed());
}

#[test]
fn a_line_that_no_test_reads_fails() {
    let stray = |line: &str| failure("run", &format!("; run: %double(1) == 2\n{line}"));
    assert_eq!(stray("; gfx942: run: %double(1) == 3"), "9: the file has no target among gfx942");
    assert_eq!(stray("; gfx90: run: %double(1) == 3"), "9: `gfx90` is not a list of processors");
    assert_eq!(stray("; run %double(1) == 3"), "9: `run` needs a colon after it");
    assert_eq!(stray("; error: overflow"), "9: `error:` needs `test error`");
    assert!(stray("; check: v_add").starts_with("9: `check:` needs a test of text"));
    assert!(failure("compile", "; check: s_setpc_b64\n; compare: %double").starts_with("9: "));
}

#[test]
fn a_function_that_is_left_out_fails_its_checks() {
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    let function = |header: &str| format!("define {header}() {{\nret void\n}}\n; not: v_add\n");
    let functions = function("void @kept") + &function("internal void @unused");
    std::fs::write(&file, format!("; test compile\n{TARGET}\n{functions}")).unwrap();
    let failures = run_file(file.path(), &Settings::default()).unwrap().failures;
    assert!(matches!(&failures[..], [only] if only.contains(":7: ")), "{failures:?}");
}

#[test]
fn every_expected_error_is_checked() {
    let faulty = DOUBLE.replace("iadd v0, v0", "iadd v0, v7 ; error: v7");
    let text = format!("test error\n{TARGET}\n{faulty}\n; error: another\n");
    let failures = run_text(&text, &Settings::default()).0.failures;
    assert!(matches!(&failures[..], [only] if only.contains(":8: ")), "{failures:?}");
}

#[test]
fn a_trap_fails_on_the_line_that_causes_it() {
    let lines = "; run: %double(2) == 1\n; run: %double(0) == 1";
    let text = format!("test run\n{TARGET}\n{}\n{lines}", DOUBLE.replace("iadd", "udiv"));
    let failures = run_text(&text, &Settings::default()).0.failures;
    assert!(failures[0].contains(":9: run on gfx900: %double(0x0) gave a trap"), "{failures:?}");
}

#[test]
fn a_dispatch_must_fit_its_kernel_and_a_device() {
    let dispatch = |rest: &str| {
        let kernel = "function %k(i32) {\n;! kernel\nblock0(v0: i32):\nreturn\n}";
        failure("run", &format!("{kernel}\n; dispatch: %k{rest}"))
    };
    assert_eq!(dispatch("(0x100000000)"), "13: `0x100000000` is not an argument of type i32");
    assert_eq!(dispatch("([4 zeros])"), "13: `[4 zeros]` is not an argument of type i32");
    assert!(dispatch("(-1) size=65536,65536").ends_with("1024 work-items in a workgroup"));
    assert!(dispatch("(-1) groups=65536,65536").ends_with("16777216 work-items"));
    assert!(dispatch("(-1) lds=65537").ends_with("65536 bytes of LDS"));
}

#[test]
fn malformed_lines_are_located() {
    assert_eq!(failure("rnu", ""), "1: `rnu` is not a kind of test");
    assert_eq!(failure("run fast", ""), "1: `fast` is not an option of this test");
    assert_eq!(failure("run", "; run: %double(1, 2) == 2"), "8: expected 1 values, but found 2");
    assert_eq!(
        failure("run", "; run: %double(0x100000000) == 0"),
        "8: `0x100000000` is not of type i32"
    );
    assert_eq!(failure("run", "; run: %double(--1) == 2"), "8: `--1` is not of type i32");
    assert_eq!(failure(&format!("run\n{TARGET}"), ""), "3: gfx900 is named twice");
    assert_eq!(failure("run", "; dispatch: %double(1)"), "8: there is no kernel %double");
}

#[test]
fn text_and_errors_are_checked() {
    assert!(failure("compile", "; check: v_mul_f64").contains("filecheck fails"));
    assert!(failure("error", "; error: overflow").contains("but it compiles"));
    assert!(failure("reference", "; gfx900 llc:\n;  s_endpgm").contains("where llc has 1"));
}

#[test]
fn blessing_rewrites_output_but_no_run_line() {
    let stale = "; run: %double(1) == 3\n; gfx900 output:\n;      s_nop 0\n";
    let text =
        format!("\u{feff}test compile precise-output\ntest run\n{TARGET}\n{DOUBLE}\n{stale}")
            .replace('\n', "\r\n");
    let (report, unchanged) = run_text(&text, &Settings::default());
    assert!(report.failures[0].contains("-    s_nop 0") && unchanged == text);

    let (report, blessed) = run_text(&text, &Settings { bless: true, ..Settings::default() });
    assert!(
        report.blessed
            && blessed.starts_with('\u{feff}')
            && blessed.contains("== 3\r\n")
            && blessed.contains("s_setpc_b64 s[30:31]\r\n")
    );
    let (report, _) = run_text(&blessed, &Settings::default());
    assert!(matches!(&report.failures[..], [only] if only.ends_with("expected 0x3")));
}

#[test]
fn a_given_target_runs_the_lines_of_any_file() {
    let text = format!(
        "test interpret\nset opt_level=speed\ntarget x86_64\n{DOUBLE}\n; run: %double(3) == 7\n"
    );
    let (report, _) =
        run_text(&text, &Settings { target: Some(Target::GFX1100), ..Settings::default() });
    assert!(
        matches!(&report.failures[..], [only] if only.contains("run on gfx1100: %double(0x3) gave 0x6"))
    );
}

/// The failures of a file of machine IR whose `function` starts on line 3, without the path.
fn machine_ir_failures(test: &str, function: &str, comments: &str) -> Vec<String> {
    let text = format!("test {test}\n{TARGET}\n{function}\n{comments}\n");
    let failures = run_as(".mir", &text, &Settings::default()).0.failures;
    failures.iter().map(|failure| failure.split_once(".mir:").unwrap().1.to_owned()).collect()
}

#[test]
fn machine_ir_goes_through_its_step_and_the_required_ones_before() {
    let passes = |test, check| machine_ir_failures(test, UNUSED_SUM, check).is_empty();
    assert!(passes("step fold-dpp", "; check: v_add_u32"));
    assert!(!passes("step dead-code", "; check: v_add_u32"));
    assert!(passes("step schedule", "; not: v_add_u32"));
}

#[test]
fn machine_ir_is_blessed_with_its_mark_and_line_endings() {
    let text = format!("\u{feff}test step dead-code precise-output\n{TARGET}\n{UNUSED_SUM}\n")
        .replace('\n', "\r\n");
    assert_eq!(run_as(".mir", &text, &Settings::default()).0.failures.len(), 1);

    let (_, blessed) = run_as(".mir", &text, &Settings { bless: true, ..Settings::default() });
    let stored = blessed.strip_prefix(&text).unwrap();
    assert!(stored.contains("return t0@v0 {ordered}\r\n") && !stored.contains("v_add"), "{stored}");
    assert_eq!(run_as(".mir", &blessed, &Settings::default()).0.failures, [""; 0]);
}

#[test]
fn machine_ir_takes_one_step_and_no_other_test() {
    for (test, reason) in [
        ("compile", "machine IR can only have `test step`"),
        ("step tidy\ntest step waits", "the output of only one stage"),
        ("step", "there is no step ``"),
        ("step dead_code", "there is no step `dead_code`"),
        ("step tidy skip=waits", "`skip=waits` is not an option"),
    ] {
        let failures = machine_ir_failures(test, UNUSED_SUM, "; check: entry");
        assert!(matches!(&failures[..], [only] if only.contains(reason)), "{test}: {failures:?}");
    }
}

#[test]
fn machine_ir_that_its_step_cannot_take_is_located() {
    let allocated = "function \"f\": callable allocated {\nblock0():\n\
                     entry {ordered}\nreturn {ordered}\n}";
    for (test, function, line, reason) in [
        ("step select", UNUSED_SUM, "3: ", "the function is past `select`"),
        ("step wave", allocated, "3: ", "the function is past `wave`"),
        ("step dead-code", &UNUSED_SUM.replace("v_add_u32", "v_frob"), "6: ", "v_frob"),
    ] {
        let failures = machine_ir_failures(test, function, "; check: entry");
        let [only] = &failures[..] else { panic!("{failures:?}") };
        assert!(only.starts_with(line) && only.contains(reason), "{only}");
    }
}
