//! Who last used each dword of memory.

use std::collections::HashMap;

use super::Use;

const PAGE_DWORDS: u64 = 64;
/// The pages that one shadow holds, after which it forgets them all.
const MAX_PAGES: usize = (8 << 20) / 4 / PAGE_DWORDS as usize;

/// One access to a dword.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    /// The number of its instruction among the dispatch's accesses.
    pub time: u64,
    pub pc: u32,
    pub workgroup: u32,
    pub wave: u8,
    /// A bit for each byte that it uses.
    pub bytes: u8,
    pub used: Use,
    /// It is how waves signal each other, and so races with nothing.
    pub signals: bool,
    /// It is a write of what is there already.
    pub is_silent: bool,
}

impl Stamp {
    pub fn has_wave_of(&self, other: &Self) -> bool {
        (self.workgroup, self.wave) == (other.workgroup, other.wave)
    }

    /// Whether the result could change if `self` came after `later` instead.
    pub fn interferes_with(&self, later: &Self) -> bool {
        let commute = match (self.used, later.used) {
            (Use::Read, Use::Read) | (Use::Atomic, Use::Atomic) => true,
            (Use::Write, Use::Read) => self.is_silent,
            _ => later.is_silent,
        };
        self.bytes & later.bytes != 0 && !(commute || self.signals || later.signals)
    }

    /// Becomes `next`, and keeps its bytes if the same instruction of the same wave used them.
    fn renew(&mut self, next: Self) {
        let is_same = self.time == next.time && self.is_silent == next.is_silent;
        *self = Self { bytes: next.bytes | if is_same { self.bytes } else { 0 }, ..next };
    }
}

/// The recent history of a dword.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub write: Stamp,
    /// The last read, and the last by another wave than that one's.
    pub reads: [Stamp; 2],
    /// The bytes that have been written.
    pub written: u8,
    /// Those of them that `value` holds.
    known: u8,
    value: [u8; 4],
}

impl Cell {
    pub fn holds(&self, bytes: u8, value: [u8; 4]) -> bool {
        let agrees = |byte: usize| bytes >> byte & 1 == 0 || self.value[byte] == value[byte];
        bytes & !self.known == 0 && (0..4).all(agrees)
    }

    /// `value` is what a write stores.
    pub fn record(&mut self, stamp: Stamp, value: [u8; 4]) {
        match stamp.used {
            Use::Read => {
                if !self.reads[0].has_wave_of(&stamp) {
                    self.reads[1] = self.reads[0];
                }
                return self.reads[0].renew(stamp);
            }
            Use::Write => {
                self.known |= stamp.bytes;
                for byte in (0..4).filter(|byte| stamp.bytes >> byte & 1 != 0) {
                    self.value[byte] = value[byte];
                }
            }
            Use::Atomic => self.known &= !stamp.bytes,
        }
        self.written |= stamp.bytes;
        // Lanes that store one value are as one write.
        if !(stamp.is_silent && self.write.time == stamp.time) {
            self.write.renew(stamp);
        }
    }
}

/// The cells of one address space, made as they are needed.
#[derive(Default)]
pub(super) struct Shadow {
    cells: Vec<Cell>,
    /// Where each page starts in `cells`.
    pages: HashMap<u64, usize>,
    last_page: Option<(u64, usize)>,
}

impl Shadow {
    pub fn clear(&mut self) {
        self.cells.clear();
        self.pages.clear();
        self.last_page = None;
    }

    /// The cell of the dword with this number.
    pub fn cell(&mut self, dword: u64) -> &mut Cell {
        let page = dword / PAGE_DWORDS;
        let start = match self.last_page {
            Some((last, start)) if last == page => start,
            _ => self.find(page),
        };
        &mut self.cells[start + (dword % PAGE_DWORDS) as usize]
    }

    fn find(&mut self, page: u64) -> usize {
        if self.pages.len() == MAX_PAGES && !self.pages.contains_key(&page) {
            self.clear();
        }
        let start = *self.pages.entry(page).or_insert_with(|| {
            let start = self.cells.len();
            self.cells.resize(start + PAGE_DWORDS as usize, Cell::default());
            start
        });
        self.last_page = Some((page, start));
        start
    }
}
