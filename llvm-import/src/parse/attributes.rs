//! Attributes of values and functions. One that is not known is taken to be a promise or a hint,
//! and is skipped; those that change meaning are all named here.

use super::lexer::{Kind, Lexer};
use super::{Parser, decimal, types};
use crate::ast::{Datum, Function, Parameter, Passing, Position, ValueAttributes};
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::ArgumentExtension;
use halfwave_gpu_ir::{Denormals, Error, Flags, FunctionKind, Inlining, Kernel, Linkage, Result};

/// What comes before a function's result type.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub linkage: Linkage,
    pub kind: FunctionKind,
    /// The address space of a call's callee.
    pub space: u8,
}

/// An attribute of a function that matters here.
#[derive(Clone, Copy, PartialEq)]
pub enum Attribute<'t> {
    Group(u32),
    Inlining(Inlining),
    Unoptimized,
    MaxWorkgroupSize(u32),
    MinWaves(u32),
    Ieee(bool),
    Denormals(Denormals),
    F32Denormals(Denormals),
    Promise(Flags),
    Processor(&'t str),
    Wave64,
}

/// Whether a symbol of this linkage can be dropped when it is unused.
pub fn is_discardable(linkage: &str) -> bool {
    matches!(linkage, "internal" | "private" | "linkonce" | "linkonce_odr" | "available_externally")
}

impl<'t> Parser<'t> {
    /// The linkage, convention, attributes and type that start a function or a call.
    pub(super) fn result_and_prefix(&mut self) -> Result<(Parameter, Prefix)> {
        let mut prefix =
            Prefix { linkage: Linkage::Export, kind: FunctionKind::Callable, space: 0 };
        let mut attributes = ValueAttributes::default();
        while self.lex.token.kind == Kind::Word && !types::is_type(self.lex.word()) {
            match self.lex.word() {
                "amdgpu_kernel" | "spir_kernel" => {
                    prefix.kind = FunctionKind::Kernel(Kernel::default());
                }
                "amdgpu_ps" => prefix.kind = FunctionKind::Shader,
                "addrspace" => {
                    self.lex.advance();
                    prefix.space = self.address_space()?;
                    continue;
                }
                "ccc" | "fastcc" | "coldcc" => {}
                word if word.ends_with("cc")
                    || word.starts_with("amdgpu_")
                    || word == "ptx_kernel" =>
                {
                    return Err(self.lex.unsupported("calling convention"));
                }
                word if is_discardable(word) => prefix.linkage = Linkage::Internal,
                _ => {}
            }
            self.value_attribute(&mut attributes)?;
        }
        Ok((Parameter { ty: self.ty()?, attributes }, prefix))
    }

