//! An LLVM module as the parser leaves it: flat arrays, with every name resolved to an index.

use crate::data_layout::DataLayout;
use crate::types::{Aggregates, Type};
use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use cranelift_codegen::ir::ArgumentExtension;
use cranelift_codegen::ir::condcodes::IntCC;
use halfwave_gpu_ir::{
    Atomicity, Error, Facts, Flags, FloatMode, FunctionKind, Inlining, Location, RmwOp, SourceMap,
};
use std::ops::Range;

/// A place in the text.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub offset: u32,
    pub line: u32,
}

impl Position {
    /// Places `error` here, unless it has a place.
    #[cold]
    pub fn locate(self, text: &str, error: Error) -> Error {
        let line_break = memchr::memrchr(b'\n', &text.as_bytes()[..self.offset as usize]);
        let column = line_break.map_or(self.offset + 1, |offset| self.offset - offset as u32);
        error.at(Location { line: self.line, column: Some(column) })
    }
}

/// Consecutive entries of an array.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The entries of `items` from `start` on.
    #[inline]
    pub fn since<T>(start: usize, items: &[T]) -> Self {
        Self { start: start as u32, end: items.len() as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// `length` of its entries, after the first `skipped`.
    pub fn slice(self, skipped: u32, length: u32) -> Self {
        Self { start: self.start + skipped, end: self.start + skipped + length }
    }
}

/// A name that starts with `@`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

#[derive(Default)]
pub struct Module<'t> {
    pub text: &'t str,
    /// How many lines the text has.
    pub lines: u32,
    pub data_layout: DataLayout,
    pub aggregates: Aggregates,
    pub symbols: PrimaryMap<SymbolId, Symbol<'t>>,
    /// The symbols that have a body, in the order of the text.
    pub defined: Vec<SymbolId>,
    pub functions: Vec<Function<'t>>,
    pub parameters: Vec<Parameter>,
    pub locals: Vec<Local<'t>>,
    /// Each block's instructions, of which only the last is a terminator.
    pub blocks: Vec<Span>,
    pub instructions: Vec<Instruction>,
    /// Constant expressions.
    pub expressions: Vec<Instruction>,
    pub operands: Vec<Operand>,
    /// For each call, the attributes of its result and then of each argument.
    pub call_attributes: Vec<ValueAttributes>,
    pub references: Vec<SymbolId>,
    pub wide_constants: Vec<u128>,
    pub strings: Vec<Vec<u8>>,
    pub assemblies: Vec<Assembly>,
    /// What `!dbg` says of the line of each instruction and function.
    pub sources: SourceMap,
    /// The calls that have a convergence token.
    pub token_uses: Vec<TokenUse>,
    /// The index in `instructions` of each `musttail` call.
    pub tail_calls: Vec<u32>,
    /// Why some definitions and instructions are not supported, which matters only if they are reached.
    pub refusals: Vec<Error>,
    pub triple: Triple<'t>,
    /// The strings of `!llvm.printf.fmts`.
    pub printf_formats: Vec<(Vec<u8>, Position)>,
    /// The version of code objects whose hidden arguments it expects, times 100, if it says.
    pub code_object_version: Option<u32>,
}

/// What `target triple` says.
#[derive(Default)]
pub struct Triple<'t> {
    /// The processor that it names, spelled as in `"target-cpu"`.
    pub processor: Option<String>,
    pub system: &'t str,
    pub line: u32,
}

/// What a function's attributes say that it was made for.
#[derive(Clone, Copy, Default)]
pub struct NamedTarget<'t> {
    pub processor: Option<&'t str>,
    pub wave32: bool,
    pub wave64: bool,
}

pub struct Symbol<'t> {
    /// The name as it is written, without `@` and quotes.
    pub spelling: &'t str,
    pub definition: Definition,
    /// Where it is defined, or until then first used.
    pub position: Position,
    pub linkage: Linkage,
    /// The address space of its address.
    pub space: u8,
    /// The symbols that its body names.
    pub references: Span,
}

/// Who can name a symbol. Of two definitions of a name, the later in this order is linked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    /// Only the module can.
    Internal,
    /// It is a copy of another module's definition, and is never exported.
    AvailableExternally,
    /// The host can, but the symbol may be dropped if nothing uses it.
    LinkOnce,
    /// The host can, and other modules may define it too.
    Weak,
    /// The host can.
    External,
}

impl Linkage {
    /// The linkage of a symbol that the host finds by name, whatever is written.
    pub fn for_host(self) -> Self {
        if matches!(self, Self::Internal | Self::External) { Self::External } else { Self::Weak }
    }
}

