//! A dispatch of a kernel, its one-line text, and its evaluation.

use crate::Rng;
use halfwave_evaluator::{Datum, Evaluator, Grid, Options, Stop};
use halfwave_gpu_ir::{AddressSpace, Function, Module};
use std::fmt;

/// A kernel, its grid and its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The kernel's name.
    pub kernel: String,
    /// The shape of the dispatch.
    pub grid: Grid,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
}

/// An argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The address of global memory that starts with these contents.
    Buffer(Vec<u8>),
    /// The address of global memory that starts with [`Rng::bytes`].
    Seeded {
        /// The seed of the contents.
        seed: u64,
        /// How many bytes there are.
        len: usize,
    },
    /// These bytes.
    Value(Vec<u8>),
}

impl Argument {
    /// The memory that the argument points to, if it does.
    pub fn contents(&self) -> Option<Vec<u8>> {
        match self {
            Self::Buffer(bytes) => Some(bytes.clone()),
            Self::Seeded { seed, len } => Some(Rng::new(*seed).bytes(*len)),
            Self::Value(_) => None,
        }
    }
}

impl Launch {
    /// The bytes of each argument, and the address and length of each buffer, which `allocate`
    /// places.
    pub fn bind(
        &self,
        mut allocate: impl FnMut(&[u8]) -> u64,
    ) -> (Vec<Vec<u8>>, Vec<(u64, usize)>) {
        let mut buffers = Vec::new();
        let bind = |argument: &Argument| match argument {
            Argument::Value(bytes) => bytes.clone(),
            _ => {
                let contents = argument.contents().unwrap_or_default();
                let address = allocate(&contents);
                buffers.push((address, contents.len()));
                address.to_le_bytes().to_vec()
            }
        };
        (self.arguments.iter().map(bind).collect(), buffers)
    }

    /// The contents of each buffer after the dispatch, by the reference evaluator.
    pub fn evaluate(&self, module: &Module, options: Options) -> Result<Vec<Datum>, Stop> {
        let mut evaluator = Evaluator::new(module, options);
        let (arguments, buffers) =
            self.bind(|bytes| evaluator.allocate(AddressSpace::Global, bytes));
        let arguments: Vec<_> = arguments.iter().map(|bytes| Datum::new(bytes)).collect();
        evaluator.dispatch(&self.kernel, self.grid, &arguments)?;
        buffers
            .into_iter()
            .map(|(address, len)| evaluator.read(AddressSpace::Global, address, len))
            .collect()
    }

    /// Reads what [`Display`](fmt::Display) writes, for a kernel of `module`.
    pub fn parse(text: &str, module: &Module) -> Result<Self, String> {
        let shape = || "expected `%KERNEL(ARGUMENTS) size=X,Y,Z`".to_owned();
        let (name, rest) = text
            .trim()
            .strip_prefix('%')
            .and_then(|text| text.split_once('('))
            .ok_or_else(shape)?;
        let (arguments, settings) = rest.split_once(')').ok_or_else(shape)?;
        let is_named = |function: &&Function| function.name == name && function.kernel().is_some();
        let kernel = module
            .functions
            .values()
            .find(is_named)
            .ok_or_else(|| format!("there is no kernel %{name}"))?;
        let arguments: Vec<_> = arguments.split_terminator(',').map(str::trim).collect();
        let params = &kernel.body.signature.params;
        if arguments.len() != params.len() {
            return Err(format!("%{name} takes {} arguments", params.len()));
        }
        let arguments = arguments.iter().zip(params).map(|(text, param)| {
            let ty = param.value_type;
            argument(text, ty.bytes() as usize)
                .ok_or_else(|| format!("`{text}` is not an argument of type {ty}"))
        });
        let mut launch = Self {
            kernel: name.to_owned(),
            grid: Grid::default(),
            arguments: arguments.collect::<Result<_, _>>()?,
        };
        for word in settings.split_whitespace() {
            setting(&mut launch.grid, word).ok_or_else(|| {
                format!("`{word}` is not `groups=X,Y,Z`, `size=X,Y,Z` or `lds=BYTES`")
            })?;
        }
        check_size(launch.grid).map(|()| launch)
    }
}

