//! What a run measured, as it is saved.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::counts::Counts;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// The files of one target are together.
    pub files: Vec<File>,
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
    pub fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| format!("cannot read the results in {}", path.display()))
    }

    /// One file to a line, so that saved runs compare well as text.
    pub fn to_json(&self) -> Result<String> {
        let files = self.files.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        Ok(format!("{{\"files\": [\n{}\n]}}\n", files.join(",\n")))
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
