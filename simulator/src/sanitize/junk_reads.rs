//! Reads of LDS that nothing has written.
//!
//! Right code makes many, and drops what they give: compilers widen and hoist loads. So one is a
//! bug only if the dispatch, run again with other junk for it, ends differently.

use super::{Sanitizer, Warning, dwords};
use crate::memory::Block;
use crate::wave::Wave;
use crate::{Device, Dispatch, Location, Options};

/// The most global memory for which the two copies that this needs are made.
const MAX_COPIED_BYTES: usize = 128 << 20;

/// The first time that an instruction read junk.
pub(crate) struct JunkRead {
    pc: usize,
    address: u64,
    at: Box<Location>,
}

impl Sanitizer<'_> {
    /// Comes before a lane's load or atomic.
    pub(super) fn notice_junk(
        &mut self,
        address: u64,
        size: usize,
        wave: &Wave,
        lds: &mut Block<'_>,
    ) {
        for (dword, bytes) in dwords(address, size) {
            let unwritten = bytes & !self.lds.cell(dword).written;
            for address in
                (0..4).filter(|byte| unwritten >> byte & 1 != 0).map(|byte| 4 * dword + byte)
            {
                if self.misled.contains(&wave.pc) && self.inverted.insert(address) {
                    invert(lds, address);
                }
                if self.junk_reads.iter().all(|read| read.pc != wave.pc) {
                    self.junk_reads.push(JunkRead {
                        pc: wave.pc,
                        address,
                        at: self.locate(wave.pc, wave),
                    });
                }
            }
        }
    }

    /// Gives the next instruction the junk that a misled load found.
    pub(super) fn restore_junk(&mut self, lds: &mut Block<'_>) {
        for address in self.inverted.drain() {
            if self.lds.cell(address / 4).written >> (address % 4) & 1 == 0 {
                invert(lds, address);
            }
        }
    }
}

fn invert(lds: &mut Block<'_>, address: u64) {
    lds.modify(address, 1).into_iter().flatten().for_each(|byte| *byte = !*byte);
}

impl Device<'_> {
    /// A copy to run the next dispatch on again, unless that would be too large.
    pub(crate) fn snapshot(&self) -> Option<Self> {
        let bytes: usize = self.global.buffers().map(<[u8]>::len).sum();
        (bytes <= MAX_COPIED_BYTES).then(|| self.twin(self.options))
    }

    /// One of `reads` that the results of `dispatch`, from the state `before`, depend on.
    pub(crate) fn blame(
        &self,
        before: &Self,
        dispatch: &Dispatch<'_>,
        mut reads: &[JunkRead],
    ) -> Option<Warning> {
        let matter = |reads: &[JunkRead]| {
            let mut twin = before.twin(Options { model_cycles: false, ..self.options });
            let misled = reads.iter().map(|read| read.pc).collect();
            twin.sanitizer =
                Some(Sanitizer { misled, ..Sanitizer::new(self.program, &twin.global) });
            twin.run_dispatch(dispatch).is_err()
                || twin.global.buffers().ne(self.global.buffers())
                || twin.host.printed != self.host.printed
        };
        if reads.is_empty() || !matter(reads) {
            return None;
        }
        while reads.len() > 1 {
            let (first, second) = reads.split_at(reads.len() / 2);
            reads = if matter(first) { first } else { second };
        }
        Some(Warning::Uninitialized { address: reads[0].address, at: reads[0].at.clone() })
    }
}
