//! The test corpus, which lies in `../shared` beside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folders of runnable cases. Each case is a folder with a `kernel.ll` and a `launch.json`.
pub const RUNNABLE: [&str; 2] = ["kernels", "pitfalls"];
/// The folders of modules that have no launch.
pub const MODULES: [&str; 2] = ["llvm-tests", "mission"];

/// Triton writes a kernel's path into the message of an assertion, and so into its code. With this,
/// Python finds the kernels by a path that does not say where the corpus is.
const SAME_PATH_EVERYWHERE: [(&str, &str); 2] =
    [("PYTHONSAFEPATH", "1"), ("PYTHONPATH", "/proc/self/cwd")];

pub(crate) fn shared() -> PathBuf {
    crate::workspace().with_file_name("shared")
}

/// A file or folder of the corpus.
pub fn path(relative: impl AsRef<Path>) -> PathBuf {
    shared().join("corpus").join(relative)
}

/// The LLVM IR in these folders of the corpus, sorted: each `.ll` file, and each case's
/// `kernel.ll`. It panics if a folder is missing.
pub fn sources(folders: &[&str]) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for folder in folders.iter().map(path) {
        let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
        for entry in entries.unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
            let path = entry.path();
            if path.is_dir() {
                sources.push(path.join("kernel.ll"));
            } else if path.extension().is_some_and(|extension| extension == "ll") {
                sources.push(path);
            }
        }
    }
    sources.sort();
    sources
}

/// The LLVM IR of [`RUNNABLE`] and [`MODULES`], and each kernel's unoptimised text if it has one.
pub fn llvm_files() -> Vec<PathBuf> {
    let mut files = sources(&[RUNNABLE, MODULES].concat());
    let unoptimised = files.iter().filter(|path| path.ends_with("kernel.ll"));
    let unoptimised = unoptimised.map(|path| path.with_file_name("raw.ll"));
    files.extend(unoptimised.filter(|path| path.exists()).collect::<Vec<_>>());
    files
}

/// The folder of the production kernels that Triton compiles for `processor`, or of those that the
/// script `cases` puts in their place.
pub fn production(processor: &str, cases: Option<&Path>) -> crate::Result<PathBuf> {
    let scripts = ["generate", "kernels.py", "cases.py"].map(|it| path("production").join(it));
    let texts = scripts.iter().map(PathBuf::as_path).chain(cases).map(fs::read);
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    let key = (crate::triton_version()?, processor, texts, SAME_PATH_EVERYWHERE);
    let fill = |folder: &Path| {
        let mut generate = Command::new("python3");
        generate.current_dir(path("production")).envs(SAME_PATH_EVERYWHERE);
        generate.args([&scripts[0], folder]).arg(processor);
        generate.args(cases.into_iter().flat_map(|it| [Path::new("--cases"), it]));
        crate::run(&mut generate).map(drop)
    };
    Ok(crate::cached(key, fill)?.join(processor))
}
