//! Refuses text that would make Cranelift's reader or verifier panic, run out of memory, take
//! quadratic time or skip code.

use crate::limits::{LIST_WORDS, MEMORY_FLAGS};
use crate::{Error, Limit, Result};
use cranelift_codegen::ir::MemFlagsData;
use rustc_hash::{FxHashMap, FxHashSet};

const WORDS: Limit = Limit::new(1 << 23, "words and comments in CLIF text", "split the module");
/// The reader allocates every entity up to the highest number that a function names, so a few
/// lines could take gigabytes.
const UNUSED_NUMBERS: Limit =
    Limit::new(5_000_000, "unused numbers in CLIF text", "number values and blocks from 0");
/// The reader's own limit, which it gives no figure for.
const BLOCK_NUMBER: Limit = Limit::new(
    99_999,
    "for a block's number in CLIF text",
    "number blocks from 0, or use the builder API",
);
/// Every use of the last link walks the whole chain.
const CHAIN_LINKS: Limit = Limit::new(
    1024,
    "links in a chain of aliases or global values",
    "make each name the first of the chain",
);
/// The reader compares each such name with all before it.
const USER_NAMES: Limit =
    Limit::new(1 << 14, "names such as `u0:1` in a function", "use names such as `%f`");

/// What the names of numbered entities start with.
const ENTITIES: [&str; 8] = ["v", "block", "ss", "gv", "sig", "fn", "const", "region"];

/// `line` without its comment.
pub(super) fn code(line: &str) -> &str {
    &line[..line.bytes().position(|byte| byte == b';').unwrap_or(line.len())]
}

pub(super) fn check(text: &str) -> Result<()> {
    let mut guard = Guard::default();
    for (line, number) in text.lines().zip(1..) {
        guard.read(line, number).map_err(|error| error.at_line(number))?;
    }
    guard.chains.check_and_clear()?;
    let unused = guard.numbered.saturating_sub(guard.mentions);
    UNUSED_NUMBERS.check(unused).map_err(|error| error.at_line(guard.widest_gap.1))
}

/// The counts of the text so far.
#[derive(Default)]
struct Guard<'t> {
    words: u64,
    functions: u64,
    /// The items of the list in parentheses that is open.
    list_items: Option<u64>,
    /// The highest number of each kind of entity in this function.
    highest: [u64; ENTITIES.len()],
    /// The sum of those over all functions, and how often an entity is named.
    numbered: u64,
    mentions: u64,
    /// The most that a number has risen at once, and on which line.
    widest_gap: (u64, u32),
    chains: Chains<'t>,
    /// The flags and region of each of this function's accesses, and of the one being read.
    memory_flags: FxHashSet<(MemFlagsData, Option<u64>)>,
    open_flags: Option<(MemFlagsData, Option<u64>)>,
    user_names: u64,
}

impl<'t> Guard<'t> {
    fn read(&mut self, line: &'t str, number: u32) -> Result<()> {
        // The reader ends a comment only at LF, so it would take the code after a CR for more.
        if line.as_bytes().contains(&b'\r') && line.trim_end().contains('\r') {
            return Err(Error::syntax("a line ends in a lone CR")
                .with_help("save the file with LF or CRLF line ends"));
        }
        let code = code(line);
        self.words += u64::from(code.len() < line.len());
        self.count_list_items(code)?;
        for word in words(code) {
            self.read_word(word, number)?;
        }
        self.chains.read(code, number);
        WORDS.check(self.words)
    }

