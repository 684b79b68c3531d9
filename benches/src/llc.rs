//! Runs the peer, `llc -O2`.

use std::process::Command;

use anyhow::Result;
use halfwave_machine_code::Target;
use halfwave_test_support::llvm::{Triple, link, llc, pipe_cached};
use halfwave_test_support::run;
use nix::sys::resource::UsageWho;
use tempfile::NamedTempFile;

use crate::cases::Case;
use crate::usage::{batch_size, cpu_seconds, least_of_rounds};

const BATCH_SECONDS: f64 = 0.15;

/// The code object, linked unless it has shaders.
pub fn compile(case: &Case, target: Target) -> Result<Vec<u8>> {
    let object = pipe_cached(&mut command(case, target), &case.source.text)?;
    Ok(if has_shaders(case) { object } else { link(&object)? })
}

/// CPU seconds from text to object. Start-up is taken out by subtracting a single compilation
/// from a run of several.
pub fn seconds(case: &Case, target: Target) -> Result<f64> {
    let object = NamedTempFile::new()?;
    let timed = |compilations: u32| {
        let mut llc = command(case, target);
        llc.arg(format!("-time-compilations={compilations}"));
        llc.arg(&case.path).arg("-o").arg(object.path());
        least_of_rounds(|| cpu_seconds(UsageWho::RUSAGE_CHILDREN, || Ok(run(&mut llc).map(drop)?)))
    };
    let once = timed(1)?;
    let more = batch_size(once, BATCH_SECONDS);
    Ok((timed(1 + more)? - once) / f64::from(more))
}

fn command(case: &Case, target: Target) -> Command {
    if !has_shaders(case) {
        return llc(Triple::Hsa, target);
    }
    let mut command = llc(Triple::Bare, target);
    // These are the features that the HSA triple would have turned on.
    command.arg("-mattr=+flat-for-global,+unaligned-access-mode");
    command
}

/// The HSA triple refuses shaders, and lld cannot link the relocations of the plain one.
fn has_shaders(case: &Case) -> bool {
    case.source.text.contains("amdgpu_ps")
}
