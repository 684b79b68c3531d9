//! Validates and prints a function in whichever form a pass has left it.

use super::Step;
use super::job::{Job, made};
use super::passes::Form;
use crate::mir;
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::listing;

impl Job<'_> {
    pub fn validate(&self, after: Step) -> Result<()> {
        let broken = |why: &str| Error::internal(format!("after `{}`, {why}", after.name()));
        let clif = || &*made(self.unit.as_ref()).function;
        match after.pass().gives {
            // CLIF is verified a module at a time, and finished code as it is encoded.
            Form::Clif | Form::Finished => Ok(()),
            Form::Legal => halfwave_legalize::check(clif(), &self.capabilities()),
            Form::Mir(_) => mir::validate(&self.workspace.mir)
                .map_err(|fault| broken(&fault.message).at_line(fault.line)),
            Form::Blocks => self.workspace.code.validate(self.target).map_err(|why| broken(&why)),
        }
    }

    pub fn text(&self, after: Step, quoted_name: &str) -> String {
        let clif = || &*made(self.unit.as_ref()).function;
        let assembly = |text: &str| format!("function {quoted_name}: {{\n{text}}}\n");
        match after.pass().gives {
            Form::Clif if after == Step::Uniformity => {
                let spreads = self.workspace.analyses.uniformity.describe(clif());
                halfwave_gpu_ir::print_function(clif()) + &spreads
            }
            Form::Clif | Form::Legal => halfwave_gpu_ir::print_function(clif()),
            Form::Mir(_) => self.workspace.mir.text(quoted_name),
            Form::Blocks => assembly(&self.workspace.code.text(self.target)),
            Form::Finished => assembly(&listing(&made(self.finished.as_ref()).insts, self.target)),
        }
    }
}
