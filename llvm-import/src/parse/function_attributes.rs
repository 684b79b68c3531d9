//! Attributes of functions. One that is not known is taken to be a promise or a hint, and is
//! skipped; those that change meaning are all named here.

use super::lexer::{Kind, Lexer};
use super::{Parser, decimal};
use crate::ast::{Function, NamedTarget, Position};
use crate::unsupported;
use halfwave_gpu_ir::{Denormals, Error, Flags, FunctionKind, Inlining, Result, Service, Services};
use smallvec::SmallVec;

/// What some attributes say about a function.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'t> {
    inlining: Option<Inlining>,
    unoptimized: bool,
    max_workgroup_size: Option<u32>,
    min_waves_per_eu: Option<u32>,
    max_waves_per_eu: Option<u32>,
    ieee: Option<bool>,
    denormals: Option<Denormals>,
    f32_denormals: Option<Denormals>,
    promises: Flags,
    processor: Option<&'t str>,
    features: Option<Features>,
    align_log2: Option<u8>,
    uniform_workgroups: Option<bool>,
    unused_services: Services,
}

/// The `"target-features"` that code can depend on. The others allow intrinsics, which are checked
/// where they are called, or say how to make code, which is for the `Target` to say.
#[derive(Clone, Copy, Default)]
struct Features {
    wave32: bool,
    wave64: bool,
    cumode: bool,
}

impl Features {
    fn parse(list: &str) -> Self {
        let mut features = Self::default();
        for feature in list.split(',').map(str::trim) {
            let is_on = !feature.starts_with('-');
            match feature.trim_start_matches(['+', '-']) {
                "wavefrontsize32" => features.wave32 = is_on,
                "wavefrontsize64" => features.wave64 = is_on,
                "cumode" => features.cumode = is_on,
                _ => {}
            }
        }
        features
    }
}

/// `attributes #N = { ... }`, which is read when a definition first needs it.
#[derive(Clone, Copy)]
pub enum Group<'t> {
    Unread(Position),
    Read(Attributes<'t>),
}

/// The attributes in a function's header. The groups that it names may come later in the text.
pub struct Written<'t> {
    position: Position,
    own: Attributes<'t>,
    groups: SmallVec<[u32; 2]>,
}

impl<'t> Written<'t> {
    pub fn at(position: Position) -> Self {
        Self { position, own: Attributes::default(), groups: SmallVec::new() }
    }

    /// Reads one attribute, or the number of a group.
    pub fn read(&mut self, lex: &mut Lexer<'t>) -> Result<()> {
        if lex.token.kind != Kind::Hash {
            return self.own.read(lex);
        }
        self.groups.extend(decimal(lex.take().text));
        Ok(())
    }
}

impl<'t> Parser<'t> {
    /// Gives `function` its attributes, once the groups that they name are known.
    pub(super) fn apply_attributes(
        &mut self,
        function: usize,
        written: &Written<'t>,
    ) -> Result<()> {
        let mut attributes = written.own;
        for &number in &written.groups {
            attributes = self.group(number)?.or(attributes);
        }
        let applied = attributes.apply(&mut self.module.functions[function]);
        applied.map_err(|error| written.position.locate(self.module.text, error))
    }

    fn group(&mut self, number: u32) -> Result<Attributes<'t>> {
        let mut attributes = Attributes::default();
        let position = match self.groups.get(&number) {
            None => return Ok(attributes),
            Some(&Group::Read(attributes)) => return Ok(attributes),
            Some(&Group::Unread(position)) => position,
        };
        let mut lex = Lexer::new(self.module.text, position);
        lex.expect(b'{')?;
        while !lex.is(b'}') {
            attributes.read(&mut lex)?;
        }
        self.groups.insert(number, Group::Read(attributes));
        Ok(attributes)
    }
}

impl<'t> Attributes<'t> {
    /// These, and `other` for whatever they do not say.
    fn or(self, other: Self) -> Self {
        Self {
            inlining: self.inlining.or(other.inlining),
            unoptimized: self.unoptimized || other.unoptimized,
            max_workgroup_size: self.max_workgroup_size.or(other.max_workgroup_size),
            min_waves_per_eu: self.min_waves_per_eu.or(other.min_waves_per_eu),
            max_waves_per_eu: self.max_waves_per_eu.or(other.max_waves_per_eu),
            ieee: self.ieee.or(other.ieee),
            denormals: self.denormals.or(other.denormals),
            f32_denormals: self.f32_denormals.or(other.f32_denormals),
            promises: self.promises | other.promises,
            processor: self.processor.or(other.processor),
            features: self.features.or(other.features),
            align_log2: self.align_log2.or(other.align_log2),
            uniform_workgroups: self.uniform_workgroups.or(other.uniform_workgroups),
            unused_services: self.unused_services.union(other.unused_services),
        }
    }

