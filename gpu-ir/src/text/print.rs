//! Writes a module as CLIF text that [`parse`](super::parse) reads back.

use super::directive::quote;
use crate::{
    Alias, Assembly, Callee, Denormals, Facts, Flags, Function, FunctionKind, Global, Inlining,
    Intrinsic, Kernel, Linkage, Module, Param, ParamKind, Relocation, Service, Symbol,
    TargetProperty,
};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::entities::AnyEntity;
use cranelift_codegen::ir::{
    self, Block, ExternalName, GlobalValueData, Inst, UserFuncName, Value,
};
use cranelift_codegen::write::{FuncWriter, PlainWriter, decorate_function};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::{self, Write};

/// The module as CLIF text with directives.
pub fn print(module: &Module) -> String {
    Printer { module, identifiers: identifiers(module) }.to_string()
}

/// One function as CLIF text. Without its module, it names other symbols by their numbers.
pub fn print_function(function: &Function) -> String {
    let callees = function.callees.values().filter_map(|callee| match *callee {
        Callee::Function(id) => Some((Symbol::Function(id), id.to_string())),
        _ => None,
    });
    let globals =
        function.globals.values().flatten().map(|&id| (Symbol::Global(id), id.to_string()));
    let printer =
        Printer { module: &Module::default(), identifiers: callees.chain(globals).collect() };
    let identifier = &plain(&function.name);
    let body = printer.named_body(function, identifier);
    fmt::from_fn(|f| decorate_function(&mut Decorator { function, identifier }, f, &body))
        .to_string()
}

fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// A distinct name for each symbol, in the characters that CLIF allows.
fn identifiers(module: &Module) -> FxHashMap<Symbol, String> {
    let mut taken = FxHashSet::default();
    let identify = |(number, symbol)| {
        let mut name = plain(module.name(symbol));
        while Intrinsic::from_name(&name).is_some() || !taken.insert(name.clone()) {
            name = format!("{name}_{number}");
        }
        (symbol, name)
    };
    module.symbols().enumerate().map(identify).collect()
}

struct Printer<'a> {
    module: &'a Module,
    identifiers: FxHashMap<Symbol, String>,
}

/// The words of one directive.
#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn add(&mut self, wanted: bool, word: impl fmt::Display) -> &mut Self {
        self.0.extend(wanted.then(|| word.to_string()));
        self
    }

    fn add_denormals(&mut self, key: &str, denormals: Denormals) -> &mut Self {
        match Denormals::QUALIFIED.into_iter().find(|named| named.1 == denormals) {
            Some((value, _)) => self.add(true, format_args!("{key}={value}")),
            None => self.add(denormals == Denormals::Flush, key),
        }
    }

    /// Writes a line of `prefix` and the words, if there are any.
    fn write(&self, w: &mut dyn Write, prefix: impl fmt::Display) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { writeln!(w, "{prefix} {}", self.0.join(" ")) }
    }
}

impl fmt::Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for target in &self.module.targets {
            writeln!(f, ";! target amdgcn-amd-amdhsa {target}")?;
        }
        for requirement in &self.module.requirements {
            match &requirement.property {
                TargetProperty::WaveSize(lanes) => writeln!(f, ";! require wave_size={lanes}")?,
                TargetProperty::InstructionSet(processor) => {
                    writeln!(f, ";! require instruction_set={}", quote(processor))?;
                }
            }
        }
        for format in &self.module.printf_formats {
            writeln!(f, ";! printf format={}", quote(format))?;
        }
        for Assembly { template, constraints } in &self.module.assembly {
            writeln!(f, ";! asm template={} constraints={}", quote(template), quote(constraints))?;
        }
        self.module.aliases.iter().try_for_each(|alias| self.alias(f, alias))?;
        for (id, global) in self.module.globals.iter() {
            self.global(f, global, &self.identifiers[&Symbol::Global(id)])?;
        }
        for (id, function) in self.module.functions.iter() {
            let identifier = &self.identifiers[&Symbol::Function(id)];
            writeln!(f)?;
            let body = self.named_body(function, identifier);
            decorate_function(&mut Decorator { function, identifier }, f, &body)?;
        }
        Ok(())
    }
}

