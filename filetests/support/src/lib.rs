//! What tests and benchmarks need from outside the workspace: [LLVM's tools](llvm),
//! [two releases of its code generator](Peer) and [the corpus](corpus).
//! A missing tool or file is an error, never a reason to skip.
//!
//! It depends on no other crate of the workspace, so any of them can use it in tests.

pub mod corpus;
mod hazards;
pub mod llvm;
mod peer;

pub use hazards::llvm_hazards;
pub use peer::{Peer, triton_version};

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// Why a tool gave no output.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It could not be started.
    #[error("cannot run {program}: {cause}")]
    Missing {
        /// The tool's name.
        program: String,
        /// What the operating system said.
        cause: io::Error,
    },
    /// It ran, and failed.
    #[error("{program} failed: {complaint}")]
    Refused {
        /// The tool's name.
        program: String,
        /// What it printed.
        complaint: String,
    },
    /// A temporary file could not be written or read.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The result of running a tool.
pub type Result<T> = std::result::Result<T, Error>;

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two levels down")
}

/// The standard output of a command that must succeed.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    match command.output() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => {
            let printed = if output.stderr.is_empty() { output.stdout } else { output.stderr };
            let complaint = String::from_utf8_lossy(&printed).trim_end().to_owned();
            Err(Error::Refused { program, complaint })
        }
        Err(cause) => Err(Error::Missing { program, cause }),
    }
}

/// The same, with `input` as the standard input.
pub fn pipe(command: &mut Command, input: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_ref())?;
    file.rewind()?;
    run(command.stdin(file))
}

/// A folder in `target/tool-cache` that `fill` has filled for `key`, now or in an earlier run.
pub fn cached(key: impl Hash, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let cache = workspace().join("target/tool-cache");
    let folder = cache.join(format!("{:016x}", hasher.finish()));
    if !folder.exists() {
        fs::create_dir_all(&cache)?;
        let draft = tempfile::tempdir_in(cache)?;
        fill(draft.path())?;
        // This fails if another test has just filled the same folder.
        fs::rename(draft.path(), &folder)
            .or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(folder)
}

/// A test for each of the primary targets, which passes it to `$check`. `Target` must be in scope.
#[macro_export]
macro_rules! test_each_target {
    ($check:expr) => {
        $crate::test_each_target!($check;
            hawaii 0, gfx900 1, gfx906 2, gfx90a 3, gfx942 4, gfx950 5, gfx1030 6, gfx1100 7,
            gfx1201 8, gfx1100_wave64 9, gfx1201_wave64 10);
        const _: () = assert!(Target::PRIMARY.len() == 11);
    };
    ($check:expr; $($name:ident $index:literal),*) => {$(
        #[test]
        fn $name() {
            let target = Target::PRIMARY[$index];
            assert!(stringify!($name).starts_with(target.name()));
            $check(target);
        }
    )*};
}
