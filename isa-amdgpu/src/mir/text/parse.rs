//! Reads the text form of machine IR.

use super::attributes::{self, Attribute};
use super::variant;
use crate::mir::{
    Bank, Block, BlockId, Class, Exit, FlowGraph, Function, Inst, Op, Operand, Outline, Phase,
    Place, Role, Temp, Test, validate,
};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::{Error, FunctionKind, Kernel, Limit, Result, Scope};
use halfwave_machine_code::object::{Input, Referent};
use halfwave_machine_code::{self as mc, Accesses, Opcode, OperandType, Part, Special, Target};

const TEMPS: Limit = Limit::new(1 << 22, "temporaries in a function", "number them densely");
const OPERANDS: Limit = Limit::new(1 << 10, "operands in an instruction", "pass fewer");

const PUNCTUATION: [char; 9] = [',', '(', ')', '[', ']', '{', '}', ':', '@'];

/// A function that has been read and validated.
pub(crate) struct Parsed<'a> {
    pub quoted_name: &'a str,
    pub line: u32,
    pub function: Function,
}

/// The functions of `text`. Outside them, only comments and `test` lines may stand.
pub(crate) fn parse(text: &str, target: Target) -> Result<Vec<Parsed<'_>>> {
    let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let mut functions = Vec::new();
    while let Some((line, header)) = lines.next() {
        if Tokens::new(header).is_empty() || header.starts_with("test ") {
            continue;
        }
        let (quoted_name, function) = read_header(header, target).map_err(|e| e.at_line(line))?;
        let (mut reader, mut is_closed) = (Reader { function, has_exit: false }, false);
        while !is_closed {
            let (line, text) =
                lines.next().ok_or_else(|| Error::syntax("`}` is missing").at_line(line))?;
            let mut tokens = Tokens::new(text);
            is_closed = tokens.eat("}");
            let outcome = if is_closed { Ok(()) } else { reader.line(&mut tokens) };
            outcome.and_then(|()| tokens.end()).map_err(|error| error.at_line(line))?;
        }
        let function = reader.finish().map_err(|error| error.at_line(line))?;
        functions.push(Parsed { quoted_name, line, function });
    }
    Ok(functions)
}

fn read_header(text: &str, target: Target) -> Result<(&str, Function)> {
    let malformed = || Error::syntax("expected `function \"NAME\": KIND PHASE {`");
    let named = text.strip_prefix("function ").filter(|rest| rest.starts_with('"'));
    let (quoted_name, rest) = named
        .and_then(|named| named.split_at_checked(named.rfind("\":")? + 1))
        .ok_or_else(malformed)?;
    let (mut tokens, mut function) = (Tokens::new(rest), Function::new(target));
    tokens.expect(":")?;
    function.outline = Outline::new(tokens.read("a kind of function", |word| match word {
        "kernel" => Some(FunctionKind::Kernel(Kernel::default())),
        _ => variant([FunctionKind::Callable, FunctionKind::Shader], word),
    })?);
    function.phase = tokens.read("a phase", |word| variant(Phase::ALL, word))?;
    function.call_clobbers = 0;
    tokens.attributes(attributes::OF_FUNCTION, &mut function, "{")?;
    tokens.end().map(|()| (quoted_name, function))
}

/// What is left of a line.
struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    fn new(line: &'a str) -> Self {
        Self(line.split(';').next().unwrap_or_default().trim())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn peek(&self) -> &'a str {
        let end = self.0.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(&c));
        &self.0[..end.map_or(self.0.len(), |end| end.max(1))]
    }

    fn eat(&mut self, token: &str) -> bool {
        self.read("", |next| (next == token).then_some(())).is_ok()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.read(&format!("`{token}`"), |next| (next == token).then_some(()))
    }

    /// Takes the next token, if `meaning` gives it one.
    fn read<T>(&mut self, what: &str, meaning: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let token = self.peek();
        let found = meaning(token).ok_or_else(|| match token {
            "" => Error::syntax(format!("expected {what} at the end of the line")),
            _ => Error::syntax(format!("expected {what}, not `{}`", token.escape_debug())),
        })?;
        self.0 = self.0[token.len()..].trim_start();
        Ok(found)
    }

    fn end(&mut self) -> Result<()> {
        self.read("the end of the line", |token| token.is_empty().then_some(()))
    }

    /// Items with commas between, and then `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn attributes<T>(&mut self, known: &[Attribute<T>], subject: &mut T, end: &str) -> Result<()> {
        while !self.eat(end) {
            self.read("an attribute", |word| attributes::read(known, subject, word))?;
        }
        Ok(())
    }

    fn block(&mut self) -> Result<BlockId> {
        let number = |word: &str| word.strip_prefix("block")?.parse::<u16>().ok();
        self.read("a block", number).map(|number| BlockId::new(number.into()))
    }
}

struct Reader {
    function: Function,
    /// Whether the last block has been ended.
    has_exit: bool,
}

