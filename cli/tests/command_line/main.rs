//! Runs the binary as a user would.

#[cfg(target_os = "linux")]
mod device;
mod limits;
mod lines;
mod linking;
mod steps;
mod text;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const TARGETS: [&str; 4] = ["hawaii", "gfx900", "gfx942", "gfx1100"];
const TWICE: &str =
    "define bfloat @twice(bfloat %x) {\n  %y = fadd bfloat %x, %x\n  ret bfloat %y\n}\n";

/// A working directory with a copy of the bundled example, and variables for the environment.
struct Folder(TempDir, Vec<(&'static str, String)>);

struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap(), Vec::new());
        for entry in
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/axpy_relu").read_dir().unwrap()
        {
            let entry = entry.unwrap();
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs `halfwave` with these arguments, and checks its exit code.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> Outcome {
        self.run_with(arguments, Stdio::null(), code)
    }

    /// The same, with the file `name` as standard input.
    #[track_caller]
    fn pipe(&self, name: &str, arguments: &str, code: i32) -> Outcome {
        self.run_with(arguments, fs::File::open(self.0.path().join(name)).unwrap().into(), code)
    }

    #[track_caller]
    fn run_with(&self, arguments: &str, stdin: Stdio, code: i32) -> Outcome {
        let mut command = halfwave();
        command
            .envs(self.1.iter().cloned())
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .stdin(stdin);
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let outcome = Outcome { code: output.status.code(), stdout, stderr };
        assert_eq!(outcome.code, Some(code), "{arguments}\n{}{}", outcome.stdout, outcome.stderr);
        outcome
    }
}

/// The binary, with at most 2 GB of memory on the system that can enforce that.
fn halfwave() -> Command {
    let binary = env!("CARGO_BIN_EXE_halfwave");
    if !cfg!(target_os = "linux") {
        return Command::new(binary);
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -d 2000000 && exec "$0" "$@""#, binary]);
    shell
}

#[test]
fn the_example_runs_from_source_and_from_its_code_object() {
    let folder = Folder::new();
    folder.run("run kernel.clif --launch launch.json", 0);
    for target in TARGETS {
        folder.run(
            &format!(
                "run kernel.clif --target={target} --launch launch.json --no-hints --no-optimize"
            ),
            0,
        );
        folder.run(&format!("compile kernel.clif --target {target}"), 0);
        assert!(folder.run("run kernel.hsaco --launch=launch.json", 0).stdout.contains(target));
        assert!(
            folder.run("check kernel.hsaco", 0).stdout.starts_with("0 findings in 1 function ")
        );
    }
    let mismatch = folder.run("run kernel.hsaco --launch launch.json --target gfx900", 1);
    assert!(mismatch.stderr.contains("the code is for gfx1100, not gfx900"));
}

#[test]
fn buffers_are_saved_and_any_argument_can_be_bytes() {
    let kernel = "define amdgpu_kernel void @k(<3 x i8> %v, ptr addrspace(1) %out) {
                    store <3 x i8> %v, ptr addrspace(1) %out
                    ret void
                  }";
    let launch = r#"{"kernel": "k", "workgroups": [1, 1, 1], "workgroup_size": [1, 1, 1],
                     "args": [{"bytes": [7, 8, 255, 0]}, {"zeros": 5}]}"#;
    let folder = Folder::new();
    folder
        .write("k.ll", kernel)
        .write("k.json", launch)
        .run("run k.ll --launch k.json --save a/b", 0);
    assert_eq!(folder.read("a/b/arg1.bin"), [7, 8, 255, 0, 0]);
    assert!(folder.run("run k.ll --launch k.json --save k.ll", 1).stderr.contains("k.ll"));
}

#[test]
fn the_version_names_the_build() {
    assert!(Folder::new().run("--version", 0).stdout.contains("sources "));
}

#[test]
fn a_wrong_result_fails_the_run() {
    let folder = Folder::new();
    folder
        .write("expected.bin", folder.read("y.bin"))
        .run("run kernel.clif --launch launch.json", 1);
}

#[test]
fn a_missing_wait_fails_the_check() {
    const NOP: [u8; 4] = 0xbf80_0000u32.to_le_bytes();
    const WAITCNT_OPCODE: [u8; 2] = [0x8c, 0xbf];
    let folder = Folder::new();
    folder.run("compile kernel.clif --target gfx900", 0);
    let elf = folder.read("kernel.hsaco");
    let words = elf.chunks(4).map(|word| if word.ends_with(&WAITCNT_OPCODE) { &NOP } else { word });
    folder.write("broken.hsaco", words.collect::<Vec<_>>().concat());
    assert!(folder.run("check broken.hsaco", 1).stdout.contains("axpy_relu"));
    folder.run("run broken.hsaco --launch launch.json", 1);
}

