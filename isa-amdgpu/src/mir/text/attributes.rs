//! The attributes of functions and instructions: how each is written, and read back.

use super::{keyword, variant};
use crate::mir::{Alias, Caching, Effect, Function, Idiom, Inst, Op};
use halfwave_gpu_ir::{AddressSpace, FunctionKind, Kernel, Scope};
use halfwave_machine_code::object::{Denormals, FloatMode};
use halfwave_machine_code::{BufferAddress, Dpp, Dpp8, Extra, Form, Part, Sdwa, Select, Unused};

/// `name`, or `name=value` where the value is words joined by dots.
pub(super) struct Attribute<T> {
    name: &'static str,
    /// Gives the value, or none if the attribute is left out.
    write: fn(&T) -> Option<String>,
    /// Fails if the words are no value of it.
    read: fn(&mut T, &[&str]) -> Option<()>,
}

pub(super) fn write<T>(attributes: &[Attribute<T>], subject: &T) -> Vec<String> {
    let write = |Attribute { name, write, .. }: &Attribute<T>| {
        write(subject).map(|value| match value.as_str() {
            "" => name.to_string(),
            _ => format!("{name}={value}"),
        })
    };
    attributes.iter().filter_map(write).collect()
}

pub(super) fn read<T>(attributes: &[Attribute<T>], subject: &mut T, text: &str) -> Option<()> {
    let (name, words) = match text.split_once('=') {
        Some((name, value)) => (name, value.split('.').collect()),
        None => (text, Vec::new()),
    };
    (attributes.iter().find(|attribute| attribute.name == name)?.read)(subject, &words)
}

macro_rules! flag {
    ($name:literal, $($field:ident).+) => {
        Attribute {
            name: $name,
            write: |subject| subject.$($field).+.then(String::new),
            read: |subject, words| words.is_empty().then(|| subject.$($field).+ = true),
        }
    };
}

macro_rules! number {
    ($name:literal, $($field:ident).+) => {
        number!($name, $($field).+, |_| 0)
    };
    ($name:literal, $($field:ident).+, $default:expr) => {
        Attribute {
            name: $name,
            write: |subject| {
                let value = subject.$($field).+;
                (value != $default(subject)).then(|| value.to_string())
            },
            read: |subject, words| set(&mut subject.$($field).+, only(words)?.parse().ok()?),
        }
    };
}

macro_rules! kernel_number {
    ($name:literal, $field:ident) => {
        Attribute {
            name: $name,
            write: |function| match function.outline.kind {
                FunctionKind::Kernel(kernel) if kernel.$field != Kernel::default().$field => {
                    Some(kernel.$field.to_string())
                }
                _ => None,
            },
            read: |function, words| {
                let FunctionKind::Kernel(kernel) = &mut function.outline.kind else { return None };
                let value = only(words)?.parse().ok();
                set(
                    &mut kernel.$field,
                    value.filter(|n| (1..=Kernel::WORKGROUP_LIMIT).contains(n))?,
                )
            },
        }
    };
}

macro_rules! mode {
    ($name:literal, $field:ident) => {
        Attribute {
            name: $name,
            write: |function| function.outline.modes.$field.map(write_mode),
            read: |function, words| {
                set(&mut function.outline.modes.$field, Some(read_mode(words)?))
            },
        }
    };
}

pub(super) const OF_FUNCTION: &[Attribute<Function>] = &[
    kernel_number!("workgroup", max_workgroup_size),
    kernel_number!("waves", min_waves_per_eu),
    Attribute {
        name: "runs_off",
        write: |Function { outline, .. }| {
            (!outline.ends_wave && !outline.is_callable()).then(String::new)
        },
        read: |function, words| words.is_empty().then(|| function.outline.ends_wave = false),
    },
    flag!("calls", outline.calls),
    flag!("scratch", outline.accesses_scratch),
    flag!("flat_scratch", outline.flat_scratch),
    flag!("whole_wave", outline.has_whole_wave),
    number!("clobbers", call_clobbers),
    number!("frame", outline.frame_bytes),
    number!("outgoing", outline.outgoing_bytes),
    number!("spills", outline.spill_bytes),
    mode!("mode_on_entry", on_entry),
    mode!("mode_after_calls", after_calls),
    mode!("mode_before_return", before_return),
];

