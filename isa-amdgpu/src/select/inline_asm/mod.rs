//! Inline assembly becomes machine IR, one instruction at a time.
//!
//! Each register that it names, through an operand or by number, stands for the piece that was last
//! written there. So its instructions are scheduled and allocated, and get their waits and hazard
//! fixes, as all others do. Only `m0` and EXEC stay physical.

mod instruction;
mod template;

use super::Selector;
use super::values::{Words, constant_pair};
use crate::mir::{Bank, Op, Operand, Place};
use cranelift_codegen::ir::{Inst, Value};
use halfwave_gpu_ir::analysis::sign_extend;
use halfwave_gpu_ir::{Assembly, Constraint, Error, Result};
use halfwave_machine_code::{self as mc, Accesses, Form, Special};
use rustc_hash::FxHashMap;
use template::{Binding, FreeRegisters};

/// What the registers of a statement hold.
#[derive(Clone, Default)]
struct Registers {
    pieces: FxHashMap<mc::Operand, Operand>,
    /// SCC, as a word.
    scc: Option<Operand>,
    has_written_m0: bool,
}

/// The registers of a tuple.
fn run_of(first: mc::Operand, count: u8) -> impl Iterator<Item = mc::Operand> {
    (0..count).map(move |offset| match first {
        mc::Operand::Sgpr(number) => mc::Operand::Sgpr(number + offset),
        mc::Operand::Vgpr(number) => mc::Operand::Vgpr(number + offset),
        mc::Operand::Agpr(number) => mc::Operand::Agpr(number + offset),
        mc::Operand::VCC if offset > 0 => mc::Operand::Special(Special::VccHi),
        other => other,
    })
}

impl Registers {
    fn read(&self, first: mc::Operand, count: u8) -> Words {
        let piece = |register| self.pieces.get(&register).copied().unwrap_or(Operand::UNDEFINED);
        run_of(first, count).map(piece).collect()
    }

    fn write(&mut self, first: mc::Operand, words: &[Operand]) {
        self.pieces.extend(run_of(first, words.len() as u8).zip(words.iter().copied()));
    }
}

impl Selector<'_> {
    pub(super) fn inline_assembly(&mut self, inst: Inst, is_volatile: bool) -> Result<()> {
        let (args, results) = (self.dfg.inst_args(inst), self.dfg.inst_results(inst));
        let assembly = &self.subject.plan.assembly[self.immediate(args[0]) as usize];
        let bindings = self.bind(assembly, results, &args[1..])?;
        let text = template::fill(&assembly.template, &bindings)?;
        let insts = mc::parse_assembly(&text, self.target)
            .map_err(|error| Error::unsupported(format!("in the inline assembly, {error}")))?;

        let mut registers = Registers::default();
        for (&arg, &binding) in args[1..].iter().zip(&bindings[results.len()..]) {
            self.pass_to_assembly(arg, binding, &mut registers);
        }
        if is_volatile {
            self.ordered(Op::Wait(Accesses::NONE));
        }
        let mut before_pair = None;
        for (position, inst) in insts.iter().enumerate() {
            // Both halves of a pair read before either writes.
            let sources = before_pair.take();
            before_pair = (inst.form == Form::DualX).then(|| registers.clone());
            let mut users = insts[position + 1..].iter().map(|later| later.opcode.info());
            let user = users.find(|info| info.reads_scc || info.writes_scc);
            let keeps_scc =
                inst.opcode.info().writes_scc && user.is_some_and(|info| info.reads_scc);
            let statement = instruction::Statement { inst, is_volatile, keeps_scc };
            self.translate(statement, sources.as_ref(), &mut registers).map_err(|reason| {
                let name = inst.opcode.mnemonic(self.target);
                Error::unsupported(format!("`{name}` cannot be in inline assembly: {reason}"))
            })?;
        }
        if registers.has_written_m0 {
            self.restore_m0();
        }
        for (&result, &binding) in results.iter().zip(&bindings) {
            let Binding::Registers(first, count) = binding else { continue };
            let words: Words = match first {
                mc::Operand::M0 => return Err(Error::unsupported("a result cannot be in `m0`")),
                _ => registers.read(first, count),
            };
            self.define(result, &words);
        }
        Ok(())
    }

    fn bind(
        &mut self,
        assembly: &Assembly,
        results: &[Value],
        args: &[Value],
    ) -> Result<Vec<Binding>> {
        let constraints = assembly.parse_constraints()?;
        let mut free =
            FreeRegisters::beside([&*assembly.template, &assembly.constraints], self.target);
        let mut bindings = Vec::<Binding>::new();
        let all = constraints.results.iter().chain(&constraints.arguments);
        for (&constraint, &value) in all.zip(results.iter().chain(args)) {
            let count = self.word_count(value) as u8;
            let misfit = || {
                Error::unsupported(format!(
                    "operand {} does not fit its constraint",
                    bindings.len()
                ))
            };
            let binding = match constraint {
                Constraint::Bank(letter) => {
                    free.take(template::bank(letter).ok_or_else(misfit)?, count)?
                }
                Constraint::Register(name) => template::named(name, count).ok_or_else(misfit)?,
                Constraint::Tied(result) => Some(bindings[result])
                    .filter(|tied| matches!(*tied, Binding::Registers(_, own) if own == count))
                    .ok_or_else(misfit)?,
                Constraint::Immediate => {
                    let mut words = self.words(value);
                    words.resize(2, Operand::ZERO);
                    let bits = constant_pair([words[0], words[1]]).filter(|_| count <= 2);
                    let bits = bits.ok_or_else(misfit)?;
                    Binding::Constant(sign_extend(bits, self.type_of(value).bits()))
                }
            };
            bindings.push(binding);
        }
        Ok(bindings)
    }

    fn pass_to_assembly(&mut self, arg: Value, binding: Binding, registers: &mut Registers) {
        let Binding::Registers(first, _) = binding else { return };
        let mut words = self.words(arg);
        for word in words.iter_mut().filter(|word| word.place != Place::Undefined) {
            *word = self.widened(*word);
            // A value that passes through unchanged still ends up in the bank that was asked for.
            *word = match Bank::of(first) {
                Some(Bank::Scalar) => self.in_scalar(*word),
                _ => self.in_vector(*word),
            };
        }
        if first == mc::Operand::M0 {
            self.set_m0(words[0]);
            registers.has_written_m0 = true;
        }
        registers.write(first, &words);
    }
}
