//! Reads `launch.json` and the files that it names into a [`Launch`].

use std::fs;
use std::path::{Path, PathBuf};

use halfwave_machine_code::{Target, TargetError};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::compare::{ElementType, Expectation};
use super::{Error, Launch, Parameter};
use crate::Argument;

/// The most bytes that the `zeros` buffers of one launch may hold together.
const MAX_ZEROS: u64 = 1 << 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a launch object")]
struct LaunchFile {
    kernel: String,
    workgroups: [u32; 3],
    workgroup_size: [u32; 3],
    #[serde(default)]
    dynamic_lds: u32,
    targets: Option<Vec<String>>,
    args: Vec<Entry>,
    #[serde(rename = "tags")]
    _tags: Option<IgnoredAny>,
    #[serde(rename = "producer")]
    _producer: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an argument object")]
struct Entry {
    buffer: Option<PathBuf>,
    zeros: Option<u32>,
    i32: Option<i64>,
    i64: Option<i128>,
    f32: Option<f64>,
    f64: Option<f64>,
    expect: Option<PathBuf>,
    #[serde(rename = "type")]
    element: Option<ElementType>,
    rtol: Option<f64>,
    atol: Option<f64>,
}

impl Launch {
    /// Reads a launch file. The files that it names are relative to its folder.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let invalid = |cause| Error::Invalid { path: path.to_owned(), cause };
        let text = fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let file: LaunchFile =
            serde_json::from_slice(text).map_err(|error| invalid(error.to_string()))?;
        let targets =
            file.targets.map(|names| names.iter().map(|name| name.parse::<Target>()).collect());
        let targets = targets
            .transpose()
            .map_err(|error: TargetError| invalid(format!("targets: {error}")))?;
        if file.args.iter().filter_map(|entry| entry.zeros).map(u64::from).sum::<u64>() > MAX_ZEROS
        {
            return Err(invalid(format!("the `zeros` buffers hold more than {MAX_ZEROS} bytes")));
        }
        let folder = path.parent().unwrap_or(path);
        let parameters = file.args.iter().enumerate().map(|(index, entry)| {
            entry.parameter(folder).map_err(|cause| invalid(format!("args[{index}]: {cause}")))
        });
        Ok(Self {
            parameters: parameters.collect::<Result<_, _>>()?,
            kernel: file.kernel,
            workgroups: file.workgroups,
            workgroup_size: file.workgroup_size,
            dynamic_lds: file.dynamic_lds,
            targets,
        })
    }
}

fn read_buffer(folder: &Path, name: &Path) -> Result<Vec<u8>, String> {
    let path = folder.join(name);
    fs::read(&path).map_err(|cause| format!("{}: {cause}", path.display()))
}

/// Accepts an integer that fits `bits` bits as either a signed or an unsigned number.
fn fitting(value: i128, bits: u32) -> Result<i128, String> {
    if (-(1 << (bits - 1))..1 << bits).contains(&value) {
        Ok(value)
    } else {
        Err(format!("{value} does not fit in {bits} bits"))
    }
}

impl Entry {
    fn parameter(&self, folder: &Path) -> Result<Parameter, String> {
        if self.expect.is_none()
            && (self.element.is_some() || self.rtol.is_some() || self.atol.is_some())
        {
            return Err("`type`, `rtol` and `atol` need `expect`".into());
        }
        let buffer = |contents: Vec<u8>| {
            let expected =
                self.expect.as_ref().map(|name| self.expectation(folder, name, contents.len()));
            Ok(Parameter::Buffer { expected: expected.transpose()?, contents })
        };
        let value = match (&self.buffer, self.zeros, self.i32, self.i64, self.f32, self.f64) {
            (Some(name), None, None, None, None, None) => {
                return buffer(read_buffer(folder, name)?);
            }
            (None, Some(len), None, None, None, None) => return buffer(vec![0; len as usize]),
            (None, None, Some(value), None, None, None) => {
                Argument::I32(fitting(value.into(), 32)? as i32)
            }
            (None, None, None, Some(value), None, None) => {
                Argument::I64(fitting(value, 64)? as i64)
            }
            (None, None, None, None, Some(value), None) if (value as f32).is_finite() => {
                Argument::F32(value as f32)
            }
            (None, None, None, None, Some(value), None) => {
                return Err(format!("{value:e} does not fit in an f32"));
            }
            (None, None, None, None, None, Some(value)) => Argument::F64(value),
            _ => {
                return Err(
                    "needs exactly one of `buffer`, `zeros`, `i32`, `i64`, `f32` and `f64`".into(),
                );
            }
        };
        match self.expect {
            Some(_) => Err("only a buffer can have `expect`".into()),
            None => Ok(Parameter::Value(value)),
        }
    }

    fn expectation(&self, folder: &Path, name: &Path, len: usize) -> Result<Expectation, String> {
        let element = self.element.ok_or("`expect` needs `type`")?;
        let contents = read_buffer(folder, name)?;
        let (rtol, atol) = (self.rtol.unwrap_or(0.0), self.atol.unwrap_or(0.0));
        if contents.len() != len {
            Err(format!(
                "{} has {} bytes, but the buffer has {len}",
                name.display(),
                contents.len()
            ))
        } else if !len.is_multiple_of(element.size()) {
            Err(format!("{len} bytes are not a whole number of {}-byte elements", element.size()))
        } else if rtol < 0.0 || atol < 0.0 {
            Err("`rtol` and `atol` cannot be negative".into())
        } else {
            Ok(Expectation { file: name.to_owned(), contents, element, rtol, atol })
        }
    }
}
