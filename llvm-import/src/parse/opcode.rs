//! The words that start an instruction: its opcode, flags and predicate.

use super::Parser;
use crate::ast::Signedness::{Signed, Unsigned};
use crate::ast::{Access, Cast, FloatOp, IntegerOp, Op};
use crate::types::Type;
use cranelift_codegen::ir::condcodes::IntCC;
use halfwave_gpu_ir::{Atomicity, Facts, Flags, Result, RmwOp};

/// The operation that `word` starts. Predicates, types and accesses are filled in later.
#[inline(always)]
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

#[inline(always)]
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

impl Parser<'_> {
    /// An opcode with its flags and predicate.
    #[inline(always)]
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
            if word == "musttail" {
                self.module.tail_calls.push(self.module.instructions.len() as u32);
            }
        }
        let mut flags = Flags::NONE;
        while let Some(flag) = flag(self.lex.word()).filter(|_| !matches!(op, Op::Unreachable)) {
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
}
