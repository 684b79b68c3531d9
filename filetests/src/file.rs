//! Reads a test file: its `test` lines, its targets, and the comments of each function.

use halfwave_gpu_ir::{Error, Function, FunctionId, Module};
use halfwave_isa_amdgpu::{Options, Stage, Step};
use halfwave_machine_code::Target;
use halfwave_optimize::Passes;
use std::ops::Range;
use std::path::Path;

pub(crate) const BOM: &str = "\u{feff}";

/// What went wrong, and the line that it belongs to, from 1.
#[derive(Debug)]
pub(crate) struct Failure {
    pub line: usize,
    pub message: String,
}

impl Failure {
    pub fn at(line: usize, message: impl ToString) -> Self {
        Self { line, message: message.to_string() }
    }

    /// A failure at the place of `error`, or else at the top of the file.
    pub fn of(error: Error) -> Self {
        Self::at(error.location().map_or(1, |location| location.line as usize), error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Clif,
    Llvm,
    Mir,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "clif" => Some(Self::Clif),
            "ll" => Some(Self::Llvm),
            "mir" => Some(Self::Mir),
            _ => None,
        }
    }

    /// The linked and verified module of `text`.
    pub fn read(self, text: &str) -> halfwave_gpu_ir::Result<Module> {
        let module = match self {
            Self::Clif => halfwave_gpu_ir::parse(text)?,
            Self::Llvm => halfwave_llvm_import::import(text)?,
            Self::Mir => return Err(Error::unsupported("machine IR can only have `test step`")),
        };
        halfwave_gpu_ir::verify(&module).map(|()| module)
    }
}

/// The targets of a file that checks text and names none.
const TEXT_TARGETS: [Target; 4] = [Target::HAWAII, Target::GFX900, Target::GFX942, Target::GFX1100];

/// What a `test` line asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Output(Text, Matching),
    Reference,
    Error,
    Interpret,
    Run,
}

/// Which text of a function is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Text {
    Of(Stage),
    After(Step),
    Assembly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Matching {
    Filecheck,
    Precise,
}

/// One `test` line.
pub(crate) struct Command<'a> {
    /// Its words after `test`.
    pub text: &'a str,
    pub mode: Mode,
    pub options: Options,
}

impl<'a> Command<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let mut words = text.split_whitespace();
        let output = |text| Mode::Output(text, Matching::Filecheck);
        let step = |name: &str| name.parse::<Step>().map_err(|error| error.to_string());
        let mut mode = match words.next().unwrap_or_default() {
            "optimize" => output(Text::Of(Stage::Optimized)),
            "legalize" => output(Text::Of(Stage::Legalized)),
            "mir" => output(Text::Of(Stage::Mir)),
            "hints" => output(Text::Of(Stage::Hints)),
            "step" => output(Text::After(step(words.next().unwrap_or_default())?)),
            "compile" => output(Text::Assembly),
            "reference" => Mode::Reference,
            "error" => Mode::Error,
            "interpret" => Mode::Interpret,
            "run" => Mode::Run,
            other => return Err(format!("`{other}` is not a kind of test")),
        };
        let mut options = Options { validate: true, ..Options::default() };
        for word in words {
            let number =
                |text: &str| text.parse().map(Some).map_err(|error| format!("`{word}`: {error}"));
            let pass = |name: &str| name.parse().map_err(|error| format!("`{word}`: {error}"));
            match (word.split_once('=').unwrap_or((word, "")), &mut mode) {
                (("precise-output", ""), Mode::Output(_, matching)) => {
                    *matching = Matching::Precise
                }
                (("no-hints", ""), _) => options.hints = false,
                (("no-optimize", ""), _) => options.passes = Passes::NONE,
                (("with", name), _) => options.passes = options.passes.with(pass(name)?),
                (("without", name), _) => options.passes = options.passes.without(pass(name)?),
                (("skip", name), _) if step(name)?.is_optional() => {
                    options.skipped = options.skipped.with(step(name)?)
                }
                (("vgprs", count), _) => options.vgpr_limit = number(count)?,
                (("sgprs", count), _) => options.sgpr_limit = number(count)?,
                _ => return Err(format!("`{word}` is not an option of this test")),
            }
        }
        Ok(Self { text, mode, options })
    }
}

/// A comment of a test file.
#[derive(Clone, Copy)]
pub(crate) struct Comment<'a> {
    pub line: usize,
    /// The processors that it is for, with commas between; none if it is for all.
    pub targets: Option<&'a str>,
    /// What follows the semicolon and the processors.
    pub text: &'a str,
}

