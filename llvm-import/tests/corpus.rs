//! Every LLVM file of the corpus imports and verifies.

use std::path::{Path, PathBuf};

fn llvm_files(directory: &Path, found: &mut Vec<PathBuf>) {
    for entry in directory.read_dir().expect("the corpus is beside the workspace") {
        let path = entry.unwrap().path();
        if path.is_dir() {
            llvm_files(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "ll") {
            found.push(path);
        }
    }
}

#[test]
fn every_function_imports_and_verifies() {
    let mut files = Vec::new();
    llvm_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus"), &mut files);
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
