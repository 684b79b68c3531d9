//! Runs the peer, `llc-22 -O2`, and keeps its linked output under `target/`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use halfwave_machine_code::{Feature, Target};
use nix::sys::resource::UsageWho;
use tempfile::NamedTempFile;

use crate::cases::Case;
use crate::usage::{batch_size, cpu_seconds, least_of_rounds};

const LLC: &str = "llc-22";
const LINKER: &str = "ld.lld-22";
const BATCH_SECONDS: f64 = 0.15;

pub struct Llc {
    version: Vec<u8>,
    cache: PathBuf,
}

impl Llc {
    pub fn find() -> Result<Self> {
        let version = output(Command::new(LLC).arg("--version"))
            .context("install LLVM 22, or pass --no-llc")?;
        let cache = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/llc-cache");
        fs::create_dir_all(&cache)?;
        Ok(Self { version, cache })
    }

    /// The code object, linked unless it has shaders.
    pub fn compile(&self, case: &Case, target: Target) -> Result<Vec<u8>> {
        let mut hasher = DefaultHasher::new();
        (&self.version, &case.source.text, flags(case, target)).hash(&mut hasher);
        let cached = self.cache.join(format!("{:016x}.so", hasher.finish()));
        if !cached.exists() {
            let [object, linked] = [(); 2].map(|()| NamedTempFile::new_in(&self.cache));
            let (object, linked) = (object?, linked?);
            output(&mut command(case, target, object.path()))?;
            if has_shaders(case) {
                object.persist(&cached)?;
            } else {
                output(
                    Command::new(LINKER)
                        .arg("-shared")
                        .arg(object.path())
                        .arg("-o")
                        .arg(linked.path()),
                )?;
                linked.persist(&cached)?;
            }
        }
        Ok(fs::read(cached)?)
    }

    /// CPU seconds from text to object. Start-up is taken out by subtracting a single compilation
    /// from a run of several.
    pub fn seconds(&self, case: &Case, target: Target) -> Result<f64> {
        let object = NamedTempFile::new_in(&self.cache)?;
        let timed = |compilations: u32| {
            let mut llc = command(case, target, object.path());
            llc.arg(format!("-time-compilations={compilations}"));
            least_of_rounds(|| {
                cpu_seconds(UsageWho::RUSAGE_CHILDREN, || output(&mut llc).map(drop))
            })
        };
        let once = timed(1)?;
        let more = batch_size(once, BATCH_SECONDS);
        Ok((timed(1 + more)? - once) / f64::from(more))
    }
}

fn command(case: &Case, target: Target, object: &Path) -> Command {
    let mut llc = Command::new(LLC);
    llc.args(flags(case, target)).arg(&case.path).arg("-o").arg(object);
    llc
}

/// The HSA triple refuses shaders, and lld cannot link the relocations of the plain one.
fn has_shaders(case: &Case) -> bool {
    case.source.text.contains("amdgpu_ps")
}

fn flags(case: &Case, target: Target) -> Vec<String> {
    let mut flags =
        vec!["-O2".into(), "-filetype=obj".into(), format!("-mcpu={}", target.processor.name)];
    if has_shaders(case) {
        // These are the features that the HSA triple would have turned on.
        flags.extend(
            ["-mtriple=amdgcn", "-mattr=+flat-for-global,+unaligned-access-mode"].map(String::from),
        );
    } else {
        flags.push("-mtriple=amdgcn-amd-amdhsa".into());
    }
    let cumode = if target.cumode { Feature::On } else { Feature::Any };
    for (name, setting) in
        [("xnack", target.xnack), ("sramecc", target.sramecc), ("cumode", cumode)]
    {
        match setting {
            Feature::On => flags.push(format!("-mattr=+{name}")),
            Feature::Off => flags.push(format!("-mattr=-{name}")),
            Feature::Any | Feature::Unsupported => {}
        }
    }
    flags
}

/// What a command that succeeds prints.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let message = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{program} failed: {}",
        message.lines().next().unwrap_or_default()
    );
    Ok(output.stdout)
}
