//! What metadata means, whether it was read from text or from bitcode. That of an unknown name is
//! taken to be a promise or a hint, and is skipped.

use crate::ast::{Datum, Module, Op, Position};
use crate::parse::attributes::leading_zeros;
use crate::unsupported;
use halfwave_gpu_ir::{Error, Facts, Flags, FunctionKind, Result};
use smallvec::SmallVec;
use std::borrow::Cow;

/// What a node says, and of which instruction or function.
#[derive(Clone, Copy)]
pub enum Subject {
    Range(usize),
    Accuracy(usize),
    FencedSpaces(usize),
    WorkgroupSize(usize),
    /// The types or the qualifiers of an OpenCL kernel's arguments.
    ArgumentTypes,
    ModuleFlag,
    PrintfFormat,
    /// An argument's text, which goes at this index of the module's strings.
    Text(usize),
}

/// One of the things that a node lists.
pub enum Item<'t> {
    /// The bits of an integer or a float.
    Number(u64),
    Text(Cow<'t, [u8]>, Position),
    Other,
}

pub type Items<'t> = SmallVec<[Item<'t>; 4]>;

impl Subject {
    /// Of each node that the module lists under `name`.
    pub fn of_module(name: &str) -> Option<Self> {
        match name {
            "llvm.module.flags" => Some(Self::ModuleFlag),
            "llvm.printf.fmts" => Some(Self::PrintfFormat),
            _ => None,
        }
    }

    /// Of the node that the function at `index` has under `name`.
    pub fn of_function(name: &str, index: usize) -> Result<Option<Self>> {
        Ok(match name {
            // This ties a kernel to the handle through which other kernels enqueue it.
            "associated" => return Err(unsupported("metadata", format_args!("!{name}"))),
            "reqd_work_group_size" => Some(Self::WorkgroupSize(index)),
            "kernel_arg_base_type" | "kernel_arg_type_qual" => Some(Self::ArgumentTypes),
            _ => None,
        })
    }

    /// Of the node that the instruction at `index` has under `name`. Where the name says it all,
    /// that goes in `op` or `facts` instead.
    pub fn of_instruction(
        name: &str,
        index: usize,
        op: &mut Op,
        facts: &mut Facts,
    ) -> Option<Self> {
        match (name, op) {
            ("range", _) => return Some(Self::Range(index)),
            ("fpmath", _) => return Some(Self::Accuracy(index)),
            ("mmra", Op::Fence(_)) => return Some(Self::FencedSpaces(index)),
            ("invariant.load", Op::Load(access)) => access.invariant = true,
            ("nontemporal", _) => facts.flags |= Flags::NONTEMPORAL,
            ("amdgpu.no.fine.grained.memory", _) => facts.flags |= Flags::COARSE_GRAINED,
            ("amdgpu.ignore.denormal.mode", _) => facts.flags |= Flags::MAY_FLUSH,
            ("amdgpu.no.remote.memory", _) => facts.flags |= Flags::LOCAL_DEVICE,
            _ => {}
        }
        None
    }

    /// Whether it is said by each node of a list, rather than by one node.
    pub fn is_listed(self) -> bool {
        matches!(self, Self::ModuleFlag | Self::PrintfFormat)
    }

    /// Records in `module` what a node of these `items` says.
    pub fn apply(self, items: &[Item], module: &mut Module) -> Result<()> {
        match (self, items) {
            (Self::Range(index), &[Item::Number(low), Item::Number(high)]) => {
                let instruction = &mut module.instructions[index];
                instruction.facts.leading_zeros =
                    leading_zeros(instruction.ty, Datum::Bits(low), Datum::Bits(high));
            }
            (Self::Accuracy(index), &[Item::Number(ulps)]) => {
                let tenths = f32::from_bits(ulps as u32) * 10.0;
                module.instructions[index].facts.ulp_tenths = tenths as u8;
            }
            (Self::FencedSpaces(index), [Item::Text(key, _), Item::Text(space, _)])
                if matches!(&**key, b"amdgpu-synchronize-as" | b"amdgpu-as")
                    && **space == *b"local" =>
            {
                module.instructions[index].facts.flags |= Flags::LDS_ONLY;
            }
            (Self::WorkgroupSize(index), &[Item::Number(x), Item::Number(y), Item::Number(z)]) => {
                if let FunctionKind::Kernel(kernel) = &mut module.functions[index].kind {
                    kernel.set_workgroup_size([x, y, z].map(|n| n.try_into().unwrap_or(u32::MAX)));
                }
            }
            (Self::WorkgroupSize(_), _) => {
                return Err(Error::invalid("a workgroup's size is three numbers"));
            }
            (Self::ArgumentTypes, _) => {
                return items.iter().try_for_each(|item| check_argument_type(item, module));
            }
            (Self::ModuleFlag, [_, Item::Text(name, _), Item::Number(value)]) => {
                if matches!(&**name, b"amdhsa_code_object_version" | b"amdgpu_code_object_version")
                {
                    module.code_object_version = (*value).try_into().ok();
                }
            }
            (Self::PrintfFormat, [Item::Text(format, position), ..]) => {
                module.printf_formats.push((format.to_vec(), *position));
            }
            (Self::Text(index), [Item::Text(text, _)]) => module.strings[index] = text.to_vec(),
            // A promise of an unknown form is safe to drop, and an intrinsic refuses an argument
            // that has no text.
            _ => {}
        }
        Ok(())
    }
}

/// Refuses metadata of this `name` on a variable, if the variable's meaning depends on it.
pub fn check_variable(name: &str) -> Result<()> {
    match name {
        "absolute_symbol" => Err(unsupported("metadata", format_args!("!{name}"))),
        _ => Ok(()),
    }
}

/// Refuses an OpenCL type or qualifier for which the runtime must be told that it is no buffer.
fn check_argument_type(item: &Item, module: &Module) -> Result<()> {
    let Item::Text(name, position) = item else { return Ok(()) };
    let is_image = [b"image1d_", b"image2d_", b"image3d_"].iter().any(|&of| name.starts_with(of));
    if is_image && name.ends_with(b"_t") || matches!(&**name, b"sampler_t" | b"queue_t" | b"pipe") {
        let error = unsupported("kind of argument", name.escape_ascii());
        return Err(position.locate(module.text, error));
    }
    Ok(())
}
