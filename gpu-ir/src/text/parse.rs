//! Reads CLIF with Cranelift's reader, and its directives into the side table.

use super::directive::{self, Word};
use super::guard;
use crate::{
    AddressSpace, Alias, Assembly, Denormals, Error, Facts, Flags, Function, FunctionKind, Global,
    GlobalId, Inlining, Kernel, Limit, Linkage, Module, Param, ParamKind, Relocation, Requirement,
    Result, Service, Symbol, TargetProperty,
};
use cranelift_codegen::ir::UserFuncName;
use cranelift_codegen::ir::entities::AnyEntity;
use cranelift_reader::{Comment, Details, ParseError, ParseOptions};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

/// Reads CLIF text into a linked module. `test`, `target` and `set` lines are ignored.
pub fn parse(text: &str) -> Result<Module> {
    let text = without_header(text.strip_prefix('\u{feff}').unwrap_or(text));
    guard::check(&text)?;
    let file = cranelift_reader::parse_test(&text, ParseOptions::default())
        .map_err(|error| syntax_error(&text, error))?;
    let mut reader = Reader::default();
    for comment in &file.preamble_comments {
        reader.comment(&text, comment, None)?;
    }
    for (body, details) in file.functions {
        let name = identifier(&body.name);
        let mut function = Function::new(name.clone(), FunctionKind::Callable, body);
        record_lines(&mut function, &details);
        for comment in &details.comments {
            reader.comment(&text, comment, Some(&mut function))?;
        }
        let id = reader.module.add_function(function);
        reader.define(name, Symbol::Function(id))?;
    }
    reader.finish()
}

/// How CLIF text names a function, without the `%`.
fn identifier(name: &UserFuncName) -> String {
    let name = name.to_string();
    name.strip_prefix('%').unwrap_or(&name).to_owned()
}

fn syntax_error(text: &str, error: ParseError) -> Error {
    let number = error.location.line_number;
    let error = Error::syntax(error.message).at_line(number as u32);
    if text.lines().nth(number.saturating_sub(1)).is_none_or(|line| guard::code(line).is_ascii()) {
        return error;
    }
    error.with_help("an identifier is ASCII; `;! name=\"TEXT\"` gives its symbol any name")
}

/// Blanks the header lines that name CPU backends, which the reader would look up.
fn without_header(text: &str) -> Cow<'_, str> {
    let mut result = Cow::Borrowed(text);
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        match line.split_whitespace().next() {
            Some("target" | "set") => {
                let length = line.trim_end().len();
                result.to_mut().replace_range(start..start + length, &" ".repeat(length));
            }
            Some("function") => break,
            _ => {}
        }
        start += line.len();
    }
    result
}

fn record_lines(function: &mut Function, details: &Details) {
    function.line = details.location.line_number as u32;
    let layout = &function.body.layout;
    for inst in layout.blocks().flat_map(|block| layout.block_insts(block)) {
        if let Some(location) = details.map.location(inst.into()) {
            function.lines[inst] = location.line_number as u32;
        }
    }
}

#[derive(Default)]
struct Reader {
    module: Module,
    symbols: FxHashMap<String, Symbol>,
    addresses: Vec<StoredAddress>,
    aliases: Vec<WrittenAlias>,
    /// How many bytes of the text have had their lines counted, and how many lines end in them.
    counted_bytes: usize,
    counted_lines: u32,
}

/// An address in a variable, whose symbol may be defined later.
struct StoredAddress {
    variable: GlobalId,
    offset: u32,
    symbol: String,
    addend: i64,
}

/// An alias, whose symbol may be defined later.
struct WrittenAlias {
    name: String,
    symbol: String,
    part: Option<Range<u32>>,
    line: u32,
}

impl StoredAddress {
    fn parse(variable: GlobalId, text: &str) -> Option<Self> {
        let [offset, symbol, addend] = fields(text)?;
        let (offset, addend) = (offset.parse().ok()?, addend.parse().ok()?);
        Some(Self { variable, offset, symbol: symbol.strip_prefix('%')?.into(), addend })
    }
}

impl Reader {
    fn comment(
        &mut self,
        text: &str,
        comment: &Comment,
        function: Option<&mut Function>,
    ) -> Result<()> {
        let Some(words) = directive::words(comment.text) else { return Ok(()) };
        let offset = comment.text.as_ptr().addr() - text.as_ptr().addr();
        self.counted_lines += text[self.counted_bytes..offset].matches('\n').count() as u32;
        self.counted_bytes = offset;
        let line = self.counted_lines + 1;
        self.directive(&words.collect::<Vec<_>>(), line, comment.entity, function)
            .map_err(|error| error.at_line(line))
    }

