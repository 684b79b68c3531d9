//! The intrinsics that are neither lane-wise arithmetic nor wait for other work-items.

use crate::access::space_named;
use crate::element::{Element, derived, ones};
use crate::format::Format;
use crate::hardware::half_toward_zero;
use crate::machine::Machine;
use crate::memory::aperture;
use crate::plan::Step;
use crate::product::dot2;
use crate::races::Role;
use crate::stop::{Result, Stop};
use crate::two_over_pi::trig_preop;
use crate::vector::Lanes;
use crate::{narrow_float, packed};
use halfwave_gpu_ir::{AddressSpace, Denormals, FloatMode, Intrinsic};

impl Machine {
    /// The result of `intrinsic` in the work-item whose turn it is, which is in `lane`.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        step: &Step,
        values: &[Element],
        lane: u32,
        mode: FloatMode,
    ) -> Result<Lanes> {
        use Intrinsic as I;
        let operand = |index: usize| values[step.operands[index].lane(0)];
        let computed = |bits: u64| {
            let operands: Lanes = (0..step.operands.len()).map(operand).collect();
            derived(&operands, bits.into(), step.results[0].ty.bits())
        };
        let lower_lanes = |first: u32| {
            let mask = operand(0).bits & ones(lane) >> first;
            computed(operand(1).bits as u64 + u64::from(mask.count_ones()))
        };
        let axis = |x: Intrinsic| intrinsic as usize - x as usize;
        let result = match intrinsic {
            I::WorkitemIdX | I::WorkitemIdY | I::WorkitemIdZ => {
                Element::known(self.turn.item[axis(I::WorkitemIdX)])
            }
            I::WorkgroupIdX | I::WorkgroupIdY | I::WorkgroupIdZ => {
                Element::known(self.turn.workgroup[axis(I::WorkgroupIdX)])
            }
            I::WorkgroupSizeX | I::WorkgroupSizeY | I::WorkgroupSizeZ => {
                Element::known(self.grid.workgroup_size[axis(I::WorkgroupSizeX)])
            }
            I::WorkgroupCountX | I::WorkgroupCountY | I::WorkgroupCountZ => {
                Element::known(self.grid.workgroups[axis(I::WorkgroupCountX)])
            }
            I::LaneId => Element::known(lane),
            I::MbcntLo => lower_lanes(0),
            I::MbcntHi => lower_lanes(32),
            I::WaveSize => Element::known(self.options.wave_size),
            I::WaveId => {
                let ([x, y, z], [width, height, _]) = (self.turn.item, self.grid.workgroup_size);
                Element::known((x + width * (y + height * z)) / self.options.wave_size)
            }
            I::LoadToLds => {
                let address = self.defined(operand(1), "an address")? as u64;
                let size = operand(2).bits as usize;
                self.record(Role::Read, AddressSpace::Global, address, size)?;
                let bytes = self.memory.read(AddressSpace::Global, address, size)?.to_vec();
                return self.put_in_lds(operand(0), lane, bytes);
            }
            I::AsyncMark | I::AsyncWait | I::BarrierSignal => return Ok(Lanes::new()),
            I::SetPriority | I::ScheduleBarrier | I::ScheduleGroup => return Ok(Lanes::new()),
            I::KernelArguments => Element::known(self.arguments),
            I::HiddenArguments => Element::known(self.hidden_arguments),
            I::DispatchPacket => Element::known(self.packet),
            // Each dispatch is the first of its queue.
            I::DispatchId => Element::known(0u64),
            I::Aperture => Element::known(aperture(space_named(operand(0)))),
            I::ToFlat if operand(0).bits == ones(32) => computed(0),
            I::ToFlat => computed(aperture(space_named(operand(1))) << 32 | operand(0).bits as u64),
            I::FromFlat if operand(0).bits == 0 => computed(u64::MAX),
            I::FromFlat => computed(operand(0).bits as u64),
            I::Dot2F16 | I::Dot2Bf16 | I::Dot2F16F16 | I::Dot2Bf16Bf16 => dot2(step, values),
            I::TrigPreop => trig_preop(operand(0), operand(1)),
            I::RoundToBf16 => {
                let single = Format::F32.float(operand(0).bits);
                let mut rounded = Format::Bf16.result(single.value(), &[]);
                if single.is_denormal() && mode.f32_denormals != Denormals::Keep {
                    rounded = rounded.or(Element::known(single.flushed().bits >> 16));
                }
                let word = computed((rounded.bits << 16) as u64);
                word.opened(rounded.open << 16)
            }
            _ if let Some(lanes) = packed::apply(intrinsic, step, values) => return Ok(lanes),
            _ if let Some(lanes) =
                narrow_float::apply(intrinsic, step, values, self.options.ocp_byte_floats) =>
            {
                return Ok(lanes);
            }
            I::PackF16TowardZero => {
                let may_flush = mode.f16_f64_denormals.flushes_results();
                let written = |half: Element| {
                    let flushed = Element::known(Format::F16.float(half.bits).flushed().bits);
                    if may_flush && flushed.bits != half.bits { half.or(flushed) } else { half }
                };
                return Ok((0..2).map(operand).map(half_toward_zero).map(written).collect());
            }
            I::ExtractWord | I::InsertWord => {
                let count = step.operands[0].ty.lane_count() as usize;
                let mut words: Lanes =
                    (0..count).map(|at| values[step.operands[0].lane(at as u32)]).collect();
                let (index, at) = (operand(1), operand(1).bits as usize % count);
                if intrinsic == I::InsertWord {
                    words[at] = operand(2);
                } else {
                    words = Lanes::from_elem(words[at], 1);
                }
                let doubt = derived(&[index], 0, 32);
                return Ok(words
                    .iter()
                    .map(
                        |&word| {
                            if index.open == 0 {
                                word
                            } else {
                                Element { bits: word.bits, ..doubt }
                            }
                        },
                    )
                    .collect());
            }
            I::Undef => {
                let ty = step.results[0].ty;
                return Ok(Lanes::from_elem(
                    Element::undefined(ty.lane_bits()),
                    ty.lane_count() as usize,
                ));
            }
            I::Freeze => {
                let lanes = 0..step.results[0].ty.lane_count();
                return Ok(lanes
                    .map(|lane| values[step.operands[0].lane(lane)].frozen())
                    .collect());
            }
            I::Memcpy | I::Memmove | I::Memset => {
                return self.copy_or_fill(intrinsic, step, values).map(|()| Lanes::new());
            }
            I::LifetimeStart | I::LifetimeEnd => return Ok(Lanes::new()),
            I::Fence | I::Sleep | I::Waitcnt => return Ok(Lanes::new()),
            _ => return Err(Stop::unsupported("an intrinsic that the evaluator lacks")),
        };
        Ok(Lanes::from_elem(result, 1))
    }
}
