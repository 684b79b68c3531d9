//! Finds the inputs to measure.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use halfwave_machine_code::Target;
use halfwave_machine_code::object::CodeObject;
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
    /// Another compiler's code object, which takes the place of llc's.
    pub peer: Option<(Target, Vec<u8>)>,
}

impl Case {
    /// This case with halfwave given the front end's own text, if that lies beside it.
    pub fn with_raw_source(self) -> Option<Result<Self>> {
        let path = self.path.with_file_name(RAW_FILE);
        path.exists().then(|| Ok(Self { raw: Some(Source::read(&path)?), ..self }))
    }

    /// This case, if a peer's code object called `file_name` lies beside it.
    pub fn with_peer(self, file_name: &Path) -> Option<Result<Self>> {
        let path = self.path.with_file_name(file_name);
        (is_kernel(&self.path) && path.exists()).then(|| {
            let peer =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let target =
                CodeObject::parse(&peer).with_context(|| path.display().to_string())?.target;
            Ok(Self { name: folder_name(&self.path)?, peer: Some((target, peer)), ..self })
        })
    }

    pub fn runs_on(&self, target: Target) -> bool {
        let is_same = |other: &Target| (other.name(), other.wave) == (target.name(), target.wave);
        self.launch.as_ref().is_none_or(|launch| launch.holds_on(target))
            && self.peer.as_ref().is_none_or(|(peers, _)| is_same(peers))
    }

    pub fn dynamic_lds(&self) -> u32 {
        self.launch.as_ref().map_or(0, Launch::dynamic_lds)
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
    let name = if launch.is_some() { folder_name(path)? } else { last_part(path) };
    Ok(Case { path: path.to_owned(), name, source, launch, raw: None, peer: None })
}

fn folder_name(file: &Path) -> Result<String> {
    Ok(file.canonicalize()?.parent().map(last_part).unwrap_or_default())
}

fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
