//! Plants faults in allocated code, and holds a checker to every one that changes behaviour.

use super::Dice;
use super::interpreter::{Behaviour, is_move};
use crate::mir::{BlockId, Function, Inst, Op, Operand, Place};
use halfwave_machine_code::{self as mc, Part};
use std::collections::BTreeMap;
use std::ops::Range;

/// How many faults of each kind a function gets, one at a time.
const FAULTS_OF_A_KIND: usize = 2;
/// A wrong register is one that an operand at most this far away names.
const NEARBY: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    WrongSource,
    WrongResult,
    WrongMoveSource,
    WrongMoveResult,
    WrongHalf,
    /// Of a move: a value, a shift, a selector or a lane.
    WrongConstant,
    WrongSpillSlot,
    MissingMove,
    RepeatedMove,
    EarlyMove,
    LateMove,
}

impl Fault {
    const ALL: [Self; 11] = [
        Self::WrongSource,
        Self::WrongResult,
        Self::WrongMoveSource,
        Self::WrongMoveResult,
        Self::WrongHalf,
        Self::WrongConstant,
        Self::WrongSpillSlot,
        Self::MissingMove,
        Self::RepeatedMove,
        Self::EarlyMove,
        Self::LateMove,
    ];
}

/// Changes one thing in a function.
struct Planter<'a> {
    function: Function,
    dice: &'a mut Dice,
    /// Whether an operand is a register of the file that was allocated.
    in_file: fn(mc::Operand) -> bool,
}

impl Planter<'_> {
    /// The function with the fault, if it has a place for one.
    fn plant(mut self, fault: Fault) -> Option<Function> {
        match fault {
            Fault::WrongSource => self.change_register(false, Inst::uses)?,
            Fault::WrongResult => self.change_register(false, Inst::defs)?,
            Fault::WrongMoveSource => self.change_register(true, Inst::uses)?,
            Fault::WrongMoveResult => self.change_register(true, Inst::defs)?,
            Fault::WrongHalf => {
                let is_half = |it: Operand| it.part != Part::Whole;
                let index = self.dice.pick(&self.operands(Inst::operands, |_, it| is_half(it)))?;
                let part = &mut self.function.operands[index].part;
                *part = if *part == Part::Low { Part::High } else { Part::Low };
            }
            Fault::WrongConstant => {
                let of_moves = |inst: &Inst, it| is_move(inst) && constant(it).is_some();
                let index = self.dice.pick(&self.operands(Inst::uses, of_moves))?;
                let bits = constant(self.function.operands[index])?;
                let bits = bits ^ self.dice.pick(&[1, 2, 16, 0x0202, 0x0404, 0x0404_0000])?;
                self.function.operands[index].place =
                    Operand::word(bits, self.function.target).place;
            }
            Fault::WrongSpillSlot => {
                let (insts, at) = self.site(|inst| matches!(inst.op, Op::Spill | Op::Reload))?;
                insts[at].mods.imm ^= 4;
            }
            Fault::MissingMove => _ = self.site(is_move).map(|(insts, at)| insts.remove(at))?,
            Fault::RepeatedMove => {
                self.site(is_move).map(|(insts, at)| insts.insert(at, insts[at]))?
            }
            Fault::EarlyMove => {
                let (insts, at) = self.site(is_move)?;
                insts.swap(at.checked_sub(1)?, at);
            }
            Fault::LateMove => {
                let (insts, at) = self.site(is_move).filter(|(insts, at)| at + 1 < insts.len())?;
                insts.swap(at, at + 1);
            }
        }
        Some(self.function)
    }

    /// The instructions of a block, and the position there of one that is wanted.
    fn site(&mut self, is_wanted: impl Fn(&Inst) -> bool) -> Option<(&mut Vec<Inst>, usize)> {
        let mut sites: Vec<(BlockId, usize)> = Vec::new();
        for (id, block) in self.function.blocks.iter() {
            let wanted = (0..block.insts.len()).filter(|&at| is_wanted(&block.insts[at]));
            sites.extend(wanted.map(|at| (id, at)));
        }
        let (id, at) = self.dice.pick(&sites)?;
        Some((&mut self.function.blocks[id].insts, at))
    }

    /// The indices of the wanted operands, in the order of the code.
    fn operands(
        &self,
        of: fn(&Inst) -> Range<usize>,
        is_wanted: impl Fn(&Inst, Operand) -> bool,
    ) -> Vec<usize> {
        let insts = self.function.blocks.values().flat_map(|block| &block.insts);
        let all = insts.flat_map(|inst| of(inst).map(move |index| (inst, index)));
        all.filter(|&(inst, at)| is_wanted(inst, self.function.operands[at]))
            .map(|it| it.1)
            .collect()
    }

    fn change_register(&mut self, in_move: bool, of: fn(&Inst) -> Range<usize>) -> Option<()> {
        let in_file = |it: Operand| matches!(it.place, Place::Fixed(it) if (self.in_file)(it));
        let victims = self.operands(of, |inst, it| is_move(inst) == in_move && in_file(it));
        let all = self.operands(Inst::operands, |_, it| in_file(it));
        let victim = self.dice.pick(&victims)?;
        let at = all.iter().position(|&index| index == victim)?;
        let operands = &mut self.function.operands;
        let nearby = all[at.saturating_sub(NEARBY)..].iter().take(2 * NEARBY);
        let places = nearby.map(|&index| operands[index].place);
        let others: Vec<_> = places.filter(|&place| place != operands[victim].place).collect();
        operands[victim].place = self.dice.pick(&others)?;
        Some(())
    }
}

