//! CPU time and memory, as the operating system accounts for them.

use anyhow::{Context, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// The user and system time, in seconds, that `who` takes during `work`.
pub fn cpu_seconds(who: UsageWho, work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let now =
        || getrusage(who).map(|usage| (usage.user_time() + usage.system_time()).num_microseconds());
    let start = now()?;
    work()?;
    Ok((now()? - start) as f64 / 1e6)
}

/// The most memory that this process has had resident, in bytes. `getrusage` would count that of
/// the process that started it too.
pub fn peak_bytes() -> Result<u64> {
    let status =
        std::fs::read_to_string("/proc/self/status").context("measuring memory needs Linux")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(1024 * peak.context("the kernel reports no peak memory")?.trim().parse::<u64>()?)
}

/// Timings are taken this many times and the least is kept, since disturbances only add time.
pub const ROUNDS: usize = 3;

pub fn least_of_rounds(mut timing: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..ROUNDS).try_fold(f64::INFINITY, |least, _| Ok(least.min(timing()?)))
}

/// How many runs of `seconds` each make a batch that is long enough to time.
pub fn batch_size(seconds: f64, batch_seconds: f64) -> u32 {
    (batch_seconds / seconds).clamp(1.0, 1000.0) as u32
}
