//! Shuffles whose pattern depends only on the lane's number, without a way through LDS's crossbar
//! or at least without an address.

use crate::emit::{Emitter, Operand};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstructionData, Opcode, Value};
use halfwave_gpu_ir::{Facts, Intrinsic, constant};

/// How many operations may lie between the lane's number and an address.
const FUEL: u32 = 40;

/// DPP's controls: a rotation of each row, plus its distance, and so on.
const ROW_ROTATE: u32 = 0x120;
const ROW_MIRROR: u32 = 0x140;
const HALF_ROW_MIRROR: u32 = 0x141;
const ROW_XOR: u32 = 0x160;

/// A word in each lane of the widest wave.
type Lanes = [u64; 64];

/// An instruction in which each lane reads a fixed other one, and 0 if that is inactive.
#[derive(Clone, Copy)]
pub(crate) enum Shuffle {
    Dpp(u32),
    /// From the other row of each 32 lanes, by the nibbles of these two words.
    OtherRow([u32; 2]),
    Swizzle(u32),
}

impl Emitter<'_> {
    /// What a backward permutation by `address` comes to, if lanes reach among so many.
    pub(crate) fn fixed_shuffle(&self, address: Value, reach: u32) -> Option<Shuffle> {
        let addresses = self.in_each_lane(address, &mut { FUEL })?;
        let source =
            |lane: u32| (lane & !(reach - 1)) | ((addresses[lane as usize] / 4) as u32 % reach);
        let is = |pattern: &dyn Fn(u32) -> u32| {
            (0..self.caps.wave_size).all(|lane| source(lane) == pattern(lane))
        };
        let fields = |lanes: std::ops::Range<u32>, bits: u32| {
            lanes.rev().fold(0, |all, lane| all << bits | (source(lane) % (1 << bits)))
        };
        let (first, has_dpp, is_rdna) = (source(0), self.caps.dpp, self.caps.row_permutes);
        let flips = is(&|lane| lane ^ first);
        // The bits of a lane's number that the pattern keeps or flips.
        let kept = (first ^ source(31)) % 32;
        Some(match first {
            0..4 if has_dpp && is(&|lane| lane & !3 | (source(lane % 4) % 4)) => {
                Shuffle::Dpp(fields(0..4, 2))
            }
            7 if has_dpp && flips => Shuffle::Dpp(HALF_ROW_MIRROR),
            15 if has_dpp && flips => Shuffle::Dpp(ROW_MIRROR),
            1..16 if has_dpp && is(&|lane| lane & !15 | ((lane + first) % 16)) => {
                Shuffle::Dpp(ROW_ROTATE + 16 - first)
            }
            1..16 if is_rdna && flips => Shuffle::Dpp(ROW_XOR + first),
            16..32 if is_rdna && flips => Shuffle::OtherRow([fields(0..8, 4), fields(8..16, 4)]),
            0..32 if is(&|lane| lane & 32 | (lane & kept ^ first)) => {
                Shuffle::Swizzle(kept | first << 10)
            }
            _ => return None,
        })
    }

    pub(crate) fn shuffled(&mut self, shuffle: Shuffle, word: Value) -> Value {
        let (intrinsic, fields) = match shuffle {
            Shuffle::Dpp(control) => (Intrinsic::UpdateDpp, vec![control, 15, 15, 1]),
            Shuffle::OtherRow([low, high]) => (Intrinsic::Permlanex16, vec![low, high, 0, 1]),
            Shuffle::Swizzle(pattern) => (Intrinsic::Swizzle, vec![pattern]),
        };
        let mut args: Vec<_> =
            (intrinsic != Intrinsic::Swizzle).then(|| self.undefined(I32)).into_iter().collect();
        args.push(word);
        args.extend(fields.into_iter().map(|field| field.value(self, I32)));
        self.build(intrinsic.into(), &args, I32, Facts::default())
    }

    fn in_each_lane(&self, value: Value, fuel: &mut u32) -> Option<Lanes> {
        if let Some(bits) = self.bits(value) {
            return Some([bits; _]);
        }
        *fuel = fuel.checked_sub(1)?;
        let dfg = self.dfg();
        let (inst, width) = (dfg.value_def(value).inst()?, self.type_of(value).bits());
        let args = dfg.inst_args(inst).iter().take(3).map(|&arg| self.in_each_lane(arg, fuel));
        let args: Vec<_> = args.collect::<Option<_>>()?;
        let mut lanes = [0; _];
        for (lane, bits) in lanes.iter_mut().enumerate().take(self.caps.wave_size as usize) {
            let arg = |index: usize| args[index][lane];
            let below =
                |first: usize| u64::from((arg(0) & ((1 << lane) - 1) >> first).count_ones());
            *bits = match (dfg.insts[inst], self.function.intrinsic(inst)) {
                (_, Some(Intrinsic::LaneId)) => lane as u64,
                (_, Some(Intrinsic::MbcntLo)) => {
                    constant::binary(Opcode::Iadd, 32, arg(1), below(0))?
                }
                (_, Some(Intrinsic::MbcntHi)) => {
                    constant::binary(Opcode::Iadd, 32, arg(1), below(32))?
                }
                (InstructionData::Binary { opcode, .. }, _) if width == 32 || width == 8 => {
                    constant::binary(opcode, width, arg(0), arg(1))?
                }
                (InstructionData::IntCompare { cond, args: [a, _], .. }, _) => {
                    constant::compare(cond, self.type_of(a).bits(), arg(0), arg(1)).into()
                }
                (InstructionData::Ternary { opcode: Opcode::Select, .. }, _) => {
                    arg(if arg(0) != 0 { 1 } else { 2 })
                }
                _ => return None,
            };
        }
        Some(lanes)
    }
}
