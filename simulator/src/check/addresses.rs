//! Follows the arithmetic on `s_getpc_b64` by which code computes where a jump or a call goes.

use halfwave_machine_code::{Flow, Inst, Opcode, Operand, OperandType, Reg};

use super::graph::Node;

/// Scalar registers whose values follow from `s_getpc_b64`.
#[derive(Default)]
pub struct KnownValues(Vec<(Reg, u32)>);

impl KnownValues {
    fn register(&self, reg: Reg) -> Option<u32> {
        self.0.iter().find(|known| known.0 == reg).map(|known| known.1)
    }

    fn value(&self, operand: Operand) -> Option<u64> {
        match operand.reg() {
            Some(reg) => self.register(reg).map(u64::from),
            None => operand.constant_value(OperandType::I32),
        }
    }

    /// The address in a pair of registers.
    pub fn pair(&self, operand: Operand) -> Option<u64> {
        let low = operand.reg()?;
        Some(u64::from(self.register(low)?) | u64::from(self.register(low.plus(1))?) << 32)
    }

    pub fn execute(&mut self, node: &Node) {
        let Inst { opcode, dsts, srcs, .. } = node.inst;
        let sum = || Some(self.value(srcs[0])? + self.value(srcs[1])?);
        let result = match opcode {
            Opcode::SGetpcB64 => Some(node.address + 4),
            Opcode::SAddU32 => sum(),
            Opcode::SSextI32I16 => self.value(srcs[0]).map(|bits| u64::from(bits as i16 as u32)),
            Opcode::SAddcU32 => {
                sum().zip(self.register(Reg::SCC)).map(|(sum, carry)| sum + u64::from(carry))
            }
            _ => None,
        };
        let calls = node.info().flow == Flow::Call;
        self.0.retain(|known| !calls && !node.writes.iter().any(|span| span.contains(known.0)));
        if let (Some(result), Some(low)) = (result, dsts[0].reg()) {
            let high = if opcode == Opcode::SGetpcB64 { low.plus(1) } else { Reg::SCC };
            self.0.push((low, result as u32));
            self.0.extend((opcode != Opcode::SSextI32I16).then_some((high, (result >> 32) as u32)));
        }
    }
}
