//! The sizes past which input is refused. They bound the importer's stack, time and memory.

use halfwave_gpu_ir::Limit;

const SPLIT_MODULE: &str = "split the module";
const SPLIT_FUNCTION: &str = "split the function, or unroll less";
const USE_MEMORY: &str = "keep the data in memory, and work on a part at a time";
const USE_BUFFER: &str = "allocate the data on the host, and pass a pointer";

pub const TEXT_BYTES: Limit = Limit::new(1 << 27, "bytes of text", SPLIT_MODULE);
pub const TOKENS: Limit = Limit::new(1 << 24, "tokens outside metadata", SPLIT_MODULE);
pub const NESTING: Limit =
    Limit::new(64, "levels of nesting in a type or constant", "flatten it, or use a pointer");
pub const ALIAS_STEPS: Limit =
    Limit::new(64, "steps from an alias to what it stands for", "name the definition directly");
pub const INTEGER_BITS: Limit = Limit::new(2048, "bits in an integer", "use several integers");
pub const LITERAL_BYTES: Limit =
    Limit::new(1024, "characters in a number", "write its bits in hex");
pub const VECTOR_LANES: Limit = Limit::new(1024, "elements in a vector", USE_MEMORY);
pub const VALUE_SCALARS: Limit = Limit::new(4096, "scalars in one value", USE_MEMORY);
pub const ARGUMENTS: Limit = Limit::new(4096, "arguments, once flattened", USE_MEMORY);
pub const BLOCK_PARAMETERS: Limit =
    Limit::new(65535, "phis in a block, once flattened", USE_MEMORY);
pub const SWITCH_CASES: Limit =
    Limit::new(1 << 16, "cases in a function's switches", "look the results up in a constant");
pub const OBJECT_BYTES: Limit = Limit::new(1 << 28, "bytes in a variable or alloca", USE_BUFFER);
pub const INITIAL_BYTES: Limit = Limit::new(1 << 28, "bytes of initial values", USE_BUFFER);
pub const INITIAL_ADDRESSES: Limit = Limit::new(1 << 20, "addresses in initial values", USE_BUFFER);
pub const FUNCTION_SCALARS: Limit = Limit::new(1 << 23, "scalars in one function", SPLIT_FUNCTION);
pub const INSTRUCTIONS: Limit =
    Limit { what: "instructions, as written or once expanded", ..Limit::INSTRUCTIONS };
