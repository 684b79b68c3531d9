//! A statement as it is written: a mnemonic, operands and modifiers. Commas are optional.

use super::scanner::Scanner;
use super::{Parsed, error, symbolic};
use crate::{Opcode, Operand, Part, Special, Target};

pub struct Statement<'a> {
    pub offset: usize,
    pub mnemonic: &'a str,
    pub arguments: Vec<Argument>,
    pub modifiers: Vec<Modifier<'a>>,
}

/// An operand, with what is written round it.
#[derive(Clone, Copy)]
pub struct Argument {
    pub offset: usize,
    pub value: Value,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// Whether `lit` forbids an inline constant.
    pub literal: bool,
}

#[derive(Clone, Copy)]
pub enum Value {
    Off,
    /// `dwords` is `None` for a name that serves any width.
    Register {
        first: Operand,
        dwords: Option<u8>,
        part: Part,
    },
    Integer(i64),
    Float(f64),
    /// An immediate such as `vmcnt(0)`, with the opcodes that take it.
    Symbolic(u16, &'static [Opcode]),
}

/// `name`, or `name:setting`.
pub struct Modifier<'a> {
    pub offset: usize,
    pub name: &'a str,
    pub setting: Setting<'a>,
}

pub enum Setting<'a> {
    Flag,
    Number(i64),
    Word(&'a str),
    List(Vec<u8>),
}

impl<'a> Statement<'a> {
    pub fn read(mut scanner: Scanner<'a>, target: Target) -> Parsed<Self> {
        let start = scanner;
        let (offset, mnemonic) = (start.offset(), scanner.word());
        if mnemonic.is_none() && scanner.term().is_err() {
            return Err(start.expected("a mnemonic"));
        } else if scanner.eat(":") {
            return Err(error(offset, "labels are not supported"));
        }
        let mnemonic = mnemonic.ok_or_else(|| start.expected("a mnemonic"))?;
        if mnemonic.starts_with('.') {
            return Err(error(offset, "directives are not supported"));
        }
        let (mut arguments, mut modifiers) = (Vec::new(), Vec::<Modifier<'_>>::new());
        while !scanner.is_at_end() {
            let offset = scanner.offset();
            match argument(&mut scanner, target)? {
                Some(argument) if modifiers.is_empty() => arguments.push(argument),
                Some(_) => {
                    let name = modifiers[0].name;
                    return Err(error(
                        modifiers[0].offset,
                        format!("expected an operand, not `{name}`"),
                    ));
                }
                None => modifiers.push(modifier(&mut scanner, offset)?),
            }
            scanner.eat(",");
        }
        Ok(Self { offset, mnemonic, arguments, modifiers })
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|each| each.name == modifier)
    }
}

fn modifier<'a>(scanner: &mut Scanner<'a>, offset: usize) -> Parsed<Modifier<'a>> {
    let name = scanner.word().ok_or_else(|| scanner.expected("a modifier"))?;
    let setting = if !scanner.eat(":") {
        Setting::Flag
    } else if scanner.eat("[") {
        let mut list = vec![scanner.bounded(0, 7)?];
        while scanner.eat(",") {
            list.push(scanner.bounded(0, 7)?);
        }
        scanner.expect("]")?;
        Setting::List(list)
    } else if scanner.eat_call("swizzle") {
        Setting::Number(symbolic::swizzle(scanner)?.into())
    } else if let Some(word) = scanner.word() {
        Setting::Word(word)
    } else {
        Setting::Number(scanner.expression()?)
    };
    Ok(Modifier { offset, name, setting })
}

/// The operand that comes next, unless a modifier does.
fn argument(scanner: &mut Scanner<'_>, target: Target) -> Parsed<Option<Argument>> {
    let offset = scanner.offset();
    let mut closers = Vec::new();
    let mut opens = |scanner: &mut Scanner<'_>, name| {
        let found = scanner.eat_call(name);
        closers.extend(found.then_some(")"));
        found
    };
    let sext = opens(scanner, "sext");
    let neg = opens(scanner, "neg") || eat_negation(scanner);
    let bars = scanner.eat("|");
    let abs = bars || opens(scanner, "abs");
    let literal = opens(scanner, "lit");
    if bars {
        closers.insert(closers.len() - usize::from(literal), "|");
    }

    let value = if let Some(float) = scanner.float() {
        Value::Float(float)
    } else if let Some((imm, opcodes)) = symbolic::immediate(scanner, target)? {
        Value::Symbolic(imm, opcodes)
    } else if let Some(register) = register(scanner)? {
        register
    } else if scanner.offset() == offset && { *scanner }.word().is_some() {
        return Ok(None);
    } else {
        Value::Integer(if bars { scanner.term() } else { scanner.expression() }?)
    };
    closers.into_iter().rev().try_for_each(|closer| scanner.expect(closer))?;
    Ok(Some(Argument { offset, value, neg, abs, sext, literal }))
}

/// Takes a minus that is a modifier, and not the sign of a number.
fn eat_negation(scanner: &mut Scanner<'_>) -> bool {
    let mut ahead = *scanner;
    ahead.eat("-")
        && (ahead.eat("|") || ahead.word().is_some_and(|word| !word.starts_with('.')))
        && scanner.eat("-")
}

fn register(scanner: &mut Scanner<'_>) -> Parsed<Option<Value>> {
    let mut ahead = *scanner;
    let Some(word) = ahead.word() else { return Ok(None) };
    let value = if word == "off" {
        Some(Value::Off)
    } else {
        special(word).map_or_else(
            || numbered(word, &mut ahead, scanner.offset()),
            |special| Ok(Some(special)),
        )?
    };
    if value.is_some() {
        *scanner = ahead;
    }
    Ok(value)
}

fn special(word: &str) -> Option<Value> {
    Special::ALL.into_iter().find_map(|special| {
        let names = |dwords| {
            special
                .name(dwords)
                .is_some_and(|name| name == word || name.strip_prefix("src_") == Some(word))
        };
        let dwords = match (names(1), names(2)) {
            (false, false) => return None,
            (true, true) => None,
            (single, _) => Some(if single { 1 } else { 2 }),
        };
        Some(Value::Register { first: Operand::Special(special), dwords, part: Part::Whole })
    })
}

/// `v1`, `v1.h`, `s[2:3]` and the like, of which `word` is the start.
fn numbered(word: &str, scanner: &mut Scanner<'_>, offset: usize) -> Parsed<Option<Value>> {
    let (name, part) = match word.split_once('.') {
        Some((name, "l")) => (name, Part::Low),
        Some((name, "h")) => (name, Part::High),
        _ => (word, Part::Whole),
    };
    let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let file = match prefix {
        "v" => Operand::Vgpr,
        "s" => Operand::Sgpr,
        "a" | "acc" => Operand::Agpr,
        _ => return Ok(None),
    };
    let (first, last) = if prefix == name {
        scanner.expect("[")?;
        let first = scanner.bounded(0, u8::MAX)?;
        let last = if scanner.eat(":") {
            scanner.bounded(first, first.saturating_add(31))?
        } else {
            first
        };
        scanner.expect("]")?;
        (first, last)
    } else {
        let number = name[prefix.len()..]
            .parse()
            .map_err(|_| error(offset, format!("there is no register `{name}`")))?;
        (number, number)
    };
    Ok(Some(Value::Register { first: file(first), dwords: Some(last - first + 1), part }))
}