impl<'a> Comment<'a> {
    fn of(line: usize, text: &'a str) -> Option<Self> {
        // A directive may have a comment after it.
        let (_, text) = text.split_once(';')?;
        let text = if text.starts_with('!') { text.split_once(';')?.1 } else { text }.trim();
        let names_targets =
            |(names, _): &(&str, &str)| names.split(',').all(|name| name.parse::<Target>().is_ok());
        Some(match text.split_once(": ").filter(names_targets) {
            Some((targets, text)) => Self { line, targets: Some(targets), text: text.trim_start() },
            None => Self { line, targets: None, text },
        })
    }

    pub fn is_for(&self, target: Target) -> bool {
        let is_same = |named: Target| (named.name(), named.wave) == (target.name(), target.wave);
        let names = |name: &str| name.parse().is_ok_and(is_same);
        self.targets.is_none_or(|targets| targets.split(',').any(names))
    }
}

pub(crate) struct TestFile<'a> {
    pub language: Language,
    pub text: &'a str,
    pub lines: Vec<&'a str>,
    /// The line numbers of what precedes the first function, and then of each function with all
    /// that follows it.
    pub sections: Vec<Range<usize>>,
}

impl<'a> TestFile<'a> {
    pub fn new(language: Language, text: &'a str) -> Self {
        let lines: Vec<_> = text.trim_start_matches(BOM).lines().collect();
        let keyword = if language == Language::Llvm { "define " } else { "function " };
        let headers = (1..).zip(&lines).filter(|(_, line)| line.trim_start().starts_with(keyword));
        let starts: Vec<_> = [1]
            .into_iter()
            .chain(headers.map(|(number, _)| number))
            .chain([lines.len() + 1])
            .collect();
        Self {
            language,
            text,
            lines,
            sections: starts.windows(2).map(|pair| pair[0]..pair[1]).collect(),
        }
    }

    /// The lines of a section, with their numbers.
    pub fn numbered(
        &self,
        section: &Range<usize>,
    ) -> impl Iterator<Item = (usize, &'a str)> + use<'a, '_> {
        section.clone().map(|number| (number, self.lines[number - 1]))
    }

    pub fn comments(
        &self,
        section: &Range<usize>,
    ) -> impl Iterator<Item = Comment<'a>> + use<'a, '_> {
        self.numbered(section).filter_map(|(number, line)| Comment::of(number, line))
    }

    /// The sections that start with a function.
    pub fn function_sections(&self) -> &[Range<usize>] {
        &self.sections[1..]
    }

    /// The `test` lines. In LLVM IR they are comments.
    pub fn commands(&self) -> Result<Vec<Command<'a>>, Failure> {
        let prefix = if self.language == Language::Llvm { "; test " } else { "test " };
        let lines = self
            .numbered(&self.sections[0])
            .filter_map(|(number, line)| Some((number, line.trim_start().strip_prefix(prefix)?)));
        let parse = |(number, text): (usize, &'a str)| {
            Command::parse(text.trim()).map_err(|message| Failure::at(number, message))
        };
        let commands: Vec<_> = lines.map(parse).collect::<Result<_, _>>()?;
        match commands.iter().filter(|command| matches!(command.mode, Mode::Output(..))).count() {
            _ if commands.is_empty() => {
                Err(Failure::at(1, format!("no line starts with `{prefix}`")))
            }
            0 | 1 => Ok(commands),
            _ => Err(Failure::at(1, "a file can check the output of only one stage")),
        }
    }

    /// The targets that the file names. Without any, results must hold on all the primary ones, and
    /// text on [`TEXT_TARGETS`].
    pub fn targets(&self) -> Result<Vec<Target>, Failure> {
        let mut targets = Vec::<Target>::new();
        for (number, line) in self.numbered(&self.sections[0]) {
            let Some(words) = line.trim_start().strip_prefix(";! target ") else { continue };
            let name = words.split_whitespace().nth(1).unwrap_or_default();
            let target = name.parse().map_err(|error| Failure::at(number, error))?;
            if targets.contains(&target) {
                return Err(Failure::at(number, format!("{name} is named twice")));
            }
            targets.push(target);
        }
        let checks_text =
            |command: &Command| matches!(command.mode, Mode::Output(..) | Mode::Error);
        Ok(match targets.is_empty() {
            true if self.commands()?.iter().any(checks_text) => TEXT_TARGETS.into(),
            true => Target::PRIMARY.into(),
            false => targets,
        })
    }

    pub fn module(&self) -> Result<Module, Failure> {
        if self.function_sections().is_empty() {
            return Err(Failure::at(1, "the file has no function"));
        }
        self.language.read(self.text).map_err(Failure::of)
    }

    /// The function of a section. The importer leaves out those that nothing uses.
    pub fn function<'m>(
        section: &Range<usize>,
        module: &'m Module,
    ) -> Option<(FunctionId, &'m Function)> {
        module.functions.iter().find(|(_, function)| function.line as usize == section.start)
    }
}