fn constant(operand: Operand) -> Option<u32> {
    let Place::Fixed(fixed) = operand.place else { return None };
    fixed.constant_value(mc::OperandType::I32).map(|bits| bits as u32)
}

/// Tries a checker on planted faults. The interpreter says which of them are harmless.
pub(crate) struct Audit {
    dice: Dice,
    in_file: fn(mc::Operand) -> bool,
    /// How many faults of each kind were planted, and how many of those changed behaviour.
    counts: BTreeMap<Fault, (usize, usize)>,
}

impl Audit {
    /// For the allocator of the registers that `in_file` accepts.
    pub fn new(in_file: fn(mc::Operand) -> bool) -> Self {
        Self { dice: Dice::new(0), in_file, counts: BTreeMap::new() }
    }

    /// Panics if `allocated` does not behave as `original`, or the checker `accepts` a changed copy
    /// that does not.
    pub fn run(
        &mut self,
        label: &str,
        original: &Function,
        allocated: &Function,
        accepts: impl Fn(&Function) -> bool,
    ) {
        let behaviour = Behaviour::of(original);
        assert!(accepts(allocated), "{label}: the checker refuses\n{allocated}");
        assert!(behaviour.is_kept_by(allocated), "{label}:\n{original}\nbecame\n{allocated}");
        for fault in Fault::ALL.repeat(FAULTS_OF_A_KIND) {
            let Self { dice, in_file, .. } = self;
            let planter = Planter { function: allocated.clone(), dice, in_file: *in_file };
            let Some(faulty) = planter.plant(fault) else { continue };
            let is_harmful = !behaviour.is_kept_by(&faulty);
            assert!(
                !(is_harmful && accepts(&faulty)),
                "{label}: the checker misses a {fault:?} in\n{faulty}\nwhich was\n{allocated}"
            );
            let (planted, harmful) = self.counts.entry(fault).or_default();
            (*planted, *harmful) = (*planted + 1, *harmful + usize::from(is_harmful));
        }
    }

    /// Prints the counts, and gives how many kinds of fault did harm at least once.
    pub fn harmful_kinds(&self) -> usize {
        for (fault, (planted, harmful)) in &self.counts {
            println!("{fault:?}: {harmful} of {planted} changed behaviour, and were caught");
        }
        self.counts.values().filter(|&&(_, harmful)| harmful > 0).count()
    }
}
