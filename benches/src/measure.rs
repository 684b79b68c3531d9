//! Compiles each case three ways, and counts, runs and times the code.

use std::collections::BTreeMap;
use std::io::{IsTerminal, stderr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anstream::println;
use anyhow::{Result, anyhow, ensure};
use halfwave_machine_code::{Target, listing};
use halfwave_simulator::{Options, Program};

use crate::cases::Case;
use crate::counts::{self, Metric};
use crate::llc;
use crate::ours::Halfwave;
use crate::results::{File, Function, Run};

type Functions = BTreeMap<String, counts::Function>;

pub struct Bench<'a> {
    /// What the other compiler is called.
    pub peer: &'a str,
    pub llc: bool,
    pub time: bool,
    pub cycles: bool,
    /// A function whose code is printed.
    pub show: Option<&'a str>,
}

impl Bench<'_> {
    pub fn run(&self, cases: &[Case], targets: &[Target]) -> Run {
        let mut run = Run::new(self.peer);
        let mut progress = Progress::new(cases.len() * targets.len());
        for &target in targets {
            for case in cases {
                progress.step(&case.name);
                if case.runs_on(target) {
                    let mut file = File {
                        name: case.name.clone(),
                        target: target.full_name(),
                        ..File::default()
                    };
                    let measure = || self.measure(case, target, &mut file);
                    // A crash is one file's failure, wherever the build lets it be caught.
                    let measured = catch_unwind(AssertUnwindSafe(measure))
                        .unwrap_or_else(|_| Err(anyhow!("halfwave panicked")));
                    file.error = measured.err().map(|error| format!("{error:#}"));
                    run.files.push(file);
                }
            }
        }
        run
    }

    fn measure(&self, case: &Case, target: Target, file: &mut File) -> Result<()> {
        let [mut hinted, mut unhinted] = [true, false].map(|hints| {
            let dynamic_lds = case.dynamic_lds();
            Halfwave::new(
                target,
                halfwave_isa_amdgpu::Options { hints, dynamic_lds, ..Default::default() },
            )
        });
        let mut theirs = self.measure_peer(case, target, file).unwrap_or_else(|error| {
            file.llc_error = format!("{error:#}").lines().next().map(String::from);
            Functions::new()
        });
        self.print(&theirs, self.peer, target);
        let (ours, verdict) = self.inspect(&hinted.compile(case.our_source())?, case, target)?;
        self.print(&ours, "halfwave", target);
        let (mut without_hints, unhinted_verdict) =
            self.inspect(&unhinted.compile(case.our_source())?, case, target)?;
        for (name, function) in ours {
            let counts = |functions: &mut Functions| {
                functions.remove(&name).map(|f| f.counts).unwrap_or_default()
            };
            let (llc, without_hints) = (counts(&mut theirs), counts(&mut without_hints));
            file.functions.push(Function { name, ours: function.counts, without_hints, llc });
        }
        file.seconds = self.time.then(|| hinted.seconds(case.our_source())).transpose()?;
        verdict.and(unhinted_verdict.map_err(|error| error.context("without hints")))
    }

    /// The peer's results are not judged: llc rounds some bf16 operations twice.
    fn measure_peer(&self, case: &Case, target: Target, file: &mut File) -> Result<Functions> {
        if let Some((_, elf)) = case.peer.as_ref().filter(|_| self.llc) {
            return Ok(self.inspect(elf, case, target)?.0);
        }
        if !self.llc || !case.source.is_llvm {
            return Ok(Functions::new());
        }
        let (functions, _) = self.inspect(&llc::compile(case, target)?, case, target)?;
        file.llc_seconds = self.time.then(|| llc::seconds(case, target)).transpose()?;
        Ok(functions)
    }

    /// The functions of a code object, and whether its launch gave the expected results.
    fn inspect(&self, elf: &[u8], case: &Case, target: Target) -> Result<(Functions, Result<()>)> {
        let mut functions = counts::functions(elf, target, case.dynamic_lds())?;
        let verdict = case.launch.iter().filter(|_| self.cycles).try_for_each(|launch| {
            let report = launch
                .run(&Program::load(elf)?, Options { model_cycles: true, ..Options::default() })?;
            if let Some((kernel, cycles)) =
                functions.get_mut(launch.kernel()).zip(report.stats.cycles)
            {
                kernel.counts.insert(Metric::Cycles, cycles);
                let share = report.profile.as_ref().and_then(|it| it.matrix_use_in_loops);
                kernel.counts.extend(share.map(|it| (Metric::MatrixUse, (100.0 * it) as u64)));
            }
            ensure!(
                report.passed(),
                "wrong results: {}",
                report.to_string().lines().next().unwrap_or_default()
            );
            Ok(())
        });
        Ok((functions, verdict))
    }

    fn print(&self, functions: &Functions, compiler: &str, target: Target) {
        if let Some((name, function)) = self.show.and_then(|name| functions.get_key_value(name)) {
            let insts: Vec<_> = function.insts.iter().map(|entry| entry.1).collect();
            println!(
                "; {name} on {}, by {compiler}\n{}",
                target.full_name(),
                listing(&insts, target)
            );
        }
    }
}

/// Reports on standard error: in place on a terminal, and now and then elsewhere.
struct Progress {
    done: usize,
    total: usize,
    in_place: bool,
    last_report: Instant,
}

impl Progress {
    const LOG_INTERVAL: Duration = Duration::from_secs(10);
    const CLEAR_LINE: &str = "\r\x1b[K";

    fn new(total: usize) -> Self {
        Self { done: 0, total, in_place: stderr().is_terminal(), last_report: Instant::now() }
    }

    fn step(&mut self, name: &str) {
        self.done += 1;
        if self.in_place {
            eprint!("{}[{}/{}] {name}\r", Self::CLEAR_LINE, self.done, self.total);
        } else if self.last_report.elapsed() >= Self::LOG_INTERVAL {
            self.last_report = Instant::now();
            eprintln!("[{}/{}] {name}", self.done, self.total);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.in_place {
            eprint!("{}", Self::CLEAR_LINE);
        }
    }
}
