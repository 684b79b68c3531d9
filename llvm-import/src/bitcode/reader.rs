//! Builds the definitions that are asked for, and then those that they name.

use super::body::Body;
use super::constants::Built;
use super::file::{File, Tables};
use super::record::alignment;
use super::symbols::{self, Kind};
use super::{limits, malformed};
use crate::ast::{
    Datum, Definition, Linkage, Module, Operand, Position, Span, Symbol, SymbolId, Variable,
};
use crate::parse::function_attributes::Attributes;
use crate::parse::types::address_space;
use crate::parse::{set_aside, target, variable};
use crate::types::Type;
use crate::{metadata, unsupported};
use cranelift_codegen::entity::{EntityRef, PrimaryMap};
use halfwave_gpu_ir::{Error, Limit, Result, SourceFile};
use rustc_hash::FxHashMap;

pub struct Reader<'t> {
    pub file: &'t File<'t>,
    pub module: Module<'t>,
    /// The module's symbol for each of the file's that has been named, and the other way round.
    ids: Vec<Option<SymbolId>>,
    indices: PrimaryMap<SymbolId, u32>,
    /// How many of the module's symbols have been given their definition.
    finished: usize,
    /// The operands of the instruction and constants being read.
    pub stack: Vec<Operand>,
    /// How many operands there have been, with every use of a constant written out.
    pub charged: u64,
    /// How many of them take memory of their own.
    stored: u64,
    /// The constants with parts that the current definition has used, by their number.
    pub built: FxHashMap<u32, Built>,
    /// How many constants are open, and the most that have been since the innermost opened.
    pub depth: u32,
    pub deepest: u32,
    /// What each group of a function's attributes says.
    pub function_attributes: FxHashMap<u32, Result<Attributes<'t>>>,
    /// The source file of each name and directory, which are known by where they start.
    pub source_files: FxHashMap<[u32; 2], SourceFile>,
}

impl File<'_> {
    /// The module, with what it exports and what that reaches. If it `has_libraries`, they may
    /// reach all that is not internal.
    pub fn read(&self, has_libraries: bool) -> Result<Module<'_>> {
        let mut reader = Reader::new(self)?;
        for (index, symbol) in self.symbols.iter() {
            if symbol.is_offered() && (has_libraries || symbol.effective_linkage() >= Linkage::Weak)
            {
                reader.name(index);
            }
        }
        reader.define_named()?;
        Ok(reader.finish())
    }
}

impl<'t> Reader<'t> {
    pub fn new(file: &'t File<'t>) -> Result<Self> {
        let module = Module {
            lines: 1,
            data_layout: file.data_layout.clone(),
            aggregates: file.types.aggregates.clone(),
            refusals: file.types.refusals.clone(),
            triple: target::triple(&file.triple, 1)?,
            ..Module::default()
        };
        let mut reader = Self {
            file,
            module,
            ids: vec![None; file.symbols.len()],
            indices: PrimaryMap::new(),
            finished: 0,
            stack: Vec::with_capacity(32),
            charged: 0,
            stored: 0,
            built: FxHashMap::default(),
            depth: 0,
            deepest: 0,
            function_attributes: FxHashMap::default(),
            source_files: FxHashMap::default(),
        };
        for (subject, node) in file.tables.nodes.listed() {
            reader.apply_node(subject, node, &Tables::default())?;
        }
        Ok(reader)
    }

