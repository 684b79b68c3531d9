//! `--print-after` and `--skip`.

use super::{Folder, TWICE};
use halfwave_isa_amdgpu::Step;

const COMPILE: &str = "compile twice.ll --target gfx1100 --emit asm";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("twice.ll", TWICE);
    folder
}

fn printed_steps(stderr: &str) -> Vec<&str> {
    stderr.lines().filter_map(|line| line.strip_prefix("; after ")).collect()
}

#[test]
fn steps_are_printed_in_their_order_and_change_no_output() {
    let folder = folder();
    let plain = folder.run(COMPILE, 0);
    let printing = folder.run(&format!("{COMPILE} --print-after waits,select"), 0);
    assert_eq!(printed_steps(&printing.stderr), ["select", "waits"]);
    assert!(printing.stderr.contains("function \"twice\": callable selected {"));
    assert_eq!((plain.stdout, plain.stderr), (printing.stdout, String::new()));
}

#[test]
fn all_prints_every_step_that_runs() {
    let stderr = folder().run(&format!("{COMPILE} --print-after all --skip tidy"), 0).stderr;
    let run = Step::ALL.iter().filter(|&&step| step != Step::Tidy);
    assert_eq!(printed_steps(&stderr), run.map(|step| step.name()).collect::<Vec<_>>());
}

#[test]
fn steps_before_a_failure_are_printed() {
    let shader =
        "function %f(i32) {\n;! shader\nblock0(v0: i32):\nstore notrap v0, v0\nreturn\n}\n";
    let arguments = "compile shader.clif --target gfx900 --print-after select,layout";
    let stderr = Folder::new().write("shader.clif", shader).run(arguments, 1).stderr;
    let (printed, _) = stderr.split_once("a shader has no private memory").unwrap();
    assert_eq!(printed_steps(printed), ["select"]);
}

#[test]
fn a_skipped_step_leaves_its_work_undone() {
    let folder = folder();
    let has_delay = |arguments: &str| folder.run(arguments, 0).stdout.contains("s_delay_alu");
    assert!(has_delay(COMPILE) && !has_delay(&format!("{COMPILE} --skip delays")));
}

#[test]
fn the_example_runs_without_any_optional_step() {
    let optional = Step::ALL.iter().filter(|step| step.is_optional());
    let names = optional.map(|step| step.name()).collect::<Vec<_>>().join(",");
    Folder::new().run(&format!("run kernel.clif --launch launch.json --skip {names}"), 0);
}

#[test]
fn a_wrong_step_is_bad_usage_and_lists_the_right_ones() {
    let folder = folder();
    for option in ["--print-after frob", "--skip frob", "--skip waits", "--skip all"] {
        let stderr = folder.run(&format!("{COMPILE} {option}"), 2).stderr;
        assert!(stderr.contains("fold-clamps"), "{option}: {stderr}");
    }
}