    pub fn apply(self, function: &mut Function<'t>) -> Result<()> {
        if let Some(processor) = self.processor
            && self.features.is_some_and(|features| features.wave64)
            && processor.starts_with("gfx1")
        {
            return Err(Error::unsupported(format!("wave64 is not supported on {processor}"))
                .with_help("compile the source for wave32, which is the default"));
        }
        // At -O0 clang marks every function `noinline optnone`, whatever the source says.
        function.inlining = self.inlining.filter(|_| !self.unoptimized).unwrap_or_default();
        function.flags = self.promises;
        function.align_log2 = self.align_log2.unwrap_or_default();
        let Features { wave32, wave64, cumode } = self.features.unwrap_or_default();
        function.target = NamedTarget { processor: self.processor, wave32, wave64 };
        let mode = &mut function.float_mode;
        mode.ieee = self.ieee.unwrap_or(mode.ieee);
        mode.f16_f64_denormals = self.denormals.unwrap_or_default();
        mode.bf16_denormals = mode.f16_f64_denormals;
        mode.f32_denormals = self.f32_denormals.unwrap_or(mode.f16_f64_denormals);
        if let FunctionKind::Kernel(kernel) = &mut function.kind {
            kernel.max_workgroup_size =
                self.max_workgroup_size.unwrap_or(kernel.max_workgroup_size);
            kernel.min_waves_per_eu = self.min_waves_per_eu.unwrap_or_default().max(1);
            kernel.max_waves_per_eu = self.max_waves_per_eu.unwrap_or(kernel.max_waves_per_eu);
            kernel.uniform_workgroups = self.uniform_workgroups.unwrap_or_default();
            kernel.cumode = cumode;
            kernel.unused_services = self.unused_services;
        }
        Ok(())
    }

    /// Reads one attribute.
    fn read(&mut self, lex: &mut Lexer<'t>) -> Result<()> {
        if lex.eat_word("align") {
            lex.eat(b'=');
            self.align_log2 = Some(lex.alignment()?);
            return Ok(());
        }
        let start = lex.clone();
        let token = lex.take();
        let value = if lex.eat(b'=') { lex.take().text } else { "" };
        match (token.kind, token.text) {
            (Kind::String, key) => self.set(key, value).map_err(|error| start.error(error)),
            (Kind::Word, "denormal_fpenv") => self.read_denormal_environment(lex),
            (Kind::Word, word) => {
                self.set_word(word).map_err(|error| start.error(error))?;
                lex.skip_arguments()
            }
            _ => Err(start.expected("an attribute")),
        }
    }

    pub fn set_word(&mut self, word: &str) -> Result<()> {
        match word {
            "noinline" => self.inlining = Some(Inlining::Never),
            "alwaysinline" => self.inlining = Some(Inlining::Always),
            "optnone" => self.unoptimized = true,
            "naked" | "prefix" | "prologue" | "gc" | "personality" => {
                return Err(unsupported("attribute", word));
            }
            _ => {}
        }
        Ok(())
    }

    /// One part of `denormal_fpenv`.
    pub fn set_denormals(&mut self, is_f32: bool, results: &str, operands: &str) -> Result<()> {
        let setting = if is_f32 { &mut self.f32_denormals } else { &mut self.denormals };
        *setting = Some(denormals(results, operands)?);
        Ok(())
    }