    /// The reader panics on a block with more parameters than Cranelift can number.
    fn count_list_items(&mut self, code: &str) -> Result<()> {
        for byte in code.bytes() {
            match (byte, &mut self.list_items) {
                (b'(', items) => *items = Some(1),
                (b')', items) => *items = None,
                (b',', Some(items)) => {
                    *items += 1;
                    LIST_WORDS.check(*items)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The flags of one access may be spread over lines, and a line may have several accesses.
    fn count_memory_flags(&mut self, word: &str, entity: Option<(&str, u64)>) -> Result<()> {
        let (mut flags, region) = self.open_flags.unwrap_or((MemFlagsData::new(), None));
        match entity {
            Some(("region", number)) => self.open_flags = Some((flags, Some(number))),
            None | Some(("user", _)) if flags.set_by_name(word) == Ok(true) => {
                self.open_flags = Some((flags, region));
            }
            // A number follows only the declaration of a region.
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => self.open_flags = None,
            _ if let Some(closed) = self.open_flags.take() => _ = self.memory_flags.insert(closed),
            _ => {}
        }
        MEMORY_FLAGS.check(self.memory_flags.len() as u64)
    }

    fn read_word(&mut self, word: &str, line: u32) -> Result<()> {
        self.words += 1;
        if word == "function" {
            self.functions += 1;
            self.highest.fill(0);
            (self.memory_flags, self.user_names) = (FxHashSet::default(), 0);
            self.chains.check_and_clear()?;
            return Limit::SYMBOLS.check(self.functions);
        }
        let entity = numbered(word);
        self.count_memory_flags(word, entity)?;
        if word == "dyn_scale_target_const" || matches!(entity, Some(("dt" | "dss", _))) {
            return Err(Error::unsupported("dynamic vector types are not supported"));
        }
        let Some((prefix, number)) = entity else { return Ok(()) };
        self.user_names += u64::from(prefix == "u");
        USER_NAMES.check(self.user_names)?;
        let Some(kind) = ENTITIES.iter().position(|&entity| entity == prefix) else {
            return Ok(());
        };
        let gap = number.saturating_sub(self.highest[kind]);
        self.highest[kind] += gap;
        self.numbered = self.numbered.saturating_add(gap);
        self.mentions += 1;
        self.widest_gap = self.widest_gap.max((gap, line));
        if prefix == "block" { BLOCK_NUMBER.check(number) } else { Ok(()) }
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'%');
    let (bytes, mut end) = (code.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(is_inside)?;
        end = start + bytes[start..].iter().take_while(|byte| is_inside(byte)).count();
        Some(&code[start..end])
    })
}

/// The two parts of a word such as `block7`.
#[inline]
fn numbered(word: &str) -> Option<(&str, u64)> {
    let digits = word.bytes().rev().take_while(u8::is_ascii_digit).count();
    let (prefix, number) = word.split_at(word.len() - digits);
    Some((prefix, number.parse().ok()?))
}

/// A function's aliases (`v1 -> v0`), and its global values that derive from another.
#[derive(Default)]
struct Chains<'t> {
    /// Each link's name, what it names and its line, in the order of the text.
    links: Vec<(&'t str, &'t str, u32)>,
}

impl<'t> Chains<'t> {
    fn read(&mut self, code: &'t str, line: u32) {
        let prefix = match code.trim_start().as_bytes() {
            [b'v', ..] if code.as_bytes().contains(&b'>') && code.contains("->") => "v",
            [b'g', b'v', ..] => "gv",
            _ => return,
        };
        let mut names = words(code).filter(|word| numbered(word).is_some_and(|n| n.0 == prefix));
        if let (Some(name), Some(named)) = (names.next(), names.next()) {
            self.links.push((name, named, line));
        }
    }

    fn check_and_clear(&mut self) -> Result<()> {
        let links = std::mem::take(&mut self.links);
        let mut unmeasured: FxHashMap<_, _> =
            links.iter().map(|&(name, named, _)| (name, named)).collect();
        let mut lengths = FxHashMap::default();
        let mut path = Vec::new();
        for (mut name, _, line) in links {
            while let Some(named) = unmeasured.remove(name) {
                path.push(std::mem::replace(&mut name, named));
            }
            let mut length = lengths.get(name).copied().unwrap_or(0);
            while let Some(name) = path.pop() {
                length += 1;
                lengths.insert(name, length);
            }
            CHAIN_LINKS.check(length).map_err(|error| error.at_line(line))?;
        }
        Ok(())
    }
}