impl Reader {
    fn line(&mut self, tokens: &mut Tokens) -> Result<()> {
        if tokens.is_empty() {
            return Ok(());
        } else if self.function.blocks.is_empty()
            || self.has_exit
            || tokens.peek().starts_with("block")
        {
            return self.label(tokens);
        }
        let id = BlockId::new(self.function.blocks.len() - 1);
        let exit = if tokens.eat("jump") {
            self.jump(tokens, id)?
        } else if tokens.eat("branch") {
            self.branch(tokens)?
        } else {
            let inst = self.inst(tokens)?;
            self.function.blocks[id].insts.push(inst);
            return Ok(());
        };
        (self.function.blocks[id].exit, self.has_exit) = (exit, true);
        Ok(())
    }

    fn label(&mut self, tokens: &mut Tokens) -> Result<()> {
        tokens.expect(&self.function.blocks.next_key().to_string())?;
        tokens.expect("(")?;
        let params = tokens.list(")", |tokens| {
            let param = self.operand(tokens, true)?.temp();
            param.ok_or_else(|| Error::syntax("a parameter is a temporary"))
        })?;
        tokens.expect(":")?;
        let (vector_params, scalar_params) =
            params.into_iter().partition(|&param| self.function.temps[param].is_vector());
        let divergent_loop = tokens.eat("divergent_loop");
        self.function.blocks.push(Block {
            vector_params,
            scalar_params,
            divergent_loop,
            ..Block::default()
        });
        self.has_exit = false;
        Ok(())
    }

    fn jump(&mut self, tokens: &mut Tokens, from: BlockId) -> Result<Exit> {
        let target = tokens.block()?;
        tokens.expect("(")?;
        // The scalar ones are set apart at the end, when every class is known.
        self.function.blocks[from].vector_args =
            tokens.list(")", |tokens| self.operand(tokens, false))?;
        Ok(Exit::Jump(target))
    }

    fn branch(&mut self, tokens: &mut Tokens) -> Result<Exit> {
        tokens.expect("(")?;
        let name = tokens.read("a test", Some)?;
        let test = match (name, &tokens.list(")", |tokens| self.operand(tokens, false))?[..]) {
            ("any_active", []) => Test::AnyActive,
            ("uniform", &[mask]) => Test::Uniform(mask),
            ("divergent", &[mask]) => Test::Divergent(mask),
            (_, &[a, b]) if let Some(opcode) = opcode(name) => Test::Compare(opcode, [a, b]),
            _ => return Err(Error::syntax("this is not a test that a branch can make")),
        };
        let taken = tokens.block()?;
        tokens.expect(",")?;
        Ok(Exit::Branch(test, [taken, tokens.block()?]))
    }

    fn inst(&mut self, tokens: &mut Tokens) -> Result<Inst> {
        let mut results = Vec::new();
        if tokens.0.contains(" = ") {
            results = self.operands(tokens, true)?;
            tokens.expect("=")?;
        }
        let op = tokens.read("an operation", op)?;
        let has_sources = !matches!(tokens.peek(), "" | "{");
        let sources = if has_sources { self.operands(tokens, false)? } else { Vec::new() };
        let mut inst = self.function.inst(op, &results, &sources);
        if tokens.eat("{") {
            tokens.attributes(attributes::OF_INST, &mut inst, "}")?;
        }
        Ok(inst)
    }

    fn operands(&mut self, tokens: &mut Tokens, are_results: bool) -> Result<Vec<Operand>> {
        let (mut operands, mut slots) = (Vec::new(), 0..=u8::MAX);
        loop {
            let tuple = if tokens.eat("_") {
                Vec::new()
            } else if tokens.eat("[") {
                tokens.list("]", |tokens| self.operand(tokens, are_results))?
            } else {
                vec![self.operand(tokens, are_results)?]
            };
            let role = match tokens.eat("@") {
                true => tokens.read("a role", role)?,
                false => Role::Slot(slots.next().unwrap_or(u8::MAX)),
            };
            operands.extend(tuple.iter().map(|operand| operand.with_role(role)));
            OPERANDS.check(operands.len() as u64)?;
            if !tokens.eat(",") {
                return Ok(operands);
            }
        }
    }

    /// A temporary has its class after it where it is defined.
    fn operand(&mut self, tokens: &mut Tokens, is_result: bool) -> Result<Operand> {
        let operand = tokens.read("an operand", |word| operand(word, self.function.target))?;
        if let Some(temp) = operand.temp() {
            TEMPS.check(temp.index() as u64)?;
            while !self.function.temps.is_valid(temp) {
                self.function.temp(Class::WORD);
            }
            if is_result {
                tokens.expect(":")?;
                self.function.temps[temp] = tokens.read("a class", class)?;
            }
        }
        Ok(operand)
    }

