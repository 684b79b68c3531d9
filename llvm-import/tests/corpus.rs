//! Every LLVM file of the corpus imports and verifies.

use halfwave_test_support::corpus;

#[test]
fn every_function_imports_and_verifies() {
    let files = corpus::llvm_files();
    assert!(!files.is_empty());
    let mut failures = Vec::new();
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        let exported =
            text.lines().filter(|line| line.starts_with("define") && !line.contains("internal "));
        match halfwave_llvm_import::import(&text)
            .and_then(|module| halfwave_gpu_ir::verify(&module).and(Ok(module)))
        {
            Ok(module) => assert!(module.functions.len() >= exported.count(), "{}", path.display()),
            Err(error) => failures.push(format!("{}: {error}", path.display())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