    pub fn finish(mut self) -> Module<'t> {
        self.module.defined.sort_unstable_by_key(|&id| self.indices[id]);
        self.module.sources.hide_lines(self.module.lines);
        self.module
    }

    /// That of the definition or instruction being read.
    #[inline]
    pub fn position(&self) -> Position {
        Position { offset: 0, line: self.module.lines }
    }

    /// The module's symbol for the file's at `index`, which waits to be defined if it is new.
    #[inline]
    pub fn name(&mut self, index: u32) -> SymbolId {
        let position = self.position();
        *self.ids[index as usize].get_or_insert_with(|| {
            self.indices.push(index);
            self.module.symbols.push(Symbol {
                spelling: self.file.symbols.spelling(index),
                definition: Definition::Declaration,
                position,
                linkage: Linkage::External,
                space: 0,
                references: Span::default(),
            })
        })
    }

    pub fn symbol_operand(&mut self, index: u32) -> Result<Operand> {
        let space = address_space(self.file.symbols.get(index).space, &self.file.data_layout)?;
        let id = self.name(index);
        self.module.references.push(id);
        Ok(Operand { ty: Type::pointer(space), datum: Datum::Symbol(id) })
    }

    /// Defines every symbol that has been named, and those that their definitions name.
    pub fn define_named(&mut self) -> Result<()> {
        while self.finished < self.indices.len() {
            let id = SymbolId::new(self.finished);
            self.finished += 1;
            let written = self.file.symbols.get(self.indices[id]);
            // A call states its own types, so a declaration has nothing to add.
            if !matches!(written.kind, Kind::Function(symbols::Function { body: None, .. })) {
                self.define(id, written).map_err(|error| self.explain(error))?;
            }
        }
        Ok(())
    }

    #[cold]
    fn explain(&mut self, error: Error) -> Error {
        self.module.sources.hide_lines(self.module.lines);
        self.module.sources.explain(error)
    }

    fn define(&mut self, id: SymbolId, written: &symbols::Symbol) -> Result<()> {
        self.module.lines += 1;
        let (position, first_reference) = (self.position(), self.module.references.len());
        let mut linkage = written.effective_linkage();
        let (definition, space) = match self.definition(id, written) {
            Ok(defined) => defined,
            Err(error) => {
                self.stack.clear();
                self.module.references.truncate(first_reference);
                // A declaration, like a copy, gives way to any definition.
                if written.is_declaration() {
                    linkage = Linkage::AvailableExternally;
                }
                let error = error.at_line(position.line);
                (Definition::Refused(set_aside::keep(&mut self.module, error)?), 0)
            }
        };
        if !self.built.is_empty() {
            self.built = FxHashMap::default();
        }
        let references = Span::since(first_reference, &self.module.references);
        let symbol = &mut self.module.symbols[id];
        *symbol = Symbol { definition, position, linkage, space, references, ..*symbol };
        self.module.defined.push(id);
        Limit::SYMBOLS.check(self.module.defined.len() as u64)
    }

    /// The definition, and the address space of its address.
    fn definition(&mut self, id: SymbolId, written: &symbols::Symbol) -> Result<(Definition, u8)> {
        let (file, name) = (self.file, self.module.symbols[id].spelling);
        let space = address_space(written.space, &file.data_layout)?;
        let definition = match written.kind {
            Kind::Function(function) => {
                let index = Body::read(self, written, function);
                Definition::Function(index.map_err(|error| error.in_function(name))?)
            }
            Kind::Variable(variable) => self.variable(id, written, variable)?,
            Kind::Alias(aliasee) => {
                let aliasee = self.initial_value(aliasee)?;
                return variable::alias(file.types.pointee(written.ty)?, aliasee);
            }
            Kind::Unsupported(word) => return Err(unsupported("kind of symbol", word)),
        };
        Ok((definition, space))
    }

    fn variable(
        &mut self,
        id: SymbolId,
        written: &symbols::Symbol,
        symbols::Variable { initial, constant, is_set_by_host }: symbols::Variable,
    ) -> Result<Definition> {
        let (file, index) = (self.file, u64::from(self.indices[id]));
        let kinds = &file.tables.nodes.symbol_kinds;
        let kinds = &kinds[kinds.partition_point(|&(symbol, _)| symbol < index)..];
        for &(_, kind) in kinds.iter().take_while(|&&(symbol, _)| symbol == index) {
            metadata::check_variable(file.metadata_kinds.get(kind, file.stream())?)?;
        }
        let ty = file.types.get(written.ty)?;
        let initial = initial.map(|value| self.initial_value(value)).transpose()?;
        if initial.is_some_and(|initial| initial.ty != ty) {
            return Err(malformed("an initial value has another type than its variable"));
        }
        let align_log2 = alignment(written.alignment)?;
        let variable = Variable { ty, initial, align_log2, constant };
        Ok(variable::definition(variable, written.linkage, is_set_by_host))
    }

    fn initial_value(&mut self, value: u64) -> Result<Operand> {
        self.constant(value.try_into().unwrap_or(u32::MAX), &Tables::default())
    }

    /// Counts toward the limits of operands.
    #[inline]
    pub fn charge(&mut self, operands: u64) -> Result<()> {
        self.stored += operands;
        limits::stored_operands(self.file.stream().bytes.len()).check(self.stored)?;
        self.charge_again(operands)
    }

    /// Counts operands that are in memory already.
    #[inline]
    pub fn charge_again(&mut self, operands: u64) -> Result<()> {
        self.charged += operands;
        limits::OPERANDS.check(self.charged)
    }

    /// Counts a copy of a string, which bitcode may name any number of times.
    pub fn charge_bytes(&mut self, bytes: usize) -> Result<()> {
        const BYTES_PER_OPERAND: usize = 8;
        self.charge(bytes.div_ceil(BYTES_PER_OPERAND) as u64)
    }

    /// Moves the operand stack from `base` up into the module.
    #[inline]
    pub fn pop_operands(&mut self, base: usize) -> Result<Span> {
        self.charge((self.stack.len() - base) as u64)?;
        let start = self.module.operands.len();
        self.module.operands.extend_from_slice(&self.stack[base..]);
        self.stack.truncate(base);
        Ok(Span::since(start, &self.module.operands))
    }
}
