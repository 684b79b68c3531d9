//! The trials of `trials.txt`, as kernels that make one word of three in each work-item.

use halfwave_simulator::{Argument, Arguments, Dispatch, Error, Machine};

const WORKGROUP_SIZE: u32 = 128;

/// What a trial shows, and so what its inputs are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Compiled code, on scattered words.
    Kernel,
    /// An operation on every bf16, which gives one. Any NaN will do for another.
    Bf16,
    /// One instruction, on operands that tell its readings apart.
    Probe,
}

pub struct Trial {
    pub name: &'static str,
    pub kind: Kind,
    /// LLVM IR that defines `%r`.
    body: &'static str,
}

/// Bits that have nothing to do with those of the next number.
fn scattered(number: u32) -> u32 {
    (0..2).fold(number + 1, |bits, _| (bits ^ bits >> 15).wrapping_mul(0x9e37_79b1))
}

impl Trial {
    pub fn all() -> impl Iterator<Item = Self> {
        include_str!("trials.txt").split("\n## ").skip(1).map(|text| {
            let (name, body) = text.split_once('\n').expect("a trial has a body");
            let kind = match name.split(':').next() {
                Some("kernel") => Kind::Kernel,
                Some("bf16") => Kind::Bf16,
                _ => Kind::Probe,
            };
            Self { name, kind, body }
        })
    }

    pub fn source(&self) -> String {
        include_str!("frame.ll").replace("; BODY", self.body)
    }

    fn work_items(&self) -> u32 {
        match self.kind {
            Kind::Kernel => 8 * WORKGROUP_SIZE,
            Kind::Bf16 => 16 << 16,
            Kind::Probe => WORKGROUP_SIZE,
        }
    }

    fn operands(&self, item: u32) -> [u32; 3] {
        let [a, b, c] = [0, 1, 2].map(|operand| scattered(3 * item + operand));
        match self.kind {
            Kind::Kernel => [a, b, c],
            // Half of the second operands are near the first, where sums cancel and round.
            Kind::Bf16 => {
                [a << 16 | item & 0xffff, if a >> 31 == 0 { b } else { item ^ b & 0x83ff }, c]
            }
            Kind::Probe => [item, b, c],
        }
    }

    pub fn run(&self, machine: &mut dyn Machine) -> Result<Vec<u32>, Error> {
        let operands = (0..self.work_items()).flat_map(|item| self.operands(item));
        let input = machine.allocate(&operands.flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
        let len = 4 * self.work_items() as usize;
        let output = machine.allocate_zeros(len)?;
        machine.dispatch(&Dispatch {
            kernel: "trial",
            workgroups: [self.work_items() / WORKGROUP_SIZE, 1, 1],
            workgroup_size: [WORKGROUP_SIZE, 1, 1],
            dynamic_lds: 0,
            arguments: Arguments::Typed(&[input, output].map(Argument::Pointer)),
        })?;
        let bytes = machine.read(output, len)?;
        Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    /// How many results differ, and the first.
    pub fn difference(&self, found: &[u32], simulated: &[u32]) -> Option<String> {
        let is_nan = |word: u32| self.kind == Kind::Bf16 && word & 0x7fff > 0x7f80;
        let pairs = found.iter().zip(simulated).zip(0..);
        let mut wrong = pairs.filter(|&((&a, &b), _)| a != b && !(is_nan(a) && is_nan(b)));
        let ((found, simulated), item) = wrong.next()?;
        let (count, all, operands) = (1 + wrong.count(), self.work_items(), self.operands(item));
        Some(format!("{count} of {all}; {operands:x?} gives {found:#x}, simulated {simulated:#x}"))
    }
}
