//! Finds test files, runs each one's tests on each of its targets, and reports.

use crate::case::Cases;
use crate::file::{Command, Failure, Language, Matching, Mode, TestFile, Text};
use crate::listing::Listing;
use crate::test_output::Rewrite;
use crate::{stray, test_error, test_output, test_reference, test_run};
use halfwave_gpu_ir::Module;
use halfwave_machine_code::Target;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

/// How to run filetests.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Only run each file's `; run:`, `; compare:` and `; dispatch:` lines, on this target.
    pub target: Option<Target>,
    /// Rewrite the stored text of `precise-output` tests instead of failing.
    pub bless: bool,
    /// Only run the files whose path contains this.
    pub filter: Option<String>,
}

/// The outcome of one file.
#[derive(Debug)]
pub struct FileReport {
    /// The file.
    pub path: PathBuf,
    /// Each failure, with the file, line, test and target in front.
    pub failures: Vec<String>,
    /// Whether the file was rewritten.
    pub blessed: bool,
}

/// The outcome of several files.
#[derive(Debug)]
pub struct Report {
    /// The files, by path.
    pub files: Vec<FileReport>,
}

impl Report {
    /// Whether some file ran, and none failed.
    pub fn passed(&self) -> bool {
        !self.files.is_empty() && self.files.iter().all(|file| file.failures.is_empty())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for failure in self.files.iter().flat_map(|file| &file.failures) {
            writeln!(f, "FAIL {}", failure.trim_end())?;
        }
        for file in self.files.iter().filter(|file| file.blessed) {
            writeln!(f, "blessed {}", file.path.display())?;
        }
        let passed = self.files.iter().filter(|file| file.failures.is_empty()).count();
        write!(f, "{passed} of {} files passed", self.files.len())
    }
}

/// Runs the files that `paths` name or contain, in parallel.
pub fn run(paths: &[PathBuf], settings: &Settings) -> io::Result<Report> {
    let mut files = find(paths)?;
    files.retain(|path| {
        settings.filter.as_ref().is_none_or(|filter| path.to_string_lossy().contains(filter))
    });
    let files = files.par_iter().map(|path| run_file(path, settings)).collect::<io::Result<_>>()?;
    Ok(Report { files })
}

/// The files that `paths` name, and the test files in the folders among them, sorted.
pub fn find(paths: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let (mut pending, mut files) = (paths.to_vec(), Vec::new());
    while let Some(path) = pending.pop() {
        if !path.is_dir() {
            files.push(path);
            continue;
        }
        for entry in fs::read_dir(&path).map_err(naming(&path))? {
            let entry = entry?;
            if entry.file_type()?.is_dir() || Language::of(&entry.path()).is_some() {
                pending.push(entry.path());
            }
        }
    }
    files.sort();
    files.dedup();
    Ok(files)
}

fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Runs one file.
pub fn run_file(path: &Path, settings: &Settings) -> io::Result<FileReport> {
    let text = fs::read_to_string(path).map_err(naming(path))?;
    let language = Language::of(path)
        .ok_or_else(|| naming(path)(io::Error::other("a test is a .clif, .ll or .mir file")))?;
    let file = TestFile::new(language, &text);
    let mut run = FileRun {
        path,
        file: &file,
        bless: settings.bless,
        failures: Vec::new(),
        rewrites: Vec::new(),
    };
    if let Err(failure) = run.all(settings.target) {
        run.report("", vec![failure]);
    }
    let blessed = !run.rewrites.is_empty();
    if blessed {
        fs::write(path, test_output::rewritten(&file, run.rewrites)).map_err(naming(path))?;
    }
    Ok(FileReport { path: path.into(), failures: run.failures, blessed })
}

struct FileRun<'a> {
    path: &'a Path,
    file: &'a TestFile<'a>,
    bless: bool,
    failures: Vec<String>,
    rewrites: Vec<Rewrite>,
}

impl FileRun<'_> {
    fn report(&mut self, test: &str, failures: Vec<Failure>) {
        let path = self.path.display();
        self.failures.extend(
            failures
                .iter()
                .map(|Failure { line, message }| format!("{path}:{line}: {test}{message}")),
        );
    }

    fn report_on(&mut self, command: &Command, target: Target, failures: Vec<Failure>) {
        self.report(&format!("{} on {}: ", command.text, target.full_name()), failures);
    }

    /// Runs every test, and fails outright if the file is malformed.
    fn all(&mut self, only: Option<Target>) -> Result<(), Failure> {
        let file = self.file;
        let (commands, targets) = match only {
            Some(_) if file.language == Language::Mir => return Ok(()),
            Some(target) => (vec![Command::parse("run").expect("it is a test")], vec![target]),
            None => (file.commands()?, file.targets()?),
        };
        if only.is_none() {
            self.report("", stray::find(file, &commands, &targets));
        }
        if let (Language::Mir, [command]) = (file.language, &commands[..])
            && let Mode::Output(Text::After(step), matching) = command.mode
        {
            for &target in &targets {
                let listing = Listing::of_machine_ir(file, step, target, command.options)?;
                let failures = self.compare(&listing, matching, target);
                self.report_on(command, target, failures);
            }
            return Ok(());
        }
        // A file with errors has no module as a whole.
        let (errors, others): (Vec<_>, Vec<_>) =
            commands.into_iter().partition(|command| command.mode == Mode::Error);
        for command in &errors {
            for &target in &targets {
                self.report_on(command, target, test_error::run(file, target, command.options));
            }
        }
        if others.is_empty() { Ok(()) } else { self.test_module(&others, &targets) }
    }

    fn test_module(&mut self, commands: &[Command], targets: &[Target]) -> Result<(), Failure> {
        let module = &self.file.module()?;
        let runs = |command: &Command| matches!(command.mode, Mode::Run | Mode::Interpret);
        let cases = if commands.iter().any(runs) {
            Cases::of(self.file, module)?
        } else {
            Cases::default()
        };
        for command in commands {
            if command.mode == Mode::Interpret {
                self.report("interpret: ", test_run::interpret(module, &cases));
                continue;
            }
            for &target in targets {
                let failures = match command.mode {
                    Mode::Run => test_run::run(module, &cases, target, command.options),
                    _ => self
                        .check_text(command, module, target)
                        .unwrap_or_else(|failure| vec![failure]),
                };
                self.report_on(command, target, failures);
            }
        }
        Ok(())
    }

    fn check_text(
        &mut self,
        command: &Command,
        module: &Module,
        target: Target,
    ) -> Result<Vec<Failure>, Failure> {
        let Mode::Output(text, matching) = command.mode else {
            let listing = Listing::new(module, Text::Assembly, target, command.options)?;
            return Ok(test_reference::run(self.file, &listing, target));
        };
        Ok(self.compare(&Listing::new(module, text, target, command.options)?, matching, target))
    }

    fn compare(&mut self, listing: &Listing, matching: Matching, target: Target) -> Vec<Failure> {
        if matching == Matching::Filecheck {
            return test_output::filecheck(self.file, listing, target);
        }
        let (failures, rewrites): (Vec<_>, Vec<_>) =
            test_output::precise(self.file, listing, target).into_iter().unzip();
        if self.bless {
            self.rewrites.extend(rewrites);
            return Vec::new();
        }
        failures
    }
}
