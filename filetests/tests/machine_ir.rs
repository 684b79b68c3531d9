//! Machine IR reads back as it was printed, after every step that gives it.

use halfwave_isa_amdgpu::{Compiler, Options, Step, Steps, Target};
use std::path::Path;

#[test]
fn printed_machine_ir_reads_back() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests/run");
    let steps = Step::ALL.iter().copied().filter(|step| (Step::Select..Step::Lower).contains(step));
    let options = Options { print_after: steps.collect::<Steps>(), ..Options::default() };
    let mut functions = 0;
    let paths = halfwave_filetests::find(&[folder]).unwrap();
    for (path, target) in paths.iter().zip(Target::PRIMARY.into_iter().cycle()) {
        let text = std::fs::read_to_string(path).unwrap();
        let is_clif = path.extension().is_some_and(|extension| extension == "clif");
        let parse = if is_clif { halfwave_gpu_ir::parse } else { halfwave_llvm_import::import };
        let mut compiler = Compiler::new(target, options);
        // A file may be for other targets.
        if compiler.compile(parse(&text).unwrap()).is_err() {
            continue;
        }
        for printed in compiler.take_printed().split("; after ").skip(1) {
            let (step, function) = printed.split_once('\n').unwrap();
            let place = format!("{} on {target} after {step}", path.display());
            let again = compiler.run_step(function, None);
            let again = again.unwrap_or_else(|error| panic!("{place}: {error}\n{function}"));
            assert_eq!(again.trim(), function.trim(), "{place}");
            functions += 1;
        }
    }
    assert!(functions > 500, "{functions}");
}
