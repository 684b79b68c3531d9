//! Code objects and grids that are too large are refused by name.

use halfwave_simulator::{Argument, Arguments, Dispatch};

use crate::kernels::{kernel, kernel_object};
use crate::support::*;

/// The offset of `p_memsz` in the program header with this index.
fn memory_size_field(segment: usize) -> usize {
    64 + 56 * segment + 40
}

#[test]
fn a_huge_image_is_refused() {
    let refusal = |bytes: u64| {
        let mut file = kernel_object(Target::GFX900, &[]);
        file[memory_size_field(2)..][..8].copy_from_slice(&bytes.to_le_bytes());
        Program::load(&file).err().unwrap().to_string()
    };
    assert!(refusal(1 << 29).ends_with("need more than 1073741824 bytes of memory"));
    assert!(refusal(u64::MAX).ends_with("more than 1073741824 bytes of image"));
}

#[test]
fn too_much_code_is_refused() {
    let file = code_object(Target::GFX900, vec![control(SNop, 0); 1_400_000], None);
    let refusal = Program::load(&file).err().unwrap().to_string();
    assert!(refusal.contains("1400001 or more instructions"), "{refusal}");
}

#[test]
fn a_grid_ends_in_time() {
    let program = kernel(Target::GFX900, &[op(VMovB32, [v(2)], [int(0)])]);
    let run = |workgroups| {
        let mut device =
            Device::new(&program, Options { dispatch_limit: 60, ..Options::default() });
        let arguments = &[Argument::Pointer(device.allocate_zeros(4)), Argument::I32(0)];
        device.dispatch(&Dispatch {
            kernel: "f",
            workgroups,
            workgroup_size: [64, 1, 1],
            dynamic_lds: 0,
            arguments: Arguments::Typed(arguments),
        })
    };
    assert_eq!(run([10, 1, 1]).unwrap().instructions, 60);
    assert_eq!(run([1000, 1, 1]), Err(Error::TooLong { limit: 60, next: [11, 0, 0] }));
    let refusal = run([1, u32::MAX, u32::MAX]).unwrap_err().to_string();
    assert!(refusal.ends_with("waves, and at most 16777216 are simulated"), "{refusal}");
}