    /// The attributes of a parameter or argument, up to a word that `ends` them.
    pub(super) fn value_attributes(&mut self, ends: fn(&str) -> bool) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        loop {
            match self.lex.token.kind {
                Kind::Word if !ends(self.lex.word()) => self.value_attribute(&mut attributes)?,
                Kind::String | Kind::Mark(b'=') => self.lex.advance(),
                _ => return Ok(attributes),
            }
        }
    }

    fn value_attribute(&mut self, attributes: &mut ValueAttributes) -> Result<()> {
        let word = self.lex.word();
        if matches!(word, "inalloca" | "preallocated" | "nest") || word.starts_with("swift") {
            return Err(self.lex.unsupported("attribute"));
        }
        self.lex.advance();
        match word {
            "zeroext" => attributes.extension = ArgumentExtension::Uext,
            "signext" => attributes.extension = ArgumentExtension::Sext,
            "inreg" => attributes.inreg = true,
            "noalias" => attributes.noalias = true,
            "readonly" | "readnone" => attributes.readonly = true,
            "align" if !self.lex.is(b'(') => attributes.align_log2 = Some(self.lex.alignment()?),
            "byval" => attributes.passing = Passing::Copy(self.parenthesized(Self::ty)?),
            "byref" => attributes.passing = Passing::Reference(self.parenthesized(Self::ty)?),
            "range" => attributes.leading_zeros = self.parenthesized(Self::range_attribute)?,
            _ => self.lex.skip_arguments()?,
        }
        Ok(())
    }

    fn parenthesized<T>(&mut self, inner: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.lex.expect(b'(')?;
        let result = inner(self)?;
        self.lex.expect(b')').and(Ok(result))
    }

    fn range_attribute(&mut self) -> Result<u8> {
        let ty = self.ty()?;
        let low = self.value(ty)?.datum;
        self.lex.expect(b',')?;
        Ok(leading_zeros(ty, low, self.value(ty)?.datum))
    }

    /// Gives `function` its attributes, once the groups that they name are known.
    pub(super) fn apply_attributes(
        &mut self,
        function: usize,
        written: &[Attribute<'t>],
    ) -> Result<()> {
        let mut attributes = written.to_vec();
        for attribute in written {
            if let Attribute::Group(number) = *attribute {
                attributes.extend_from_slice(self.group(number)?);
            }
        }
        for attribute in &attributes {
            let Attribute::Processor(processor) = *attribute else { continue };
            if processor.starts_with("gfx1") && attributes.contains(&Attribute::Wave64) {
                return Err(Error::unsupported(format!("wave64 is not supported on {processor}")));
            }
            if self.module.processors.last() != Some(&processor) {
                self.module.processors.push(processor);
            }
        }
        apply(&mut self.module.functions[function], &attributes);
        Ok(())
    }

    /// The attributes of a group, which are read when a definition first needs them.
    fn group(&mut self, number: u32) -> Result<&[Attribute<'t>]> {
        let Some(group) = self.groups.get_mut(&number) else { return Ok(&[]) };
        if let Group::Unread(position) = *group {
            let mut lex = Lexer::new(self.module.text, position);
            let mut attributes = Vec::new();
            lex.expect(b'{')?;
            while !lex.is(b'}') {
                function_attribute(&mut lex, &mut attributes)?;
            }
            *group = Group::Read(attributes);
        }
        match group {
            Group::Read(attributes) => Ok(attributes),
            Group::Unread(_) => unreachable!("it has just been read"),
        }
    }
}

/// `attributes #N = { ... }`
pub enum Group<'t> {
    Unread(Position),
    Read(Vec<Attribute<'t>>),
}

/// How many top bits are zero in each integer from `low` up to but not including `high`.
pub fn leading_zeros(ty: Type, low: Datum, high: Datum) -> u8 {
    match (ty, low, high) {
        (Type::Scalar(scalar @ Scalar::Int(_)), Datum::Bits(low), Datum::Bits(high))
            if low < high =>
        {
            (scalar.clif().bits() + (high - 1).leading_zeros()).saturating_sub(u64::BITS) as u8
        }
        _ => 0,
    }
}

fn apply(function: &mut Function, attributes: &[Attribute]) {
    let mode = &mut function.float_mode;
    let mut f32_denormals = None;
    for attribute in attributes {
        match (*attribute, &mut function.kind) {
            (Attribute::Inlining(inlining), _) => function.inlining = inlining,
            (Attribute::Ieee(ieee), _) => mode.ieee = ieee,
            (Attribute::Denormals(denormals), _) => mode.f16_f64_denormals = denormals,
            (Attribute::F32Denormals(denormals), _) => f32_denormals = Some(denormals),
            (Attribute::Promise(flags), _) => function.flags |= flags,
            (Attribute::MaxWorkgroupSize(most), FunctionKind::Kernel(kernel)) => {
                kernel.max_workgroup_size = most;
            }
            (Attribute::MinWaves(waves), FunctionKind::Kernel(kernel)) => {
                kernel.min_waves_per_eu = waves.max(1);
            }
            _ => {}
        }
    }
    mode.f32_denormals = f32_denormals.unwrap_or(mode.f16_f64_denormals);
    // At -O0 clang marks every function `noinline optnone`, whatever the source says.
    if attributes.contains(&Attribute::Unoptimized) {
        function.inlining = Inlining::Auto;
    }
}

