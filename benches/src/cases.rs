//! Finds the inputs to measure.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use halfwave_simulator::launch::Launch;

const LAUNCH_FILE: &str = "launch.json";
const RAW_FILE: &str = "raw.ll";
/// The name of the source in a folder with a launch file. Other sources there are left out.
const KERNEL: &str = "kernel";

/// The text of a module.
pub struct Source {
    pub text: String,
    pub is_llvm: bool,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let text =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { text, is_llvm: path.extension().is_some_and(|extension| extension == "ll") })
    }
}

pub struct Case {
    pub path: PathBuf,
    /// The file's name, or its folder's if it has a launch. It does not depend on the working directory.
    pub name: String,
    pub source: Source,
    pub launch: Option<Launch>,
    /// What halfwave is given instead of `source`.
    raw: Option<Source>,
}

impl Case {
    /// This case with halfwave given the front end's own text, if that lies beside it.
    pub fn with_raw_source(self) -> Option<Result<Self>> {
        let path = self.path.with_file_name(RAW_FILE);
        path.exists().then(|| Ok(Self { raw: Some(Source::read(&path)?), ..self }))
    }

    pub fn our_source(&self) -> &Source {
        self.raw.as_ref().unwrap_or(&self.source)
    }
}

/// The cases in these files and folders, or else the bundled ones.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Case>> {
    let bundled = [Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels")];
    let mut cases = Vec::new();
    for path in if paths.is_empty() { &bundled } else { paths } {
        visit(path, &mut cases)?;
    }
    Ok(cases)
}

fn visit(path: &Path, cases: &mut Vec<Case>) -> Result<()> {
    if !path.is_dir() {
        cases.push(read(path)?);
        return Ok(());
    }
    let entries = path.read_dir().with_context(|| format!("cannot list {}", path.display()))?;
    let mut entries = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    entries.sort();
    let runnable = path.join(LAUNCH_FILE).exists();
    for entry in entries {
        let is_source =
            entry.extension().is_some_and(|extension| extension == "ll" || extension == "clif");
        if entry.is_dir() || is_source && (!runnable || is_kernel(&entry)) {
            visit(&entry, cases)?;
        }
    }
    Ok(())
}

fn is_kernel(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem == KERNEL)
}

fn read(path: &Path) -> Result<Case> {
    let source = Source::read(path)?;
    let launch_file =
        Some(path.with_file_name(LAUNCH_FILE)).filter(|file| is_kernel(path) && file.exists());
    let launch = launch_file.as_deref().map(Launch::read).transpose()?;
    let mut named = path.canonicalize()?;
    if launch.is_some() {
        named.pop();
    }
    let name = named.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Case { path: path.to_owned(), name, source, launch, raw: None })
}
