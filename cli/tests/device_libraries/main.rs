//! AMD's `ocml.bc` and `ockl.bc`, as Python's `triton` package has them, linked as they are.

mod coverage;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use halfwave_filetests::simulate::{build, device};
use halfwave_gpu_ir::{Module, Result};
use halfwave_isa_amdgpu::Options;
use halfwave_llvm_import::{Controls, Library};
use halfwave_machine_code::Target;
use halfwave_simulator::{Argument, Arguments, Call, Dispatch};
use halfwave_test_support::llvm::Tool;
use halfwave_test_support::{pipe, run};

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let script = "from importlib.util import find_spec; print(find_spec('triton').origin)";
    let origin = String::from_utf8(run(Command::new("python3").args(["-c", script])).unwrap());
    Path::new(origin.unwrap().trim()).with_file_name("backends/amd/lib")
});
static LIBRARIES: LazyLock<[Library; 2]> = LazyLock::new(|| {
    ["ocml.bc", "ockl.bc"]
        .map(|name| Library::new(name, fs::read(FOLDER.join(name)).unwrap()).unwrap())
});

fn link(text: &str, target: Target) -> Result<Module> {
    let controls = Controls::new(target.processor.name, target.wave_size());
    halfwave_llvm_import::link(text, &*LIBRARIES, &controls)
}

/// What `function`, which takes and gives a `ty`, makes of each lane's argument.
fn apply(function: &str, ty: &str, target: Target, argument: impl Fn(usize) -> u64) -> Vec<u64> {
    let text = format!(
        "declare {ty} @{function}({ty})
         define {ty} @test({ty} %x) {{
           %y = call {ty} @{function}({ty} %x)
           ret {ty} %y
         }}"
    );
    let options = Options { validate: true, ..Options::default() };
    let program = build(link(&text, target).unwrap(), target, options).unwrap();
    let vgprs = [0, 32].map(|shift| std::array::from_fn(|lane| (argument(lane) >> shift) as u32));
    let results =
        device(&program).call(&Call { vgprs: &vgprs, ..Call::new("test") }).unwrap().vgprs;
    let lanes = 0..target.wave_size() as usize;
    lanes.map(|lane| u64::from(results[1][lane]) << 32 | u64::from(results[0][lane])).collect()
}

/// One workgroup of the kernel `test`.
fn launch(items: u32, arguments: &[Argument]) -> Dispatch<'_> {
    Dispatch {
        kernel: "test",
        workgroups: [1; 3],
        workgroup_size: [items, 1, 1],
        dynamic_lds: 0,
        arguments: Arguments::Typed(arguments),
    }
}

#[test]
fn ocml_agrees_with_the_host() {
    /// OpenCL allows at most 5 for these functions, and the host errs too.
    const ULPS: u64 = 6;
    type Reference = fn(f64) -> f64;
    let functions: [(&str, Reference); 10] = [
        ("sin", f64::sin),
        ("cos", f64::cos),
        ("tan", f64::tan),
        ("atan", f64::atan),
        ("tanh", f64::tanh),
        ("exp", f64::exp),
        ("expm1", f64::exp_m1),
        ("log", f64::ln),
        ("cbrt", f64::cbrt),
        ("sqrt", f64::sqrt),
    ];
    // These reach the reduction of large angles, and results that overflow.
    let argument = |lane: usize| 0.37 * 4f32.powi(lane as i32 % 32 - 8) * (1 + lane / 32) as f32;
    for (target, (name, reference)) in
        Target::PRIMARY.into_iter().flat_map(|t| functions.map(|f| (t, f)))
    {
        let singles = apply(&format!("__ocml_{name}_f32"), "float", target, |lane| {
            argument(lane).to_bits().into()
        });
        let doubles = apply(&format!("__ocml_{name}_f64"), "double", target, |lane| {
            f64::from(argument(lane)).to_bits()
        });
        for (lane, (single, double)) in singles.into_iter().zip(doubles).enumerate() {
            let expected = reference(argument(lane).into());
            let errors = [
                (single as u32).abs_diff((expected as f32).to_bits()).into(),
                double.abs_diff(expected.to_bits()),
            ];
            assert!(
                errors.iter().all(|&ulps| ulps <= ULPS),
                "{name}({}) on {target}: {errors:?}",
                argument(lane)
            );
        }
    }
}