/// The most bytes in a buffer, and work-items in a grid, that text may ask for.
const SIZE_LIMIT: u32 = 1 << 24;
const WORKGROUP_LIMIT: u32 = 1024;
const LDS_LIMIT: u32 = 1 << 16;

fn check_size(grid: Grid) -> Result<(), String> {
    let volume = |axes: [u32; 3]| axes.into_iter().fold(1, u32::saturating_mul);
    let items = volume(grid.workgroup_size);
    let sizes = [
        (items, WORKGROUP_LIMIT, "work-items in a workgroup"),
        (items.saturating_mul(volume(grid.workgroups)), SIZE_LIMIT, "work-items"),
        (grid.dynamic_lds, LDS_LIMIT, "bytes of LDS"),
    ];
    match sizes.into_iter().find(|(size, limit, _)| size > limit) {
        Some((_, limit, what)) => Err(format!("a dispatch has at most {limit} {what}")),
        None => Ok(()),
    }
}

fn size(text: &str) -> Option<u32> {
    text.parse().ok().filter(|&size| size <= SIZE_LIMIT)
}

fn argument(text: &str, bytes: usize) -> Option<Argument> {
    if let Some(buffer) = text.strip_prefix('[').filter(|_| bytes == size_of::<u64>()) {
        return Some(match buffer.strip_suffix(']')?.split_whitespace().collect::<Vec<_>>()[..] {
            [len, "zeros"] => Argument::Buffer(vec![0; size(len)? as usize]),
            [len, "seed", seed] => {
                Argument::Seeded { seed: seed.parse().ok()?, len: size(len)? as usize }
            }
            ["bytes", digits] => Argument::Buffer(hex_bytes(digits)?),
            _ => return None,
        });
    }
    let bits = match text.strip_prefix("0x") {
        Some(digits) => u128::from_str_radix(digits, 16).ok()?,
        None => text.parse::<i128>().ok()? as u128,
    };
    let all = bits.to_le_bytes();
    let (kept, dropped) = all.split_at_checked(bytes)?;
    let extension = if text.starts_with('-') { 0xff } else { 0 };
    dropped.iter().all(|&byte| byte == extension).then(|| Argument::Value(kept.into()))
}

fn hex_bytes(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok())
        .collect()
}

fn setting(grid: &mut Grid, word: &str) -> Option<()> {
    let (key, value) = word.split_once('=')?;
    let axes = || {
        let mut axes = [1; 3];
        for (axis, text) in value.split(',').enumerate() {
            *axes.get_mut(axis)? = size(text).filter(|&size| size > 0)?;
        }
        Some(axes)
    };
    match key {
        "groups" => grid.workgroups = axes()?,
        "size" => grid.workgroup_size = axes()?,
        "lds" => grid.dynamic_lds = size(value)?,
        _ => return None,
    }
    Some(())
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = |bytes: &mut dyn Iterator<Item = &u8>| {
            bytes.map(|byte| format!("{byte:02x}")).collect::<String>()
        };
        match self {
            Self::Buffer(bytes) if bytes.iter().all(|&byte| byte == 0) => {
                write!(f, "[{} zeros]", bytes.len())
            }
            Self::Buffer(bytes) => write!(f, "[bytes {}]", digits(&mut bytes.iter())),
            Self::Seeded { seed, len } => write!(f, "[{len} seed {seed}]"),
            Self::Value(bytes) => write!(f, "0x{}", digits(&mut bytes.iter().rev())),
        }
    }
}

/// As `%scale([256 seed 1], [256 zeros], 0x3f80) groups=2,1,1 size=64,1,1`.
impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().map(Argument::to_string).collect();
        let axes = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
        let Grid { workgroups, workgroup_size, dynamic_lds } = self.grid;
        write!(
            f,
            "%{}({}) groups={} size={}",
            self.kernel,
            arguments.join(", "),
            axes(workgroups),
            axes(workgroup_size)
        )?;
        if dynamic_lds > 0 {
            write!(f, " lds={dynamic_lds}")?;
        }
        Ok(())
    }
}
