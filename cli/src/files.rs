//! Reads inputs within a limit of size, and replaces outputs in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use crate::failure::Failure;

const MAX_INPUT_MIB: u64 = 128;

/// What messages call the input `path`.
pub fn name(path: &Path) -> &Path {
    if path == "-" { Path::new("<stdin>") } else { path }
}

/// The contents of a file, or for `-` of standard input.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let limit = MAX_INPUT_MIB << 20;
    let mut bytes = Vec::new();
    let mut read = || {
        if path == "-" {
            return io::stdin().lock().take(limit + 1).read_to_end(&mut bytes);
        }
        let file = File::open(path)?;
        bytes.reserve_exact(file.metadata()?.len().min(limit) as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)
    };
    read().map_err(|error| {
        Failure::new(format_args!("cannot read {}: {error}", name(path).display()))
    })?;
    if bytes.len() as u64 > limit {
        let message = format_args!("the limit for an input is {MAX_INPUT_MIB} MiB");
        return Err(Failure::in_file(name(path), message).with_help("split the module"));
    }
    Ok(bytes)
}

/// Writes to standard output. A reader that stops early is no failure.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format_args!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error. If that is closed, there is nowhere left to say so.
pub fn print_to_stderr(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

/// Gives the file these contents, or leaves it as it was. A link, a device or a pipe is written
/// through instead of being replaced, and `-` is standard output.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if path == "-" {
        return print(bytes);
    }
    let write = || {
        if path.symlink_metadata().is_ok_and(|entry| !entry.is_file()) {
            return fs::write(path, bytes);
        }
        let folder = path.parent().unwrap_or(path);
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| Failure::new(format_args!("cannot write {}: {error}", path.display())))
}
