//! What the builder knows beyond stock CLIF. Until there is a [`Function`] with a side table, each
//! note travels in the debug tags of its instruction.

use crate::{Error, Facts, Flags, Function};
use cranelift_codegen::ir::{self, DebugTag, Inst, Value};
use cranelift_frontend::FunctionBuilder;

/// The first tag of a note, which sets it apart from a front end's own tags.
const MARK: u32 = u32::from_be_bytes(*b"half");

#[derive(Clone, Copy)]
pub(super) enum Topic {
    Facts,
    PrintfFormat,
    Mistake,
}

impl Topic {
    const ALL: [Self; 3] = [Self::Facts, Self::PrintfFormat, Self::Mistake];
}

fn write(body: &mut ir::Function, inst: Inst, topic: Topic, words: impl Iterator<Item = u32>) {
    body.debug_tags.set(inst, [MARK, topic as u32].into_iter().chain(words).map(DebugTag::User));
}

pub(super) fn write_text(body: &mut ir::Function, inst: Inst, topic: Topic, text: &str) {
    write(body, inst, topic, text.chars().map(u32::from));
}

fn write_facts(body: &mut ir::Function, inst: Inst, facts: Facts) {
    if !body.debug_tags.has(inst) {
        let bytes =
            u32::from_le_bytes([facts.align_log2, facts.leading_zeros, facts.ulp_tenths, 0]);
        write(body, inst, Topic::Facts, [facts.flags.0, bytes].into_iter());
    }
}

/// Moves the notes of the function's body into its side table.
pub(crate) fn take_notes(function: &mut Function) {
    if function.body.debug_tags.is_empty() {
        return;
    }
    for inst in (0..function.body.dfg.num_insts() as u32).map(Inst::from_u32) {
        let [DebugTag::User(MARK), DebugTag::User(topic), tags @ ..] =
            function.body.debug_tags.get(inst)
        else {
            continue;
        };
        let mut words = tags.iter().filter_map(|tag| match *tag {
            DebugTag::User(word) => Some(word),
            DebugTag::StackSlot(_) => None,
        });
        match Topic::ALL.get(*topic as usize) {
            Some(Topic::Facts) => {
                let flags = Flags(words.next().unwrap_or(0));
                let [align_log2, leading_zeros, ulp_tenths, _] =
                    words.next().unwrap_or(0).to_le_bytes();
                function.facts[inst] = Facts { flags, align_log2, leading_zeros, ulp_tenths };
            }
            Some(Topic::PrintfFormat) => {
                function.printf_formats.push(words.filter_map(char::from_u32).collect());
            }
            Some(Topic::Mistake) => {
                let error = Error::invalid(String::from_iter(words.filter_map(char::from_u32)));
                function.mistake.get_or_insert(error.at_line(function.lines[inst]));
            }
            None => continue,
        }
        function.body.debug_tags.set(inst, []);
    }
}

/// [`Facts`] for a [`FunctionBuilder`]. An instruction keeps the first that it is given.
pub trait FactsBuilder {
    /// Promises `facts` of the instruction that defines `value`, and gives `value`.
    fn promise(&mut self, value: Value, facts: impl Into<Facts>) -> Value;

    /// Promises `facts` of each instruction that `build` adds.
    fn with_facts<T>(&mut self, facts: impl Into<Facts>, build: impl FnOnce(&mut Self) -> T) -> T;
}

impl FactsBuilder for FunctionBuilder<'_> {
    fn promise(&mut self, value: Value, facts: impl Into<Facts>) -> Value {
        if let Some(inst) = self.func.dfg.value_def(value).inst() {
            write_facts(self.func, inst, facts.into());
        }
        value
    }

    fn with_facts<T>(&mut self, facts: impl Into<Facts>, build: impl FnOnce(&mut Self) -> T) -> T {
        let (first, facts) = (self.func.dfg.num_insts(), facts.into());
        let built = build(self);
        for number in first..self.func.dfg.num_insts() {
            write_facts(self.func, Inst::from_u32(number as u32), facts);
        }
        built
    }
}
