//! What the module says of its target: the triple and the data layout.

use super::Parser;
use crate::data_layout::DataLayout;
use crate::types::RESOURCE_SPACE;
use halfwave_gpu_ir::{Error, Result};

impl Parser<'_> {
    /// What follows `target`.
    pub(super) fn target(&mut self) -> Result<()> {
        if self.lex.eat_word("triple") { self.triple() } else { self.data_layout() }
    }

    fn triple(&mut self) -> Result<()> {
        let triple = self.assigned()?.text;
        if triple.is_empty() || triple.starts_with("amdgcn") || triple.starts_with("amdgpu") {
            return Ok(());
        }
        Err(Error::unsupported(format!("the module is for {triple:?}, which is not an AMD GPU"))
            .with_help("compile the source for amdgcn-amd-amdhsa"))
    }

    fn data_layout(&mut self) -> Result<()> {
        self.lex.expect_word("datalayout")?;
        let layout = DataLayout::parse(self.assigned()?.text)?;
        // Pointers are checked where their types are read, and some may have been read already.
        if !self.module.defined.is_empty() || !self.named_types.is_empty() {
            (0..=RESOURCE_SPACE).try_for_each(|space| layout.check_pointers(space))?;
        }
        self.module.data_layout = layout;
        Ok(())
    }
}
