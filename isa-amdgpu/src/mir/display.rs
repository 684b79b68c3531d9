//! The text form of machine IR, for `--emit mir` and for reports of internal faults.

use super::{Block, Class, Exit, Function, Inst, Op, Operand, Place, Temp, Test};
use halfwave_machine_code::{self as mc, Extra, Part};
use std::fmt::{self, Display, Formatter};

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.place {
            Place::Undefined => f.write_str("undef"),
            Place::Temp(temp) => write!(f, "{temp}"),
            Place::Constant(bits) | Place::Fixed(mc::Operand::Literal(bits)) => {
                write!(f, "{bits:#x}")
            }
            Place::Fixed(mc::Operand::Sgpr(number)) => write!(f, "s{number}"),
            Place::Fixed(mc::Operand::Vgpr(number)) => write!(f, "v{number}"),
            Place::Fixed(mc::Operand::Special(name)) => write!(f, "{name:?}"),
            Place::Fixed(other) => match other.integer_value() {
                Some(value) => write!(f, "{value}"),
                None => write!(f, "{other:?}"),
            },
        }?;
        if self.dword > 0 {
            write!(f, "[{}]", self.dword)?;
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

impl Function {
    fn typed(&self, temp: Temp) -> String {
        match self.temps[temp] {
            Class::Half => format!("{temp}:half"),
            Class::Word => format!("{temp}:v"),
            Class::Scalar(dwords) => format!("{temp}:s{dwords}"),
        }
    }

    /// One instruction as text.
    pub fn display(&self, inst: &Inst) -> String {
        let by_convention = matches!(inst.op, Op::Entry | Op::Call | Op::Return);
        let operands = |operands: &[Operand], defined: bool| {
            let one = |operand: &Operand| match operand.temp() {
                Some(temp) if defined && operand.dword == 0 => self.typed(temp),
                _ => operand.to_string(),
            };
            list(operands.chunk_by(|a, b| a.slot == b.slot && !by_convention).map(|tuple| {
                match tuple {
                    [only] if by_convention && only.slot != Op::CALLEE => {
                        format!("{}@{}", one(only), only.slot)
                    }
                    [only] if only.slot == Operand::TIED => format!("tied {}", one(only)),
                    [only] => one(only),
                    _ => format!("[{}]", list(tuple.iter().map(one))),
                }
            }))
        };
        let mut text = operands(self.defs(inst), true);
        text += if text.is_empty() { "" } else { " = " };
        text += &match inst.op {
            Op::Machine(opcode) => opcode.name().to_owned(),
            pseudo => format!("{pseudo:?}").to_lowercase(),
        };
        text += &format!(" {}", operands(self.uses(inst), false));
        let mods = inst.mods;
        let masks = [
            ("neg", mods.neg),
            ("abs", mods.abs),
            ("op_sel", mods.op_sel),
            ("clamp", mods.clamp.into()),
        ];
        let fields = masks
            .map(|(name, mask)| (name, i32::from(mask)))
            .into_iter()
            .chain([("imm", mods.imm)]);
        text.extend(
            fields.filter(|field| field.1 != 0).map(|(name, value)| format!(" {name}:{value}")),
        );
        if mods.extra != Extra::None {
            text += &format!(" {:?}", mods.extra);
        }
        text.trim_end().to_owned()
    }

    fn write_exit(&self, f: &mut Formatter<'_>, block: &Block) -> fmt::Result {
        match block.exit {
            Exit::Return => Ok(()),
            Exit::Jump(target) => {
                let scalars = block.scalar_args.iter().map(|&temp| Operand::from(temp));
                writeln!(
                    f,
                    "    jump {target}({})",
                    list(block.vector_args.iter().copied().chain(scalars))
                )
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

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, block) in self.blocks.iter() {
            let params = block.vector_params.iter().chain(&block.scalar_params);
            writeln!(f, "{id}({}):", list(params.map(|&temp| self.typed(temp))))?;
            for inst in &block.insts {
                writeln!(f, "    {}", self.display(inst))?;
            }
            self.write_exit(f, block)?;
        }
        Ok(())
    }
}
