//! Refuses a dispatch that the runtime would refuse or get wrong, or that is too large to simulate.

use halfwave_machine_code::object::{CodeObject, LoadedKernel};
use halfwave_machine_code::{Processor, Target};

use super::{Dispatch, arguments};
use crate::error::require;
use crate::{Error, Program};

/// The most scratch bytes per work-item.
const MAX_SCRATCH_BYTES: u32 = 256 << 10;
const MAX_ARGUMENT_BYTES: u32 = 1 << 20;
const MAX_WAVES: u128 = 1 << 24;
/// How many kernels an error offers in place of one that is missing.
const KERNELS_SHOWN: usize = 8;

/// The kernel that `dispatch` names, if it can run over that grid.
pub(super) fn admit<'p>(
    dispatch: &Dispatch<'_>,
    program: &'p Program,
) -> Result<&'p LoadedKernel, Error> {
    let (object, loaded) = (program.code_object(), launchable(dispatch, program.code_object())?);
    let volume = |sides: [u32; 3]| sides.map(u128::from).iter().product::<u128>();
    let waves_in_group = volume(dispatch.workgroup_size).div_ceil(object.target.wave_size().into());
    let waves = volume(dispatch.workgroups) * waves_in_group;
    require!(
        waves <= MAX_WAVES,
        "the grid has {waves} waves, and at most {MAX_WAVES} are simulated"
    );
    Ok(loaded)
}

/// The same for a real GPU, which takes a grid of any size.
pub(super) fn launchable<'p>(
    dispatch: &Dispatch<'_>,
    object: &'p CodeObject,
) -> Result<&'p LoadedKernel, Error> {
    let loaded = object.kernel(dispatch.kernel).ok_or_else(|| {
        let known: Vec<_> = object.kernels.iter().take(KERNELS_SHOWN).map(|k| &k.name).collect();
        let name = dispatch.kernel.escape_debug();
        Error::Launch(format!("there is no kernel `{name}`; the code object has {known:?}"))
    })?;
    check_grid(dispatch, loaded)?;
    check_kernel(loaded, object.target)?;
    Ok(loaded)
}

fn check_grid(dispatch: &Dispatch<'_>, loaded: &LoadedKernel) -> Result<(), Error> {
    let Dispatch { workgroups, workgroup_size: size, .. } = *dispatch;
    let (name, kernel) = (loaded.name.escape_debug(), &loaded.kernel);
    let volume = |sides: [u32; 3]| sides.map(u128::from).iter().product::<u128>();
    let (groups, items) = (volume(workgroups), volume(size));
    require!(
        groups > 0 && items > 0,
        "{workgroups:?} workgroups of {size:?} work-items make an empty grid"
    );
    let most = kernel.max_workgroup_size.min(Processor::MAX_WORKGROUP_SIZE);
    require!(
        items <= most.into(),
        "`{name}` allows {most} work-items in a workgroup, not {size:?}"
    );
    let required = kernel.required_workgroup_size.unwrap_or(size);
    require!(
        size == required,
        "`{name}` needs workgroups of {required:?} work-items, not {size:?}"
    );
    require!(
        (0..3).all(|axis| workgroups[axis].checked_mul(size[axis]).is_some()),
        "the grid has 2^32 work-items or more along one axis"
    );
    Ok(())
}

fn check_kernel(loaded: &LoadedKernel, target: Target) -> Result<(), Error> {
    let LoadedKernel { kernel, reported, launch, .. } = loaded;
    let (name, descriptor, processor) =
        (loaded.name.escape_debug(), &kernel.descriptor, target.name());
    let (ours, theirs) = (target.wave_size(), launch.wave_size);
    require!(
        ours == theirs,
        "`{name}` is wave{theirs}, but {processor} is simulated as wave{ours}"
    );
    require!(
        reported.lds_bytes == descriptor.lds_bytes
            && reported.scratch_bytes == descriptor.scratch_bytes,
        "the metadata and the descriptor of `{name}` disagree on its LDS or scratch size"
    );
    require!(
        descriptor.scratch_bytes <= MAX_SCRATCH_BYTES,
        "`{name}` needs more than {MAX_SCRATCH_BYTES} bytes of scratch per work-item"
    );
    require!(
        reported.kernarg_bytes <= MAX_ARGUMENT_BYTES,
        "`{name}` has more than {MAX_ARGUMENT_BYTES} bytes of arguments"
    );
    require!(
        kernel.arguments.iter().map(arguments::end).all(|end| end <= reported.kernarg_bytes.into()),
        "an argument of `{name}` lies outside its argument segment"
    );
    let least = target.min_initial_sgprs();
    require!(
        descriptor.initial_sgprs(target) >= least,
        "`{name}` must have at least {least} SGPRs filled at entry on {processor}"
    );
    Ok(())
}