#[derive(Clone, Copy)]
pub enum Definition {
    Missing,
    Declaration,
    Function(u32),
    Variable(Variable),
    Alias(Alias),
    /// With an index in `refusals`.
    Refused(u32),
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub ty: Type,
    pub initial: Option<Operand>,
    pub align_log2: Option<u8>,
    /// It always holds its initial value.
    pub constant: bool,
}

#[derive(Clone, Copy)]
pub struct Alias {
    /// The type of what it points to.
    pub ty: Type,
    pub aliasee: Operand,
}

/// `asm "template", "constraints"`, without its escapes.
pub struct Assembly {
    pub template: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

/// `[ "convergencectrl"(token %name) ]`
pub struct TokenUse {
    /// The index of the call in `instructions`.
    pub call: u32,
    /// The token's index among the function's locals.
    pub token: u32,
}

pub struct Function<'t> {
    pub kind: FunctionKind,
    pub inlining: Inlining,
    pub float_mode: FloatMode,
    pub align_log2: u8,
    pub target: NamedTarget<'t>,
    /// What its attributes promise of every floating-point operation and atomic.
    pub flags: Flags,
    pub result: Parameter,
    /// The parameters, which are also its first locals.
    pub parameters: Span,
    pub variadic: bool,
    pub locals: Span,
    pub blocks: Span,
    pub token_uses: Span,
    pub tail_calls: Span,
}

/// A parameter or a result.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub ty: Type,
    pub attributes: ValueAttributes,
}

#[derive(Clone, Copy)]
pub struct ValueAttributes {
    pub extension: ArgumentExtension,
    pub passing: Passing,
    pub inreg: bool,
    pub noalias: bool,
    pub readonly: bool,
    /// The callee keeps no copy of the pointer.
    pub nocapture: bool,
    pub align_log2: Option<u8>,
    pub leading_zeros: u8,
}