pub(super) const OF_INST: &[Attribute<Inst>] = &[
    Attribute {
        name: "form",
        write: |inst| (inst.form != Form::Native).then(|| keyword(inst.form)),
        read: |inst, words| {
            let forms = [Form::Long, Form::Sdwa, Form::Dpp, Form::LongDpp];
            set(&mut inst.form, variant(forms, only(words)?)?)
        },
    },
    number!("neg", mods.neg),
    number!("abs", mods.abs),
    number!("op_sel", mods.op_sel),
    number!("op_sel_hi", mods.op_sel_hi, |inst: &Inst| Op::neutral_op_sel_hi(inst.op)),
    flag!("clamp", mods.clamp),
    number!("omod", mods.omod),
    number!("imm", mods.imm),
    Attribute { name: "sdwa", write: write_sdwa, read: read_sdwa },
    Attribute { name: "dpp", write: write_dpp, read: read_dpp },
    Attribute {
        name: "dpp8",
        write: |inst| match inst.mods.extra {
            Extra::Dpp8(dpp) => {
                Some(format!("{}.{}", dpp.selectors(), u8::from(dpp.fetch_inactive)))
            }
            _ => None,
        },
        read: |inst, words| {
            let [selectors, fetch_inactive]: [u32; 2] = numbers(words)?;
            inst.mods.extra = Extra::Dpp8(Dpp8::new(selectors, fetch_inactive != 0));
            Some(())
        },
    },
    Attribute {
        name: "buffer",
        write: |inst| match inst.mods.extra {
            Extra::Buffer(address) => Some(keyword(address)),
            _ => None,
        },
        read: |inst, words| {
            use BufferAddress::*;
            let address = variant([Index, IndexAndOffset, Addr64], only(words)?)?;
            set(&mut inst.mods.extra, Extra::Buffer(address))
        },
    },
    Attribute {
        name: "mfma",
        write: |inst| match inst.mods.extra {
            Extra::Mfma { cbsz, abid, blgp } => Some(format!("{cbsz}.{abid}.{blgp}")),
            _ => None,
        },
        read: |inst, words| {
            let [cbsz, abid, blgp] = numbers(words)?;
            set(&mut inst.mods.extra, Extra::Mfma { cbsz, abid, blgp })
        },
    },
    Attribute {
        name: "formats",
        write: |inst| match inst.mods.extra {
            Extra::Scaled { formats: [a, b], .. } => Some(format!("{a}.{b}")),
            _ => None,
        },
        read: |inst, words| {
            set(&mut inst.mods.extra, Extra::Scaled { formats: numbers(words)?, b_scales: 0 })
        },
    },
    Attribute {
        name: "invariant",
        write: |inst| match inst.effect {
            Effect::Invariant(space) => Some(space.name().into()),
            _ => None,
        },
        read: |inst, words| {
            set(&mut inst.effect, Effect::Invariant(AddressSpace::from_name(only(words)?)?))
        },
    },
    Attribute {
        name: "load",
        write: |inst| match inst.effect {
            Effect::Load(alias) => Some(write_alias(alias)),
            _ => None,
        },
        read: |inst, words| set(&mut inst.effect, Effect::Load(read_alias(words)?)),
    },
    Attribute {
        name: "store",
        write: |inst| match inst.effect {
            Effect::Store(alias) => Some(write_alias(alias)),
            _ => None,
        },
        read: |inst, words| set(&mut inst.effect, Effect::Store(read_alias(words)?)),
    },
    Attribute {
        name: "ordered",
        write: |inst| match inst.effect {
            Effect::Ordered(space) => Some(space.map_or("", AddressSpace::name).into()),
            _ => None,
        },
        read: |inst, words| {
            let space = match words {
                [] => None,
                _ => Some(AddressSpace::from_name(only(words)?)?),
            };
            set(&mut inst.effect, Effect::Ordered(space))
        },
    },
    Attribute {
        name: "cache",
        write: |inst| match inst.policy.caching {
            Caching::Default => None,
            Caching::Atomic(scope) => Some(format!("atomic.{}", scope.name())),
            other => Some(keyword(other)),
        },
        read: |inst, words| {
            let value = match words {
                ["atomic", scope] => Caching::Atomic(Scope::from_name(scope)?),
                _ => variant([Caching::Nontemporal, Caching::Volatile], only(words)?)?,
            };
            set(&mut inst.policy.caching, value)
        },
    },
    number!("aux", policy.aux),
    Attribute {
        name: "idiom",
        write: |inst| match inst.idiom {
            Idiom::None => None,
            Idiom::Pack { high } => Some(format!("pack.{}", keyword(high))),
            other => Some(keyword(other)),
        },
        read: |inst, words| {
            let value = match words {
                ["pack", high] => Idiom::Pack { high: variant([Part::Low, Part::High], high)? },
                _ => variant(
                    [Idiom::Aligned, Idiom::Async, Idiom::Clamp, Idiom::Quiet, Idiom::SetsM0],
                    only(words)?,
                )?,
            };
            set(&mut inst.idiom, value)
        },
    },
    flag!("glued", glued),
    flag!("inserted", inserted),
    number!("line", line),
];

