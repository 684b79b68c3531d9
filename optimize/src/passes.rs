//! The names of the passes, and sets of them.

use std::fmt;
use std::str::FromStr;

macro_rules! passes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// An optimisation that can be switched off.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass { $($(#[$doc])* $variant,)* }

        impl Pass {
            /// Every pass.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name on a command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

passes! {
    /// Replaces calls by the callee's code.
    Inline = "inline",
    /// Turns stack slots and small arrays into values.
    Promote = "promote",
    /// Turns flat accesses into global, LDS and private ones.
    Spaces = "spaces",
    /// Folds constants and applies algebra.
    Fold = "fold",
    /// Merges equal computations.
    Gvn = "gvn",
    /// Reuses loaded and stored values, and drops overwritten stores.
    Forward = "forward",
    /// Drops the work on bits that nothing reads, and narrows 64-bit arithmetic.
    Narrow = "narrow",
    /// Turns short branches into selects, and joins code that has the same guard.
    IfConvert = "if-convert",
    /// Moves a loop's test to its end.
    Rotate = "rotate",
    /// Unrolls small loops with a constant count.
    Unroll = "unroll",
    /// Moves invariant work out of loops.
    Hoist = "hoist",
    /// Merges neighbouring loads and stores.
    Merge = "merge",
    /// Moves values toward their uses.
    Sink = "sink",
    /// Lets the wave step what its lanes step together in a loop.
    Reduce = "reduce",
    /// Derives addresses from earlier ones.
    Rebase = "rebase",
    /// Does the same `f32` arithmetic on two elements at once.
    Vectorize = "vectorize",
}

/// A name that no [`Pass`] has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownPass(String);

impl fmt::Display for UnknownPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Pass::ALL.iter().map(|pass| pass.name()).collect();
        write!(f, "there is no pass `{}`; the passes are {}", self.0, names.join(", "))
    }
}

impl std::error::Error for UnknownPass {}

impl FromStr for Pass {
    type Err = UnknownPass;

    fn from_str(name: &str) -> Result<Self, UnknownPass> {
        let found = Self::ALL.iter().find(|pass| pass.name() == name);
        found.copied().ok_or_else(|| UnknownPass(name.to_owned()))
    }
}

/// A set of passes. The default has them all. Dead code is removed whatever the set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes(u32);

impl Passes {
    /// Every pass.
    pub const ALL: Self = Self((1 << Pass::ALL.len()) - 1);
    /// No pass.
    pub const NONE: Self = Self(0);

    /// This set and `pass`.
    pub const fn with(self, pass: Pass) -> Self {
        Self(self.0 | 1 << pass as u32)
    }

    /// This set but for `pass`.
    pub const fn without(self, pass: Pass) -> Self {
        Self(self.0 & !(1 << pass as u32))
    }

    /// Whether `pass` runs.
    pub const fn contains(self, pass: Pass) -> bool {
        self.0 & 1 << pass as u32 != 0
    }
}

impl Default for Passes {
    fn default() -> Self {
        Self::ALL
    }
}
