//! Runs LLVM's tools, which must be installed.

use std::process::{Command, Output};

/// Runs a tool to its end, whatever its exit status.
pub fn try_tool(name: &str, arguments: &[&str]) -> Output {
    Command::new(name)
        .args(arguments)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {name}: {error}"))
}

/// Runs a tool that must succeed, and gives what it printed.
pub fn tool(name: &str, arguments: &[&str]) -> String {
    let output = try_tool(name, arguments);
    assert!(
        output.status.success(),
        "{name} {arguments:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A temporary directory that gives out paths as text.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }
}
