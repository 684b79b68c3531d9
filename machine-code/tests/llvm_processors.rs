//! Each processor's row against what `llc` does for that processor.

use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::{Inst, Opcode, Processor, Resources, Target, decode_all};
use halfwave_test_support::llvm::{Triple, code_object, llc, pipe_cached};

/// Code that shows a work-around for each bug in which processors of one generation differ.
const PROVOCATIONS: &str = "
define amdgpu_kernel void @use_and_trap(ptr addrspace(1) %p) {
  %x = load volatile float, ptr addrspace(1) %p
  %reciprocal = call float @llvm.amdgcn.rcp.f32(float %x)
  %sum = fadd float %reciprocal, 1.0
  store volatile float %sum, ptr addrspace(1) %p
  call void @llvm.trap()
  unreachable
}

define i64 @multiply_add(i32 %a, i32 %b, i64 %c) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %product = mul i64 %x, %y
  %sum = add i64 %product, %c
  ret i64 %sum
}";

#[test]
fn the_bugs_are_those_that_llc_works_around() {
    for target in Processor::ALL.map(Target::new) {
        let object = CodeObject::parse(&code_object(PROVOCATIONS, target).unwrap()).unwrap();
        let decode = |function| decode_all(object.bytes(function), target).unwrap();
        let code: Vec<Inst> = object.functions().flat_map(decode).map(|(_, inst)| inst).collect();
        let find = |opcode| code.iter().find(|inst| inst.opcode == opcode);
        let hazards = target.processor.hazards;
        assert_eq!(object.target, target);
        assert_eq!(find(Opcode::SWaitcntDepctr).is_some(), hazards.transcendental_use, "{target}");
        assert_eq!(find(Opcode::SSethalt).is_some(), hazards.trap_ignored, "{target}");

        // Arguments and result both start at v0, so only the bug keeps them apart.
        let mad = find(Opcode::VMadU64U32).unwrap();
        let result = mad.dst_span(0, target).unwrap();
        let apart = !mad.reads(target).iter().any(|source| source.overlaps(result));
        assert_eq!(apart, hazards.mad64_overlap, "{target}");

        let descriptor = object.kernels[0].kernel.descriptor;
        assert_eq!(descriptor.user_sgprs, descriptor.inputs.user_sgprs(target), "{target}");
    }
}

#[test]
fn occupancy_is_what_llc_reports() {
    let kernels = [
        (24, 10, 0, 64),
        (65, 10, 0, 256),
        (100, 70, 0, 256),
        (129, 90, 0, 128),
        (256, 10, 0, 64),
        (8, 80, 0, 256),
        // llc does not round LDS up to its granule, so these are multiples of every one.
        (8, 10, 15360, 256),
        (8, 10, 30720, 64),
        (8, 10, 0, 1024),
        (8, 10, 0, 192),
    ];
    let mut source = String::new();
    for (index, (vgprs, sgprs, lds, size)) in kernels.into_iter().enumerate() {
        let (v, s) = (vgprs - 1, sgprs - 1);
        source += &format!(
            "define amdgpu_kernel void @k{index}() \"amdgpu-flat-work-group-size\"=\"{size},{size}\" \"amdgpu-lds-size\"=\"{lds}\" {{
               call void asm sideeffect \"\", \"~{{v{v}}},~{{s{s}}}\"()
               ret void
             }}\n"
        );
    }
    for target in Processor::ALL.map(Target::new) {
        let assembly = pipe_cached(llc(Triple::Hsa, target).arg("-filetype=asm"), &source);
        let assembly = String::from_utf8(assembly.unwrap()).unwrap();
        let figures = |name: &'static str| {
            assembly
                .lines()
                .filter_map(move |line| line.strip_prefix(name)?.trim().parse::<u32>().ok())
        };
        let used = figures("; NumVgprs:").zip(figures("; TotalNumSgprs:")).zip(kernels);
        let ours = used.map(|((vgprs, sgprs), (.., lds_bytes, workgroup_size))| {
            target.occupancy(Resources { sgprs, vgprs, agprs: 0, lds_bytes, workgroup_size })
        });
        let theirs: Vec<_> = figures("; Occupancy:").collect();
        assert_eq!(
            (ours.collect::<Vec<_>>(), kernels.len()),
            (theirs.clone(), theirs.len()),
            "{target}"
        );
    }
}