impl Printer<'_> {
    fn alias(&self, w: &mut dyn Write, Alias { name, symbol, part, .. }: &Alias) -> fmt::Result {
        write!(w, ";! alias %{} name={}", self.identifiers[symbol], quote(name))?;
        if let Some(part) = part {
            write!(w, " part={},{}", part.start, part.end)?;
        }
        writeln!(w)
    }

    fn global(&self, w: &mut dyn Write, global: &Global, identifier: &str) -> fmt::Result {
        let Global { name, size, align, .. } = global;
        write!(w, ";! {} %{identifier} size={size} align={align}", global.space.name())?;
        w.write_str(match global.linkage {
            Linkage::Export => " export",
            Linkage::Retained => " retain",
            Linkage::Internal => "",
        })?;
        if name != identifier {
            write!(w, " name={}", quote(name))?;
        }
        if !global.data.is_empty() {
            w.write_str(" bytes=")?;
            global.data.iter().try_for_each(|byte| write!(w, "{byte:02x}"))?;
        }
        for Relocation { offset, symbol, addend } in &global.relocations {
            write!(w, " address={offset},%{},{addend}", self.identifiers[symbol])?;
        }
        writeln!(w)
    }

    /// The body, with the references that the side table resolves spelled as names.
    fn named_body(&self, function: &Function, identifier: &str) -> ir::Function {
        let spell = |symbol| self.identifiers.get(&symbol).map(ExternalName::testcase);
        let mut body = function.body.clone();
        body.name = UserFuncName::testcase(identifier);
        for (reference, data) in body.dfg.ext_funcs.iter_mut() {
            if let Callee::Function(id) = function.callees[reference] {
                data.name =
                    spell(Symbol::Function(id)).unwrap_or(ExternalName::testcase("removed"));
            }
        }
        for (reference, data) in body.global_values.iter_mut() {
            let spelled = function.globals[reference].and_then(|id| spell(Symbol::Global(id)));
            if let (Some(spelled), GlobalValueData::Symbol { name, .. }) = (spelled, data) {
                *name = spelled;
            }
        }
        body
    }
}

struct Decorator<'a> {
    function: &'a Function,
    identifier: &'a str,
}

impl Decorator<'_> {
    fn attributes(&self) -> Words {
        let Function { name, kind, float_mode: mode, inlining, linkage, align, .. } = self.function;
        let mut words = Words::default();
        if let FunctionKind::Kernel(kernel) = kind {
            let implied =
                kernel.workgroup_size.map(Kernel::with_workgroup_size).unwrap_or_default();
            let [x, y, z] = kernel.workgroup_size.unwrap_or_default();
            let (most, waves) = (kernel.max_workgroup_size, kernel.min_waves_per_eu);
            let fullest = kernel.max_waves_per_eu;
            let unused =
                Service::NAMED.iter().filter(|named| kernel.unused_services.contains(named.1));
            let unused = unused.map(|named| named.0).collect::<Vec<_>>().join(",");
            words
                .add(true, "kernel")
                .add(kernel.workgroup_size.is_some(), format_args!("workgroup_size={x},{y},{z}"))
                .add(most != implied.max_workgroup_size, format_args!("max_workgroup_size={most}"))
                .add(waves != implied.min_waves_per_eu, format_args!("min_waves_per_eu={waves}"))
                .add(
                    fullest != implied.max_waves_per_eu,
                    format_args!("max_waves_per_eu={fullest}"),
                )
                .add(kernel.uniform_workgroups, "uniform_workgroups")
                .add(kernel.cumode, "cumode")
                .add(!unused.is_empty(), format_args!("unused={unused}"));
        }
        let shader = *kind == FunctionKind::Shader;
        words
            .add(shader, "shader")
            .add(name != self.identifier, format_args!("name={}", quote(name)))
            .add(*linkage == Linkage::Internal, "internal")
            .add(*linkage == Linkage::Retained, "retain")
            .add(*align > 1, format_args!("align={align}"))
            .add(*inlining == Inlining::Always, "inline")
            .add(*inlining == Inlining::Never, "noinline")
            .add(self.function.is_strict, "strict")
            .add_denormals("flush_f32", mode.f32_denormals)
            .add_denormals("flush_f16_f64", mode.f16_f64_denormals)
            .add_denormals("flush_bf16", mode.bf16_denormals)
            .add(mode.ieee == shader, format_args!("ieee={}", mode.ieee));
        words
    }
}

