//! Instructions. The type of each result is worked out here; lowering checks the operands.

use super::Parser;
use super::lexer::Kind;
use crate::ast::{Access, Datum, FloatOp, Instruction, Op, Operand};
use crate::types::{Aggregate, Scalar, Type};
use halfwave_gpu_ir::{Atomicity, Error, Facts, Ordering, Result, RmwOp, Scope};

pub fn rmw_op(word: &str) -> Option<RmwOp> {
    match word {
        "min" => Some(RmwOp::Smin),
        "max" => Some(RmwOp::Smax),
        "uinc_wrap" => Some(RmwOp::IncWrap),
        "udec_wrap" => Some(RmwOp::DecWrap),
        _ => RmwOp::from_name(word),
    }
}

pub fn scope(name: &str) -> Option<Scope> {
    // Ordering every address space is stronger than ordering one, so it is always right.
    match name.trim_end_matches("one-as").trim_end_matches('-') {
        "" => Some(Scope::System),
        "agent" | "cluster" => Some(Scope::Agent),
        "workgroup" => Some(Scope::Workgroup),
        "wavefront" => Some(Scope::Wave),
        "singlethread" => Some(Scope::WorkItem),
        _ => None,
    }
}

pub fn ordering(word: &str) -> Option<Ordering> {
    match word {
        "unordered" | "monotonic" => Some(Ordering::Relaxed),
        _ => Ordering::from_name(word),
    }
}

/// The ordering that serves both outcomes of a `cmpxchg`.
pub fn exchange_ordering(on_success: Ordering, on_failure: Ordering) -> Ordering {
    match (on_success, on_failure) {
        (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
        _ => on_success.max(on_failure),
    }
}

/// The result's type of `select`, or of an instruction on vectors, from those of its operands.
pub fn result_type(op: Op, operands: &[Type]) -> Result<Type> {
    let element = |index: usize| match operands[index] {
        ty if ty.is_vector() => Ok(ty.elements().0),
        ty => Err(Error::invalid(format!("expected a vector, not {ty}"))),
    };
    match op {
        Op::Select => Ok(operands[1]),
        Op::ExtractElement => element(0),
        Op::Shuffle => element(2)
            .and(element(0))
            .map(|lane| operands[2].with_element(lane).expect("a vector has held it")),
        _ => element(0).and(Ok(operands[0])),
    }
}

/// The type of an address that `getelementptr` has moved by an index.
#[inline]
pub fn indexed_type(address: Type, index: Type) -> Type {
    index.with_element(address).unwrap_or(address)
}

impl Parser<'_> {
    /// An instruction after its result's name.
    pub(super) fn instruction(&mut self) -> Result<Instruction> {
        let position = self.lex.token.position;
        let (mut op, mut facts) = self.opcode()?;
        let mut ty = self.operands(&mut op, &mut facts)?;
        let mut count = None;
        let log2 = |bytes: u8| bytes.is_power_of_two().then(|| bytes.ilog2() as u8);
        if self.lex.is(b',')
            && (matches!(op, Op::Alloca(_)) || op.access().is_some())
            && let Some(align_log2) = self.lex.eat_phrase([" align ", ""], 2, log2)
        {
            match op.access() {
                Some(access) => access.align_log2 = Some(align_log2),
                None => facts.align_log2 = align_log2,
            }
        }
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
                    ty = Type::pointer(self.address_space_phrase()?);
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
            Op::ElementPointer(source) => self.address_operands(source),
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
            Op::Unreachable | Op::Refused(_) => Ok(Type::Void),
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
        match op {
            Op::ExtractElement => result_type(op, &self.typed_list::<2>()?),
            _ => result_type(op, &self.typed_list::<3>()?),
        }
    }

    /// Takes a comma if another operand follows it, rather than metadata.
    fn has_more_operands(&mut self) -> bool {
        self.lex.eat(b',') && self.lex.token.kind != Kind::Metadata
    }

    /// The type that `getelementptr` steps over, which goes in `source`, its base and its indices.
    pub(super) fn address_operands(&mut self, source: &mut Type) -> Result<Type> {
        *source = self.ty()?;
        self.lex.expect(b',')?;
        let mut result = self.push_typed()?;
        while self.has_more_operands() {
            self.lex.eat_word("inrange");
            result = indexed_type(result, self.push_typed()?);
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
            *ordering = exchange_ordering(*ordering, self.ordering()?);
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
            scope =
                self::scope(self.lex.token.text).ok_or_else(|| self.lex.unsupported("scope"))?;
            self.lex.expect_kind(Kind::String, "a scope in quotes")?;
            self.lex.expect(b')')?;
        }
        Ok(Atomicity { ordering: self.ordering()?, scope })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.lex.expect_meaning("an atomic ordering", ordering)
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
