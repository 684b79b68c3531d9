//! Runs machine IR on concrete bits, before or after allocation, to judge the symbolic checkers.
//!
//! Instructions that move bits do what the hardware does. Every other one is *observed*: its sources
//! are recorded, and its results are arbitrary. Branches go by chance. Both depend only on the
//! path's number, so an allocation is right if it gives the observations of its original.

use super::Dice;
use crate::convention;
use crate::mir::{
    Bank, BlockId, Class, Exit, Function, Inst, Op, Operand, Place, Role, Temp, Test,
};
use cranelift_entity::EntityRef;
use halfwave_machine_code::{self as mc, Opcode, OperandType, Part, Reg, Unit};
use rustc_hash::FxHashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Enough that each block of a random function is all but sure to run.
const PATHS: u64 = 48;

/// 16 bits of storage. The number counts halves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Temp(Temp, usize),
    Register(usize),
    /// Of one lane of a VGPR, as `v_readlane_b32` and `v_writelane_b32` see it.
    Lane(Place, u32, usize),
    Spilled(usize),
    Constant(u16),
    Undefined,
}

fn arbitrary(key: impl Hash) -> u16 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish() as u16
}

fn register_cells(first: Reg, dwords: u8) -> Vec<Cell> {
    (2 * first.index()..).take(2 * usize::from(dwords)).map(Cell::Register).collect()
}

/// Whether the instruction only moves bits, so that an allocator may add or drop it.
pub(super) fn is_move(inst: &Inst) -> bool {
    use Opcode::*;
    match inst.op {
        Op::Machine(VMovB16 | VMovB32 | VMovB64 | VSwapB16 | VSwapB32 | VXorB16 | VXorB32)
        | Op::Machine(VLshlrevB32 | VLshrrevB32 | VAndB32 | VAlignbitB32 | VLshlOrB32)
        | Op::Machine(VMadU32U16 | VPermB32 | VReadlaneB32 | VWritelaneB32)
        | Op::Machine(SMovB32 | SMovB64 | SAndB32 | SAndB64) => true,
        op => matches!(op, Op::Pack | Op::Spill | Op::Reload),
    }
}

/// `v_perm_b32`, for the selectors that pick a byte.
fn permute(high: u64, low: u64, selector: u64) -> u64 {
    let bytes = (high << 32 | low).to_le_bytes();
    let pick = |index: u8| bytes.get(usize::from(index)).copied().unwrap_or(0xff);
    u32::from_le_bytes((selector as u32).to_le_bytes().map(pick)).into()
}

struct Machine<'a> {
    function: &'a Function,
    path: u64,
    /// What undefined operands hold.
    junk: u16,
    cells: FxHashMap<Cell, u16>,
    /// The halves of each source that was observed.
    observed: Vec<Vec<u16>>,
    /// How many instructions were.
    clock: usize,
}

impl<'a> Machine<'a> {
    fn observe(function: &'a Function, path: u64, junk: u16) -> Vec<Vec<u16>> {
        let (cells, observed) = Default::default();
        let mut machine = Self { function, path, junk, cells, observed, clock: 0 };
        let (mut dice, mut id) = (Dice::new(path), BlockId::new(0));
        loop {
            function.blocks[id].insts.iter().for_each(|inst| machine.execute(inst));
            id = match function.blocks[id].exit {
                Exit::Return => return machine.observed,
                Exit::Jump(target) => {
                    machine.pass_arguments(id, target);
                    target
                }
                Exit::Branch(test, targets) => {
                    machine.test(test);
                    targets[dice.below(2)]
                }
            };
        }
    }

    fn read(&self, cells: &[Cell]) -> Vec<u16> {
        let read = |cell: &Cell| match *cell {
            Cell::Constant(bits) => bits,
            Cell::Undefined => self.junk,
            _ => self.cells.get(cell).copied().unwrap_or_else(|| arbitrary((self.path, cell))),
        };
        cells.iter().map(read).collect()
    }