impl Default for ValueAttributes {
    fn default() -> Self {
        Self {
            extension: ArgumentExtension::None,
            passing: Passing::Direct,
            inreg: false,
            noalias: false,
            readonly: false,
            nocapture: false,
            align_log2: None,
            leading_zeros: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Passing {
    Direct,
    /// `byval`: a pointer to an object that the callee has its own copy of.
    Copy(Type),
    /// `byref`: a pointer to the argument itself.
    Reference(Type),
}

/// A value or a block that a function names.
pub struct Local<'t> {
    pub spelling: &'t str,
    /// Known once it is defined.
    pub ty: Option<Type>,
    /// For a label, which of the function's blocks it names.
    pub block: u32,
    pub used: bool,
    pub first_mention: Position,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: Type,
    pub datum: Datum,
}

impl Operand {
    /// Its index among the function's locals, if it is one.
    pub fn local(self) -> Option<u32> {
        match self.datum {
            Datum::Local(index) => Some(index),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Datum {
    /// An index among the function's locals.
    Local(u32),
    /// A scalar's bits, zero-extended.
    Bits(u64),
    /// An index in `wide_constants`.
    Wide(u32),
    Zero,
    /// `undef` or `poison`.
    Undef,
    Symbol(SymbolId),
    /// The members of a vector or an aggregate, or the words of a wide integer, in `operands`.
    Members(Span),
    /// The index in `operands` of a vector's every element.
    Splat(u32),
    /// An index in `strings`.
    String(u32),
    /// An index in `expressions`.
    Expression(u32),
    /// A callee, with its index in `assemblies`.
    Assembly(u32),
    /// An argument that is metadata, with the index in `strings` of its text: that of `!"text"` or
    /// of a node `!{!"text"}`. Other metadata has an empty text, or is `Zero`.
    Metadata(u32),
}

pub struct Instruction {
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    pub operands: Span,
    /// The local that it defines.
    pub result: Option<u32>,
    pub facts: Facts,
    pub position: Position,
}

/// What an instruction does. Its operands are in the order of the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Integer(IntegerOp),
    Float(FloatOp),
    IntCompare(IntCC),
    /// With a set of [`relation`](halfwave_gpu_ir::relation)s.
    FloatCompare(u32),
    Cast(Cast),
    Select,
    Freeze,
    ExtractElement,
    InsertElement,
    Shuffle,
    /// The indices are constant operands.
    ExtractValue,
    InsertValue,
    /// The operand, if any, is a count.
    Alloca(Type),
    ElementPointer(Type),
    Load(Access),
    Store(Access),
    ReadModifyWrite(RmwOp, Access),
    CompareExchange(Access),
    Fence(Atomicity),
    /// The callee is the first operand; this is an index in `call_attributes`.
    Call(u32),
    /// Pairs of a value and a label, sorted by label.
    Phi,
    Return,
    Branch,
    Switch,
    Unreachable,
    /// One that could not be read, with an index in `refusals`. Its type is not known.
    Refused(u32),
}

impl Op {
    pub fn access(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load(access)
            | Self::Store(access)
            | Self::ReadModifyWrite(_, access)
            | Self::CompareExchange(access) => Some(access),
            _ => None,
        }
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Self::Return | Self::Branch | Self::Switch | Self::Unreachable)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Access {
    pub align_log2: Option<u8>,
    pub volatile: bool,
    pub invariant: bool,
    pub atomicity: Option<Atomicity>,
}

/// An elementwise operation whose operands and result are integers of one type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntegerOp {
    Add,
    Sub,
    Mul,
    Udiv,
    Sdiv,
    Urem,
    Srem,
    Shl,
    Lshr,
    Ashr,
    And,
    Or,
    Xor,
    Umin,
    Umax,
    Smin,
    Smax,
    UaddSat,
    SaddSat,
    UsubSat,
    SsubSat,
    Abs,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    ReverseBytes,
    FunnelLeft,
    FunnelRight,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signedness {
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Truncate,
    Extend(Signedness),
    FloatTruncate,
    FloatExtend,
    FloatToInt(Signedness),
    /// `llvm.fptosi.sat` and `llvm.fptoui.sat`.
    FloatToIntSaturating(Signedness),
    IntToFloat(Signedness),
    PointerToInt,
    IntToPointer,
    Bits,
    AddressSpace,
}

impl Module<'_> {
    /// The linkage that decides whether the code object keeps and exports a symbol.
    ///
    /// clang gives each OpenCL kernel a callable twin, for kernels of other files to call. Those
    /// are linked in already, so a twin that nothing calls would only double the code.
    pub fn outward_linkage(&self, id: SymbolId) -> Linkage {
        let symbol = &self.symbols[id];
        let is_twin = symbol.spelling.starts_with("__clang_ocl_kern_imp_")
            && matches!(symbol.definition, Definition::Function(index)
                if self.functions[index as usize].kind == FunctionKind::Callable);
        if is_twin { symbol.linkage.min(Linkage::LinkOnce) } else { symbol.linkage }
    }

    #[inline]
    pub fn operands(&self, span: Span) -> &[Operand] {
        &self.operands[span.range()]
    }

    /// The constant of a wide integer of `bits` bits, which are the first of `words`.
    pub fn wide_integer(&mut self, bits: u16, words: &[u32]) -> Result<Datum, Error> {
        let start = self.operands.len();
        for (index, &word) in (0..).zip(words) {
            let Some(ty @ Type::Scalar(scalar)) = Type::word_of(bits, index) else { break };
            let datum = Datum::Bits(u64::from(word) & scalar.mask() as u64);
            self.operands.push(Operand { ty, datum });
        }
        crate::limits::TOKENS.check(self.operands.len() as u64)?;
        Ok(Datum::Members(Span::since(start, &self.operands)))
    }

    /// An element of a vector constant that lists its elements or repeats one.
    pub fn element(&self, vector: Datum, lane: u32) -> Operand {
        match vector {
            Datum::Members(members) => self.operands(members)[lane as usize],
            Datum::Splat(index) => self.operands[index as usize],
            _ => unreachable!("only these constants have elements"),
        }
    }

    /// The text of an argument `metadata !"text"` or `metadata !{!"text"}`.
    pub fn metadata_text(&self, operand: Operand) -> Option<&str> {
        let Datum::Metadata(index) = operand.datum else { return None };
        str::from_utf8(&self.strings[index as usize]).ok().filter(|text| !text.is_empty())
    }

    /// The bits of a scalar constant, or of every element of a vector constant.
    pub fn uniform_bits(&self, operand: Operand) -> Option<u128> {
        match operand.datum {
            Datum::Zero => Some(0),
            Datum::Splat(_) => self.bits(self.element(operand.datum, 0)),
            Datum::Members(members) => {
                let mut lanes = self.operands(members).iter().map(|&lane| self.bits(lane));
                lanes.next()?.filter(|&first| lanes.all(|lane| lane == Some(first)))
            }
            _ => self.bits(operand),
        }
    }

    /// The bits of a scalar constant.
    pub fn bits(&self, operand: Operand) -> Option<u128> {
        match (operand.ty, operand.datum) {
            (_, Datum::Bits(bits)) => Some(bits.into()),
            (_, Datum::Wide(index)) => Some(self.wide_constants[index as usize]),
            (Type::Scalar(_), Datum::Zero | Datum::Undef) => Some(0),
            _ => None,
        }
    }
}
