//! Instructions. The type of each result is worked out here; lowering checks the operands.

use super::Parser;
use super::lexer::Kind;
use crate::ast::Signedness::{Signed, Unsigned};
use crate::ast::{Access, Cast, Datum, FloatOp, Instruction, IntegerOp, Op, Operand};
use crate::types::{Aggregate, Scalar, Type};
use cranelift_codegen::ir::condcodes::IntCC;
use halfwave_gpu_ir::{Atomicity, Error, Facts, Flags, Ordering, Result, RmwOp, Scope};

/// The operation that `word` starts. Predicates, types and accesses are filled in later.
#[inline]
fn operation(word: &str) -> Option<Op> {
    let access = Access::default();
    Some(match word {
        "add" => Op::Integer(IntegerOp::Add),
        "sub" => Op::Integer(IntegerOp::Sub),
        "mul" => Op::Integer(IntegerOp::Mul),
        "udiv" => Op::Integer(IntegerOp::Udiv),
        "sdiv" => Op::Integer(IntegerOp::Sdiv),
        "urem" => Op::Integer(IntegerOp::Urem),
        "srem" => Op::Integer(IntegerOp::Srem),
        "shl" => Op::Integer(IntegerOp::Shl),
        "lshr" => Op::Integer(IntegerOp::Lshr),
        "ashr" => Op::Integer(IntegerOp::Ashr),
        "and" => Op::Integer(IntegerOp::And),
        "or" => Op::Integer(IntegerOp::Or),
        "xor" => Op::Integer(IntegerOp::Xor),
        "fadd" => Op::Float(FloatOp::Add),
        "fsub" => Op::Float(FloatOp::Sub),
        "fmul" => Op::Float(FloatOp::Mul),
        "fdiv" => Op::Float(FloatOp::Div),
        "frem" => Op::Float(FloatOp::Rem),
        "fneg" => Op::Float(FloatOp::Neg),
        "icmp" => Op::IntCompare(IntCC::Equal),
        "fcmp" => Op::FloatCompare(0),
        "trunc" => Op::Cast(Cast::Truncate),
        "zext" => Op::Cast(Cast::Extend(Unsigned)),
        "sext" => Op::Cast(Cast::Extend(Signed)),
        "fptrunc" => Op::Cast(Cast::FloatTruncate),
        "fpext" => Op::Cast(Cast::FloatExtend),
        "fptoui" => Op::Cast(Cast::FloatToInt(Unsigned)),
        "fptosi" => Op::Cast(Cast::FloatToInt(Signed)),
        "uitofp" => Op::Cast(Cast::IntToFloat(Unsigned)),
        "sitofp" => Op::Cast(Cast::IntToFloat(Signed)),
        "ptrtoint" | "ptrtoaddr" => Op::Cast(Cast::PointerToInt),
        "inttoptr" => Op::Cast(Cast::IntToPointer),
        "bitcast" => Op::Cast(Cast::Bits),
        "addrspacecast" => Op::Cast(Cast::AddressSpace),
        "select" => Op::Select,
        "freeze" => Op::Freeze,
        "extractelement" => Op::ExtractElement,
        "insertelement" => Op::InsertElement,
        "shufflevector" => Op::Shuffle,
        "extractvalue" => Op::ExtractValue,
        "insertvalue" => Op::InsertValue,
        "alloca" => Op::Alloca(Type::Void),
        "getelementptr" => Op::ElementPointer(Type::Void),
        "load" => Op::Load(access),
        "store" => Op::Store(access),
        "atomicrmw" => Op::ReadModifyWrite(RmwOp::Xchg, access),
        "cmpxchg" => Op::CompareExchange(access),
        "fence" => Op::Fence(Atomicity::STRONGEST),
        "call" | "tail" | "musttail" | "notail" => Op::Call(0),
        "phi" => Op::Phi,
        "ret" => Op::Return,
        "br" => Op::Branch,
        "switch" => Op::Switch,
        "unreachable" => Op::Unreachable,
        _ => return None,
    })
}

pub fn is_opcode(word: &str) -> bool {
    operation(word).is_some()
}

#[inline]
fn flag(word: &str) -> Option<Flags> {
    Some(match word {
        "nuw" => Flags::NUW,
        "nsw" => Flags::NSW,
        "exact" => Flags::EXACT,
        "disjoint" => Flags::DISJOINT,
        "nneg" => Flags::NNEG,
        "inbounds" => Flags::INBOUNDS,
        "nnan" => Flags::NNAN,
        "ninf" => Flags::NINF,
        "nsz" => Flags::NSZ,
        "arcp" => Flags::ARCP,
        "contract" => Flags::CONTRACT,
        "afn" => Flags::AFN,
        "reassoc" => Flags::REASSOC,
        "fast" => Flags::FAST,
        "nusw" | "samesign" => Flags::NONE,
        _ => return None,
    })
}