fn set<T>(field: &mut T, value: T) -> Option<()> {
    *field = value;
    Some(())
}

fn only<'a>(words: &[&'a str]) -> Option<&'a str> {
    <[&str; 1]>::try_from(words).ok().map(|[word]| word)
}

fn numbers<T: std::str::FromStr, const N: usize>(words: &[&str]) -> Option<[T; N]> {
    words.iter().map(|word| word.parse().ok()).collect::<Option<Vec<T>>>()?.try_into().ok()
}

fn write_alias(Alias { space, object }: Alias) -> String {
    match object {
        Alias::ANY_OBJECT => space.name().into(),
        _ => format!("{}.{object}", space.name()),
    }
}

fn read_alias(words: &[&str]) -> Option<Alias> {
    let (space, rest) = words.split_first()?;
    let object = if rest.is_empty() { Alias::ANY_OBJECT } else { only(rest)?.parse().ok()? };
    Some(Alias { space: AddressSpace::from_name(space)?, object })
}

fn write_mode(FloatMode { denormals_32, denormals_16_64, ieee, .. }: FloatMode) -> String {
    format!("{}.{}.{ieee}", keyword(denormals_32), keyword(denormals_16_64))
}

fn read_mode(words: &[&str]) -> Option<FloatMode> {
    let [single, others, ieee] = words else { return None };
    Some(FloatMode {
        denormals_32: variant(Denormals::ALL, single)?,
        denormals_16_64: variant(Denormals::ALL, others)?,
        ieee: ieee.parse().ok()?,
        ..FloatMode::default()
    })
}

fn write_sdwa(inst: &Inst) -> Option<String> {
    let Extra::Sdwa(Sdwa { src_sel, sext, dst_sel, dst_unused }) = inst.mods.extra else {
        return None;
    };
    let [result, first, second] = [dst_sel, src_sel[0], src_sel[1]].map(keyword);
    Some(format!("{result}.{}.{first}.{second}.{sext}", keyword(dst_unused)))
}

fn read_sdwa(inst: &mut Inst, words: &[&str]) -> Option<()> {
    let [result, unused, first, second, sext] = words else { return None };
    inst.mods.extra = Extra::Sdwa(Sdwa {
        src_sel: [variant(Select::ALL, first)?, variant(Select::ALL, second)?],
        sext: sext.parse().ok()?,
        dst_sel: variant(Select::ALL, result)?,
        dst_unused: variant([Unused::Pad, Unused::Sext, Unused::Preserve], unused)?,
    });
    Some(())
}

fn write_dpp(inst: &Inst) -> Option<String> {
    let Extra::Dpp(Dpp { control, row_mask, bank_mask, bound_ctrl, fetch_inactive }) =
        inst.mods.extra
    else {
        return None;
    };
    let [bound, fetch] = [bound_ctrl, fetch_inactive].map(u8::from);
    Some(format!("{control}.{row_mask}.{bank_mask}.{bound}.{fetch}"))
}

fn read_dpp(inst: &mut Inst, words: &[&str]) -> Option<()> {
    let (control, rest) = words.split_first()?;
    let [row_mask, bank_mask, bound, fetch] = numbers(rest)?;
    let (control, bound_ctrl, fetch_inactive) = (control.parse().ok()?, bound != 0, fetch != 0);
    inst.mods.extra = Extra::Dpp(Dpp { control, row_mask, bank_mask, bound_ctrl, fetch_inactive });
    Some(())
}