/// Reads one attribute of a function, and adds it to `attributes` if it matters.
pub fn function_attribute<'t>(
    lex: &mut Lexer<'t>,
    attributes: &mut Vec<Attribute<'t>>,
) -> Result<()> {
    let start = lex.clone();
    let token = lex.take();
    let value = if lex.eat(b'=') { lex.take().text } else { "" };
    match (token.kind, token.text) {
        (Kind::String, key) => {
            attributes.extend(string_attribute(key, value).map_err(|error| start.error(error))?);
        }
        (Kind::Hash, number) => attributes.extend(decimal(number).map(Attribute::Group)),
        (Kind::Word, "noinline") => attributes.push(Attribute::Inlining(Inlining::Never)),
        (Kind::Word, "alwaysinline") => attributes.push(Attribute::Inlining(Inlining::Always)),
        (Kind::Word, "optnone") => attributes.push(Attribute::Unoptimized),
        (Kind::Word, "denormal_fpenv") => denormal_environment(lex, attributes)?,
        (Kind::Word, "naked" | "prefix" | "prologue" | "gc" | "personality") => {
            return Err(start.unsupported("attribute"));
        }
        (Kind::Word, _) => lex.skip_arguments()?,
        _ => return Err(start.expected("an attribute")),
    }
    Ok(())
}

fn string_attribute<'t>(key: &str, value: &'t str) -> Result<Option<Attribute<'t>>> {
    let number = |index| {
        let field = value.split(',').nth(index).and_then(|field| decimal(field.trim()));
        field.ok_or_else(|| Error::invalid(format!("{value:?} is not a value of {key:?}")))
    };
    let modes =
        || value.split_once(',').map_or_else(|| denormals(value, value), |(o, i)| denormals(o, i));
    let promise = |flags| (value == "true").then_some(Attribute::Promise(flags));
    Ok(match key {
        "amdgpu-flat-work-group-size" => Some(Attribute::MaxWorkgroupSize(number(1)?)),
        "amdgpu-waves-per-eu" => Some(Attribute::MinWaves(number(0)?)),
        "amdgpu-ieee" => Some(Attribute::Ieee(value == "true")),
        "denormal-fp-math" => Some(Attribute::Denormals(modes()?)),
        "denormal-fp-math-f32" => Some(Attribute::F32Denormals(modes()?)),
        "no-nans-fp-math" => promise(Flags::NNAN),
        "no-infs-fp-math" => promise(Flags::NINF),
        "no-signed-zeros-fp-math" => promise(Flags::NSZ),
        "approx-func-fp-math" => promise(Flags::AFN),
        "unsafe-fp-math" => promise(Flags::FAST.without(Flags::NNAN | Flags::NINF)),
        "amdgpu-unsafe-fp-atomics" => promise(Flags::COARSE_GRAINED | Flags::LOCAL_DEVICE),
        "target-cpu"
            if value.starts_with("gfx")
                && value.bytes().all(|byte| byte.is_ascii_alphanumeric()) =>
        {
            Some(Attribute::Processor(value))
        }
        "target-features" => value.contains("+wavefrontsize64").then_some(Attribute::Wave64),
        _ => None,
    })
}

/// `denormal_fpenv(RESULTS|OPERANDS, float: RESULTS|OPERANDS)`, of which any part may be missing.
fn denormal_environment<'t>(
    lex: &mut Lexer<'t>,
    attributes: &mut Vec<Attribute<'t>>,
) -> Result<()> {
    lex.expect(b'(')?;
    loop {
        let is_f32 = lex.eat_word("float") && lex.eat(b':');
        let results = lex.take().text;
        let operands = if lex.eat(b'|') { lex.take().text } else { results };
        let mode = denormals(results, operands).map_err(|error| lex.error(error))?;
        attributes.push(if is_f32 {
            Attribute::F32Denormals(mode)
        } else {
            Attribute::Denormals(mode)
        });
        if !lex.eat(b',') {
            return lex.expect(b')');
        }
    }
}

/// Flushing results is only allowed, but flushing operands is required.
fn denormals(results: &str, operands: &str) -> Result<Denormals> {
    let keeps_sign = |mode| matches!(mode, "preserve-sign" | "preservesign");
    match operands {
        "ieee" | "dynamic" | "" => Ok(Denormals::Keep),
        _ if keeps_sign(results) && keeps_sign(operands) => Ok(Denormals::Flush),
        _ => Err(Error::unsupported(format!(
            "the denormal mode {results:?} for results with {operands:?} for operands is not supported"
        ))),
    }
}
