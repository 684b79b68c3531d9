//! Reads the few forms of LLVM IR that this test rewrites, a line at a time.

use std::fmt::{self, Display};

const FLAGS: [&str; 12] = [
    "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "nuw", "nsw", "exact",
    "nneg",
];

/// A line without its comment and its margins.
pub fn code(line: &str) -> &str {
    line.split(';').next().unwrap_or_default().trim()
}

/// The items of a list, split at the commas that no bracket holds.
pub fn items(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |character| {
        depth += i32::from("(<{[".contains(character)) - i32::from(")>}]".contains(character));
        character == ',' && depth == 0
    };
    list.split(separates).map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// A scalar or a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type<'a> {
    pub element: &'a str,
    /// Set for a vector.
    pub lanes: Option<u32>,
}

impl<'a> Type<'a> {
    /// The type that `text` starts with, and what follows it.
    pub fn take(text: &'a str) -> Option<(Self, &'a str)> {
        let Some(vector) = text.strip_prefix('<') else {
            let (element, rest) = text.split_once(' ').unwrap_or((text, ""));
            return Some((Self { element, lanes: None }, rest));
        };
        let (inside, rest) = vector.split_once('>')?;
        let (lanes, element) = inside.split_once(" x ")?;
        Some((Self { element, lanes: Some(lanes.parse().ok()?) }, rest.trim_start()))
    }

    /// As many lanes of another element.
    pub fn of(self, element: &'a str) -> Self {
        Self { element, ..self }
    }

    /// The constant with `value` in each lane.
    pub fn splat(self, value: impl Display) -> String {
        let lane = format!("{} {value}", self.element);
        self.lanes.map_or(value.to_string(), |lanes| {
            format!("<{}>", vec![lane; lanes as usize].join(", "))
        })
    }
}

impl Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            Some(lanes) => write!(f, "<{lanes} x {}>", self.element),
            None => f.write_str(self.element),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub ty: Type<'a>,
    pub value: &'a str,
}

impl Operand<'_> {
    pub fn is_variable(self) -> bool {
        self.value.starts_with('%')
    }
}

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.value)
    }
}

/// An instruction that has a result.
pub struct Instruction<'a> {
    pub result: &'a str,
    /// All that follows the `=`.
    pub expression: &'a str,
    /// The opcode, or a name such as `llvm.fma` for a call.
    pub operation: &'a str,
    pub flags: &'a str,
    pub ty: Type<'a>,
    pub operands: Vec<Operand<'a>>,
}

impl<'a> Instruction<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (result, expression) = code(line).split_once(" = ")?;
        let (opcode, flagged) = expression.trim_start_matches("tail ").split_once(' ')?;
        let flags = flagged.split(' ').take_while(|word| FLAGS.contains(word));
        let (flags, rest) = flagged.split_at_checked(flags.map(|flag| flag.len() + 1).sum())?;
        let typed = |item| Type::take(item).map(|(ty, value)| Operand { ty, value });
        let all_typed = |list| items(list).into_iter().map(typed).collect::<Option<Vec<_>>>();
        let (operation, ty, operands) = match opcode {
            "call" => {
                let (callee, arguments) = rest.split_once('@')?.1.split_once('(')?;
                let operands = all_typed(arguments.rsplit_once(')')?.0)?;
                let (end, _) = callee.match_indices('.').nth(1)?;
                (&callee[..end], Type::take(rest)?.0, operands)
            }
            "fptrunc" | "fpext" | "sitofp" | "uitofp" | "fptosi" => {
                let (source, ty) = items(rest).first()?.rsplit_once(" to ")?;
                (opcode, Type::take(ty)?.0, vec![typed(source)?])
            }
            "fneg" | "fadd" | "fsub" | "fmul" | "fdiv" | "shl" | "lshr" | "ashr" => {
                let (ty, values) = Type::take(rest)?;
                let values = items(values).into_iter().filter(|item| !item.starts_with('!'));
                (opcode, ty, values.map(|value| Operand { ty, value }).collect())
            }
            "load" | "select" | "extractelement" | "insertelement" | "shufflevector" => {
                let operands = all_typed(rest)?;
                let (first, second) = (operands.first()?.ty, operands.get(1)?.ty);
                let ty = match opcode {
                    "select" => second,
                    "extractelement" => Type { lanes: None, ..first },
                    "shufflevector" => operands.get(2)?.ty.of(first.element),
                    _ => first,
                };
                (opcode, ty, operands)
            }
            _ => return None,
        };
        Some(Self { result, expression, operation, flags, ty, operands })
    }
}