    fn write(&mut self, cells: &[Cell], halves: impl IntoIterator<Item = u16>) {
        self.cells.extend(cells.iter().copied().zip(halves));
    }

    fn number(&self, cells: &[Cell]) -> u64 {
        self.read(cells).into_iter().rev().fold(0, |high, low| high << 16 | u64::from(low))
    }

    /// Gives the cells bits that only the path, the time and `key` decide.
    fn scramble(&mut self, cells: &[Cell], key: usize) {
        let (path, clock) = (self.path, self.clock);
        self.write(cells, (0usize..).map(|half| arbitrary((path, clock, key, half))));
    }

    fn exec(&self) -> Vec<Cell> {
        register_cells(Reg::EXEC, self.function.target.mask_dwords())
    }

    fn active_lanes_of(&self, mask: &[Cell]) -> Vec<u16> {
        self.read(mask).iter().zip(self.read(&self.exec())).map(|(a, b)| a & b).collect()
    }

    /// The cells of an operand that the instruction takes as `ty`.
    fn cells_of(&self, operand: Operand, ty: OperandType) -> Vec<Cell> {
        let dwords = ty.dwords(self.function.target);
        let constant = |bits: u64| {
            (0..2 * dwords).map(|half| Cell::Constant((bits >> (16 * half)) as u16)).collect()
        };
        let of_temp = |temp, first: u8, count: u8| {
            (first..first + count).map(|half| Cell::Temp(temp, half.into())).collect()
        };
        let cells: Vec<_> = match operand.place {
            Place::Temp(temp) => match self.function.temps[temp] {
                Class::HALF => of_temp(temp, 0, 1),
                Class::WORD => of_temp(temp, 0, 2),
                _ => of_temp(temp, 2 * operand.dword, 2 * dwords),
            },
            Place::Constant(bits) => constant(bits.into()),
            Place::Fixed(fixed) if let Some(bits) = fixed.constant_value(ty) => constant(bits),
            Place::Fixed(fixed) if let Some(first) = fixed.reg() => register_cells(first, dwords),
            Place::Fixed(_) | Place::Undefined => vec![Cell::Undefined; 2],
        };
        match operand.part {
            Part::Whole => cells,
            part => vec![cells[usize::from(part == Part::High)]],
        }
    }

    /// The cells of each slot. As for the hardware, an allocated tuple is named by its first register.
    fn slots(&self, inst: &Inst, defines: bool) -> Vec<(Role, Vec<Cell>)> {
        let function = self.function;
        let operands = if defines { function.defs(inst) } else { function.uses(inst) };
        let of_tuple = |tuple: &[Operand]| {
            let (first, slot) = (tuple[0], tuple[0].role);
            let ty = match inst.opcode().map(Opcode::info) {
                None if slot == Role::Callee || matches!(inst.op, Op::Address(_)) => {
                    OperandType::I64
                }
                None if matches!(inst.op, Op::Spill | Op::Reload) && tuple.len() > 1 => {
                    OperandType::Tuple(tuple.len() as u8)
                }
                None => OperandType::I32,
                Some(_) if slot == Role::ImplicitVcc => OperandType::Mask,
                Some(info) => slot.described_by(info, defines).unwrap().ty,
            };
            let Place::Fixed(fixed) = first.place else {
                return (slot, tuple.iter().flat_map(|&it| self.cells_of(it, ty)).collect());
            };
            // Some operands are not encoded, and so are where the instruction takes them to be.
            let real = match (inst.op, fixed) {
                (Op::Machine(_), mc::Operand::Sgpr(_)) if slot == Role::ImplicitVcc => Operand::VCC,
                (Op::Machine(_), _) if slot == Role::Tied => function.defs(inst)[0],
                (Op::Call, mc::Operand::Vgpr(_)) | (Op::Return, _)
                    if let Role::Pinned(bank, number) = slot =>
                {
                    bank.register(number).into()
                }
                _ => first,
            };
            (slot, self.cells_of(real, ty))
        };
        operands.chunk_by(|a, b| a.role == b.role).map(of_tuple).collect()
    }

