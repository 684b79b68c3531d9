//! Random programs are valid and well defined, and shrink.

use cranelift_codegen::ir::Opcode;
use halfwave_evaluator::Options;
use halfwave_gpu_ir::{parse, print, verify};
use halfwave_random::{Launch, Program, generate, shrink};

fn strict() -> Options {
    Options { detect_races: true, ..Options::default() }
}

#[test]
fn programs_are_well_defined_and_survive_printing() {
    let (mut open, mut all) = (0, 0);
    for seed in 0..200 {
        let Program { module, launch } = generate(seed);
        verify(&module).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let buffers =
            launch.evaluate(&module, strict()).unwrap_or_else(|stop| panic!("seed {seed}: {stop}"));
        open += buffers[1].open_bytes();
        all += buffers[1].bytes().len();

        let reread = parse(&print(&module)).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(Launch::parse(&launch.to_string(), &reread).as_ref(), Ok(&launch));
        assert!(launch.evaluate(&reread, Options::default()) == Ok(buffers), "seed {seed}");
    }
    assert!(open * 20 < all, "{open} of {all} result bytes are undefined");
}

#[test]
fn a_program_shrinks_to_what_makes_it_fail() {
    let opcodes = |program: &Program| -> Vec<Opcode> {
        let kernel = &program.module.functions.values().next_back().unwrap().body;
        let insts = kernel.layout.blocks().flat_map(|block| kernel.layout.block_insts(block));
        insts.map(|inst| kernel.dfg.insts[inst].opcode()).collect()
    };
    let fails = |program: &Program| {
        opcodes(program).contains(&Opcode::Rotl)
            && program.launch.evaluate(&program.module, strict()).is_ok()
    };
    for program in (0..)
        .map(generate)
        .filter(|program| (200..600).contains(&opcodes(program).len()) && fails(program))
        .take(5)
    {
        let (small, text) = shrink(program, fails);
        assert!(fails(&small) && opcodes(&small).len() < 40, "{text}");
    }
}

#[test]
fn a_program_shrinks_although_only_dead_code_makes_it_fail() {
    let text = "function %main(i32) {\n;! kernel\nblock0(v0: i32):
        v1 = imul v0, v0\n v2 = rotl v1, v0\n v3 = iadd v2, v1\n return\n}";
    let module = parse(text).unwrap();
    let launch = Launch::parse("%main(1)", &module).unwrap();
    let (_, text) = shrink(Program { module, launch }, |it| it.to_string().contains("rotl"));
    assert!(text.contains("rotl") && !text.contains("imul") && !text.contains("iadd"), "{text}");
}
