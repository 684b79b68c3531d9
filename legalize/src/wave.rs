//! The intrinsics that are not arithmetic: the dispatch, barriers, and moves between lanes.

use crate::emit::{Emitter, Operand, Values};
use crate::legal::moves_words;
use crate::memory::Place;
use crate::op::Op;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{Inst, Opcode, Type, Value};
use halfwave_gpu_ir::{AddressSpace, Atomicity, Facts, Intrinsic, Ordering, Scope, Slot};

/// Where the hidden arguments hold the number of workgroups along x; y and z follow.
const WORKGROUP_COUNTS: u32 = 0;
/// Where they hold the size of a workgroup along x; y and z follow.
const WORKGROUP_SIZES: u32 = 12;

impl Emitter<'_> {
    pub fn legalize_intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic) {
        use Intrinsic::*;
        let axis = |x: Intrinsic| intrinsic as u32 - x as u32;
        let value = match intrinsic {
            WaveSize => self.caps.wave_size.value(self, I32),
            WorkgroupSizeX | WorkgroupSizeY | WorkgroupSizeZ => {
                self.workgroup_size(axis(WorkgroupSizeX))
            }
            WorkgroupCountX | WorkgroupCountY | WorkgroupCountZ => {
                self.hidden_argument(I32, WORKGROUP_COUNTS + 4 * axis(WorkgroupCountX))
            }
            ToFlat | FromFlat => self.cast_address(inst, intrinsic),
            Barrier => return self.barrier(self.function.facts[inst]),
            LifetimeStart | LifetimeEnd => return,
            Memcpy | Memmove | Memset => return self.legalize_bulk(inst, intrinsic),
            ExtractWord | InsertWord
                if !self.caps.indexes(self.type_of(self.dfg().inst_args(inst)[0])) =>
            {
                return self.index_by_selects(inst);
            }
            WaveReduce => self.reduce_wave(inst),
            BufferLoadToLds | StructBufferLoadToLds => return self.legalize_call(inst),
            _ if let Some(access) = self.function.buffer_access(inst) => {
                return self.legalize_buffer_access(inst, intrinsic, access);
            }
            Undef if self.has_split_value(inst) => {
                return self.define_undefined(self.dfg().first_result(inst));
            }
            _ if moves_words(intrinsic) => {
                return self.move_by_words(inst, intrinsic);
            }
            _ => {
                // What was computed in another mode cannot be reused.
                if self.function.is_strict {
                    self.forget_recent();
                }
                return match self.function.access(inst) {
                    Some(access) => self.legalize_access(inst, access),
                    None => self.legalize_call(inst),
                };
            }
        };
        self.replace(self.dfg().first_result(inst), value);
    }

    fn workgroup_size(&mut self, axis: u32) -> Value {
        if let Some(size) = self.function.kernel().and_then(|kernel| kernel.workgroup_size) {
            return size[axis as usize].value(self, I32);
        }
        // Scalar loads read whole words.
        let word = self.hidden_argument(I32, WORKGROUP_SIZES + 4 * (axis / 2));
        let half = if axis == 1 { self.high(word) } else { self.unsigned(I16, word) };
        self.unsigned(I32, half)
    }

    fn hidden_argument(&mut self, ty: Type, offset: u32) -> Value {
        let address = self.build(Op::Gpu(Intrinsic::HiddenArguments), &[], I64, Facts::default());
        let place = self.advanced(Place::new(address, AddressSpace::Constant, 4), offset);
        self.read(place, ty)
    }

    fn barrier(&mut self, facts: Facts) {
        self.fence(Atomicity { ordering: Ordering::Release, scope: Scope::Workgroup }, facts);
        self.call(Intrinsic::ExecutionBarrier, &[], &[], Facts::default());
        self.fence(Atomicity { ordering: Ordering::Acquire, scope: Scope::Workgroup }, facts);
    }

    /// CLIF's own `fence`.
    pub fn legalize_fence(&mut self) {
        self.fence(Atomicity::STRONGEST, Facts::default());
    }

    fn fence(&mut self, atomicity: Atomicity, facts: Facts) {
        let args = self.atomicity_codes(atomicity);
        self.call(Intrinsic::Fence, &args, &[], facts);
    }

    /// EXEC, as an integer.
    pub fn active_lanes(&mut self) -> Value {
        let mask = if self.caps.wave_size == 32 { I32 } else { I64 };
        let always = self.constant(I8, 1);
        self.build(Intrinsic::Ballot.into(), &[always], mask, Facts::default())
    }

    /// The number of the lowest lane in the mask `lanes`.
    pub fn first_lane(&mut self, lanes: Value) -> Value {
        let lane = self.apply(Opcode::Ctz, &[lanes]);
        self.unsigned(I32, lane)
    }

    pub fn without_first_lane(&mut self, lanes: Value) -> Value {
        let below = self.sub(lanes, 1);
        self.and(lanes, below)
    }

    fn index_by_selects(&mut self, inst: Inst) {
        let args = Values::from_slice(self.dfg().inst_args(inst));
        let mut words = self.words_of(args[0]);
        let (index, mut picked) = (self.and(args[1], words.len() as u32 - 1), words[0]);
        for (word, position) in words.iter_mut().zip(0_u32..) {
            let is_here = self.icmp(IntCC::Equal, index, position);
            match args.get(2) {
                Some(&new) => *word = self.select(is_here, new, *word),
                None => picked = self.select(is_here, *word, picked),
            }
        }
        let result = self.dfg().first_result(inst);
        self.define_by_words(
            result,
            if args.len() > 2 { &words } else { std::slice::from_ref(&picked) },
        );
    }

    /// Moves a value of any type, a word at a time.
    fn move_by_words(&mut self, inst: Inst, intrinsic: Intrinsic) {
        let result = self.dfg().first_result(inst);
        let ty = self.type_of(result);
        let is_emulated = self.caps.lacks_permute(intrinsic);
        let shuffle = match intrinsic {
            Intrinsic::DsBpermute if self.caps.bpermute && !self.caps.wave_wide_permute => Some(32),
            Intrinsic::Bpermute | Intrinsic::DsBpermute => Some(self.caps.wave_size),
            _ => None,
        };
        let shuffle =
            shuffle.and_then(|reach| self.fixed_shuffle(self.dfg().inst_args(inst)[0], reach));
        if ty == I32 && !is_emulated && shuffle.is_none() {
            return self.keep(inst);
        }
        let mut args = Values::from_slice(self.dfg().inst_args(inst));
        let moved: Vec<(usize, Values)> = (intrinsic.info().params.iter().enumerate())
            .filter(|(_, slot)| matches!(slot, Slot::Main(_)))
            .map(|(index, _)| (index, self.words_of(args[index])))
            .collect();
        let mut words = moved[0].1.clone();
        for (position, word) in words.iter_mut().enumerate() {
            for (index, operand) in &moved {
                args[*index] = self.padded(I32, operand[position]);
            }
            let whole = match intrinsic {
                _ if let Some(shuffle) = shuffle => self.shuffled(shuffle, args[1]),
                _ if !is_emulated => self.build(Op::Gpu(intrinsic), &args, I32, Facts::default()),
                Intrinsic::Permute | Intrinsic::DsPermute => self.permute_in_turn(args[0], args[1]),
                _ => self.bpermute_in_turn(args[0], args[1]),
            };
            *word = self.unsigned(self.type_of(*word), whole);
        }
        self.define_by_words(result, &words);
    }
}