#[test]
fn each_kind_of_text_is_emitted() {
    let folder = Folder::new();
    folder.write("twice.ll", format!("\u{feff}{}", TWICE.replace('\n', "\r\n")));
    for (kind, expected) in
        [("clif", "%bf16_add"), ("legalized", "f32"), ("mir", "v_"), ("asm", "s_setpc_b64")]
    {
        let stdout =
            folder.run(&format!("compile twice.ll --target gfx1100 --emit {kind}"), 0).stdout;
        assert!(stdout.contains(expected), "{stdout}");
    }
}

#[test]
fn an_error_quotes_its_line_and_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.write("bad.ll", TWICE.replace("fadd", "frob")).write("out", "old");
    let stderr = folder.run("compile bad.ll --target gfx900 -o out", 1).stderr;
    assert!(stderr.contains("bad.ll:2:8"), "{stderr}");
    assert!(stderr.contains("2 |   %y = frob bfloat %x, %x\n  |        ^^^^"), "{stderr}");
    assert_eq!(folder.read("out"), b"old");
}

#[test]
fn unusable_files_are_refused_by_name() {
    let folder = Folder::new();
    folder.write("latin.ll", b"; fine\n; caf\xe9\n").write("module.ll", b"BC\xc0\xde");
    folder.write("kernel.txt", "prose").write("marked.ll", "\u{feff}frob");
    folder.write("EMPTY.LL", "").write("mac.clif", "; note\rfunction %f() {\r");
    fs::File::create(folder.0.path().join("huge.ll")).unwrap().set_len(1 << 32).unwrap();
    for (arguments, expected) in [
        ("latin.ll", "latin.ll:2:6"),
        ("latin.ll", "save the file as UTF-8"),
        ("module.ll", "module.ll"),
        ("kernel.txt", "expected a function"),
        ("marked.ll", "marked.ll:1:1"),
        ("EMPTY.LL", "exports no function"),
        ("mac.clif", "lone CR"),
        ("huge.ll", "128 MiB"),
        ("absent.ll", "cannot read absent.ll"),
        ("kernel.clif -o absent/out", "cannot write absent/out"),
        ("kernel.clif --emit asm -o ./kernel.clif", "would replace the input"),
    ] {
        let stderr = folder.run(&format!("compile --target gfx900 {arguments}"), 1).stderr;
        assert!(stderr.contains(expected), "{stderr}");
    }
    folder.run("check kernel.clif", 1);
}

#[test]
fn standard_input_is_told_apart_by_its_content() {
    let folder = Folder::new();
    folder.write("twice.ll", format!("; function\ntarget triple = \"amdgcn-amd-amdhsa\"\n{TWICE}"));
    for name in ["twice.ll", "kernel.clif"] {
        folder.run(&format!("compile {name} --target gfx942 -o named"), 0);
        folder.pipe(name, "compile - --target gfx942 -o piped", 0);
        assert_eq!(folder.read("named"), folder.read("piped"));
    }
    assert!(folder.pipe("twice.ll", "compile - --target gfx942", 0).stdout.starts_with("\x7fELF"));
    folder.pipe("kernel.clif", "run - --launch launch.json", 0);
    folder.pipe("piped", "run - --launch launch.json", 0);
    folder.pipe("piped", "check -", 0);
    folder.write("bad.ll", TWICE.replace("fadd", "frob"));
    assert!(folder.pipe("bad.ll", "compile - --target gfx942", 1).stderr.contains("<stdin>:2:8"));
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for options in
        ["--stats", "--target gfx1", "--target gfx900 --repeat 0", "--target gfx900 --disable x"]
    {
        folder.run(&format!("compile kernel.clif {options}"), 2);
    }
}

#[test]
fn output_depends_on_neither_path_nor_threads_nor_repeats() {
    let folder = Folder::new();
    let module: String = (0..50).map(|n| TWICE.replace("twice", &format!("twice{n}"))).collect();
    folder.write("a.ll", &module).write("other.ll", &module);
    folder.run("compile a.ll --target gfx942 --threads 1", 0);
    let stats = folder
        .run("compile other.ll --target gfx942 --threads 4 --repeat 3 --stats -o b.hsaco", 0)
        .stderr;
    assert_eq!(folder.read("a.hsaco"), folder.read("b.hsaco"));
    assert!(
        ["parse", "hazards", "VGPRs", "twice49"].iter().all(|word| stats.contains(word)),
        "{stats}"
    );
}

