//! Attributes. A group has those of one function, result or parameter, and a list has the groups
//! of one function or call.

use super::codes::form;
use super::record::{Record, Texts};
use super::stream::{Block, Stream};
use super::types::Types;
use super::{limits, malformed, words};
use crate::ast::{Datum, Passing, Span, ValueAttributes};
use crate::parse::attributes::leading_zeros;
use crate::parse::function_attributes::Attributes;
use crate::parse::set_aside::MOST_REFUSALS;
use crate::parse::types::integer;
use halfwave_gpu_ir::Result;
use rustc_hash::FxHashMap;

/// What a group is of, if not of the result, which is 0, or of a parameter, from 1.
const OF_FUNCTION: u64 = u32::MAX as u64;

#[derive(Clone, Copy)]
enum Attribute {
    Word(&'static str),
    /// The word, and a number or the number of a type.
    With(&'static str, u64),
    Range {
        width: u64,
        bounds: Option<[u64; 2]>,
    },
    /// A key and a value, in the table's texts.
    Text(Span, Span),
}

enum Group {
    /// In the table's attributes. Few functions of a library are reached, so these wait.
    Function(Span),
    Value(u64, Result<ValueAttributes>),
}

#[derive(Default)]
pub struct AttributeTable {
    texts: Texts,
    attributes: Vec<Attribute>,
    groups: Vec<Group>,
    /// The index in `groups` of each group's number.
    numbers: FxHashMap<u64, u32>,
    /// Each list's `members`, which are indices in `groups`.
    lists: Vec<Span>,
    members: Vec<u32>,
}

impl AttributeTable {
    pub fn read_groups(&mut self, stream: Stream, block: Block, types: &Types) -> Result<()> {
        let mut refusals = 0;
        stream.for_each_record(block, |mut record| {
            let [number, subject] = record.take_array()?;
            let first = self.attributes.len();
            while !record.is_empty() {
                let attribute = self.attribute(&mut record)?;
                self.attributes.push(attribute);
                limits::TABLE_ENTRIES.check(self.attributes.len() as u64)?;
            }
            let attributes = Span::since(first, &self.attributes);
            self.numbers.insert(number, self.groups.len() as u32);
            self.groups.push(match subject {
                OF_FUNCTION => Group::Function(attributes),
                _ => match self.of_value(attributes, types).inspect_err(|_| refusals += 1) {
                    Err(error) if refusals > MOST_REFUSALS => return Err(error),
                    meant => Group::Value(subject, meant),
                },
            });
            limits::TABLE_ENTRIES.check(self.groups.len() as u64)
        })
    }

    pub fn read_lists(&mut self, stream: Stream, block: Block) -> Result<()> {
        stream.for_each_record(block, |record| {
            let first = self.members.len();
            limits::FIELDS.check((first + record.fields.len()) as u64)?;
            for number in record.fields {
                let group = self.numbers.get(number);
                self.members.push(*group.ok_or_else(|| malformed("an unknown attribute group"))?);
            }
            self.lists.push(Span::since(first, &self.members));
            limits::TABLE_ENTRIES.check(self.lists.len() as u64)
        })
    }

    fn attribute(&mut self, record: &mut Record) -> Result<Attribute> {
        let form = record.take()?;
        if matches!(form, form::KEY | form::KEY_AND_VALUE) {
            let key = self.texts.add(record.take_terminated()?)?;
            let value = if form == form::KEY { &[] } else { record.take_terminated()? };
            return Ok(Attribute::Text(key, self.texts.add(value)?));
        }
        let word = words::attribute(record.take()?);
        Ok(match form {
            form::WORD => Attribute::Word(word),
            form::NUMBER | form::TYPE => Attribute::With(word, record.take()?),
            form::RANGE => match record.take().and_then(|n| Ok((n, record.take_range(n)?)))? {
                (width, bounds) if word == "range" => Attribute::Range { width, bounds },
                _ => Attribute::Word(word),
            },
            form::RANGES => {
                let [count, width] = record.take_array()?;
                (0..count).try_for_each(|_| record.take_range(width).map(drop))?;
                Attribute::Word(word)
            }
            _ => return Err(malformed("an attribute of an unknown form")),
        })
    }

    fn of_value(&self, attributes: Span, types: &Types) -> Result<ValueAttributes> {
        let mut meant = ValueAttributes::default();
        for &attribute in &self.attributes[attributes.range()] {
            match attribute {
                Attribute::With("align", bytes) => {
                    let bytes = u32::try_from(bytes).ok().filter(|bytes| bytes.is_power_of_two());
                    let bytes = bytes.ok_or_else(|| malformed("an impossible alignment"))?;
                    meant.align_log2 = Some(bytes.ilog2() as u8);
                }
                Attribute::With("byval", ty) => meant.passing = Passing::Copy(types.get(ty)?),
                Attribute::With("byref", ty) => meant.passing = Passing::Reference(types.get(ty)?),
                Attribute::With("captures", parts) => meant.nocapture = parts == 0,
                Attribute::Word("byval" | "byref") => return Err(malformed("a copy has no type")),
                Attribute::Word(word) | Attribute::With(word, _) => meant.set_word(word)?,
                Attribute::Range { width: width @ 1.., bounds: Some(bounds) } => {
                    let [low, high] = bounds.map(Datum::Bits);
                    meant.leading_zeros = leading_zeros(integer(width)?, low, high);
                }
                Attribute::Range { .. } => {}
                Attribute::Text(key, _) => ValueAttributes::check_key(self.texts.get(key))?,
            }
        }
        Ok(meant)
    }

    /// The groups of the list of this number, of which 0 has none.
    #[inline]
    fn list(&self, number: u64) -> Result<&[u32]> {
        let Some(index) = number.checked_sub(1) else { return Ok(&[]) };
        let list = self.lists.get(index as usize);
        Ok(&self.members[list.ok_or_else(|| malformed("an unknown attribute list"))?.range()])
    }

    /// Sets what `list` says of `values`: a result, and then its parameters or arguments. Gives
    /// the group of the function itself, if there is one.
    #[inline]
    pub fn apply(&self, list: u64, values: &mut [ValueAttributes]) -> Result<Option<u32>> {
        let excess = || malformed("attributes of a parameter that is not there");
        let groups = self.list(list)?;
        if groups.len() > values.len() + 1 {
            return Err(excess());
        }
        let mut of_function = None;
        for &group in groups {
            match &self.groups[group as usize] {
                Group::Function(_) => of_function = Some(group),
                Group::Value(index, attributes) => {
                    *values.get_mut(*index as usize).ok_or_else(excess)? = attributes.clone()?;
                }
            }
        }
        Ok(of_function)
    }

    /// What a group that [`apply`](Self::apply) gave says.
    pub fn of_function(&self, group: u32) -> Result<Attributes<'_>> {
        let mut meant = Attributes::default();
        let Group::Function(attributes) = self.groups[group as usize] else { return Ok(meant) };
        for &attribute in &self.attributes[attributes.range()] {
            match attribute {
                // From the lowest bits up: results and operands of other types, and then of floats.
                Attribute::With("denormal_fpenv", modes) => {
                    for (is_f32, modes) in [(false, modes), (true, modes >> 4)] {
                        let [results, operands] = [modes, modes >> 2].map(words::denormal_mode);
                        meant.set_denormals(is_f32, results, operands)?;
                    }
                }
                Attribute::Word(word) | Attribute::With(word, _) => meant.set_word(word)?,
                Attribute::Text(key, value) => {
                    meant.set(self.texts.get(key), self.texts.get(value))?;
                }
                Attribute::Range { .. } => {}
            }
        }
        Ok(meant)
    }
}