    fn execute(&mut self, inst: &Inst) {
        let (results, sources) = (self.slots(inst, true), self.slots(inst, false));
        if is_move(inst) {
            let cells =
                |slots: Vec<(Role, _)>| slots.into_iter().map(|it| it.1).collect::<Vec<_>>();
            return self.move_bits(inst, &cells(results), &cells(sources));
        }
        self.clock += 1;
        let early_clobber = inst.opcode().map_or(0, |it| it.early_clobber(self.function.target));
        for (slot, cells) in &sources {
            let mut halves = self.read(cells);
            // The first result may be written before such a source is read.
            let is_accumulator =
                *slot == Role::ADDEND && results.first().is_some_and(|it| it.1 == *cells);
            if slot.slot().is_some_and(|slot| early_clobber >> slot & 1 != 0) && !is_accumulator {
                let overlap = halves.iter_mut().zip(cells).filter(|it| results[0].1.contains(it.1));
                overlap.for_each(|(half, _)| *half = !*half);
            }
            self.observed.push(halves);
        }
        match inst.op {
            Op::Machine(opcode) => self.compute(opcode, &results),
            Op::Entry | Op::Call => self.receive(inst),
            _ => results.iter().for_each(|(_, cells)| self.scramble(cells, 0)),
        }
    }

    fn compute(&mut self, opcode: Opcode, results: &[(Role, Vec<Cell>)]) {
        let info = opcode.info();
        for (position, (_, cells)) in results.iter().enumerate() {
            self.scramble(cells, position);
            if info.unit == Unit::Valu && info.compare.is_some() {
                self.write(cells, self.active_lanes_of(cells));
            }
        }
        if info.writes_exec {
            self.scramble(&self.exec(), usize::MAX);
        }
    }

    /// Gives temporaries what a caller or a callee has left in the registers of the convention.
    fn receive(&mut self, inst: &Inst) {
        let function = self.function;
        if inst.op == Op::Call {
            let vgprs = (0..function.call_clobbers).filter(|&it| !convention::saves_vgpr(it));
            let sgprs = (0..106).filter(|&it| !convention::saves_sgpr(it)).map(Reg::sgpr);
            let vcc = [Reg::VCC, Reg::VCC.plus(1)];
            for register in vgprs.map(|it| Reg::vgpr(it as u8)).chain(sgprs).chain(vcc) {
                self.scramble(&register_cells(register, 1), register.index());
            }
        }
        for result in function.defs(inst) {
            let Some(temp) = result.temp() else { continue };
            let arrived = match result.role {
                Role::Pinned(Bank::Scalar, first) => {
                    register_cells(Reg::sgpr(first), function.temps[temp].sgprs())
                }
                Role::Pinned(_, number) => register_cells(Reg::vgpr(number), 1),
                _ => unreachable!("the convention pins each result"),
            };
            self.write(&self.whole(temp), self.read(&arrived));
        }
    }