fn param_words(param: &Param) -> Words {
    let mut words = Words::default();
    match param.kind {
        ParamKind::Value => &mut words,
        ParamKind::Pointer(space) => words.add(true, format_args!("pointer={}", space.name())),
        ParamKind::ByReference(size) => words.add(true, format_args!("by_reference={size}")),
    }
    .add(param.inreg, "inreg")
    .add(param.noalias, "noalias")
    .add(param.readonly, "readonly")
    .add(param.align_log2 > 0, format_args!("align={}", 1u64 << param.align_log2));
    words
}

fn fact_words(facts: Facts) -> Words {
    let mut words = Words::default();
    for &(name, flag) in Flags::NAMED {
        words.add(facts.has(flag), name);
    }
    words
        .add(facts.align_log2 > 0, format_args!("align={}", 1u64 << facts.align_log2))
        .add(facts.leading_zeros > 0, format_args!("leading_zeros={}", facts.leading_zeros))
        .add(facts.ulp_tenths > 0, format_args!("ulps={}", f32::from(facts.ulp_tenths) / 10.0));
    words
}

impl FuncWriter for Decorator<'_> {
    fn write_preamble(
        &mut self,
        w: &mut dyn Write,
        body: &ir::Function,
    ) -> Result<bool, fmt::Error> {
        self.attributes().write(w, "    ;!")?;
        for (index, param) in self.function.params.iter().enumerate() {
            param_words(param).write(w, format_args!("    ;! param {index}"))?;
        }
        for (index, &scalar) in self.function.scalar_results.iter().enumerate() {
            Words::default()
                .add(scalar, "inreg")
                .write(w, format_args!("    ;! result {index}"))?;
        }
        self.super_preamble(w, body)
    }

    fn write_entity_definition(
        &mut self,
        w: &mut dyn Write,
        body: &ir::Function,
        entity: AnyEntity,
        value: &dyn fmt::Display,
    ) -> fmt::Result {
        match entity {
            // The reader takes a constant of over 128 bits only as a list of lanes.
            AnyEntity::Constant(constant) if body.dfg.constants.get(constant).len() > 16 => {
                let bytes = body.dfg.constants.get(constant).iter();
                let lanes: Vec<_> = bytes.map(|&byte| (byte as i8).to_string()).collect();
                writeln!(w, "    {constant} = i8x{} [{}]", lanes.len(), lanes.join(" "))
            }
            _ => self.super_entity_definition(w, body, entity, value),
        }
    }

    fn write_block_header(
        &mut self,
        w: &mut dyn Write,
        body: &ir::Function,
        block: Block,
        indent: usize,
    ) -> fmt::Result {
        PlainWriter.write_block_header(w, body, block, indent)
    }

    fn write_instruction(
        &mut self,
        w: &mut dyn Write,
        body: &ir::Function,
        aliases: &SecondaryMap<Value, Vec<Value>>,
        inst: Inst,
        indent: usize,
    ) -> fmt::Result {
        let mut text = String::new();
        PlainWriter.write_instruction(&mut text, body, aliases, inst, indent)?;
        let (line, aliases) = text.split_once('\n').unwrap_or((&text, ""));
        let facts = fact_words(self.function.facts[inst]);
        if facts.0.is_empty() {
            return w.write_str(&text);
        }
        // A line has one comment, so the facts replace Cranelift's note of constant operands.
        let code = super::guard::code(line).trim_end();
        facts.write(w, format_args!("{code}  ;!"))?;
        w.write_str(aliases)
    }
}