/// The `fcmp` predicates, each at the number of its set of relations.
const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];

fn rmw_op(word: &str) -> Option<RmwOp> {
    match word {
        "min" => Some(RmwOp::Smin),
        "max" => Some(RmwOp::Smax),
        "uinc_wrap" => Some(RmwOp::IncWrap),
        "udec_wrap" => Some(RmwOp::DecWrap),
        _ => RmwOp::ALL.iter().copied().find(|op| op.name() == word),
    }
}

impl Parser<'_> {
    /// An opcode with its flags and predicate.
    pub(super) fn opcode(&mut self) -> Result<(Op, Facts)> {
        let word = self.lex.word();
        let Some(mut op) = operation(word) else {
            return Err(match word {
                "" => self.lex.expected("an instruction"),
                _ => self.lex.unsupported("instruction"),
            });
        };
        self.lex.advance();
        if matches!(op, Op::Call(_)) && word != "call" {
            self.lex.expect_word("call")?;
        }
        let mut flags = Flags::NONE;
        while let Some(flag) = flag(self.lex.word()).filter(|_| op != Op::Unreachable) {
            flags |= flag;
            self.lex.advance();
        }
        match &mut op {
            Op::IntCompare(condition) => {
                *condition = self.lex.expect_meaning("a predicate", |word| word.parse().ok())?;
            }
            Op::FloatCompare(relations) => {
                let find = |word| FLOAT_PREDICATES.iter().position(|&name| name == word);
                *relations = self.lex.expect_meaning("a predicate", find)? as u32;
            }
            _ => {}
        }
        Ok((op, flags.into()))
    }

    /// An instruction after its result's name.
    pub(super) fn instruction(&mut self) -> Result<Instruction> {
        let position = self.lex.token.position;
        let (mut op, mut facts) = self.opcode()?;
        let mut ty = self.operands(&mut op, &mut facts)?;
        let mut count = None;
        while self.lex.token.kind == Kind::Metadata || self.lex.eat(b',') {
            match (self.lex.word(), &mut op) {
                _ if self.lex.token.kind == Kind::Metadata => {
                    self.attachment(&mut op, &mut facts)?
                }
                ("align", Op::Alloca(_)) => {
                    self.lex.advance();
                    facts.align_log2 = self.lex.alignment()?;
                }
                ("align", op) => {
                    let access = op.access().ok_or_else(|| self.lex.expected("metadata"))?;
                    self.lex.advance();
                    access.align_log2 = Some(self.lex.alignment()?);
                }
                ("addrspace", Op::Alloca(_)) => {
                    self.lex.advance();
                    ty = Type::pointer(self.address_space()?);
                }
                (_, Op::Alloca(_)) if count.is_none() => count = Some(self.push_typed()?),
                _ => return Err(self.lex.expected("metadata")),
            }
        }
        Ok(Instruction { op, ty, operands: self.pop_operands(0), result: None, facts, position })
    }

    /// Pushes the operands of `op`, completes it, and gives the type of its result.
    fn operands(&mut self, op: &mut Op, facts: &mut Facts) -> Result<Type> {
        match op {
            Op::Float(FloatOp::Neg) | Op::Freeze => self.push_typed(),
            Op::Integer(_) | Op::Float(_) => self.pair(),
            Op::IntCompare(_) | Op::FloatCompare(_) => Ok(self.pair()?.with_lane(Scalar::BOOL)),
            Op::Cast(_) => self.cast_operands(),
            Op::Select | Op::ExtractElement | Op::InsertElement | Op::Shuffle => {
                self.typed_operands(*op)
            }
            Op::ExtractValue => {
                let ty = self.push_typed()?;
                self.member_indices(ty)
            }
            Op::InsertValue => {
                let [ty, _] = self.typed_list()?;
                self.member_indices(ty).and(Ok(ty))
            }
            Op::Alloca(object) => {
                *object = self.ty()?;
                Ok(Type::pointer(0))
            }
            Op::ElementPointer(source) => {
                *source = self.ty()?;
                self.lex.expect(b',')?;
                self.address_operands()
            }
            Op::Load(_) | Op::Store(_) | Op::ReadModifyWrite(..) | Op::CompareExchange(_) => {
                self.memory_operands(op)
            }
            Op::Fence(atomicity) => {
                *atomicity = self.atomicity()?;
                Ok(Type::Void)
            }
            Op::Call(attributes) => {
                *attributes = self.module.call_attributes.len() as u32;
                self.call_operands(facts)
            }
            Op::Phi => self.phi_operands(),
            Op::Return | Op::Branch | Op::Switch => {
                self.terminator_operands(*op).and(Ok(Type::Void))
            }
            Op::Unreachable => Ok(Type::Void),
        }
    }

    fn pair(&mut self) -> Result<Type> {
        let ty = self.push_typed()?;
        self.lex.expect(b',')?;
        self.push_value(ty).and(Ok(ty))
    }

    fn typed_list<const N: usize>(&mut self) -> Result<[Type; N]> {
        let mut types = [self.push_typed()?; N];
        for ty in &mut types[1..] {
            self.lex.expect(b',')?;
            *ty = self.push_typed()?;
        }
        Ok(types)
    }

    pub(super) fn cast_operands(&mut self) -> Result<Type> {
        self.push_typed()?;
        self.lex.expect_word("to")?;
        self.ty()
    }

    pub(super) fn typed_operands(&mut self, op: Op) -> Result<Type> {
        let element = |ty| match ty {
            Type::Vector(scalar, _) => Ok(scalar),
            _ => Err(Error::invalid(format!("expected a vector, not {ty}"))),
        };
        if op == Op::ExtractElement {
            return element(self.typed_list::<2>()?[0]).map(Type::Scalar);
        }
        let [first, second, third] = self.typed_list()?;
        match op {
            Op::Select => Ok(second),
            Op::Shuffle => element(third).and(element(first)).map(|lane| third.with_lane(lane)),
            _ => element(first).and(Ok(first)),
        }
    }

    /// Takes a comma if another operand follows it, rather than metadata.
    fn has_more_operands(&mut self) -> bool {
        self.lex.eat(b',') && self.lex.token.kind != Kind::Metadata
    }

    /// The base and indices of `getelementptr`.
    pub(super) fn address_operands(&mut self) -> Result<Type> {
        let mut result = self.push_typed()?;
        while self.has_more_operands() {
            self.lex.eat_word("inrange");
            if let (index @ Type::Vector(..), Type::Scalar(pointer)) = (self.push_typed()?, result)
            {
                result = index.with_lane(pointer);
            }
        }
        Ok(result)
    }

    fn member_indices(&mut self, mut ty: Type) -> Result<Type> {
        while self.has_more_operands() {
            let index = self.lex.number()?;
            self.stack
                .push(Operand { ty: Type::Scalar(Scalar::Int(64)), datum: Datum::Bits(index) });
            let member = ty.member(index, &self.module.aggregates);
            ty = member.ok_or_else(|| Error::invalid(format!("{ty} has no member {index}")))?;
        }
        Ok(ty)
    }

    fn memory_operands(&mut self, op: &mut Op) -> Result<Type> {
        let is_atomic = self.lex.eat_word("atomic") || !matches!(op, Op::Load(_) | Op::Store(_));
        self.lex.eat_word("weak");
        let volatile = self.lex.eat_word("volatile");
        let ty = match op {
            Op::Load(_) => {
                let ty = self.ty()?;
                self.lex.expect(b',')?;
                self.push_typed().and(Ok(ty))?
            }
            Op::ReadModifyWrite(rmw, _) => {
                *rmw = rmw_op(self.lex.word()).ok_or_else(|| self.lex.unsupported("operation"))?;
                self.lex.advance();
                self.typed_list::<2>()?[1]
            }
            Op::CompareExchange(_) => {
                let fields = [self.typed_list::<3>()?[1], Type::BOOL].into();
                self.intern(Aggregate::Struct { fields, packed: false })
            }
            _ => self.typed_list::<2>().and(Ok(Type::Void))?,
        };
        let mut atomicity = is_atomic.then(|| self.atomicity()).transpose()?;
        if let (Op::CompareExchange(_), Some(Atomicity { ordering, .. })) = (&op, &mut atomicity) {
            *ordering = match (*ordering, self.ordering()?) {
                (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                (on_success, on_failure) => on_success.max(on_failure),
            };
        }
        if let Some(access) = op.access() {
            *access = Access { volatile, atomicity, ..Access::default() };
        }
        Ok(ty)
    }

    fn atomicity(&mut self) -> Result<Atomicity> {
        let mut scope = Scope::System;
        if self.lex.eat_word("syncscope") {
            self.lex.expect(b'(')?;
            // Ordering every address space is stronger than ordering one, so it is always right.
            scope = match self.lex.token.text.trim_end_matches("one-as").trim_end_matches('-') {
                "" => Scope::System,
                "agent" | "cluster" => Scope::Agent,
                "workgroup" => Scope::Workgroup,
                "wavefront" => Scope::Wave,
                "singlethread" => Scope::WorkItem,
                _ => return Err(self.lex.unsupported("scope")),
            };
            self.lex.expect_kind(Kind::String, "a scope in quotes")?;
            self.lex.expect(b')')?;
        }
        Ok(Atomicity { ordering: self.ordering()?, scope })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.lex.expect_meaning("an atomic ordering", |word| match word {
            "unordered" | "monotonic" => Some(Ordering::Relaxed),
            _ => Ordering::ALL.iter().copied().find(|ordering| ordering.name() == word),
        })
    }

    fn call_operands(&mut self, facts: &mut Facts) -> Result<Type> {
        let (result, prefix) = self.result_and_prefix()?;
        facts.leading_zeros = result.attributes.leading_zeros;
        self.module.call_attributes.push(result.attributes);
        self.push_value(Type::pointer(prefix.space))?;
        let line = self.list(b'(', b')', Self::argument)?.line;
        // A word is an attribute if it is on the call's line and cannot start an instruction.
        while self.lex.token.position.line == line {
            match self.lex.token.kind {
                Kind::Word if is_opcode(self.lex.word()) || self.lex.is_followed_by(b':') => break,
                Kind::Word | Kind::Hash | Kind::String | Kind::Mark(b'=') => {
                    self.lex.advance();
                    self.lex.skip_arguments()?;
                }
                Kind::Mark(b'[') => self.operand_bundles()?,
                _ => break,
            }
        }
        Ok(result.ty)
    }

    fn argument(&mut self) -> Result<()> {
        let is_metadata = self.lex.word() == "metadata";
        let ty = self.ty()?;

        let attributes = if is_metadata {
            Default::default()
        } else {
            self.value_attributes(super::operand::starts_value)?
        };
        self.module.call_attributes.push(attributes);
        if !is_metadata {
            return self.push_value(ty);
        }
        self.stack.push(Operand { ty, datum: Datum::Zero });
        if self.lex.token.kind == Kind::Metadata {
            return self.skip_metadata();
        }
        let wrapped = self.ty()?;
        self.value(wrapped).and(Ok(()))
    }

    /// Skips the bundles of `llvm.assume` and of convergence control, which only promise things.
    fn operand_bundles(&mut self) -> Result<()> {
        let callee = match self.stack[0].datum {
            Datum::Symbol(symbol) => self.module.symbols[symbol].spelling,
            _ => "",
        };
        self.list(b'[', b']', |parser| {
            if callee != "llvm.assume" && parser.lex.token.text != "convergencectrl" {
                return Err(parser.lex.unsupported("operand bundle"));
            }
            parser.lex.advance();
            parser.lex.skip_group()
        })?;
        Ok(())
    }

    fn phi_operands(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        while self.lex.eat(b'[') {
            self.push_value(ty)?;
            self.lex.expect(b',')?;
            self.push_label()?;
            self.lex.expect(b']')?;
            self.lex.eat(b',');
        }
        self.stack.as_chunks_mut::<2>().0.sort_by_key(|[_, label]| label.local());
        Ok(ty)
    }

    fn push_label(&mut self) -> Result<()> {
        if self.lex.token.kind != Kind::Local {
            return Err(self.lex.expected("a block's name"));
        }
        self.push_value(Type::Label)
    }

    fn push_target(&mut self) -> Result<()> {
        self.lex.expect(b',')?;
        self.lex.expect_word("label")?;
        self.push_label()
    }

    fn terminator_operands(&mut self, op: Op) -> Result<()> {
        match (op, self.ty()?) {
            (Op::Return, Type::Void) => Ok(()),
            (Op::Return, ty) => self.push_value(ty),
            (Op::Branch, Type::Label) => self.push_label(),
            (Op::Branch, ty) => {
                self.push_value(ty)?;
                self.push_target()?;
                self.push_target()
            }
            (_, ty) => {
                self.push_value(ty)?;
                self.push_target()?;
                self.lex.expect(b'[')?;
                while !self.lex.eat(b']') {
                    self.push_typed()?;
                    self.push_target()?;
                }
                Ok(())
            }
        }
    }
}
