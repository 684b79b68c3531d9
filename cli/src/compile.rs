//! `halfwave compile`.

use std::io::{IsTerminal, stdout};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use halfwave_driver::Language;
use halfwave_gpu_ir::{Module, Result as IrResult};
use halfwave_isa_amdgpu::{Compiled, Compiler, Stage, Steps};

use crate::arguments::{Compile, Emit};
use crate::failure::Failure;
use crate::source::Source;
use crate::{files, stats};

pub fn run(arguments: &Compile) -> Result<(), Failure> {
    let destination = destination(arguments)?;
    let source = Source::new(&arguments.input, files::read(&arguments.input)?, &arguments.link)?;
    let print_after = arguments.print_after.iter().fold(Steps::NONE, |all, &more| all.union(more));
    let compiler = arguments.tuning.compiler(
        arguments.tuning.target(arguments.target),
        print_after,
        arguments.dynamic_lds,
    );
    let mut job = Job { compiler, parsing: Duration::ZERO };
    let runs = arguments.repeat.map_or(1, NonZeroU32::get);
    let start = Instant::now();
    for _ in 1..runs {
        job.run(&source, arguments.emit)?;
    }
    let product = job.run(&source, arguments.emit)?;
    if arguments.stats {
        let mut report = stats::times(job.parsing, &job.compiler, start.elapsed(), runs);
        if let Product::Code(compiled) | Product::Assembly(compiled, _) = &product {
            report = format!("{report}\n{}", stats::resources(compiled));
        }
        files::print_to_stderr(&report);
    }
    let Some(path) = destination else { return Ok(()) };
    match product {
        Product::Code(compiled) => files::replace(&path, compiled.code_object()),
        Product::Assembly(_, text) | Product::Dump(text) => files::replace(&path, text.as_bytes()),
    }
}

fn destination(arguments: &Compile) -> Result<Option<PathBuf>, Failure> {
    let input = &arguments.input;
    let is_input = |output: &PathBuf| {
        let mut inputs = [input].into_iter().chain(&arguments.link).filter(|&path| path != "-");
        inputs.any(|path| path.is_file() && path.canonicalize().ok() == output.canonicalize().ok())
    };
    Ok(match &arguments.output {
        Some(output) if is_input(output) => {
            return Err(Failure::in_file(output, "the output would replace the input"));
        }
        Some(output) => Some(output.clone()),
        None if arguments.repeat.is_some() => None,
        None if arguments.emit == Emit::CodeObject && input != "-" => {
            let output = input.file_name().map(|name| Path::new(name).with_extension("hsaco"));
            if output.as_ref().is_some_and(is_input) {
                return Err(Failure::in_file(input, "the output would replace the input"));
            }
            output
        }
        None if arguments.emit == Emit::CodeObject && stdout().is_terminal() => {
            return Err(Failure::new("a code object is not for a terminal").with_help("give -o"));
        }
        None => Some("-".into()),
    })
}

/// What one run makes.
enum Product {
    Code(Compiled),
    Assembly(Compiled, String),
    /// The text of a stage before machine code.
    Dump(String),
}

/// A compiler, and the time spent on parsing for it.
struct Job {
    compiler: Compiler,
    parsing: Duration,
}

impl Job {
    fn run(&mut self, source: &Source, emit: Emit) -> Result<Product, Failure> {
        let start = Instant::now();
        let module = source.parse(self.compiler.target())?;
        self.parsing += start.elapsed();
        let product = self.translate(module, source.language, emit);
        files::print_to_stderr(&self.compiler.take_printed());
        product.map_err(|error| source.refusal(&error))
    }

    fn translate(&mut self, module: Module, language: Language, emit: Emit) -> IrResult<Product> {
        let stage = match emit {
            Emit::CodeObject => {
                return language.compile(&mut self.compiler, module).map(Product::Code);
            }
            Emit::Asm => {
                let compiled = language.compile(&mut self.compiler, module)?;
                let text = compiled.assembly();
                return Ok(Product::Assembly(compiled, text));
            }
            Emit::Clif => {
                halfwave_gpu_ir::verify(&module).map_err(|error| module.sources.explain(error))?;
                return Ok(Product::Dump(halfwave_gpu_ir::print(&module)));
            }
            Emit::Optimized => Stage::Optimized,
            Emit::Legalized => Stage::Legalized,
            Emit::Mir => Stage::Mir,
            Emit::Hints => Stage::Hints,
        };
        self.compiler.dump(module, stage).map(Product::Dump)
    }
}