    /// Fills in what the text leaves to be derived.
    fn finish(self) -> Result<Function> {
        let mut function = self.function;
        for id in function.blocks.keys() {
            let (temps, block) = (&function.temps, &mut function.blocks[id]);
            let scalar = |arg: &Operand| arg.temp().filter(|&temp| !temps[temp].is_vector());
            block.scalar_args = block.vector_args.iter().filter_map(scalar).collect();
            block.vector_args.retain(|arg| scalar(arg).is_none());
            for &target in function.blocks[id].exit.clone().successors() {
                let missing = || Error::invalid(format!("there is no {target}"));
                function.blocks.get_mut(target).ok_or_else(missing)?.predecessors.push(id);
                let latch = &mut function.blocks[target].latch;
                *latch = if target <= id { Some(id) } else { *latch };
            }
        }
        validate(&function).map_err(|fault| Error::invalid(fault.message))?;
        if function.phase < Phase::LaidOut {
            let mut graph = FlowGraph::default();
            graph.compute(function.successors());
            for (block, node) in function.blocks.values_mut().zip(graph.nodes.values()) {
                block.loop_depth = node.loop_depth;
            }
        }
        Ok(function)
    }
}

fn opcode(name: &str) -> Option<Opcode> {
    Opcode::ALL.iter().copied().find(|opcode| opcode.name() == name)
}

fn op(word: &str) -> Option<Op> {
    use Op::*;
    Some(match &word.split('.').collect::<Vec<_>>()[..] {
        ["address", "function", index] => Address(Referent::Function(index.parse().ok()?)),
        ["address", "data", index] => Address(Referent::Data(index.parse().ok()?)),
        ["gws", name] => Gws(opcode(name)?),
        ["write_back", scope] => WriteBack(Scope::from_name(scope)?),
        ["invalidate", scope] => Invalidate(Scope::from_name(scope)?),
        ["wait", kinds @ ..] => {
            let has = ["loads", "stores", "lds"].map(|kind| kinds.contains(&kind));
            let [loads, stores, lds] = has;
            let are_known = has.into_iter().filter(|&has| has).count() == kinds.len();
            are_known.then_some(Wait(Accesses { loads, stores, lds }))?
        }
        _ if let Some(opcode) = opcode(word) => Machine(opcode),
        _ if let Some(hint) = variant([ScheduleBarrier, ScheduleGroup], word) => hint,
        _ => variant(
            [Entry, Call, Return, Trap, End, EnterWholeWave, LeaveWholeWave, AsyncMark, AsyncWait],
            word,
        )
        .or_else(|| {
            variant([Pack, Spill, Reload, StackArgument, ReadIndexed, WriteIndexed], word)
        })?,
    })
}

fn register(word: &str) -> Option<(Bank, u8)> {
    let number = |bank: Bank| word.strip_prefix(&bank.to_string())?.parse().ok();
    Bank::ALL.into_iter().find_map(|bank| Some((bank, number(bank)?)))
}

fn class(word: &str) -> Option<Class> {
    let scalars = [1, 2, 4, 8, 16].map(Class::scalar);
    [Class::HALF, Class::WORD].into_iter().chain(scalars).find(|class| class.to_string() == word)
}

fn role(word: &str) -> Option<Role> {
    (word.parse().ok().map(Role::Slot))
        .or_else(|| register(word).map(|(bank, number)| Role::Pinned(bank, number)))
        .or_else(|| word.strip_prefix("preloaded")?.parse().ok().map(Role::Preloaded))
        .or_else(|| variant(Input::all(), word).map(Role::Input))
        .or_else(|| variant([Role::Tied, Role::ImplicitVcc, Role::Callee], word))
}

fn operand(word: &str, target: Target) -> Option<Operand> {
    let (word, part) = match word.rsplit_once('.') {
        Some((rest, "l")) => (rest, Part::Low),
        Some((rest, "h")) => (rest, Part::High),
        _ => (word, Part::Whole),
    };
    let hex = |word: &str| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let operand = match word {
        "undef" => Operand::UNDEFINED,
        _ if let Some(special) = variant(Special::ALL, word) => Operand::special(special),
        _ if let Some(rest) = word.strip_prefix('t') => {
            let (number, dword) = rest.split_once('.').unwrap_or((rest, "0"));
            let number = number.parse().ok().filter(|&number| number < u32::MAX)?;
            Operand::new(Place::Temp(Temp::from_u32(number))).at_dword(dword.parse().ok()?)
        }
        _ if let Some(bits) = word.strip_prefix('#') => Operand::constant(hex(bits)?),
        _ if let Some(bits) = hex(word) => mc::Operand::Literal(bits).into(),
        _ if let Some((bank, number)) = register(word) => bank.register(number).into(),
        _ if let Ok(value) = word.parse() => mc::Operand::inline_integer(value)?.into(),
        _ => {
            let bits = word.parse::<f32>().ok()?.to_bits();
            mc::Operand::inline(bits.into(), OperandType::F32, target)?.into()
        }
    };
    Some(operand.with_part(part))
}
