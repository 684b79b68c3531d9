//! What a code object says about a kernel: its descriptor and its arguments.

use super::Descriptor;

/// How a kernel is launched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// What the hardware needs to start it.
    pub descriptor: Descriptor,
    /// Its arguments in order, then the hidden ones that it reads.
    pub arguments: Vec<Argument>,
    /// The alignment of the argument segment.
    pub kernarg_alignment: u32,
    /// The most work-items in a workgroup; larger launches are refused.
    pub max_workgroup_size: u32,
    /// The only workgroup size that it works with, if there is one.
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Whether a grid that ends in part of a workgroup is refused.
    pub uniform_workgroups: bool,
}

impl Kernel {
    /// What the address of a kernel's first instruction is a multiple of.
    pub const ENTRY_ALIGNMENT: u64 = 256;
}

/// One entry of the argument segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its name in the source, if known.
    pub name: Option<String>,
    /// Bytes from the start of the segment.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// Who fills it, and with what.
    pub kind: ArgumentKind,
}

impl Argument {
    /// A hidden argument, in the block that starts `block` bytes into the segment.
    pub fn hidden(hidden: Hidden, block: u32) -> Self {
        Self {
            name: None,
            offset: block + hidden.offset(),
            size: hidden.size(),
            kind: ArgumentKind::Hidden(hidden),
        }
    }
}

/// Who fills an argument, and with what.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// The caller, with plain bytes.
    ByValue,
    /// The caller, with a pointer to device memory.
    GlobalBuffer(BufferSpace),
    /// The runtime, with the address of the LDS that the caller asked for.
    DynamicShared {
        /// The alignment of that LDS.
        alignment: u32,
    },
    /// The runtime.
    Hidden(Hidden),
    /// Any other `.value_kind`.
    Other(String),
}

impl ArgumentKind {
    /// Whether the caller gives a value for it. Version 4 has hidden kinds that [`Hidden`] lacks.
    pub fn is_explicit(&self) -> bool {
        match self {
            Self::Hidden(_) => false,
            Self::Other(kind) => !kind.starts_with("hidden_"),
            _ => true,
        }
    }
}

/// The address space of a pointer argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferSpace {
    /// Global memory.
    Global,
    /// Global memory that nothing writes during the dispatch.
    Constant,
    /// Any memory.
    Generic,
}

macro_rules! hidden_arguments {
    ($($variant:ident $name:literal $offset:literal $size:literal,)*) => {
        /// An argument that the runtime fills, in the layout of code object v5.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[expect(missing_docs, reason = "the names are the ABI's")]
        pub enum Hidden { $($variant,)* }

        impl Hidden {
            /// All of them, by rising offset.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its `.value_kind`.
            pub const fn value_kind(self) -> &'static str {
                match self { $(Self::$variant => concat!("hidden_", $name),)* }
            }

            /// Bytes from the start of the hidden block.
            pub const fn offset(self) -> u32 {
                match self { $(Self::$variant => $offset,)* }
            }

            /// Its size in bytes.
            pub const fn size(self) -> u32 {
                match self { $(Self::$variant => $size,)* }
            }
        }
    };
}

hidden_arguments! {
    BlockCountX "block_count_x" 0 4,
    BlockCountY "block_count_y" 4 4,
    BlockCountZ "block_count_z" 8 4,
    GroupSizeX "group_size_x" 12 2,
    GroupSizeY "group_size_y" 14 2,
    GroupSizeZ "group_size_z" 16 2,
    RemainderX "remainder_x" 18 2,
    RemainderY "remainder_y" 20 2,
    RemainderZ "remainder_z" 22 2,
    GlobalOffsetX "global_offset_x" 40 8,
    GlobalOffsetY "global_offset_y" 48 8,
    GlobalOffsetZ "global_offset_z" 56 8,
    GridDims "grid_dims" 64 2,
    PrintfBuffer "printf_buffer" 72 8,
    HostcallBuffer "hostcall_buffer" 80 8,
    MultigridSyncArg "multigrid_sync_arg" 88 8,
    HeapV1 "heap_v1" 96 8,
    DefaultQueue "default_queue" 104 8,
    CompletionAction "completion_action" 112 8,
    DynamicLdsSize "dynamic_lds_size" 120 4,
    PrivateBase "private_base" 192 4,
    SharedBase "shared_base" 196 4,
    QueuePtr "queue_ptr" 200 8,
}

impl Hidden {
    /// The size of the hidden block.
    pub const BLOCK_BYTES: u32 = 256;
    /// Its alignment: it starts at the first multiple of this after the explicit arguments.
    pub const BLOCK_ALIGNMENT: u32 = 8;
}
