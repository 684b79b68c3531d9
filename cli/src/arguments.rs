//! The command line.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use halfwave_isa_amdgpu::{Compiler, Options, Pass, Passes, Step, Steps, UnknownStep};
use halfwave_machine_code::{Target, WaveSize};

/// Compiles Cranelift IR and LLVM IR to AMDGPU code objects, and runs them on a simulator
#[derive(Parser)]
#[command(name = "halfwave", version = halfwave_driver::BUILD)]
pub enum Command {
    /// Compile Cranelift IR or LLVM IR
    Compile(Compile),
    /// Run a kernel on the simulator or a GPU, and compare its buffers with their expected contents
    Run(Run),
    /// Look for missing waits and hazards in a code object
    Check {
        /// A linked code object, from any compiler, or - for standard input
        code_object: PathBuf,
        /// The code is for waves of 64, which an object without kernels does not say
        #[arg(long)]
        wave64: bool,
    },
    /// Run filetests
    Test(Test),
    /// Compare this machine's GPU with the simulator, and print a report. Nothing is sent anywhere
    Selftest,
    /// List the supported processors
    Targets,
}

#[derive(Args)]
pub struct Compile {
    /// A .clif, .ll or .bc file, or - for standard input
    pub input: PathBuf,
    /// Take what the input lacks from this LLVM IR, as text or bitcode; may be repeated
    #[arg(long, value_name = "FILE")]
    pub link: Vec<PathBuf>,
    /// A processor from `halfwave targets`, with any features, as in gfx942:xnack-
    #[arg(long)]
    pub target: Target,
    /// The output file, or - [default: INPUT's name with .hsaco for a code object, else -]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "code-object")]
    pub emit: Emit,
    /// The LDS that launches will add, which decides how many registers cost no occupancy
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    pub dynamic_lds: u32,
    /// Print each pass's time and each function's registers to standard error
    #[arg(long)]
    pub stats: bool,
    /// Print each function to standard error after these steps, separated by commas, or `all`
    #[arg(long, value_name = "STEP", value_delimiter = ',', value_parser = steps)]
    pub print_after: Vec<Steps>,
    /// Do the whole job N times from the text, for timing; only -o writes a result
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZeroU32>,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// A loadable HSA code object
    CodeObject,
    /// Assembly for llvm-mc
    Asm,
    /// The input as CLIF
    Clif,
    /// CLIF after optimisation
    Optimized,
    /// CLIF after legalization too
    Legalized,
    /// Machine IR before register allocation
    Mir,
    /// What the hint pass chose
    Hints,
}

#[derive(Args)]
pub struct Run {
    /// A .clif, .ll or .bc file, a linked code object from any compiler, or - for standard input
    pub input: PathBuf,
    /// Take what the input lacks from this LLVM IR, as text or bitcode; may be repeated
    #[arg(long, value_name = "FILE")]
    pub link: Vec<PathBuf>,
    /// The kernel's name, grid, arguments and expected results
    #[arg(long, value_name = "launch.json")]
    pub launch: PathBuf,
    /// The processor [default: one that the input names and the launch allows, or gfx1100]
    #[arg(long)]
    pub target: Option<Target>,
    /// Write each buffer afterwards to this folder, as argN.bin for the argument at place N
    #[arg(long, value_name = "FOLDER")]
    pub save: Option<PathBuf>,
    /// Run on the GPU, through the HIP runtime; it is then the default target
    #[arg(long, conflicts_with_all = ["seed", "perturb", "cycles"])]
    pub device: bool,
    /// Chooses the junk in registers and memory that nothing has written
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Let approximate instructions err as far as the hardware may
    #[arg(long)]
    pub perturb: bool,
    /// What to do about races, barriers that only some waves reach, and uninitialised LDS
    #[arg(long, value_name = "LEVEL", default_value = "warn", conflicts_with = "device")]
    pub sanitize: Sanitize,
    /// Report modelled cycles, and where they go
    #[arg(long)]
    pub cycles: bool,
    /// Model global memory as coming from DRAM, not from the second-level cache
    #[arg(long, requires = "cycles")]
    pub streaming: bool,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Sanitize {
    /// Do not look for them
    Off,
    /// Report them
    Warn,
    /// Report them, and fail
    Deny,
}

#[derive(Args)]
pub struct Test {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Run each file's `; run:` lines on this target, whatever targets it names
    #[arg(long)]
    pub target: Option<Target>,
    /// Rewrite the expected output in the files
    #[arg(long)]
    pub bless: bool,
    /// Only tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
}

/// How to compile.
#[derive(Args, Clone)]
#[command(next_help_heading = "Code generation")]
pub struct Tuning {
    /// Add a line table, for profilers and the simulator's errors
    #[arg(short = 'g')]
    line_table: bool,
    /// Allocate registers without the hint pass
    #[arg(long)]
    no_hints: bool,
    /// Run waves of 64 lanes on RDNA, as :wavefrontsize64+ does
    #[arg(long)]
    wave64: bool,
    /// Keep each workgroup on one compute unit (RDNA)
    #[arg(long)]
    cumode: bool,
    /// Switch off these optimisation passes, separated by commas
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    disable: Vec<Pass>,
    /// Skip these optional steps of the backend, separated by commas
    #[arg(long, value_name = "STEP", value_delimiter = ',', value_parser = optional_step)]
    skip: Vec<Step>,
    /// Switch off every optimisation pass
    #[arg(long)]
    no_optimize: bool,
    /// Run independent checkers between the passes
    #[arg(long)]
    validate: bool,
    /// How many threads compile a module's functions [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Tuning {
    /// `target`, with the features that the flags ask for.
    pub fn target(&self, mut target: Target) -> Target {
        if self.wave64 {
            target.wave = WaveSize::Wave64;
        }
        target.or_cumode(self.cumode)
    }

    pub fn with_line_table(&self) -> Self {
        Self { line_table: true, ..self.clone() }
    }

    pub fn compiler(&self, target: Target, print_after: Steps, dynamic_lds: u32) -> Compiler {
        let all = if self.no_optimize { Passes::NONE } else { Passes::ALL };
        let passes = self.disable.iter().fold(all, |passes, &pass| passes.without(pass));
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        let (hints, validate) = (!self.no_hints, self.validate);
        let skipped = self.skip.iter().copied().collect();
        let options = Options {
            hints,
            passes,
            threads,
            validate,
            skipped,
            print_after,
            line_table: self.line_table,
            dynamic_lds,
            ..Options::default()
        };
        Compiler::new(target, options)
    }
}

fn steps(name: &str) -> Result<Steps, UnknownStep> {
    if name == "all" { Ok(Steps::ALL) } else { name.parse().map(|step| Steps::NONE.with(step)) }
}

fn optional_step(name: &str) -> Result<Step, String> {
    let optional = || Step::ALL.iter().copied().filter(|step| step.is_optional());
    optional().find(|step| step.name() == name).ok_or_else(|| {
        format!(
            "the optional steps are {}",
            optional().map(Step::name).collect::<Vec<_>>().join(", ")
        )
    })
}
