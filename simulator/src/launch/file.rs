//! Reads `launch.json` and the files that it names into a [`Launch`].

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use halfwave_machine_code::{Target, TargetError};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::compare::{ElementType, Expectation};
use super::{Error, Launch, Parameter, Value};
use crate::Argument;

/// The most bytes that the `zeros` buffers of one launch may hold together.
const MAX_ZEROS: u64 = 1 << 30;
/// The same for the files that it names.
const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_JSON_BYTES: u64 = 4 << 20;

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
    bytes: Option<Vec<u8>>,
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
        let text = read_up_to(path, MAX_JSON_BYTES)
            .map_err(|cause| Error::Read { path: path.to_owned(), cause })?
            .ok_or_else(|| invalid(format!("the file has more than {MAX_JSON_BYTES} bytes")))?;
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
        let mut folder = Folder { path: path.parent().unwrap_or(path), bytes_read: 0 };
        let parameters = file.args.iter().enumerate().map(|(index, entry)| {
            entry.parameter(&mut folder).map_err(|cause| invalid(format!("args[{index}]: {cause}")))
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

/// A file's bytes, unless there are more than `most`.
fn read_up_to(path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize + 1);
    file.take(most + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= most).then_some(bytes))
}

/// Where the files of a launch are.
struct Folder<'a> {
    path: &'a Path,
    bytes_read: u64,
}

impl Folder<'_> {
    fn read(&mut self, name: &Path) -> Result<Vec<u8>, String> {
        let path = self.path.join(name);
        let failure = |cause: &dyn Display| format!("{}: {cause}", path.display());
        // Opening a pipe could wait for ever.
        if !fs::metadata(&path).map_err(|cause| failure(&cause))?.is_file() {
            return Err(failure(&"not a regular file"));
        }
        let too_much = format!("the files of a launch may hold {MAX_FILE_BYTES} bytes in all");
        let bytes = read_up_to(&path, MAX_FILE_BYTES - self.bytes_read)
            .map_err(|cause| failure(&cause))?
            .ok_or_else(|| failure(&too_much))?;
        self.bytes_read += bytes.len() as u64;
        Ok(bytes)
    }
}

/// Accepts an integer that fits `bits` bits as either a signed or an unsigned number.
fn fitting(value: i128, bits: u32) -> Result<i128, String> {
    if (-(1 << (bits - 1))..1 << bits).contains(&value) {
        Ok(value)
    } else {
        Err(format!("{value} does not fit in {bits} bits"))
    }
}

fn narrowed(value: f64) -> Result<f32, String> {
    let narrow = value as f32;
    if narrow.is_finite() { Ok(narrow) } else { Err(format!("{value:e} does not fit in an f32")) }
}

impl Entry {
    fn parameter(&self, folder: &mut Folder<'_>) -> Result<Parameter, String> {
        let compares = self.element.is_some() || self.rtol.is_some() || self.atol.is_some();
        if compares && self.expect.is_none() {
            return Err("`type`, `rtol` and `atol` need `expect`".into());
        }
        let value = self.value(folder)?;
        let expected = match (&self.expect, value.buffer_len()) {
            (Some(name), Some(len)) => Some(self.expectation(folder, name, len)?),
            (Some(_), None) => return Err("only a buffer can have `expect`".into()),
            (None, _) => None,
        };
        Ok(Parameter { value, expected })
    }

    fn value(&self, folder: &mut Folder<'_>) -> Result<Value, String> {
        let plain = |value: Result<Argument, String>| value.map(Value::Plain);
        let given = [
            self.buffer.as_ref().map(|name| folder.read(name).map(Value::Buffer)),
            self.zeros.map(|len| Ok(Value::Zeros(len as usize))),
            self.i32.map(|it| plain(fitting(it.into(), 32).map(|it| Argument::I32(it as i32)))),
            self.i64.map(|it| plain(fitting(it, 64).map(|it| Argument::I64(it as i64)))),
            self.f32.map(|it| plain(narrowed(it).map(Argument::F32))),
            self.f64.map(|it| plain(Ok(Argument::F64(it)))),
            self.bytes.clone().map(|it| plain(Ok(Argument::Bytes(it)))),
        ];
        let mut given = given.into_iter().flatten();
        let keys = "`buffer`, `zeros`, `i32`, `i64`, `f32`, `f64` and `bytes`";
        let only = given.next().filter(|_| given.next().is_none());
        only.unwrap_or_else(|| Err(format!("needs exactly one of {keys}")))
    }

    fn expectation(
        &self,
        folder: &mut Folder<'_>,
        name: &Path,
        len: usize,
    ) -> Result<Expectation, String> {
        let element = self.element.ok_or("`expect` needs `type`")?;
        let contents = folder.read(name)?;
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
