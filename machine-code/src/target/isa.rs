//! The instruction sets, and which one each inherits from.

use super::Processor;

/// An architecture generation, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// GCN 2.
    Gfx7,
    /// GCN 5 and CDNA.
    Gfx9,
    /// RDNA 3.
    Gfx11,
}

impl Generation {
    /// Whether it is gfx10 or later.
    #[inline]
    pub fn is_rdna(self) -> bool {
        self > Self::Gfx9
    }
}

/// An instruction set: the opcodes, their numbers and the layout of their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum Isa {
    Gfx7,
    Gfx900,
    Gfx942,
    Gfx11,
}

struct Row {
    isa: Isa,
    generation: Generation,
    /// The instruction set whose table entries hold where this one has none. It comes earlier.
    base: Option<Isa>,
    /// The names that have these instructions, and are no [`Processor`]. They are those of LLVM's
    /// AMDGPU guide, but for `gfx7-generic`, which is `amdgpu7`.
    relatives: &'static [&'static str],
}

/// In the order of [`Isa`].
const ROWS: &[Row] = &[
    Row {
        isa: Isa::Gfx7,
        generation: Generation::Gfx7,
        base: None,
        relatives: &[
            "gfx7-generic",
            "gfx700",
            "gfx702",
            "gfx703",
            "gfx704",
            "gfx705",
            "kaveri",
            "kabini",
            "mullins",
            "bonaire",
        ],
    },
    Row {
        isa: Isa::Gfx900,
        generation: Generation::Gfx9,
        base: Some(Isa::Gfx7),
        relatives: &["gfx9-generic", "gfx902", "gfx909", "gfx90c"],
    },
    Row {
        isa: Isa::Gfx942,
        generation: Generation::Gfx9,
        base: Some(Isa::Gfx900),
        relatives: &["gfx9-4-generic", "gfx940", "gfx941"],
    },
    Row {
        isa: Isa::Gfx11,
        generation: Generation::Gfx11,
        base: Some(Isa::Gfx900),
        relatives: &["gfx11-generic", "gfx1152", "gfx1153"],
    },
];

impl Isa {
    pub(crate) const COUNT: usize = ROWS.len();

    /// The generation that it belongs to.
    #[inline]
    pub const fn generation(self) -> Generation {
        ROWS[self as usize].generation
    }

    /// The instruction set of the processor that LLVM knows by this name, supported or not.
    pub fn of_processor(name: &str) -> Option<Self> {
        let relative = || ROWS.iter().find(|row| row.relatives.contains(&name)).map(|row| row.isa);
        Processor::named(name).map(|processor| processor.isa).or_else(relative)
    }

    /// A value for each instruction set, from a list of those where it changes. Any other takes its
    /// base's, or `initial` if it has no base.
    pub(crate) const fn inherit<T: Copy>(initial: T, changes: &[(Self, T)]) -> [T; Self::COUNT] {
        let mut values = [initial; Self::COUNT];
        let (mut index, mut next) = (0, 0);
        while index < Self::COUNT {
            assert!(ROWS[index].isa as usize == index, "the rows are not in the order of `Isa`");
            if next < changes.len() && changes[next].0 as usize == index {
                values[index] = changes[next].1;
                next += 1;
            } else if let Some(base) = ROWS[index].base {
                assert!((base as usize) < index, "an instruction set comes before its base");
                values[index] = values[base as usize];
            }
            index += 1;
        }
        assert!(next == changes.len(), "the entries are not in the order of `Isa`");
        values
    }
}
