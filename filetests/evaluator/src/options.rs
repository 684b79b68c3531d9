//! What a caller chooses: how to evaluate, and the shape of a dispatch.

/// How to evaluate.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Lanes in a wave: 32 or 64.
    pub wave_size: u32,
    /// The lanes within which `gpu_ds_bpermute` and `gpu_ds_permute` stay, if a wave has more.
    pub permute_lanes: u32,
    /// Whether fp8 and bf8 are the Open Compute Project's formats, and not those of gfx942.
    pub ocp_byte_floats: bool,
    /// A seed that moves the hardware's approximations within their documented error.
    pub perturb: Option<u64>,
    /// What happens when open bits decide a branch, an address or a trap.
    pub on_undefined: OnUndefined,
    /// The most instructions that one work-item may run.
    pub step_limit: u64,
    /// Whether a dispatch stops at an access that no barrier orders against another work-item's.
    pub detect_races: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            wave_size: 64,
            permute_lanes: 64,
            ocp_byte_floats: false,
            perturb: None,
            on_undefined: OnUndefined::Stop,
            step_limit: 10_000_000,
            detect_races: false,
        }
    }
}

/// What happens when open bits decide what a program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnUndefined {
    /// It stops with [`StopKind::Undefined`](crate::StopKind::Undefined). This is for a program
    /// whose results are the reference.
    Stop,
    /// It goes on with the concrete bits, as a machine would. This is for the output of a pass.
    Continue,
}

/// The shape of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Workgroups along each axis.
    pub workgroups: [u32; 3],
    /// Work-items in a workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// Bytes of LDS beyond the variables.
    pub dynamic_lds: u32,
}

/// One work-item.
impl Default for Grid {
    fn default() -> Self {
        Self { workgroups: [1; 3], workgroup_size: [1; 3], dynamic_lds: 0 }
    }
}
