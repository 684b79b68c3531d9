//! What the module says of its target: the triple and the data layout.

use super::Parser;
use super::lexer::Token;
use crate::ast::Triple;
use crate::data_layout::DataLayout;
use crate::types::RESOURCE_SPACE;
use halfwave_gpu_ir::{Error, Result};

impl Parser<'_> {
    /// What follows `target`.
    pub(super) fn target(&mut self) -> Result<()> {
        if self.lex.eat_word("triple") { self.triple() } else { self.data_layout() }
    }

    fn triple(&mut self) -> Result<()> {
        let Token { text, position, .. } = self.assigned()?;
        self.module.triple = triple(text, position.line)?;
        Ok(())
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

pub fn triple(text: &str, line: u32) -> Result<Triple<'_>> {
    let mut parts = text.split('-');
    let architecture = parts.next().unwrap_or_default();
    let version = match architecture.strip_prefix("amdgpu") {
        Some(version) => version,
        None if text.is_empty() || architecture == "amdgcn" => "",
        None => {
            let message = format!("the module is for {text:?}, which is not an AMD GPU");
            return Err(
                Error::unsupported(message).with_help("compile the source for amdgcn-amd-amdhsa")
            );
        }
    };
    let system = parts.nth(1).unwrap_or_default();
    Ok(Triple { processor: processor(version), system, line })
}

pub fn module_assembly() -> Error {
    Error::unsupported("module-level assembly is not supported")
}

/// The processor of the architecture `amdgpuVERSION`. Without a stepping, that is a family.
fn processor(version: &str) -> Option<String> {
    Some(match version.split_once('.') {
        None if version.is_empty() => return None,
        None => format!("gfx{version}-generic"),
        Some((major, minor)) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
        Some((major, rest)) => format!("gfx{major}{rest}"),
    })
}
