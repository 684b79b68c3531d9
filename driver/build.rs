//! Names the build, so that reports and caches can tell two apart.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{fs, io};

/// What decides the compiler's output, relative to this crate.
const SOURCES: [&str; 9] = [
    "src",
    "../gpu-ir/src",
    "../isa-amdgpu/src",
    "../legalize/src",
    "../llvm-import/src",
    "../machine-code/src",
    "../optimize/src",
    "../regalloc-hints/src",
    "../Cargo.lock",
];

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let mut entries: Vec<_> =
        path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash(entry, hasher))
}

fn commit() -> Option<String> {
    let output = Command::new("git").args(["rev-parse", "--short", "HEAD"]).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}

fn main() -> io::Result<()> {
    let (mut hasher, mut name) = (DefaultHasher::new(), env!("CARGO_PKG_VERSION").to_owned());
    // A published crate has no neighbours, and its version says everything.
    if SOURCES.iter().all(|source| Path::new(source).exists()) {
        for source in SOURCES {
            println!("cargo::rerun-if-changed={source}");
            hash(Path::new(source), &mut hasher)?;
        }
        let commit = commit().map(|commit| format!("commit {}, ", commit.trim()));
        name += &format!(" ({}sources {:016x})", commit.unwrap_or_default(), hasher.finish());
    }
    println!("cargo::rustc-env=HALFWAVE_BUILD={name}");
    Ok(())
}
