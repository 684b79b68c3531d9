//! One set of inputs for one function, and what the reference evaluator makes of it.

use halfwave_evaluator::{Datum, Evaluator, Grid, Options, Stop, StopKind};
use halfwave_gpu_ir::{AddressSpace, Function, FunctionKind, Module, ParamKind};

use crate::inputs::Inputs;
use crate::source::{Definition, File, SINK, SINK_BYTES};

/// Bytes of a buffer before the first address that is passed, for negative offsets.
const MARGIN: usize = 4096;
/// Bytes between the addresses that the lanes of a callable function get.
const LANE_STRIDE: usize = 256;
const BUFFER_BYTES: usize = 2 * MARGIN + 64 * LANE_STRIDE;
const LDS_STRIDE: usize = 32;
pub const LDS_BYTES: usize = 64 << 10;
const PRIVATE_BYTES: usize = 4100;
const STEP_LIMIT: u64 = 5000;

/// The function under test.
pub struct Subject<'a> {
    pub file: &'a File,
    pub definition: &'a Definition,
    pub module: &'a Module,
    pub function: &'a Function,
}

#[derive(Clone)]
pub enum Value {
    Bytes(Vec<u8>),
    /// An address that differs from one machine to the next.
    Into {
        buffer: usize,
        offset: usize,
    },
}

impl Value {
    pub fn bytes(&self, buffers: &[u64]) -> Vec<u8> {
        match *self {
            Self::Bytes(ref bytes) => bytes.clone(),
            Self::Into { buffer, offset } => (buffers[buffer] + offset as u64).to_le_bytes().into(),
        }
    }
}

pub struct Trial {
    pub buffers: Vec<Vec<u8>>,
    pub lds: Vec<u8>,
    pub private: Vec<u8>,
    /// The active lanes of a call with their arguments. A kernel has one entry.
    pub lanes: Vec<(usize, Vec<Value>)>,
    /// The work-items of a kernel's one workgroup.
    pub items: u32,
}

/// Somewhere that a function leaves a result.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Result { lane: usize, index: usize },
    Buffer(usize),
    Sink,
    Lds,
    Private,
}

/// What the IR says that a trial gives.
pub struct Expected {
    pub outputs: Vec<(Place, Datum)>,
    /// Whether the function gives any bit that is both new and fixed.
    pub shows_something: bool,
}

impl<'a> Subject<'a> {
    /// The function of `module` that `definition` was imported as.
    pub fn new(file: &'a File, definition: &'a Definition, module: &'a Module) -> Self {
        let function = module.functions.values().find(|function| function.name == definition.name);
        Self { file, definition, module, function: function.expect(&definition.name) }
    }

    pub fn is_kernel(&self) -> bool {
        self.function.kernel().is_some()
    }

    fn takes_pointer_to(&self, space: AddressSpace) -> bool {
        self.function.params.iter().any(|param| param.kind == ParamKind::Pointer(space))
    }

    /// Whether the lanes of a call would see or overwrite what the others do.
    fn lanes_interfere(&self) -> bool {
        self.function.scalar_results.contains(&true)
            || self.takes_pointer_to(AddressSpace::Private)
            || self.definition.mentions(&[SINK, "readfirstlane", "mbcnt", "addrspace(3) null"])
    }

    fn argument(&self, inputs: &mut Inputs, size: usize) -> Vec<u8> {
        let mut bytes = inputs.argument(size);
        // LLVM's sine of a large angle is far off. This bit keeps a float below 2.
        if self.definition.mentions(&["@llvm.sin", "@llvm.cos"]) {
            bytes[size - 1] &= !0x40;
        }
        bytes
    }

    pub fn trial(&self, inputs: &mut Inputs, wave_size: usize) -> Trial {
        let function = self.function;
        let mask = match inputs.rng.word() {
            _ if self.is_kernel() => 1,
            random if self.lanes_interfere() => 1 << (random as usize % wave_size),
            random if random.is_multiple_of(3) => u64::MAX,
            random => random | inputs.rng.word(),
        };
        let mut lanes: Vec<_> = (0..wave_size)
            .filter(|lane| mask >> lane & 1 != 0)
            .map(|lane| (lane, Vec::new()))
            .collect();
        let mut buffers = Vec::new();
        for (index, (param, abi)) in
            function.params.iter().zip(&function.body.signature.params).enumerate()
        {
            let size = if let ParamKind::ByReference(size) = param.kind {
                size
            } else {
                abi.value_type.bytes()
            } as usize;
            let shared = self.argument(inputs, size);
            let address = |offset: usize| Value::Bytes((offset as u32).to_le_bytes().into());
            for (nth, (_, arguments)) in lanes.iter_mut().enumerate() {
                let nth = if param.inreg { 0 } else { nth };
                arguments.push(match param.kind {
                    ParamKind::Pointer(AddressSpace::Lds) => {
                        address((64 * index + nth) * LDS_STRIDE)
                    }
                    ParamKind::Pointer(AddressSpace::Private) => address(0),
                    ParamKind::Pointer(_) => {
                        Value::Into { buffer: buffers.len(), offset: MARGIN + nth * LANE_STRIDE }
                    }
                    _ if nth == 0 => Value::Bytes(shared.clone()),
                    _ => Value::Bytes(self.argument(inputs, size)),
                });
            }
            if let Some((_, [.., Value::Into { .. }])) =
                lanes.first().map(|(lane, arguments)| (lane, &arguments[..]))
            {
                buffers.push(inputs.bytes(BUFFER_BYTES));
            }
        }
        let mut local =
            |used: bool, len| inputs.bytes(if used && !self.is_kernel() { len } else { 0 });
        Trial {
            buffers,
            lds: local(self.definition.mentions(&["addrspace(3)"]), LDS_BYTES),
            private: local(self.takes_pointer_to(AddressSpace::Private), PRIVATE_BYTES),
            lanes,
            items: match function.kind {
                FunctionKind::Kernel(kernel) => {
                    kernel.max_workgroup_size.min(inputs.rng.pick(&[64, 64, 37]))
                }
                _ => 1,
            },
        }
    }

