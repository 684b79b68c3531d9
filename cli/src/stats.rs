//! The tables of `--stats`.

use std::time::Duration;

use halfwave_isa_amdgpu::{Compiled, Compiler};

/// The mean time of each pass over the runs.
pub fn times(parsing: Duration, compiler: &Compiler, total: Duration, runs: u32) -> String {
    let passes = [("parse", parsing)].into_iter().chain(compiler.timings());
    let rows = passes.chain([("total", total)]).map(|(name, time)| {
        let microseconds = 1e6 * time.as_secs_f64() / f64::from(runs);
        let share = 100.0 * time.div_duration_f64(total);
        format!("{name:<32}{microseconds:>14.1}{share:>7.1}%\n")
    });
    format!("{:<32}{:>14}{:>8}\n{}", "pass", "microseconds", "share", rows.collect::<String>())
}

/// What each function takes of the hardware.
pub fn resources(compiled: &Compiled) -> String {
    let heading = ["SGPRs", "VGPRs", "AGPRs", "LDS", "scratch", "waves", "bytes"].map(String::from);
    let line = |cells: [String; 7], name: &str| {
        format!("{} {}\n", cells.map(|cell| format!("{cell:>7} ")).concat(), name.escape_debug())
    };
    let rows = compiled.functions().iter().map(|f| {
        let bytes = f.code_bytes as u32;
        let counts = [f.sgprs, f.vgprs, f.agprs, f.lds_bytes, f.scratch_bytes, f.occupancy, bytes];
        line(counts.map(|count| count.to_string()), &f.name)
    });
    line(heading, "function") + &rows.collect::<String>()
}
