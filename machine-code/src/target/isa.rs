//! The instruction sets, and which one each inherits from.

/// An architecture generation, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// GCN 2.
    Gfx7,
    /// GCN 5 and CDNA.
    Gfx9,
    /// RDNA 2.
    Gfx10,
    /// RDNA 3.
    Gfx11,
    /// RDNA 4.
    Gfx12,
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
    /// What gfx900, gfx904 and gfx906 have in common.
    Gfx9,
    Gfx900,
    Gfx904,
    Gfx906,
    Gfx90a,
    /// What gfx942 and gfx950 have in common.
    Gfx94,
    Gfx942,
    Gfx950,
    Gfx10,
    Gfx11,
    Gfx115,
    Gfx12,
}

struct Row {
    isa: Isa,
    generation: Generation,
    /// The instruction set whose table entries hold where this one has none. It comes earlier.
    base: Option<Isa>,
    /// See [`Isa::family`].
    family: Isa,
}

/// The first of a family.
const fn founder(isa: Isa, generation: Generation, base: Option<Isa>) -> Row {
    Row { isa, generation, base, family: isa }
}

/// One that only adds to the row of its family.
const fn member(isa: Isa, family: &Row, base: Isa) -> Row {
    Row { isa, base: Some(base), ..*family }
}

const GFX9: Row = founder(Isa::Gfx9, Generation::Gfx9, Some(Isa::Gfx7));
const GFX94: Row = founder(Isa::Gfx94, Generation::Gfx9, Some(Isa::Gfx90a));
const GFX11: Row = founder(Isa::Gfx11, Generation::Gfx11, Some(Isa::Gfx10));

/// In the order of [`Isa`].
const ROWS: &[Row] = &[
    founder(Isa::Gfx7, Generation::Gfx7, None),
    GFX9,
    member(Isa::Gfx900, &GFX9, Isa::Gfx9),
    member(Isa::Gfx904, &GFX9, Isa::Gfx9),
    member(Isa::Gfx906, &GFX9, Isa::Gfx904),
    founder(Isa::Gfx90a, Generation::Gfx9, Some(Isa::Gfx906)),
    GFX94,
    member(Isa::Gfx942, &GFX94, Isa::Gfx94),
    member(Isa::Gfx950, &GFX94, Isa::Gfx94),
    founder(Isa::Gfx10, Generation::Gfx10, Some(Isa::Gfx9)),
    GFX11,
    member(Isa::Gfx115, &GFX11, Isa::Gfx11),
    founder(Isa::Gfx12, Generation::Gfx12, Some(Isa::Gfx115)),
];

impl Isa {
    pub(crate) const COUNT: usize = ROWS.len();

    /// The generation that it belongs to.
    #[inline]
    pub const fn generation(self) -> Generation {
        ROWS[self as usize].generation
    }

    /// The first of the instruction sets that one generic target covers, or that none does.
    pub fn family(self) -> Self {
        ROWS[self as usize].family
    }

    /// This one, its base, and so on.
    pub(crate) fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |&isa| ROWS[isa as usize].base)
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
