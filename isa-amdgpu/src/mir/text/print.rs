//! Writes machine IR as text that [`parse`](super::parse) reads back.

use super::{attributes, keyword};
use crate::mir::{Bank, Block, Class, Exit, Function, Inst, Op, Operand, Place, Role, Temp, Test};
use halfwave_gpu_ir::FunctionKind;
use halfwave_machine_code::object::Referent;
use halfwave_machine_code::{self as mc, OperandType, Part};
use std::fmt::{self, Display, Formatter};

impl Display for Bank {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "s",
            Self::Vector => "v",
            Self::Accumulator => "a",
        })
    }
}

impl Display for Class {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.size {
            1 => f.write_str("half"),
            2 => write!(f, "{}", self.bank),
            size => write!(f, "{}{}", self.bank, size / 2),
        }
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Slot(position) => write!(f, "{position}"),
            Self::Pinned(bank, number) => write!(f, "{bank}{number}"),
            Self::Preloaded(dword) => write!(f, "preloaded{dword}"),
            Self::Input(input) => f.write_str(&keyword(input)),
            other => f.write_str(&keyword(other)),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Machine(opcode) => f.write_str(opcode.name()),
            Self::Address(Referent::Function(index)) => write!(f, "address.function.{index}"),
            Self::Address(Referent::Data(index)) => write!(f, "address.data.{index}"),
            Self::Gws(opcode) => write!(f, "gws.{}", opcode.name()),
            Self::WriteBack(scope) => write!(f, "write_back.{}", scope.name()),
            Self::Invalidate(scope) => write!(f, "invalidate.{}", scope.name()),
            Self::Wait(mc::Accesses { loads, stores, lds }) => {
                let kinds = [(true, "wait"), (loads, ".loads"), (stores, ".stores"), (lds, ".lds")];
                kinds.iter().filter(|kind| kind.0).try_for_each(|kind| f.write_str(kind.1))
            }
            other => f.write_str(&keyword(other)),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.place {
            Place::Undefined => f.write_str("undef"),
            Place::Temp(temp) => write!(f, "{temp}"),
            Place::Constant(bits) => write!(f, "#{bits:#x}"),
            Place::Fixed(mc::Operand::None) => f.write_str("off"),
            Place::Fixed(mc::Operand::Literal(bits)) => write!(f, "{bits:#x}"),
            Place::Fixed(mc::Operand::Sgpr(number)) => write!(f, "s{number}"),
            Place::Fixed(mc::Operand::Vgpr(number)) => write!(f, "v{number}"),
            Place::Fixed(mc::Operand::Agpr(number)) => write!(f, "a{number}"),
            Place::Fixed(mc::Operand::Special(name)) => f.write_str(&keyword(name)),
            Place::Fixed(inline) if let Some(value) = inline.integer_value() => {
                write!(f, "{value}")
            }
            Place::Fixed(inline) => {
                let bits = inline.constant_value(OperandType::F32).unwrap_or_default();
                write!(f, "{:?}", f32::from_bits(bits as u32))
            }
        }?;
        if self.dword > 0 {
            write!(f, ".{}", self.dword)?;
        }
        f.write_str(match self.part {
            Part::Whole => "",
            Part::Low => ".l",
            Part::High => ".h",
        })
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The words that are not empty, with spaces between.
fn phrase(words: impl IntoIterator<Item = String>) -> String {
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Function {
    /// The function as text, under a name that is quoted already.
    pub fn text(&self, quoted_name: &str) -> String {
        let kind = match self.outline.kind {
            FunctionKind::Kernel(_) => "kernel".into(),
            other => keyword(other),
        };
        let header = [format!("function {quoted_name}:"), kind, keyword(self.phase)];
        let attributes = attributes::write(attributes::OF_FUNCTION, self);
        format!("{} {{\n{self}}}\n", phrase(header.into_iter().chain(attributes)))
    }

    /// One instruction as text.
    pub fn display(&self, inst: &Inst) -> String {
        let (results, attributes) = (self.defs(inst), attributes::write(attributes::OF_INST, inst));
        phrase([
            self.display_operands(results, true),
            if results.is_empty() { "" } else { "=" }.into(),
            inst.op.to_string(),
            self.display_operands(self.uses(inst), false),
            if attributes.is_empty() { "".into() } else { format!("{{{}}}", phrase(attributes)) },
        ])
    }

    fn typed(&self, temp: Temp) -> String {
        format!("{temp}:{}", self.temps[temp])
    }

    /// Slots go without saying where they ascend.
    fn display_operands(&self, operands: &[Operand], are_results: bool) -> String {
        let one = |operand: &Operand| match operand.temp() {
            Some(temp) if are_results => format!("{operand}:{}", self.temps[temp]),
            _ => operand.to_string(),
        };
        let (mut items, mut next_slot) = (Vec::new(), 0);
        for tuple in operands.chunk_by(|a, b| a.role == b.role) {
            let text = match tuple {
                [only] => one(only),
                _ => format!("[{}]", list(tuple.iter().map(one))),
            };
            match tuple[0].role.slot().filter(|&slot| slot >= next_slot) {
                Some(slot) => {
                    items.extend((next_slot..slot).map(|_| "_".into()).chain([text]));
                    next_slot = slot + 1;
                }
                None => items.push(format!("{text}@{}", tuple[0].role)),
            }
        }
        list(items)
    }

    fn write_exit(&self, f: &mut Formatter<'_>, block: &Block) -> fmt::Result {
        match block.exit {
            Exit::Return => Ok(()),
            Exit::Jump(target) => {
                let scalars = block.scalar_args.iter().map(|&temp| Operand::from(temp));
                let args = list(block.vector_args.iter().copied().chain(scalars));
                writeln!(f, "    jump {target}({args})")
            }
            Exit::Branch(test, targets) => {
                let test = match test {
                    Test::Compare(opcode, operands) => {
                        format!("{} {}", opcode.name(), list(operands))
                    }
                    Test::Uniform(mask) => format!("uniform {mask}"),
                    Test::Divergent(mask) => format!("divergent {mask}"),
                    Test::AnyActive => "any_active".to_owned(),
                };
                writeln!(f, "    branch ({test}) {}", list(targets))
            }
        }
    }
}

/// The blocks, without the function's header.
impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, block) in self.blocks.iter() {
            let params = block.vector_params.iter().chain(&block.scalar_params);
            let mark = if block.divergent_loop { " divergent_loop" } else { "" };
            writeln!(f, "{id}({}):{mark}", list(params.map(|&temp| self.typed(temp))))?;
            for inst in &block.insts {
                writeln!(f, "    {}", self.display(inst))?;
            }
            self.write_exit(f, block)?;
        }
        Ok(())
    }
}