#[test]
fn a_reader_of_the_stats_may_stop_early() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = halfwave();
    command.args(["compile", "kernel.clif", "--target", "gfx900", "--stats"]);
    assert!(command.current_dir(&folder.0).stderr(writer).status().unwrap().success());
    assert!(folder.read("kernel.hsaco").starts_with(b"\x7fELF"));
}

#[test]
fn every_listed_target_compiles() {
    let folder = Folder::new();
    let listing = folder.run("targets", 0).stdout;
    let names: Vec<_> =
        listing.lines().skip(1).filter_map(|line| line.split([' ', ',']).next()).collect();
    assert!(TARGETS.iter().all(|target| names.contains(target)));
    names.iter().for_each(|name| {
        drop(folder.run(&format!("compile kernel.clif --cumode --target {name}"), 0))
    });
}

#[test]
fn filetests_decide_the_exit_code() {
    let test = |expected| {
        format!(
            "test run\nfunction %f(i32) -> i32 {{\nblock0(v0: i32):\n    v1 = iadd v0, v0\n    return v1\n}}\n; run: %f(2) == {expected}\n"
        )
    };
    let folder = Folder::new();
    folder.write("right.clif", test(4)).run("test right.clif --target gfx900", 0);
    folder.write("wrong.clif", test(5)).run("test wrong.clif --target gfx900", 1);
}

#[test]
#[cfg(unix)]
fn output_goes_through_a_link_even_if_its_target_is_missing() {
    let folder = Folder::new();
    let link = folder.0.path().join("link.co");
    std::os::unix::fs::symlink("missing.co", &link).unwrap();
    folder.write("twice.ll", TWICE).run("compile twice.ll --target gfx1100 -o link.co", 0);
    assert!(link.is_symlink());
    assert!(folder.read("missing.co").starts_with(b"\x7fELF"));
}

#[test]
fn a_rule_that_llvm_lacks_only_warns_when_an_object_is_run() {
    use halfwave_machine_code::object::{Descriptor, Function, Kernel, Linkage, Program};
    use halfwave_machine_code::{Form, Inst, Opcode, Operand::Vgpr, Target};

    let copy = |to, from| Inst::new(Opcode::VMovB32).with_dsts([Vgpr(to)]).with_srcs([Vgpr(from)]);
    let same_parity = [copy(4, 0).with_form(Form::DualX), copy(5, 2).with_form(Form::DualY)];
    let kernel = Kernel {
        descriptor: Descriptor { vgprs: 6, ..Descriptor::default() },
        arguments: Vec::new(),
        kernarg_alignment: 4,
        max_workgroup_size: 64,
        required_workgroup_size: None,
        uniform_workgroups: false,
    };
    let function = Function {
        name: "k".into(),
        linkage: Linkage::Global,
        alignment: 4,
        kernel: Some(kernel),
        code: [&same_parity[..], &[Inst::new(Opcode::SEndpgm)]].concat(),
        references: Vec::new(),
    };
    let program = Program {
        target: "gfx1101".parse::<Target>().unwrap(),
        functions: vec![function],
        data: Vec::new(),
        aliases: Vec::new(),
        printf_formats: Vec::new(),
    };
    let folder = Folder::new();
    folder.write("k.hsaco", program.code_object().unwrap()).write(
        "k.json",
        r#"{"kernel": "k", "workgroups": [1, 1, 1], "workgroup_size": [32, 1, 1], "args": []}"#,
    );
    let stderr = folder.run("run k.hsaco --launch k.json", 0).stderr;
    assert!(stderr.starts_with("warning: k+0x0") && stderr.contains("vopd-banks"), "{stderr}");
    assert!(folder.run("check k.hsaco", 1).stdout.contains("vopd-banks"));
}

#[test]
fn a_source_runs_on_a_target_that_it_is_written_for() {
    let folder = Folder::new();
    let kernel = String::from_utf8(folder.read("kernel.clif")).unwrap();
    folder.write("wide.clif", format!(";! require instruction_set=\"gfx9-4-generic\"\n{kernel}"));
    assert!(folder.run("run wide.clif --launch launch.json", 0).stdout.contains("on gfx942"));
    let refused = folder.run("run wide.clif --launch launch.json --target gfx1100", 1);
    assert!(refused.stderr.contains("or compile it for gfx942"), "{}", refused.stderr);
}
