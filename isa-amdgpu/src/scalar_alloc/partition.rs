//! Shares out the SGPRs among single registers, pairs and quads.

use super::Registers;
use super::program::Program;
use crate::mir::{Bank, Class, Function, Op};
use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

pub(super) const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];
/// Registers of each class beyond the estimated peak, which spare regalloc2 some moves.
const SLACK: [usize; 3] = [2, 1, 0];

pub(super) fn dwords(class: RegClass) -> u8 {
    1 << class as u8
}

pub(super) fn class_of(class: Class) -> Option<RegClass> {
    CLASSES.into_iter().find(|&candidate| class == Class::scalar(dwords(candidate)))
}

pub(super) fn span(first: u8, dwords: u8) -> Registers {
    ((1 << dwords) - 1) << first
}

/// Takes the lowest aligned tuple out of `free`.
pub(super) fn take(free: &mut Registers, dwords: u8) -> Option<u8> {
    let lowest = (free.trailing_zeros() as u8).next_multiple_of(dwords.min(4));
    let first = (lowest..Registers::BITS as u8 - dwords)
        .step_by(dwords.min(4).into())
        .find(|&first| span(first, dwords) & !*free == 0)?;
    *free &= !span(first, dwords);
    Some(first)
}

/// The first register and the class of each input and result.
fn fixed_tuples(function: &Function) -> impl Iterator<Item = (u8, RegClass)> {
    let entry = function.blocks.values().take(1).flat_map(|block| block.insts.first());
    let exit = function
        .blocks
        .values()
        .next_back()
        .and_then(|block| block.insts.last())
        .filter(|inst| inst.op == Op::Return);
    let operands = entry.chain(exit).flat_map(|inst| &function.operands[inst.operands()]);
    operands.filter_map(|operand| {
        Some((operand.role.pinned_in(Bank::Scalar)?, class_of(function.temps[operand.temp()?])?))
    })
}

pub(super) fn fixed_registers(function: &Function) -> Registers {
    fixed_tuples(function).fold(0, |all, (first, class)| all | span(first, dwords(class)))
}

/// For each class, the first SGPR of each of regalloc2's registers.
pub(super) struct Partition([Vec<u8>; 3]);

impl Partition {
    /// Tries for `generosity` times what `program` is estimated to need.
    pub fn new(
        function: &Function,
        program: &Program,
        available: Registers,
        generosity: usize,
    ) -> Self {
        let mut classes: [Vec<u8>; 3] = Default::default();
        for (first, class) in fixed_tuples(function) {
            if !classes[class as usize].contains(&first) {
                classes[class as usize].push(first);
            }
        }
        let mut free = available & !fixed_registers(function);
        let wanted = |class: usize| match program.peak[class] {
            0 => 0,
            peak => ((peak + SLACK[class]) * generosity).min(PReg::MAX + 1),
        };
        // Each class first gets what one instruction needs; then the least satisfied one grows.
        let mut open = [true; 3];
        let urgency = |class: usize, count: usize| {
            if count <= program.widest[class] { 0 } else { 1 + 1024 * count / wanted(class) }
        };
        while let Some(class) = (0..3)
            .rev()
            .filter(|&c| open[c] && classes[c].len() < wanted(c))
            .min_by_key(|&c| urgency(c, classes[c].len()))
        {
            let first = take(&mut free, dwords(CLASSES[class]));
            classes[class].extend(first);
            open[class] = first.is_some();
        }
        // Calls change the low registers, so what lives across one needs some of those they keep.
        if program.calls() {
            free &= !super::clobbered_by_calls();
            for (class, tuples) in classes.iter_mut().enumerate().rev() {
                let count = program.peak[class].min((PReg::MAX + 1).saturating_sub(tuples.len()));
                tuples.extend((0..count).map_while(|_| take(&mut free, dwords(CLASSES[class]))));
            }
        }
        Self(classes)
    }

    pub fn first_sgpr(&self, register: PReg) -> u8 {
        self.0[register.class() as usize][register.hw_enc()]
    }

    /// regalloc2's register of `class` that starts at SGPR `first`.
    pub fn register(&self, class: RegClass, first: u8) -> PReg {
        PReg::new(self.0[class as usize].iter().take_while(|&&other| other != first).count(), class)
    }

    /// Those of `class` that overlap `sgprs`.
    pub fn overlapping(&self, class: RegClass, sgprs: Registers) -> impl Iterator<Item = PReg> {
        let tuples = self.0[class as usize].iter().enumerate();
        tuples
            .filter(move |&(_, &first)| span(first, dwords(class)) & sgprs != 0)
            .map(move |(index, _)| PReg::new(index, class))
    }

    pub fn environment(&self) -> MachineEnv {
        MachineEnv {
            preferred_regs_by_class: CLASSES
                .map(|class| self.overlapping(class, Registers::MAX).collect()),
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        }
    }
}
