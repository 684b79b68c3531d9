//! The wait states after an MFMA.

use halfwave_machine_code::{Isa, MatrixClass, MatrixWaitStates, Opcode, Target, Unit};

use super::finding::Rule;
use super::graph::{Node, touches};
use super::wait_states::Needs;

/// An f64 result is written after so many wait states, though it may take more to be read.
const DGEMM_WRITTEN: u8 = 11;

pub fn after_mfma(
    first: &Node,
    then: &Node,
    latency: &MatrixWaitStates,
    target: Target,
    needs: &mut Needs,
) {
    let (Some(shape), Some(result)) = (first.info().matrix, first.vector_result()) else { return };
    let rule = Rule::Matrix;
    let Some(next_shape) = then.info().matrix else {
        let read = if then.is(Unit::Valu) { latency.operand } else { latency.memory };
        needs.add(touches(then.reads, result), rule, read, "an MFMA's result is read");
        needs.add(
            touches(then.writes, result),
            rule,
            latency.operand.min(if shape.class == MatrixClass::Dgemm {
                DGEMM_WRITTEN
            } else {
                u8::MAX
            }),
            "an MFMA's result is overwritten",
        );
        let clobbers = first.source(2).is_some_and(|c| touches(then.writes, c));
        needs.add(clobbers, rule, latency.overwrite, "an MFMA's accumulator is overwritten");
        let fma = matches!(then.inst.opcode, Opcode::VFmaF64 | Opcode::VFmacF64);
        needs.add(fma, rule, latency.fma_f64, "an f64 FMA follows an f64 MFMA");
        return;
    };
    let factors = then.reads.into_iter().filter(|span| span.slot != Some(2));
    needs.add(touches(factors, result), rule, latency.operand, "an MFMA's result is a factor");
    let Some(accumulator) = then.source(2).filter(|c| c.overlaps(result)) else { return };
    let exact = accumulator.indices() == result.indices();
    // On gfx90a, products of f32 take the pipeline of the narrow ones too.
    let is_xdl = |class| {
        class == MatrixClass::Xdl
            || class == MatrixClass::Sgemm && target.processor.isa == Isa::Gfx90a
    };
    let into_xdl = is_xdl(next_shape.class) && !is_xdl(shape.class);
    let (states, llvm_states) = match shape.class {
        _ if exact && first.inst.opcode == then.inst.opcode => (latency.chained, latency.chained),
        MatrixClass::Dgemm if into_xdl => (0, 0),
        _ if exact => (latency.accumulator, latency.chained),
        _ if target.processor.isa == Isa::Gfx90a && is_xdl(next_shape.class) => {
            (latency.accumulator - 1, latency.accumulator - 1)
        }
        _ => (latency.accumulator, if into_xdl { 0 } else { latency.accumulator }),
    };
    needs.add_beyond_llvm(true, rule, states, llvm_states, "an MFMA's result is an accumulator");
}