    fn directive(
        &mut self,
        words: &[Word],
        line: u32,
        entity: AnyEntity,
        function: Option<&mut Function>,
    ) -> Result<()> {
        let Some((first, rest)) = words.split_first() else { return Ok(()) };
        match (first.key, function, entity) {
            ("target", ..) => self.target(rest),
            ("require", ..) => rest.iter().try_for_each(|word| self.requirement(word, line)),
            ("alias", ..) => self.alias(rest, line),
            ("printf", ..) => rest.iter().try_for_each(|word| self.printf_format(word)),
            ("asm", ..) => self.assembly(rest),
            ("lds", ..) => self.global(AddressSpace::Lds, rest, line),
            ("constant", ..) => self.global(AddressSpace::Constant, rest, line),
            ("global", ..) => self.global(AddressSpace::Global, rest, line),
            // The reader gives a comment to what precedes it, but this one may mean what follows.
            (key, Some(function), _) if is_stray(function, entity, line) => {
                Err(Error::syntax(format!("`{key}` is out of place")).with_help(
                    "a fact ends its instruction's line, and a function's directives go inside \
                     its braces, before the first block",
                ))
            }
            (_, Some(function), AnyEntity::Inst(inst)) => {
                words.iter().try_for_each(|word| read_fact(&mut function.facts[inst], word))
            }
            ("param", Some(function), _) => {
                let (param, words) = numbered(&mut function.params, "param", rest)?;
                words.iter().try_for_each(|word| read_param(param, word))
            }
            ("result", Some(function), _) => {
                let (scalar, words) = numbered(&mut function.scalar_results, "result", rest)?;
                words.iter().try_for_each(|word| {
                    *scalar = true;
                    if word.key == "inreg" && word.is_bare() { Ok(()) } else { Err(word.unknown()) }
                })
            }
            (_, Some(function), _) => {
                words.iter().try_for_each(|word| read_attribute(function, word))
            }
            (key, None, _) => Err(Error::syntax(format!("`{key}` is not a directive of a file"))
                .with_help("a function's directives go inside its braces, before the first block")),
        }
    }

    fn target(&mut self, words: &[Word]) -> Result<()> {
        match words {
            [triple, processor] if triple.key.starts_with("amdgcn") && processor.is_bare() => {
                self.module.targets.push(processor.key.to_owned());
                Ok(())
            }
            _ => Err(Error::syntax("expected `;! target amdgcn-amd-amdhsa PROCESSOR`")),
        }
    }

    fn requirement(&mut self, word: &Word, line: u32) -> Result<()> {
        let property = match word.key {
            "wave_size" => TargetProperty::WaveSize(word.number()?),
            "instruction_set" => TargetProperty::InstructionSet(word.text()?),
            _ => return Err(word.unknown()),
        };
        self.module.requirements.push(Requirement { property, line });
        Ok(())
    }

    fn printf_format(&mut self, word: &Word) -> Result<()> {
        if word.key != "format" {
            return Err(word.unknown());
        }
        self.module.printf_formats.push(word.text()?);
        Ok(())
    }

    fn assembly(&mut self, words: &[Word]) -> Result<()> {
        let mut assembly = Assembly { template: String::new(), constraints: String::new() };
        for word in words {
            match word.key {
                "template" => assembly.template = word.text()?,
                "constraints" => assembly.constraints = word.text()?,
                _ => return Err(word.unknown()),
            }
        }
        assembly.parse_constraints()?;
        self.module.assembly.push(assembly);
        Ok(())
    }

    fn alias(&mut self, words: &[Word], line: u32) -> Result<()> {
        let expected = || Error::syntax("expected `;! alias %SYMBOL name=\"TEXT\"`");
        let symbol = words.first().and_then(|word| word.key.strip_prefix('%'));
        let symbol = symbol.ok_or_else(expected)?.to_owned();
        let (mut name, mut part) = (None, None);
        for word in &words[1..] {
            match word.key {
                "name" => name = Some(word.text()?),
                "part" => {
                    part = Some(word.value("START,END", |value| {
                        let [start, end] = fields(value)?.map(|field| field.parse().ok());
                        Some(start?..end?)
                    })?);
                }
                _ => return Err(word.unknown()),
            }
        }
        self.aliases.push(WrittenAlias { name: name.ok_or_else(expected)?, symbol, part, line });
        Ok(())
    }

