//! Runs a trial on the simulator, passing arguments as LLVM's conventions say.

use halfwave_gpu_ir::{Denormals, FunctionKind, ParamKind, StructArgument};
use halfwave_machine_code::object::{self, FloatMode};
use halfwave_machine_code::{ScratchStyle, Target};
use halfwave_simulator::{
    Arguments, Call, Convention, Device, Dispatch, Error, Lanes, Options, Program, Returned,
};

use crate::source::{SINK, SINK_BYTES};
use crate::trial::{LDS_BYTES, Place, Subject, Trial};

/// The VGPRs that hold a callable function's arguments. The next one holds the work-item's id.
const ARGUMENT_VGPRS: usize = 31;
/// What the undefined bytes of a narrow argument's register hold.
const FILLER: [u8; 4] = [0xd3, 0x7e, 0xa9, 0xc5];

fn dwords(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.chunks(4).map(|chunk| {
        u32::from_le_bytes(std::array::from_fn(|index| *chunk.get(index).unwrap_or(&FILLER[index])))
    })
}

impl Subject<'_> {
    /// The bytes that `program` leaves in each of `places`.
    pub fn execute(
        &self,
        program: &Program,
        trial: &Trial,
        options: Options,
        places: impl Iterator<Item = Place>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let mut device = Device::new(program, options);
        let addresses: Vec<_> =
            trial.buffers.iter().map(|buffer| device.allocate(buffer)).collect();
        let returned = match self.is_kernel() {
            true => self.dispatch(&mut device, trial, &addresses).map(|()| None)?,
            false => Some(self.call(&mut device, program.target(), trial, &addresses)?),
        };
        places
            .map(|place| {
                Ok(match (place, &returned) {
                    (Place::Buffer(index), _) => {
                        device.read(addresses[index], trial.buffers[index].len())?.to_vec()
                    }
                    (Place::Sink, _) => {
                        device.read(device.symbol_address(SINK).unwrap_or(0), SINK_BYTES)?.to_vec()
                    }
                    (Place::Result { lane, index }, Some(returned)) => {
                        self.result(returned, lane, index)
                    }
                    (Place::Lds, Some(returned)) => returned.lds.clone(),
                    (Place::Private, Some(returned)) => returned
                        .private
                        .iter()
                        .flat_map(|lanes| lanes[trial.lanes[0].0].to_le_bytes())
                        .collect(),
                    (_, None) => unreachable!("a kernel leaves only global memory"),
                })
            })
            .collect()
    }

    fn dispatch(
        &self,
        device: &mut Device<'_>,
        trial: &Trial,
        addresses: &[u64],
    ) -> Result<(), Error> {
        let mut segment = Vec::new();
        for (value, param) in trial.lanes[0].1.iter().zip(&self.function.params) {
            let bytes = value.bytes(addresses);
            let alignment = if matches!(param.kind, ParamKind::ByReference(_)) {
                1 << param.align_log2
            } else {
                bytes.len()
            };
            segment.resize(segment.len().next_multiple_of(alignment), FILLER[0]);
            segment.extend(bytes);
        }
        let (kernel, arguments) = (&self.function.name, Arguments::Raw(&segment));
        let dispatch = Dispatch {
            kernel,
            workgroups: [1; 3],
            workgroup_size: [trial.items, 1, 1],
            dynamic_lds: LDS_BYTES as u32 / 8,
            arguments,
        };
        device.dispatch(&dispatch).map(drop)
    }

    fn call(
        &self,
        device: &mut Device<'_>,
        target: Target,
        trial: &Trial,
        addresses: &[u64],
    ) -> Result<Returned, Error> {
        let function = self.function;
        let shader = function.kind == FunctionKind::Shader;
        let mut free_sgprs = match target.processor.scratch {
            _ if shader => (0..44).chain(0..0),
            ScratchStyle::Buffer => (0..0).chain(16..30),
            ScratchStyle::Architected => (0..4).chain(16..30),
        };
        let (mut sgprs, mut vgprs) = (Vec::new(), Vec::<Lanes>::new());
        let mut stack = Vec::<Lanes>::new();
        for (index, param) in function.params.iter().enumerate() {
            if let Some(object) = StructArgument::of(&function.body.signature.params[index]) {
                // Every private pointer of a trial is 0.
                stack.resize(stack.len().next_multiple_of((1 << object.align_log2()) / 4), [0; 64]);
                stack.extend(
                    dwords(&trial.private[..object.size as usize]).map(|dword| [dword; 64]),
                );
                continue;
            }
            let values: Vec<Vec<_>> = trial
                .lanes
                .iter()
                .map(|(_, arguments)| dwords(&arguments[index].bytes(addresses)).collect())
                .collect();
            for (dword, &first) in values[0].iter().enumerate() {
                if let Some(number) = param.inreg.then(|| free_sgprs.next()).flatten() {
                    sgprs.push((number, first));
                } else {
                    let mut lanes = [u32::from_le_bytes(FILLER); 64];
                    trial
                        .lanes
                        .iter()
                        .zip(&values)
                        .for_each(|(&(lane, _), value)| lanes[lane] = value[dword]);
                    let is_full = !shader && vgprs.len() == ARGUMENT_VGPRS;
                    if is_full { &mut stack } else { &mut vgprs }.push(lanes);
                }
            }
        }
        if !shader {
            vgprs.resize(ARGUMENT_VGPRS, [u32::from_le_bytes(FILLER); 64]);
            // The evaluator runs each lane as work-item 0.
            vgprs.push([0; 64]);
        }
        let denormals = |denormals| {
            if denormals == Denormals::Keep {
                object::Denormals::Keep
            } else {
                object::Denormals::Flush
            }
        };
        device.call(&Call {
            function: &function.name,
            convention: if shader { Convention::PixelShader } else { Convention::Callable },
            exec: trial.lanes.iter().map(|(lane, _)| 1 << lane).sum(),
            vgprs: &vgprs,
            sgprs: &sgprs,
            stack: &stack,
            private: &dwords(&trial.private).map(|dword| [dword; 64]).collect::<Vec<_>>(),
            lds: &trial.lds,
            mode: FloatMode {
                denormals_32: denormals(function.float_mode.f32_denormals),
                denormals_16_64: denormals(function.float_mode.f16_f64_denormals),
                ieee: function.float_mode.ieee,
                ..FloatMode::default()
            },
        })
    }

    fn result(&self, returned: &Returned, lane: usize, index: usize) -> Vec<u8> {
        let (results, scalar) =
            (&self.function.body.signature.returns, &self.function.scalar_results);
        let size = |index: usize| results[index].value_type.bytes() as usize;
        let first: usize = (0..index)
            .filter(|&other| scalar[other] == scalar[index])
            .map(|other| size(other).div_ceil(4))
            .sum();
        let register = |number: usize| {
            if scalar[index] { returned.sgprs[number] } else { returned.vgprs[number][lane] }
        };
        let mask = if self.definition.returns_booleans() { 1 } else { u32::MAX };
        (first..)
            .flat_map(|number| (register(number) & mask).to_le_bytes())
            .take(size(index))
            .collect()
    }
}