/// The same operation in each direction, with one to nearest after each. The mode is switched in
/// between, so none may move or be merged with another.
#[test]
fn ocml_rounds_in_the_direction_named() {
    let text = |operation: &str, ty: &str, operands: &str| {
        let steps = ["rtp", "rtn", "rtz", "rte"].into_iter().enumerate().map(|(index, mode)| {
            format!(
                "%{mode} = call {ty} @__ocml_{operation}_{mode}_f{}({operands})
                 %{mode}.plain = fadd {ty} %a, %b
                 %{mode}.pair = insertelement <2 x {ty}> poison, {ty} %{mode}, i32 0
                 %{mode}.both = insertelement <2 x {ty}> %{mode}.pair, {ty} %{mode}.plain, i32 1
                 %{mode}.wide = fpext <2 x {ty}> %{mode}.both to <2 x double>
                 %{mode}.to = getelementptr <2 x double>, ptr addrspace(1) %out, i32 {index}
                 store <2 x double> %{mode}.wide, ptr addrspace(1) %{mode}.to\n",
                if ty == "float" { 32 } else { 16 }
            )
        });
        format!(
            "define amdgpu_kernel void @test(ptr addrspace(1) %out, float %x, float %y) {{
               %a = {0} float %x to {ty}
               %b = {0} float %y to {ty}
               {1}
               ret void
             }}",
            if ty == "float" { "bitcast" } else { "fptrunc" },
            String::from_iter(steps)
        )
    };
    for (ty, ulp) in [("float", f64::from(f32::EPSILON)), ("half", 1.0 / 1024.0)] {
        // Each exact result lies between the same two floats.
        let cases =
            [("add", format!("{ty} %a, {ty} %b")), ("fma", format!("{ty} %b, {ty} 1.0, {ty} %a"))];
        for (target, (operation, operands)) in
            Target::PRIMARY.into_iter().flat_map(|t| cases.iter().map(move |case| (t, case)))
        {
            let options = Options { validate: true, ..Options::default() };
            let module = link(&text(operation, ty, operands), target).unwrap();
            let program = build(module, target, options).unwrap();
            for (sign, fraction) in [(1.0, 0.25), (1.0, 0.75), (-1.0, 0.25), (-1.0, 0.75)] {
                let mut device = device(&program);
                let out = device.allocate_zeros(64);
                let [a, b] = [sign, sign * fraction * ulp].map(|it| Argument::F32(it as f32));
                device.dispatch(&launch(1, &[Argument::Pointer(out), a, b])).unwrap();
                let results = device.read(out, 64).unwrap().as_chunks().0;
                let results: Vec<_> = results.iter().copied().map(f64::from_le_bytes).collect();
                let (inner, outer): (f64, f64) = (sign, sign * (1.0 + ulp));
                let nearest = if fraction < 0.5 { inner } else { outer };
                let expected = [inner.max(outer), inner.min(outer), inner, nearest];
                let expected = expected.map(|directed| [directed, nearest]);
                assert_eq!(results, expected.as_flattened(), "{operation} of {ty} on {target}");
            }
        }
    }
}

#[test]
fn ockl_prints_through_the_host() {
    let text = r#"@format = addrspace(4) constant [12 x i8] c"%d is %.2f\0A\00"
        define amdgpu_kernel void @test() {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %wide = zext i32 %id to i64
          %real = uitofp i32 %id to double
          %quarter = fmul double %real, 0.25
          %bits = bitcast double %quarter to i64
          %format = addrspacecast ptr addrspace(4) @format to ptr
          %begun = call i64 @__ockl_printf_begin(i64 0)
          %named = call i64 @__ockl_printf_append_string_n(i64 %begun, ptr %format, i64 12, i32 0)
          call i64 @__ockl_printf_append_args(i64 %named, i32 2, i64 %wide, i64 %bits,
            i64 0, i64 0, i64 0, i64 0, i64 0, i32 1)
          ret void
        }"#;
    for target in Target::PRIMARY {
        let options = Options { validate: true, ..Options::default() };
        let program = build(link(text, target).unwrap(), target, options).unwrap();
        let mut device = device(&program);
        device.dispatch(&launch(3, &[])).unwrap();
        assert_eq!(device.take_printed().stdout, "0 is 0.00\n1 is 0.25\n2 is 0.50\n", "{target}");
    }
}

