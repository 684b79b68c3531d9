//! The ways in which an evaluation ends without a result.

use std::borrow::Cow;

/// Why an evaluation ended early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}{place}")]
pub struct Stop {
    /// The kind of reason.
    pub kind: StopKind,
    cause: Cow<'static, str>,
    place: Cow<'static, str>,
}

/// The kinds of [`Stop`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    /// The program trapped, which is a defined outcome.
    Trap,
    /// The program did something that has no meaning.
    Undefined,
    /// The evaluator cannot run the program, or was asked for something that the module lacks.
    Unsupported,
    /// A work-item ran for too long, or its stack grew too large.
    StepLimit,
}

pub(crate) type Result<T> = std::result::Result<T, Box<Stop>>;

impl Stop {
    #[cold]
    pub(crate) fn new(kind: StopKind, cause: impl Into<Cow<'static, str>>) -> Box<Self> {
        Box::new(Self { kind, cause: cause.into(), place: "".into() })
    }

    pub(crate) fn trap() -> Box<Self> {
        Self::new(StopKind::Trap, "a trap")
    }

    pub(crate) fn undefined(cause: impl Into<Cow<'static, str>>) -> Box<Self> {
        Self::new(StopKind::Undefined, cause)
    }

    pub(crate) fn unsupported(cause: impl Into<Cow<'static, str>>) -> Box<Self> {
        Self::new(StopKind::Unsupported, cause)
    }

    pub(crate) fn at(mut self: Box<Self>, place: String) -> Box<Self> {
        self.place = place.into();
        self
    }
}
