//! Asks LLVM where it would add a wait or a hazard fix, through the corpus's `llvm-hazards`.

use std::fmt::{Debug, Write};
use std::process::Command;

use crate::{Error, Result, corpus, llvm, workspace};

/// What LLVM would add to each of `assemblies`. The tool is slow to start, so it gets them as one file.
pub fn llvm_hazards(assemblies: &[String], target: impl Debug) -> Result<Vec<Vec<String>>> {
    let (mut joined, mut owners) = (String::new(), Vec::new());
    for (number, assembly) in assemblies.iter().enumerate() {
        let code = assembly.lines().take_while(|line| line.trim() != ".amdgpu_metadata");
        for line in code.map(|line| line.split(';').next().unwrap_or(line).trim()) {
            let line = match line.strip_suffix(':') {
                Some(label) if !label.starts_with(".L") => format!("f{}:", owners.len()),
                None if line.is_empty() || line.starts_with('.') => continue,
                _ => line.replace(".L", &format!(".L{number}_")),
            };
            _ = writeln!(joined, "{line}");
            owners.push(number);
        }
    }
    let file = tempfile::NamedTempFile::with_suffix(".s")?;
    std::fs::write(&file, joined)?;
    let (processor, features) = llvm::split_target(target);
    let mut command = Command::new(corpus::shared().join("tools/llvm-hazards"));
    command.arg(file.path()).arg(processor).arg(format!("--mattr={}", features.join(",")));
    let output =
        command.env("LLVM_BIN", workspace().join("filetests/support/llvm-bin")).output()?;

    let mut findings = vec![Vec::new(); assemblies.len()];
    let printed = String::from_utf8_lossy(&output.stdout);
    for line in printed.lines() {
        let place = line.split_once(".s:").and_then(|(_, rest)| rest.split_once(": "));
        let (number, finding) = place.expect("a finding starts with its file and line");
        let number: usize = number.parse().expect("the line is a number");
        findings[owners[number - 1]].push(finding.to_owned());
    }
    // It exits with 1 if it has findings.
    if output.status.code() != Some(i32::from(!printed.is_empty())) {
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        return Err(Error::Refused { program: "llvm-hazards".into(), complaint });
    }
    Ok(findings)
}