    /// `"key"="value"`
    pub fn set(&mut self, key: &str, value: &'t str) -> Result<()> {
        if is_refused(key, value) {
            return Err(unsupported("attribute", format_args!("{key:?}")));
        }
        let number = |index| {
            let field = value.split(',').nth(index).and_then(|field| decimal(field.trim()));
            field.ok_or_else(|| Error::invalid(format!("{value:?} is not a value of {key:?}")))
        };
        let mode = || {
            let (results, operands) = value.split_once(',').unwrap_or((value, value));
            denormals(results, operands)
        };
        match key {
            "amdgpu-flat-work-group-size" => self.max_workgroup_size = Some(number(1)?),
            "amdgpu-waves-per-eu" => {
                self.min_waves_per_eu = Some(number(0)?);
                // Zero leaves that end open.
                let most = value.contains(',').then(|| number(1)).transpose()?;
                self.max_waves_per_eu = most.filter(|&most| most > 0);
            }
            "amdgpu-ieee" => self.ieee = Some(value == "true"),
            "denormal-fp-math" => self.denormals = Some(mode()?),
            "denormal-fp-math-f32" => self.f32_denormals = Some(mode()?),
            // Newer versions of LLVM print it without a value.
            "uniform-work-group-size" => self.uniform_workgroups = Some(value != "false"),
            "target-cpu" if matches!(value, "" | "generic" | "generic-hsa") => {}
            "target-cpu" => self.processor = Some(value),
            "target-features" => self.features = Some(Features::parse(value)),
            _ if value == "true" => self.promises |= promise(key),
            _ => self.unused_services = self.unused_services.union(unused_services(key)),
        }
        Ok(())
    }

    /// `(RESULTS|OPERANDS, float: RESULTS|OPERANDS)`, of which any part may be missing.
    fn read_denormal_environment(&mut self, lex: &mut Lexer<'t>) -> Result<()> {
        lex.expect(b'(')?;
        loop {
            let is_f32 = lex.eat_word("float") && lex.eat(b':');
            let results = lex.take().text;
            let operands = if lex.eat(b'|') { lex.take().text } else { results };
            self.set_denormals(is_f32, results, operands).map_err(|error| lex.error(error))?;
            if !lex.eat(b',') {
                return lex.expect(b')');
            }
        }
    }
}

/// The services that the attribute `key` promises that a function does not use.
fn unused_services(key: &str) -> Services {
    match key {
        "amdgpu-no-implicitarg-ptr" => Services::ALL,
        "amdgpu-no-hostcall-ptr" => Service::Hostcall.into(),
        "amdgpu-no-multigrid-sync-arg" => Service::MultigridSync.into(),
        "amdgpu-no-heap-ptr" => Service::Heap.into(),
        "amdgpu-no-default-queue" => Service::DefaultQueue.into(),
        "amdgpu-no-completion-action" => Service::CompletionAction.into(),
        "amdgpu-no-queue-ptr" => Service::Queue.into(),
        _ => Services::default(),
    }
}

/// Whether `"key"="value"` asks for something that halfwave does not do.
fn is_refused(key: &str, value: &str) -> bool {
    match key {
        // Memory that is laid out already, and registers of a shader's inputs.
        "amdgpu-lds-size" | "amdgpu-gds-size" | "InitialPSInputAddr" => value != "0",
        "amdgpu-dx10-clamp" => value == "false",
        // Kernels that the runtime or another kernel starts.
        "device-init" | "device-fini" | "runtime-handle" | "enqueued-block" => true,
        // Calls that the backend is to add.
        _ => key.starts_with("instrument-function-"),
    }
}

/// What `"key"="true"` promises of each of the function's operations.
fn promise(key: &str) -> Flags {
    match key {
        "no-nans-fp-math" => Flags::NNAN,
        "no-infs-fp-math" => Flags::NINF,
        "no-signed-zeros-fp-math" => Flags::NSZ,
        "approx-func-fp-math" => Flags::AFN,
        "unsafe-fp-math" => Flags::FAST.without(Flags::NNAN | Flags::NINF),
        "amdgpu-unsafe-fp-atomics" => {
            Flags::COARSE_GRAINED | Flags::LOCAL_DEVICE | Flags::MAY_FLUSH
        }
        _ => Flags::NONE,
    }
}

/// Flushing results is only allowed, so keeping them serves where the hardware has no other way.
fn denormals(results: &str, operands: &str) -> Result<Denormals> {
    let keeps_sign = |mode| matches!(mode, "preserve-sign" | "preservesign");
    match operands {
        "dynamic" => Ok(Denormals::Dynamic),
        "ieee" | "" if keeps_sign(results) => Ok(Denormals::FlushResults),
        "ieee" | "" => Ok(Denormals::Keep),
        _ if keeps_sign(operands) && keeps_sign(results) => Ok(Denormals::Flush),
        _ if keeps_sign(operands) => Ok(Denormals::FlushOperands),
        _ => Err(Error::unsupported(format!(
            "the denormal mode {operands:?} for operands is not supported"
        ))
        .with_help("the hardware flushes to a zero of the same sign, which is `preserve-sign`")),
    }
}
