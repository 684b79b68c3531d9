//! Runs Cranelift's own verifier in linear time, and gives its first error a line.

use crate::{Function, Result};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::entities::AnyEntity;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_codegen::settings;
use std::borrow::Cow;
use std::sync::LazyLock;

static DEFAULT_FLAGS: LazyLock<settings::Flags> =
    LazyLock::new(|| settings::Flags::new(settings::builder()));

pub(super) fn verify(function: &Function) -> Result<()> {
    let body = with_long_parameter_lists_apart(&function.body);
    let Err(errors) = cranelift_codegen::verify_function(&body, &*DEFAULT_FLAGS) else {
        return Ok(());
    };
    let first = &errors.0[0];
    let inst = match first.location {
        AnyEntity::Inst(inst) => Some(inst),
        AnyEntity::Block(block) => body.layout.last_inst(block),
        _ => None,
    };
    let place = first.context.clone().unwrap_or_else(|| first.location.to_string());
    let error = super::wording::explain(&body, inst, &first.message, &place);
    Err(function.locate(error.at_line(inst.map_or(0, |inst| function.lines[inst]))))
}

/// The verifier goes over a block's parameters once for each of its instructions. So where the
/// parameters are many, it is shown a copy in which the instructions are in a block of their own.
fn with_long_parameter_lists_apart(original: &ir::Function) -> Cow<'_, ir::Function> {
    const LONGEST_LIST: usize = 64;
    let mut body = Cow::Borrowed(original);
    for block in original.layout.blocks() {
        if original.dfg.block_is_valid(block)
            && original.dfg.num_block_params(block) > LONGEST_LIST
            && let Some(first) = original.layout.first_inst(block)
        {
            let body = body.to_mut();
            let rest = body.dfg.make_block();
            body.layout.split_block(rest, first);
            FuncCursor::new(body).at_bottom(block).ins().jump(rest, &[]);
        }
    }
    body
}
