//! The errors of lowering, which goes on after one so that they are reported together.

use halfwave_gpu_ir::{Error, Errors, Result};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Report {
    errors: Vec<Error>,
    messages: FxHashSet<String>,
}

impl Report {
    /// Keeps `error` unless it says nothing new. Only then is it given its place, which is slow.
    #[cold]
    pub fn add(&mut self, error: Error, place: impl FnOnce(Error) -> Error) {
        let is_new = |error: &&Error| self.messages.insert(error.message().to_owned());
        if self.errors.len() < Error::MOST_REPORTED && error.all().filter(is_new).count() > 0 {
            self.errors.push(place(error));
        }
    }

    /// The errors, if any: those of the input in the order of its text, and then the libraries'.
    pub fn finish(mut self) -> Result<()> {
        let line = |error: &Error| error.location().map(|location| location.line);
        self.errors.sort_by(|a, b| (a.library(), line(a)).cmp(&(b.library(), line(b))));
        let mut errors = Errors::default();
        self.errors.into_iter().for_each(|error| errors.push(error));
        errors.finish()
    }
}
