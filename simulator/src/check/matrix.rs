//! The wait states after an MFMA on gfx942.

use halfwave_machine_code::{Matrix, MatrixClass, Opcode, Unit};

use super::finding::Rule;
use super::graph::{Node, touches};
use super::wait_states::Needs;

/// The most that any rule here asks.
pub const HORIZON: u8 = 19;

/// The wait states until each kind of use of a result.
struct Latencies {
    /// The same opcode takes exactly the result as its accumulator.
    chained: u8,
    /// An accumulator overlaps it in any other way.
    accumulator: u8,
    /// It is a factor or a VALU operand, or it is overwritten.
    operand: u8,
    /// A memory instruction reads it.
    memory: u8,
}

fn latencies(shape: Matrix) -> Latencies {
    let passes = shape.passes;
    let chained = if passes == 2 { 2 } else { 0 };
    match (shape.class, shape.m) {
        (MatrixClass::Dgemm, 4) => Latencies { chained: 4, accumulator: 4, operand: 6, memory: 9 },
        (MatrixClass::Dgemm, _) => {
            Latencies { chained: 0, accumulator: 9, operand: 11, memory: 18 }
        }
        (MatrixClass::Sgemm, _) => {
            Latencies { chained, accumulator: passes, operand: passes + 2, memory: passes + 2 }
        }
        _ => {
            Latencies { chained, accumulator: passes + 1, operand: passes + 3, memory: passes + 3 }
        }
    }
}

pub fn after_mfma(first: &Node, then: &Node, needs: &mut Needs) {
    let (Some(shape), Some(result)) = (first.info().matrix, first.vector_result()) else { return };
    let (rule, latency) = (Rule::Matrix, latencies(shape));
    let Some(next_shape) = then.info().matrix else {
        let read = if then.is(Unit::Valu) { latency.operand } else { latency.memory };
        needs.add(touches(then.reads, result), rule, read, "an MFMA's result is read");
        needs.add(
            touches(then.writes, result),
            rule,
            latency.operand,
            "an MFMA's result is overwritten",
        );
        let clobbers = shape.class == MatrixClass::Xdl
            && first.source(2).is_some_and(|c| touches(then.writes, c));
        needs.add(clobbers, rule, shape.passes - 1, "an MFMA's accumulator is overwritten");
        let fma = matches!(then.inst.opcode, Opcode::VFmaF64 | Opcode::VFmacF64);
        needs.add(
            fma && shape.class == MatrixClass::Dgemm,
            rule,
            2,
            "an f64 FMA follows an f64 MFMA",
        );
        return;
    };
    let factors = [then.source(0), then.source(1)].into_iter().flatten();
    needs.add(touches(factors, result), rule, latency.operand, "an MFMA's result is a factor");
    let Some(accumulator) = then.source(2).filter(|c| c.overlaps(result)) else { return };
    let exact = accumulator.indices() == result.indices();
    let into_xdl = next_shape.class == MatrixClass::Xdl && shape.class != MatrixClass::Xdl;
    let (states, llvm_states) = match shape.class {
        _ if exact && first.inst.opcode == then.inst.opcode => (latency.chained, latency.chained),
        MatrixClass::Dgemm if into_xdl => (0, 0),
        _ if exact => (latency.accumulator, latency.chained),
        _ => (latency.accumulator, if into_xdl { 0 } else { latency.accumulator }),
    };
    needs.add_beyond_llvm(true, rule, states, llvm_states, "an MFMA's result is an accumulator");
}