    fn global(&mut self, space: AddressSpace, words: &[Word], line: u32) -> Result<()> {
        let name = words.first().and_then(|word| word.key.strip_prefix('%'));
        let name = name.ok_or_else(|| Error::syntax("expected the variable's `%name`"))?;
        let id = self.module.add_global(Global { line, ..Global::new(name, space, 0, 1) });
        let global = &mut self.module.globals[id];
        let mut size = None;
        for word in &words[1..] {
            match word.key {
                "size" => size = Some(word.number()?),
                "align" => global.align = word.alignment()?,
                "bytes" => global.data = word.bytes()?,
                "name" => global.name = word.text()?,
                "export" if word.is_bare() => global.linkage = Linkage::Export,
                "retain" if word.is_bare() => global.linkage = Linkage::Retained,
                "address" => {
                    let parse = |value| StoredAddress::parse(id, value);
                    self.addresses.push(word.value("OFFSET,%SYMBOL,ADDEND", parse)?);
                }
                _ => return Err(word.unknown()),
            }
        }
        global.size = size.unwrap_or(global.data.len() as u32);
        self.define(name.to_owned(), Symbol::Global(id))
    }

    /// Makes `identifier` stand for `symbol`.
    fn define(&mut self, identifier: String, symbol: Symbol) -> Result<()> {
        let line = self.module.line(symbol);
        if self.symbols.contains_key(&identifier) {
            return Err(Error::invalid(format!("%{identifier} is defined twice")).at_line(line));
        }
        self.symbols.insert(identifier, symbol);
        Limit::SYMBOLS.check(self.symbols.len() as u64).map_err(|error| error.at_line(line))
    }

    fn finish(mut self) -> Result<Module> {
        let find = |identifier: String, line| {
            let undefined =
                || Error::invalid(format!("%{identifier} is not defined")).at_line(line);
            self.symbols.get(&identifier).copied().ok_or_else(undefined)
        };
        for WrittenAlias { name, symbol, part, line } in self.aliases {
            self.module.aliases.push(Alias { name, symbol: find(symbol, line)?, part, line });
        }
        for StoredAddress { variable, offset, symbol, addend } in self.addresses {
            let global = &mut self.module.globals[variable];
            let symbol = find(symbol, global.line)?;
            global.relocations.push(Relocation { offset, symbol, addend });
        }
        self.module.link_by(&self.symbols)?;
        Ok(self.module)
    }
}

/// Whether a directive on `line` is below the instruction, or the whole function, that owns it.
fn is_stray(function: &Function, owner: AnyEntity, line: u32) -> bool {
    let layout = &function.body.layout;
    let above = match owner {
        AnyEntity::Inst(inst) => Some(inst),
        _ => layout.last_block().and_then(|block| layout.last_inst(block)),
    };
    above.is_some_and(|inst| function.lines[inst] < line)
}

fn fields<const N: usize>(value: &str) -> Option<[&str; N]> {
    value.split(',').collect::<Vec<_>>().try_into().ok()
}

