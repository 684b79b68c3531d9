//! What a run measured, as it is saved.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::counts::{Counts, Metric};

/// The peer, unless another's code objects are given.
pub const LLC: &str = "llc";
/// Version 1 has no number and no peer, and its cycles are those of one wave alone.
const VERSION: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    #[serde(default = "first_version")]
    version: u32,
    /// The compiler whose figures are under `llc`.
    #[serde(default = "llc")]
    pub peer: String,
    /// The files of one target are together.
    pub files: Vec<File>,
}

fn first_version() -> u32 {
    1
}

fn llc() -> String {
    LLC.into()
}

/// One input on one target.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub target: String,
    /// Why halfwave did not compile it, or what was wrong with its results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why there are no figures for llc.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llc_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llc_seconds: Option<f64>,
    pub functions: Vec<Function>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub ours: Counts,
    pub without_hints: Counts,
    /// Empty if llc did not compile it.
    #[serde(default, skip_serializing_if = "Counts::is_empty")]
    pub llc: Counts,
}

impl File {
    /// llc's compile time over halfwave's, if both were timed.
    pub fn speedup(&self) -> Option<f64> {
        Some(self.llc_seconds? / self.seconds?)
    }
}

impl Run {
    pub fn new(peer: &str) -> Self {
        Self { version: VERSION, peer: peer.into(), files: Vec::new() }
    }

    /// Whether both runs mean the same by `metric`.
    pub fn agrees_on(&self, other: &Self, metric: Metric) -> bool {
        metric != Metric::Cycles || self.version == other.version
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| format!("cannot read the results in {}", path.display()))
    }

    /// One file to a line, so that saved runs compare well as text.
    pub fn to_json(&self) -> Result<String> {
        let files = self.files.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        let (peer, files) = (serde_json::to_string(&self.peer)?, files.join(",\n"));
        Ok(format!(
            "{{\"version\": {}, \"peer\": {peer}, \"files\": [\n{files}\n]}}\n",
            self.version
        ))
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.files.chunk_by(|a, b| a.target == b.target).map(|files| files[0].target.as_str())
    }

    pub fn files<'a>(&'a self, target: &'a str) -> impl Iterator<Item = &'a File> + Clone {
        self.files.iter().filter(move |file| file.target == target)
    }

    pub fn functions<'a>(&'a self, target: &'a str) -> impl Iterator<Item = &'a Function> + Clone {
        self.files(target).flat_map(|file| &file.functions)
    }
}
