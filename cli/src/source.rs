//! A module as text, in either language.

use std::path::Path;
use std::string::FromUtf8Error;

use halfwave_gpu_ir::{Error, Location, Module};

use crate::failure::Failure;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

pub struct Source<'a> {
    path: &'a Path,
    text: String,
    parser: fn(&str) -> Result<Module, Error>,
}

impl<'a> Source<'a> {
    /// The file's extension tells its language.
    pub fn new(path: &'a Path, mut bytes: Vec<u8>) -> Result<Self, Failure> {
        if bytes.starts_with(BITCODE_MAGIC) {
            let failure = Failure::in_file(path, "LLVM bitcode is not read");
            return Err(failure.with_help("llvm-dis turns it into text, and so does clang's -S"));
        }
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let parser = match extension.to_str() {
            Some("clif") => halfwave_gpu_ir::parse,
            Some("ll") => halfwave_llvm_import::import,
            _ => {
                let help = "name Cranelift IR .clif, and LLVM IR text .ll";
                return Err(Failure::in_file(path, "unknown kind of input").with_help(help));
            }
        };
        // An editor does not show the mark, so columns must not count it.
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        let text = String::from_utf8(bytes).map_err(|error| not_utf8(path, &error))?;
        Ok(Self { path, text, parser })
    }

    pub fn parse(&self) -> Result<Module, Failure> {
        let module = (self.parser)(&self.text).map_err(|error| self.refusal(&error))?;
        if module.symbols().next().is_none() {
            return Err(Failure::in_file(self.path, "the file exports no function or variable"));
        }
        Ok(module)
    }

    /// An error of the compiler, with the line that it is about.
    pub fn refusal(&self, error: &Error) -> Failure {
        Failure::in_source(self.path, &self.text, error)
    }
}

fn not_utf8(path: &Path, error: &FromUtf8Error) -> Failure {
    let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
    let mut lines = valid.rsplit(|&byte| byte == b'\n');
    let column = lines.next().map(|last| last.len() as u32 + 1);
    let location = Location { line: lines.count() as u32 + 1, column };
    let located = Error::syntax("the text is not UTF-8").with_help("save the file as UTF-8");
    Failure::in_source(path, &String::from_utf8_lossy(error.as_bytes()), &located.at(location))
}
