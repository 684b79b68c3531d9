//! Text in LLVM's syntax to instructions.
//!
//! A [`statement`] is read without knowing its opcode. Its [`mnemonic`] then gives an opcode and the
//! forms to try, in the order of LLVM's assembler. The first form wins in which the [`modifiers`] and
//! [`operands`] make a valid instruction.

mod constant;
mod mnemonic;
mod modifiers;
mod operands;
mod scanner;
mod statement;
mod symbolic;

use self::scanner::Scanner;
use self::statement::Statement;
use crate::{Form, Inst, Misfit, Target};

const MAX_TEXT_BYTES: usize = 1 << 20;

/// Assembly that gives no valid instructions.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct AssemblyError {
    /// Bytes from the start of the text.
    pub offset: usize,
    /// What is wrong there, in one line.
    pub cause: String,
}

type Parsed<T = ()> = Result<T, AssemblyError>;

fn error(offset: usize, cause: impl Into<String>) -> AssemblyError {
    AssemblyError { offset, cause: cause.into() }
}

/// Reads one instruction, or one VOPD pair, from each line of `text` that holds more than a comment.
///
/// Each instruction passes [`Inst::validate`] and [`Inst::fits_constant_bus`]. Whether the halves
/// of a pair suit each other is left to [`encode`](crate::encode). Labels, symbols and directives
/// are refused, and so is a text of over 1 MiB or an expression nested over 32 deep.
///
/// ```
/// use halfwave_machine_code::{Form, Target, parse_assembly};
///
/// let code = parse_assembly("v_add_f32 v0, v1, -v2 ; needs VOP3", Target::GFX1100)?;
/// assert_eq!(code[0].form, Form::Long);
/// # Ok::<(), halfwave_machine_code::AssemblyError>(())
/// ```
pub fn parse_assembly(text: &str, target: Target) -> Result<Vec<Inst>, AssemblyError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(error(0, format!("the assembly is longer than {MAX_TEXT_BYTES} bytes")));
    }
    let mut code = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        let comment = [line.find(';'), line.find("//")].into_iter().flatten().min();
        let statements = &line[..comment.unwrap_or(line.len())];
        let read = |text, start, half| {
            Statement::read(Scanner::new(text, start), target)?.instruction(half, target)
        };
        match statements.split_once("::") {
            Some((x, y)) => {
                code.push(read(x, start, Some(Form::DualX))?);
                code.push(read(y, start + x.len() + "::".len(), Some(Form::DualY))?);
            }
            None if statements.trim().is_empty() => {}
            None => code.push(read(statements, start, None)?),
        }
        start += line.len() + 1;
    }
    Ok(code)
}

impl Statement<'_> {
    /// `half` is the statement's form if it is part of a VOPD pair.
    fn instruction(&self, half: Option<Form>, target: Target) -> Parsed<Inst> {
        let (opcode, forms) = self.resolve_mnemonic(half, target)?;
        let name = self.mnemonic;
        // The last form is the most general, so its complaint is the one to give.
        let mut outcome =
            Err(error(self.offset, format!("`{name}` lacks this form on {}", target.name())));
        for form in forms {
            outcome = outcome.or_else(|_| self.complete(Inst::new(opcode).with_form(form), target));
        }
        outcome
    }

    fn complete(&self, mut inst: Inst, target: Target) -> Parsed<Inst> {
        self.apply_modifiers(&mut inst, target)?;
        self.apply_operands(&mut inst, target)?;
        let misfit = match inst.validate(target) {
            Ok(()) if inst.fits_constant_bus(target) => return Ok(inst),
            Ok(()) => Misfit::ConstantBus,
            Err(misfit) => misfit,
        };
        Err(error(self.offset, format!("`{}`: {misfit}", self.mnemonic)))
    }
}
