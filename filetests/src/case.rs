//! What a file's `; run:`, `; compare:` and `; dispatch:` lines ask, and judging the outcomes.

use crate::file::{Comment, Failure, TestFile};
use crate::literal::{self, is_near};
use cranelift_codegen::ir::{AbiParam, Type};
use halfwave_evaluator::{Datum, Evaluator, Options, Stop, StopKind};
use halfwave_gpu_ir::{Function, FunctionId, Module};
use halfwave_random::{Launch, Rng};

/// The seeded inputs of a `; compare:` line.
const COMPARED_INPUTS: usize = 256;

/// The bytes of each argument or result.
pub(crate) type Values = Vec<Vec<u8>>;

/// What a call gave: its results, or none if it trapped.
pub(crate) type Outcome = Option<Values>;

pub(crate) enum Expected {
    Equal(Values),
    Unequal(Values),
    Trap,
    /// What the evaluator allows.
    Allowed(Vec<Datum>),
    /// Floats at most so many representable values away from these.
    Near(Values, u128),
}

/// One call of a function.
pub(crate) struct Case<'a> {
    pub comment: Comment<'a>,
    pub arguments: Values,
    pub expected: Expected,
}

/// Everything that a file runs.
#[derive(Default)]
pub(crate) struct Cases<'a> {
    pub calls: Vec<(FunctionId, Vec<Case<'a>>)>,
    pub dispatches: Vec<(Comment<'a>, Launch)>,
}

pub(crate) fn types_of(params: &[AbiParam]) -> Vec<Type> {
    params.iter().map(|param| param.value_type).collect()
}

impl<'a> Cases<'a> {
    pub fn of(file: &TestFile<'a>, module: &Module) -> Result<Self, Failure> {
        let mut cases = Self::default();
        for section in &file.sections {
            let own = TestFile::function(section, module).filter(|_| *section != file.sections[0]);
            for comment in file.comments(section) {
                cases
                    .add(comment, own, module)
                    .map_err(|message| Failure::at(comment.line, message))?;
            }
        }
        if cases.calls.is_empty() && cases.dispatches.is_empty() {
            return Err(Failure::at(
                1,
                "the file has no `; run:`, `; compare:` or `; dispatch:` line",
            ));
        }
        Ok(cases)
    }

    /// Adds what `comment` asks, if anything. `own` is the function that it stands under.
    fn add(
        &mut self,
        comment: Comment<'a>,
        own: Option<(FunctionId, &Function)>,
        module: &Module,
    ) -> Result<(), String> {
        let (keyword, text) = comment.text.split_once(':').unwrap_or((comment.text, ""));
        // Cranelift's run lines may end in a comment.
        let text = text.split(';').next().unwrap_or_default().trim();
        if keyword == "dispatch" {
            self.dispatches.push((comment, Launch::parse(text, module)?));
        }
        if !matches!(keyword, "run" | "compare") {
            return Ok(());
        }
        let (name, rest) = text.split_at(text.find(['(', ' ']).unwrap_or(text.len()));
        let named = module
            .functions
            .iter()
            .find(|(_, function)| Some(function.name.as_str()) == name.strip_prefix('%'));
        // As in Cranelift, a line under a function calls that one, whatever name it gives.
        let (id, function) = own
            .or(named)
            .filter(|(_, function)| function.kernel().is_none())
            .ok_or("there is no function to call")?;
        let new = match keyword {
            "run" => vec![run_line(rest.trim(), function, module)?],
            _ => compare_line(rest.trim(), function, module)?,
        };
        let new =
            new.into_iter().map(|(arguments, expected)| Case { comment, arguments, expected });
        match self.calls.iter_mut().find(|(other, _)| *other == id) {
            Some((_, cases)) => cases.extend(new),
            None => self.calls.push((id, new.collect())),
        }
        Ok(())
    }
}

/// Reads `(ARGUMENTS) == RESULTS`. An empty line asks for a result that is not zero.
fn run_line(
    text: &str,
    function: &Function,
    module: &Module,
) -> Result<(Values, Expected), String> {
    let signature = &function.body.signature;
    let (params, results) = (types_of(&signature.params), types_of(&signature.returns));
    let text = if text.is_empty() { "() != 0" } else { text };
    let shape = "expected `%FUNCTION(ARGUMENTS) == RESULTS`";
    let (arguments, rest) =
        text.strip_prefix('(').and_then(|text| text.split_once(')')).ok_or(shape)?;
    let (relation, list) = rest.trim().split_at_checked(2).ok_or(shape)?;
    let list = list.trim();
    let bare = list
        .strip_prefix('[')
        .and_then(|list| list.strip_suffix(']'))
        .filter(|_| results.len() != 1);
    let values = || literal::parse_list(bare.unwrap_or(list), &results);
    let arguments = literal::parse_list(arguments, &params)?;
    let expected = match (relation, list) {
        ("==", "trap") => Expected::Trap,
        ("==", _) if list.contains("NaN") => any_nan(values()?, &arguments, function, module),
        ("==", _) => Expected::Equal(values()?),
        ("!=", _) => Expected::Unequal(values()?),
        _ => return Err(shape.into()),
    };
    Ok((arguments, expected))
}

/// CLIF does not fix the sign and payload of a NaN that arithmetic makes. If `values` differ from
/// the evaluator's results in no more than that, so may the compiled code's.
fn any_nan(values: Values, arguments: &Values, function: &Function, module: &Module) -> Expected {
    let agrees = |(result, value): (&Datum, &Vec<u8>)| {
        result.is_defined_but_for_nans() && result.allows(value)
    };
    match evaluate(&mut Evaluator::new(module, Options::default()), function, arguments) {
        Ok(results) if results.iter().zip(&values).all(agrees) => Expected::Allowed(results),
        _ => Expected::Equal(values),
    }
}

/// Seeded inputs, each with what the evaluator gives. Those that trap or are undefined are left out.
fn compare_line(
    text: &str,
    function: &Function,
    module: &Module,
) -> Result<Vec<(Values, Expected)>, String> {
    let ulps = match text {
        "" => None,
        _ => Some(
            text.strip_prefix("ulps=")
                .and_then(|ulps| ulps.parse().ok())
                .ok_or("expected nothing more, or `ulps=N`")?,
        ),
    };
    let (mut rng, mut evaluator) = (Rng::new(0), Evaluator::new(module, Options::default()));
    let mut cases = Vec::new();
    for _ in 0..COMPARED_INPUTS {
        let params = function.body.signature.params.iter();
        let arguments: Values = params.map(|param| rng.value(param.value_type)).collect();
        match (evaluate(&mut evaluator, function, &arguments), ulps) {
            (Ok(results), Some(ulps)) if !results.is_empty() => cases.push((
                arguments,
                Expected::Near(results.iter().map(Datum::bytes).collect(), ulps),
            )),
            (Ok(results), None)
                if results.iter().any(|result| result.open_bytes() < result.bytes().len()) =>
            {
                cases.push((arguments, Expected::Allowed(results)));
            }
            (Err(stop), _) if matches!(stop.kind, StopKind::Unsupported | StopKind::StepLimit) => {
                return Err(stop.to_string());
            }
            _ => {}
        }
    }
    if cases.len() * 8 < COMPARED_INPUTS {
        return Err(format!(
            "only {} of {COMPARED_INPUTS} inputs have a defined result",
            cases.len()
        ));
    }
    Ok(cases)
}

pub(crate) fn evaluate(
    evaluator: &mut Evaluator,
    function: &Function,
    arguments: &Values,
) -> Result<Vec<Datum>, Stop> {
    evaluator
        .call(&function.name, &arguments.iter().map(|bytes| Datum::new(bytes)).collect::<Vec<_>>())
}

impl Case<'_> {
    /// Fails unless `outcome` is what the line asks of `function`. `how` says how it was run.
    pub fn judge(&self, function: &Function, outcome: &Outcome, how: &str) -> Result<(), Failure> {
        let signature = &function.body.signature;
        let types = types_of(&signature.returns);
        let right = match (&self.expected, outcome) {
            (Expected::Trap, _) | (_, None) => {
                matches!(self.expected, Expected::Trap) && outcome.is_none()
            }
            (Expected::Equal(values), Some(found)) => values == found,
            (Expected::Unequal(values), Some(found)) => values != found,
            (Expected::Allowed(data), Some(found)) => {
                data.iter().zip(found).all(|(datum, bytes)| datum.allows(bytes))
            }
            (Expected::Near(values, ulps), Some(found)) => {
                values.iter().zip(found).zip(&types).all(|((a, b), &ty)| {
                    literal::lanes(a, ty)
                        .zip(literal::lanes(b, ty))
                        .all(|(a, b)| is_near(a, b, ty.lane_type(), *ulps))
                })
            }
        };
        if right {
            return Ok(());
        }
        let show = |values: &Values| literal::show_list(values, &types);
        let expected = match &self.expected {
            Expected::Equal(values) => show(values),
            Expected::Unequal(_) => "anything else".into(),
            Expected::Trap => "a trap".into(),
            Expected::Allowed(data) => {
                literal::show_list(&data.iter().map(Datum::bytes).collect::<Values>(), &types)
            }
            Expected::Near(values, ulps) => format!("within {ulps} ulps of {}", show(values)),
        };
        let arguments = literal::show_list(&self.arguments, &types_of(&signature.params));
        let found = outcome.as_ref().map_or("a trap".into(), show);
        Err(Failure::at(
            self.comment.line,
            format!("%{}({arguments}) gave {found} {how}; expected {expected}", function.name),
        ))
    }
}
