//! Tests of the compiler as a whole: filetests in Cranelift's style, and random programs.
//!
//! [`run`] takes `.clif`, `.ll` and `.mir` files whose first lines say how to test them. [`differential`]
//! compiles random kernels. Both run the code on the simulator, after the static checker, and take
//! the reference evaluator as their oracle. `docs/filetests.md` describes the files.

mod case;
mod convention;
pub mod differential;
mod file;
mod listing;
mod literal;
mod runner;
pub mod simulate;
mod stray;
mod test_error;
mod test_output;
mod test_reference;
mod test_run;
mod wrapper;

pub use literal::is_near;
pub use runner::{FileReport, Report, Settings, find, run, run_file};
