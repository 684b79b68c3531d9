//! What a front end adds to `cranelift-frontend`'s builder to write kernels.

mod control;
mod math;
mod notes;
mod operand;
mod operations;
mod printf;
mod prototype;
mod wave;

pub use control::ControlBuilder;
pub use math::MathBuilder;
pub use notes::FactsBuilder;
pub(crate) use notes::take_notes;
pub use operand::Operand;
pub use operations::GpuBuilder;
pub use prototype::Prototype;
pub use wave::WaveBuilder;
