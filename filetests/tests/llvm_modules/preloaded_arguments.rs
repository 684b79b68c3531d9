//! Preloaded arguments reach a kernel whether the firmware or the prologue loads them.

use halfwave_filetests::simulate::build;
use halfwave_isa_amdgpu::Options;
use halfwave_machine_code::Target;
use halfwave_simulator::{Argument, Arguments, Device, Dispatch};

/// A kernel that copies `count` words of its arguments to a buffer, after the store `extra`.
fn copier(count: u32, extra: &str) -> String {
    let params = String::from_iter((0..count).map(|n| format!(", i32 inreg %a{n}")));
    let stores = String::from_iter((0..count).map(|n| {
        format!(
            "%to{n} = getelementptr i32, ptr addrspace(1) %out, i32 {n}
             store i32 %a{n}, ptr addrspace(1) %to{n}\n"
        )
    }));
    format!(
        "define amdgpu_kernel void @copy(ptr addrspace(1) inreg %out{params}) {{
           {extra}
           {stores}
           ret void
         }}"
    )
}

#[test]
fn as_many_as_fit_arrive_under_either_firmware() {
    let reads_id = "%id = call i64 @llvm.amdgcn.dispatch.id()
        store volatile i64 %id, ptr addrspace(1) %out";
    for (extra, room) in [("", 14), (reads_id, 12)] {
        for count in 1..=16 {
            let module = halfwave_llvm_import::import(&copier(count, extra)).unwrap();
            let options = Options { validate: true, ..Options::default() };
            let program = build(module, Target::GFX942, options).unwrap();
            let descriptor = program.code_object().kernels[0].kernel.descriptor;
            assert_eq!(descriptor.preload_dwords, room.min(2 + count));

            let words: Vec<_> = (100..).take(count as usize).collect();
            let expected: Vec<_> = words.iter().copied().flat_map(i32::to_le_bytes).collect();
            for perturb in [false, true] {
                let options = halfwave_simulator::Options { perturb, ..Default::default() };
                let mut device = Device::new(&program, options);
                let out = device.allocate_zeros(64);
                let mut arguments = vec![Argument::Pointer(out)];
                arguments.extend(words.iter().copied().map(Argument::I32));
                let dispatch = Dispatch {
                    kernel: "copy",
                    workgroups: [1; 3],
                    workgroup_size: [1; 3],
                    dynamic_lds: 0,
                    arguments: Arguments::Typed(&arguments),
                };
                device.dispatch(&dispatch).unwrap();
                assert_eq!(device.read(out, expected.len()).unwrap(), expected, "{count} words");
            }
        }
    }
}