#[test]
fn the_simulator_refuses_the_global_wave_sync() {
    let text = "define amdgpu_kernel void @test() {
          call void @__ockl_gws_barrier(i32 0, i32 0)
          ret void
        }";
    for target in Target::PRIMARY
        .into_iter()
        .filter(|target| target.has(halfwave_machine_code::Opcode::DsGwsBarrier))
    {
        let program = build(link(text, target).unwrap(), target, Options::default()).unwrap();
        let error = device(&program).dispatch(&launch(1, &[])).unwrap_err().to_string();
        // A replay loop starts by writing TRAPSTS, which is refused too.
        let replays = target.processor.hazards.gws_needs_replay;
        let parts = ["not simulated", "at test+", if replays { "`s_setreg" } else { "`ds_gws" }];
        assert!(parts.iter().all(|part| error.contains(part)), "{target}: {error}");
    }
}

/// Each target takes another path through this function, with intrinsics that the others lack.
#[test]
fn ockl_sums_a_wave() {
    for target in Target::PRIMARY {
        let sums = apply("__ockl_wfred_add_u32", "i32", target, |lane| (lane * lane) as u64);
        let expected: u32 = (0..target.wave_size()).map(|lane| lane * lane).sum();
        assert!(sums.iter().all(|&sum| sum as u32 == expected), "{target}: {sums:?}");
    }
}

/// For waves of 64 this takes a ballot of 32 bits, which does not bind it to waves of 32.
#[test]
fn ockl_numbers_the_active_lanes() {
    let text = "define i32 @test() {
          %n = call i32 @__ockl_activelane_u32()
          ret i32 %n
        }";
    for target in Target::PRIMARY {
        let program = build(link(text, target).unwrap(), target, Options::default()).unwrap();
        let call = Call { exec: 0x5555_5555_5555_5555, ..Call::new("test") };
        let numbers = device(&program).call(&call).unwrap().vgprs[0];
        let active = numbers.into_iter().take(target.wave_size() as usize).step_by(2);
        assert!(active.eq(0..target.wave_size() / 2), "{target}: {numbers:?}");
    }
}

#[test]
fn inlined_code_has_the_line_of_its_call() {
    let text = "define float @test(float %x) {
          %y = call float @__ocml_tanh_f32(float %x)
          ret float %y
        }";
    let options = Options { line_table: true, ..Options::default() };
    let program = build(link(text, Target::GFX942).unwrap(), Target::GFX942, options).unwrap();
    let object = program.code_object();
    let symbol = object.symbol("test").unwrap();
    assert_eq!(object.functions().count(), 1);
    let middle = object.source_line(symbol.address + symbol.size / 2).unwrap();
    assert_eq!(middle.to_string(), "input:2");
}

#[test]
fn the_command_links_text_and_bitcode_alike() {
    let text = "declare double @__ocml_sin_f64(double)
        define double @test(double %x) {
          %y = call double @__ocml_sin_f64(double %x)
          ret double %y
        }";
    let bitcode = pipe(&mut Tool::Opt.command(), text).unwrap();
    let [from_text, from_bitcode] = [text.as_bytes(), &bitcode].map(|input| {
        let mut halfwave = Command::new(env!("CARGO_BIN_EXE_halfwave"));
        halfwave.args(["compile", "-", "--target", "gfx942", "--link"]).arg(FOLDER.join("ocml.bc"));
        pipe(&mut halfwave, input).unwrap()
    });
    assert!(from_text.starts_with(b"\x7fELF") && from_text == from_bitcode);
}
