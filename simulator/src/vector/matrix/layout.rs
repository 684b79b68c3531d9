//! Where the elements of a matrix product lie in a wave's registers. The facts are those of AMD's
//! matrix instruction calculator, and of its emulator, rocjitsu.
//!
//! A line is a row of A or a column of B. A place is a lane, and a position among its elements.

use halfwave_machine_code::Matrix;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Scheme {
    /// Every 16 lanes hold all of A and B, and compute some rows of D. A 16-bit element of C and D
    /// takes one half of a register.
    Replicated { high_half: bool },
    /// The wave holds each element of a WMMA once.
    Compact,
    /// An MFMA, with its broadcast controls.
    Blocks { cbsz: u8, abid: u8, blgp: u8 },
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub scheme: Scheme,
    pub shape: Matrix,
    pub lanes: usize,
}

/// The group of 16 lanes and the position of element `k`, if each group has `run` in a row.
fn in_runs(k: usize, run: usize) -> (usize, usize) {
    (k / run, k % run)
}

/// The same if two groups take turns.
fn alternating(k: usize, run: usize) -> (usize, usize) {
    (k / run % 2, k / (2 * run) * run + k % run)
}

/// The same if four groups come in the order 0, 2, 1, 3.
fn shuffled(k: usize, run: usize) -> (usize, usize) {
    (k / (2 * run) + k / run % 2 * 2, k % run)
}

impl Layout {
    fn size(&self) -> usize {
        self.shape.m.into()
    }

    /// How many lines each factor has.
    pub fn lines(&self) -> usize {
        match self.scheme {
            Scheme::Replicated { .. } => self.lanes,
            _ => usize::from(self.shape.blocks) * self.size(),
        }
    }

    /// How many elements of a line of A (0) or B (1) are held.
    pub fn length(&self, factor: usize) -> usize {
        usize::from(self.shape.k) >> usize::from(self.shape.sparse && factor == 0)
    }

    /// The place of the `k`th of them.
    pub fn place(&self, factor: usize, line: usize, k: usize) -> (usize, usize) {
        let (lines, length) = (self.lines(), self.length(factor));
        let (per_lane, bits) = (length * lines / self.lanes, self.shape.inputs[factor].bits());
        let is_long_and_sparse = self.shape.sparse && self.shape.k == 64;
        let (group, position) = match (self.scheme, self.lanes, bits) {
            (Scheme::Compact, 32, 16) => alternating(k, length / 4),
            (Scheme::Compact, 32, _) if is_long_and_sparse => alternating(k, length / 4),
            (Scheme::Compact, 64, 4) if length == 16 => in_runs(k, 8),
            (Scheme::Compact, 64, 4 | 8) => shuffled(k, per_lane),
            // Eight registers are two operands of four, each with half of the line.
            (Scheme::Blocks { .. }, ..) if per_lane * bits as usize == 256 => {
                let (group, position) = in_runs(k % (length / 2), per_lane / 2);
                (group, position + k / (length / 2) * (per_lane / 2))
            }
            _ => in_runs(k, per_lane),
        };
        let lane = line + group * lines;
        match self.scheme {
            Scheme::Blocks { blgp, .. } if factor == 1 => (broadcast(blgp.into(), lane), position),
            _ => (lane, position),
        }
    }

    /// How many elements of D each lane has.
    pub fn items(&self) -> usize {
        usize::from(self.shape.blocks) * self.size() * self.size() / self.lanes
    }

    /// The first bit, in a lane's registers, of one of them.
    pub fn first_bit(&self, item: usize) -> usize {
        let bits = self.shape.output.bits() as usize;
        match self.scheme {
            Scheme::Replicated { high_half } => {
                32 * item + 16 * usize::from(high_half && bits == 16)
            }
            _ => bits * item,
        }
    }

    /// The lines of A and B whose product is element `item` of D in `lane`.
    pub fn lines_of(&self, lane: usize, item: usize) -> (usize, usize) {
        let (size, group) = (self.size(), lane / self.size());
        let (cbsz, abid) = match self.scheme {
            Scheme::Replicated { .. } => {
                return (16 * group + self.lanes / 16 * item + group, lane);
            }
            Scheme::Compact => return (group % 2 * 8 + group / 2 * 4 + item, lane % 16),
            Scheme::Blocks { cbsz, abid, .. } => (cbsz, abid),
        };
        // A lane holds `run` adjacent rows; the next ones are `size` lanes further on, and after
        // the last lane they continue in the next registers. One block follows another.
        let run = if self.shape.output.bits() == 64 { 1 } else { 4 };
        let line = item % run + run * (group + 64 / size * (item / run));
        let (block, row) = match (run, size) {
            (1, 4) => (lane / 4 % 4, lane / 16),
            _ => (line / size, line % size),
        };
        let shared = block >> cbsz << cbsz | usize::from(abid) & ((1 << cbsz) - 1);
        (shared * size + row, block * size + lane % size)
    }
}

/// The lane whose part of B stands for that of `lane`.
fn broadcast(blgp: usize, lane: usize) -> usize {
    match blgp {
        0 => lane,
        1 | 2 => lane % 32 + 32 * (blgp - 1),
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * (blgp - 4),
    }
}