    fn move_bits(&mut self, inst: &Inst, results: &[Vec<Cell>], sources: &[Vec<Cell>]) {
        use Opcode::*;
        let [a, b, c] = [0, 1, 2].map(|at| sources.get(at).map_or(0, |it| self.number(it)));
        let spilled = |like: &[Cell]| -> Vec<_> {
            (inst.mods.imm as usize / 2..).take(like.len()).map(Cell::Spilled).collect()
        };
        let operands = &self.function.operands[inst.operands()];
        let lane_of = |vgpr: Operand| [0, 1].map(|half| Cell::Lane(vgpr.place, b as u32, half));
        let bits = match inst.op {
            Op::Spill => {
                let cells = sources.concat();
                return self.write(&spilled(&cells), self.read(&cells));
            }
            Op::Reload => {
                let cells = results.concat();
                return self.write(&cells, self.read(&spilled(&cells)));
            }
            Op::Pack => b << 16 | a & 0xffff,
            Op::Machine(VWritelaneB32) => {
                return self.write(&lane_of(operands[0]), self.read(&sources[0]));
            }
            Op::Machine(VReadlaneB32) => self.number(&lane_of(operands[1])),
            Op::Machine(VSwapB16 | VSwapB32) => {
                self.write(&sources[0], self.read(&results[0]));
                a
            }
            Op::Machine(VXorB16 | VXorB32) => a ^ b,
            Op::Machine(VAndB32 | SAndB32 | SAndB64) => a & b,
            Op::Machine(VLshlrevB32) => b << (a % 32),
            Op::Machine(VLshrrevB32) => b >> (a % 32),
            Op::Machine(VAlignbitB32) => (a << 32 | b) >> (c % 32),
            Op::Machine(VLshlOrB32) => a << (b % 32) | c,
            Op::Machine(VMadU32U16) => (a & 0xffff) * (b & 0xffff) + c,
            Op::Machine(VPermB32) => permute(a, b, c),
            _ => a,
        };
        self.write(&results[0], (0..4).map(|half| (bits >> (16 * half)) as u16));
    }

    fn whole(&self, temp: Temp) -> Vec<Cell> {
        self.cells_of(temp.into(), OperandType::Tuple(self.function.temps[temp].sgprs()))
    }

    fn pass_arguments(&mut self, from: BlockId, to: BlockId) {
        let (from, to) = (&self.function.blocks[from], &self.function.blocks[to]);
        let vectors = from.vector_args.iter().map(|&arg| self.cells_of(arg, OperandType::I32));
        let scalars = from.scalar_args.iter().map(|&arg| self.whole(arg));
        let values: Vec<_> = vectors.chain(scalars).map(|cells| self.read(&cells)).collect();
        for (&param, halves) in to.vector_params.iter().chain(&to.scalar_params).zip(values) {
            self.write(&self.whole(param), halves);
        }
    }

    fn test(&mut self, test: Test) {
        let mask = |operand| self.cells_of(operand, OperandType::Mask);
        let halves = match test {
            Test::AnyActive | Test::Divergent(_) => return,
            Test::Compare(_, operands) => {
                self.read(&operands.map(|it| self.cells_of(it, OperandType::I32)).concat())
            }
            // The hardware's branch sees every bit of `vcc`.
            Test::Uniform(Operand::VCC) => self.read(&mask(Operand::VCC)),
            Test::Uniform(operand) => self.active_lanes_of(&mask(operand)),
        };
        self.observed.push(halves);
    }
}

/// What a function's instructions read on each path. Undefined halves are `None`.
pub(crate) struct Behaviour(Vec<Vec<Vec<Option<u16>>>>);

impl Behaviour {
    pub fn of(original: &Function) -> Self {
        let on_path = |path| {
            let [zeros, ones] = [0, u16::MAX].map(|junk| Machine::observe(original, path, junk));
            let defined = |(a, b): (Vec<u16>, Vec<u16>)| {
                a.into_iter().zip(b).map(|(a, b)| (a == b).then_some(a)).collect()
            };
            zeros.into_iter().zip(ones).map(defined).collect()
        };
        Self((0..PATHS).map(on_path).collect())
    }

    pub fn is_kept_by(&self, allocated: &Function) -> bool {
        self.0.iter().zip(0..).all(|(expected, path)| {
            let observed = Machine::observe(allocated, path, 0x5aa5);
            let agrees = |(want, got): (&Vec<Option<u16>>, &Vec<u16>)| {
                let mut halves = want.iter().enumerate();
                halves.all(|(half, want)| want.is_none() || want.as_ref() == got.get(half))
            };
            expected.len() == observed.len() && expected.iter().zip(&observed).all(agrees)
        })
    }
}