    /// Evaluates a trial, after dropping from it the lanes whose inputs give it no meaning. A kernel
    /// whose work-items race, or go astray, is tried with fewer.
    pub fn expect(&self, trial: &mut Trial, wave_size: usize) -> Result<Expected, Stop> {
        loop {
            let (stop, undefined) = match self.evaluate(trial, wave_size) {
                Ok(expected) => return Ok(expected),
                Err(stopped) => stopped,
            };
            if stop.kind == StopKind::Unsupported {
                return Err(stop);
            } else if trial.items > 1 {
                trial.items = (trial.items - 1).min(4);
            } else {
                trial.lanes.retain(|(lane, _)| !undefined.contains(lane));
            }
            if trial.lanes.is_empty() {
                return Err(stop);
            }
        }
    }

    /// Fails with the last reason, and the lanes that stopped.
    pub fn evaluate(
        &self,
        trial: &Trial,
        wave_size: usize,
    ) -> Result<Expected, (Stop, Vec<usize>)> {
        let options = Options {
            wave_size: wave_size as u32,
            step_limit: STEP_LIMIT,
            detect_races: trial.items > 1,
            ..Options::default()
        };
        let mut evaluator = Evaluator::new(self.module, options);
        let addresses: Vec<_> = trial
            .buffers
            .iter()
            .map(|buffer| evaluator.allocate(AddressSpace::Global, buffer))
            .collect();
        let mut memories: Vec<_> = (0..)
            .zip(&addresses)
            .map(|(index, &address)| {
                (Place::Buffer(index), AddressSpace::Global, address, BUFFER_BYTES)
            })
            .collect();
        for (place, space, contents) in [
            (Place::Lds, AddressSpace::Lds, &trial.lds),
            (Place::Private, AddressSpace::Private, &trial.private),
        ] {
            if !contents.is_empty() {
                memories.push((place, space, evaluator.allocate(space, contents), contents.len()));
            }
        }
        let sink = evaluator.address_of(SINK).filter(|_| self.definition.uses_sink());
        memories
            .extend(sink.map(|address| (Place::Sink, AddressSpace::Global, address, SINK_BYTES)));
        let read = |evaluator: &mut Evaluator<'_>| -> Vec<_> {
            memories
                .iter()
                .map(|&(place, space, address, len)| {
                    (place, evaluator.read(space, address, len).unwrap())
                })
                .collect()
        };
        let before = read(&mut evaluator);

        let (name, mut outputs, mut stopped) =
            (&self.function.name, Vec::new(), None::<(Stop, Vec<usize>)>);
        for &(lane, ref arguments) in &trial.lanes {
            let arguments: Vec<_> =
                arguments.iter().map(|value| Datum::new(&value.bytes(&addresses))).collect();
            let grid = Grid {
                workgroup_size: [trial.items, 1, 1],
                dynamic_lds: LDS_BYTES as u32 / 8,
                ..Grid::default()
            };
            let results = if self.is_kernel() {
                evaluator.dispatch(name, grid, &arguments).map(|()| Vec::new())
            } else {
                evaluator.call(name, &arguments)
            };
            match results {
                Ok(results) => outputs.extend(
                    (0..).zip(results).map(|(index, datum)| (Place::Result { lane, index }, datum)),
                ),
                Err(stop) => stopped.get_or_insert((stop, Vec::new())).1.push(lane),
            }
        }
        if let Some(stopped) = stopped {
            return Err(stopped);
        }
        let after = read(&mut evaluator);
        let shows_something =
            outputs.iter().any(|(_, datum)| datum.open_bytes() < datum.bytes().len())
                || before
                    .iter()
                    .zip(&after)
                    .any(|((_, old), (_, new))| old != new && !new.allows(&old.bytes()));
        outputs.extend(after);
        Ok(Expected { outputs, shows_something })
    }
}
