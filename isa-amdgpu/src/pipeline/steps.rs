//! The names of the pipeline's steps, and sets of them.

use super::Step;
use std::fmt;
use std::str::FromStr;

/// The enum, from the table of [`passes`](super::passes).
macro_rules! steps {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// A pass of the pipeline. They are in the order in which they run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Step { $($(#[$doc])* $variant,)* }

        impl Step {
            /// Every step.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name on a command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}
pub(super) use steps;

/// A name that no [`Step`] has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownStep(String);

impl fmt::Display for UnknownStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Step::ALL.iter().map(|step| step.name()).collect();
        write!(f, "there is no step `{}`; the steps are {}", self.0, names.join(", "))
    }
}

impl std::error::Error for UnknownStep {}

impl FromStr for Step {
    type Err = UnknownStep;

    fn from_str(name: &str) -> Result<Self, UnknownStep> {
        let found = Self::ALL.iter().find(|step| step.name() == name);
        found.copied().ok_or_else(|| UnknownStep(name.to_owned()))
    }
}

/// A set of steps. The default is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steps(u64);

impl Steps {
    /// Every step.
    pub const ALL: Self = Self((1 << Step::ALL.len()) - 1);
    /// No step.
    pub const NONE: Self = Self(0);

    /// This set and `step`.
    pub const fn with(self, step: Step) -> Self {
        Self(self.0 | 1 << step as u32)
    }

    /// This set but for `step`.
    pub const fn without(self, step: Step) -> Self {
        Self(self.0 & !(1 << step as u32))
    }

    /// The steps that are in either set.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has `step`.
    pub const fn contains(self, step: Step) -> bool {
        self.0 & 1 << step as u32 != 0
    }
}

impl FromIterator<Step> for Steps {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        steps.into_iter().fold(Self::NONE, Self::with)
    }
}