/// The item that the first word numbers, and the other words.
fn numbered<'i, 'w, T>(
    items: &'i mut [T],
    what: &str,
    words: &'w [Word<'w>],
) -> Result<(&'i mut T, &'w [Word<'w>])> {
    let count = items.len();
    let found = words
        .split_first()
        .and_then(|(first, rest)| Some((items.get_mut(first.key.parse::<usize>().ok()?)?, rest)));
    found.ok_or_else(|| Error::syntax(format!("`{what}` takes a position below {count}")))
}

fn read_fact(facts: &mut Facts, word: &Word) -> Result<()> {
    match word.key {
        "align" => facts.align_log2 = word.alignment()?.ilog2() as u8,
        "leading_zeros" => {
            facts.leading_zeros = word.value("a number of bits", |value| value.parse().ok())?;
        }
        "ulps" => {
            let ulps: f32 = word.value("a number", |value| value.parse().ok())?;
            // The nearest `f32` to a whole number of tenths may be just below it.
            facts.ulp_tenths = (ulps * 10.0 + 0.001) as u8;
        }
        "fast" if word.is_bare() => facts.flags |= Flags::FAST,
        key => {
            let flag = Flags::NAMED.iter().find(|(name, _)| *name == key && word.is_bare());
            facts.flags |= flag.ok_or_else(|| word.unknown())?.1;
        }
    }
    Ok(())
}

fn read_param(param: &mut Param, word: &Word) -> Result<()> {
    match word.key {
        "pointer" => {
            let space =
                word.value("an address space, such as `global`", AddressSpace::from_name)?;
            param.kind = ParamKind::Pointer(space);
        }
        "by_reference" => param.kind = ParamKind::ByReference(word.number()?),
        "align" => param.align_log2 = word.alignment()?.ilog2() as u8,
        "inreg" if word.is_bare() => param.inreg = true,
        "noalias" if word.is_bare() => param.noalias = true,
        "readonly" if word.is_bare() => param.readonly = true,
        _ => return Err(word.unknown()),
    }
    Ok(())
}

fn read_denormals(word: &Word) -> Result<Denormals> {
    if word.is_bare() {
        return Ok(Denormals::Flush);
    }
    word.value("`operands`, `results` or `dynamic`", |value| {
        Denormals::QUALIFIED.into_iter().find(|named| named.0 == value).map(|named| named.1)
    })
}

fn is_of_kernel(key: &str) -> bool {
    matches!(key, "workgroup_size" | "max_workgroup_size" | "min_waves_per_eu")
        || matches!(key, "max_waves_per_eu" | "uniform_workgroups" | "cumode" | "unused")
}

fn read_launch<'w>(kernel: &mut Kernel, word: &Word<'w>) -> Result<()> {
    match word.key {
        "workgroup_size" => kernel.set_workgroup_size(word.value("X,Y,Z", |value| {
            let [x, y, z] = fields(value)?.map(|field| field.parse().ok());
            Some([x?, y?, z?])
        })?),
        "max_workgroup_size" => kernel.max_workgroup_size = word.number()?,
        "min_waves_per_eu" => kernel.min_waves_per_eu = word.number()?,
        "max_waves_per_eu" => kernel.max_waves_per_eu = word.number()?,
        "uniform_workgroups" if word.is_bare() => kernel.uniform_workgroups = true,
        "cumode" if word.is_bare() => kernel.cumode = true,
        "unused" => {
            let service = |name| Some(Service::NAMED.iter().find(|named| named.0 == name)?.1);
            let services = |value: &'w str| value.split(',').map(service).collect();
            kernel.unused_services = word.value("services, such as `hostcall,heap`", services)?;
        }
        _ => return Err(word.unknown()),
    }
    Ok(())
}

fn read_attribute(function: &mut Function, word: &Word) -> Result<()> {
    let mode = &mut function.float_mode;
    match (word.key, &mut function.kind) {
        ("name", _) => function.name = word.text()?,
        ("align", _) => function.align = word.alignment()?,
        ("flush_f32", _) => mode.f32_denormals = read_denormals(word)?,
        ("flush_f16_f64", _) => mode.f16_f64_denormals = read_denormals(word)?,
        ("flush_bf16", _) => mode.bf16_denormals = read_denormals(word)?,
        ("ieee", _) => mode.ieee = word.value("`true` or `false`", |value| value.parse().ok())?,
        (key, FunctionKind::Kernel(kernel)) if is_of_kernel(key) => read_launch(kernel, word)?,
        (key, _) if is_of_kernel(key) => {
            return Err(word.unknown().with_help("it must come after `kernel`"));
        }
        _ if !word.is_bare() => return Err(word.unknown()),
        ("kernel", FunctionKind::Kernel(_)) => {}
        ("kernel", FunctionKind::Shader) | ("shader", FunctionKind::Kernel(_)) => {
            return Err(Error::invalid("a function cannot be both a kernel and a shader"));
        }
        ("kernel", kind) => *kind = FunctionKind::Kernel(Kernel::default()),
        ("shader", kind) => (*kind, mode.ieee) = (FunctionKind::Shader, false),
        ("internal", _) => function.linkage = Linkage::Internal,
        ("retain", _) => function.linkage = Linkage::Retained,
        ("strict", _) => function.is_strict = true,
        ("inline", _) => function.inlining = Inlining::Always,
        ("noinline", _) => function.inlining = Inlining::Never,
        _ => return Err(word.unknown()),
    }
    Ok(())
}
