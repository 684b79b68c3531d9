//! Loops in the shape of those that others have timed on hardware. The model must find the same
//! one faster, by roughly as much. `docs/cycle-model.md` names the reports.

use halfwave_machine_code::object::{self, Descriptor, Hidden, Input, Inputs, Kernel};
use halfwave_simulator::{Argument, Arguments, Dispatch};

use crate::assembly::code;
use crate::support::*;

/// A kernel that runs a loop. `s[4:5]` points at a buffer, and moves on in each turn. `v0`, `v1`
/// and `v2` are the work-item's number times 16, 8 and 1, and `s7` is the wave's number.
#[derive(Clone, Copy)]
struct Loop {
    target: Target,
    waves: u32,
    /// How many workgroups LDS has room for.
    workgroups: u32,
    before: &'static str,
    streaming: bool,
}

const STEP: usize = 1 << 17;
const GFX942: Loop =
    Loop { target: Target::GFX942, waves: 4, workgroups: 1, before: "", streaming: false };
const GFX950: Loop = Loop { target: Target::GFX950, ..GFX942 };

impl Loop {
    /// The cycles of one turn of one workgroup.
    fn time(self, body: &[&str]) -> f64 {
        (self.run(&body.concat(), 6) - self.run(&body.concat(), 2)) as f64 / 4.0
    }

    fn run(self, body: &str, turns: usize) -> u64 {
        let Self { target, before, streaming, .. } = self;
        let head = format!(
            "s_load_dwordx2 s[4:5], s[0:1], 0\nv_and_b32 v2, 0x3ff, v0\nv_lshlrev_b32 v0, 4, v2
             v_lshlrev_b32 v1, 3, v2\nv_readfirstlane_b32 s7, v2\ns_lshr_b32 s7, s7, 6
             s_mov_b32 s6, {turns}\ns_mov_b32 m0, 0\ns_waitcnt lgkmcnt(0)\n{before}"
        );
        let turn = format!(
            "{body}\ns_add_u32 s4, s4, {STEP}\ns_addc_u32 s5, s5, 0\ns_sub_u32 s6, s6, 1
             s_cmp_lg_u32 s6, 0"
        );
        let turn = code(target, &turn);
        let dwords = halfwave_machine_code::offsets(&turn, target)[turn.len()];
        let tail = [control(SCbranchScc1, -1 - dwords as i32), Inst::new(SEndpgm)];
        let inputs: Inputs = [Input::KernargSegmentPtr].into_iter().collect();
        let argument = object::Argument {
            kind: object::ArgumentKind::GlobalBuffer(object::BufferSpace::Global),
            offset: 0,
            ..object::Argument::hidden(Hidden::HostcallBuffer, 0)
        };
        let granule = target.processor.lds_granule;
        let kernel = Kernel {
            descriptor: Descriptor {
                lds_bytes: target.processor.lds_bytes / self.workgroups / granule * granule,
                kernarg_bytes: 8,
                sgprs: 16,
                vgprs: 64,
                agprs: if self.workgroups < 4 { target.processor.agprs / 16 } else { 0 },
                inputs,
                user_sgprs: inputs.user_sgprs(target),
                ..Descriptor::default()
            },
            arguments: vec![argument],
            kernarg_alignment: 8,
            max_workgroup_size: 512,
            required_workgroup_size: None,
            uniform_workgroups: false,
        };
        let code = [&code(target, &head), &turn, &tail[..]].concat();
        let program = Program::load(&code_object(target, code, Some(kernel))).unwrap();
        let options = Options { model_cycles: true, streaming, ..Options::default() };
        let mut device = Device::new(&program, options);
        let buffer = device.allocate_zeros(turns * STEP);
        let dispatch = Dispatch {
            kernel: "f",
            workgroups: [1; 3],
            workgroup_size: [self.waves * target.wave_size(), 1, 1],
            dynamic_lds: 0,
            arguments: Arguments::Typed(&[Argument::Pointer(buffer)]),
        };
        device.dispatch(&dispatch).unwrap().cycles.unwrap()
    }
}

/// The model's gain must be between a third of the reported one and four times it. Each report is of
/// a whole kernel, at a clock that falls as the work gets denser, so it gains less than its loop.
#[track_caller]
fn assert_gain(before: f64, after: f64, reported: f64) {
    let (gain, reported) = (before / after - 1.0, reported - 1.0);
    println!("{before} to {after} cycles: {gain:.3} for {reported:.3}");
    assert!(gain > reported / 3.0 && gain < reported * 4.0);
}

/// 16 cycles, and 32.
const MFMA: &str = "v_mfma_f32_16x16x16_f16 v[4:7], v[8:9], v[10:11], 0\n";
const LONG_MFMA: &str = "v_mfma_f32_32x32x16_f16 v[48:63], v[8:11], v[12:15], 0\n";
const READ: &str = "ds_read_b128 v[16:19], v0\n";
const WRITE: &str = "ds_write_b128 v0, v[20:23]\n";
const LDS_WAIT: &str = "s_waitcnt lgkmcnt(0)\n";
const LOAD_WAIT: &str = "s_waitcnt vmcnt(0)\n";
const BARRIER: &str = "s_barrier\n";
const VALU: &str = "v_mul_f32 v24, v25, v25\n";
const PACKED: &str = "v_pk_mul_f32 v[24:25], v[26:27], v[26:27]\n";

/// A load of memory that no other `number` reads.
fn load(opcode: &str, number: usize) -> String {
    let offset = 8192 * number;
    format!("s_add_u32 s8, s4, {offset}\ns_addc_u32 s9, s5, 0\nglobal_load_{opcode}, v0, s[8:9]\n")
}

fn wide_load(number: usize) -> String {
    load("dwordx4 v[20:23]", number)
}

fn loads(count: usize) -> String {
    (0..count).map(wide_load).collect()
}

#[test]
fn ping_pong() {
    // A tile of 256 x 256 x 64 in eight waves, in four slices.
    let (products, reads) = (MFMA.repeat(32), READ.repeat(6));
    let plain = Loop { waves: 8, ..GFX942 };
    let slices = [&reads, LDS_WAIT, &products].concat().repeat(4);
    let writes = [LOAD_WAIT, &WRITE.repeat(8), LDS_WAIT].concat();
    let together = plain.time(&[&loads(8), &slices, BARRIER, &writes, BARRIER]);
    let offset = Loop { before: "s_cmp_lt_u32 s7, 4\ns_cbranch_scc1 1\ns_barrier", ..plain };
    let compute = [LDS_WAIT, BARRIER, &products, BARRIER].concat();
    let slice = reads.clone() + &compute;
    let in_turns = offset.time(&[&loads(8), &slice, &slice, &reads, &slice, &writes, &compute]);
    assert_gain(together, in_turns, 2680.0 / 2288.0);
}

#[test]
fn loads_spread_among_products() {
    // A tile of 256 x 256 x 64 in four waves.
    let clumped = GFX950.time(&[&loads(16), &READ.repeat(32), &LONG_MFMA.repeat(64), BARRIER]);
    let part = |n| [LONG_MFMA, &wide_load(n), LONG_MFMA, READ, LONG_MFMA, READ, LONG_MFMA].concat();
    let spread = GFX950.time(&[&(0..16).map(part).collect::<String>(), BARRIER]);
    assert_gain(clumped, spread, 1221.0 / 1034.0);
}

#[test]
fn counted_waits_matter_only_for_loads_that_are_late() {
    let products = MFMA.repeat(64);
    let counted: String = (0..8).rev().map(|n| format!("s_waitcnt vmcnt({n})\n{WRITE}")).collect();
    let drained = [LOAD_WAIT, &WRITE.repeat(8)].concat();
    let time = |lead: &str, writes: &str, rest: &str| {
        GFX942.time(&[&loads(8), lead, writes, LDS_WAIT, BARRIER, rest])
    };
    assert_gain(time("", &drained, &products), time("", &counted, &products), 1.06);
    let early = time(&products, &drained, "") / time(&products, &counted, "");
    assert!((0.99..1.01).contains(&early), "{early}");
}

#[test]
fn double_buffering() {
    let (products, rest) = (LONG_MFMA.repeat(16), [&WRITE.repeat(8), LDS_WAIT, BARRIER].concat());
    let single = GFX950.time(&[&loads(8), LOAD_WAIT, &rest, &products, BARRIER]);
    let part = |n| ["s_waitcnt vmcnt(7)\n", LONG_MFMA, WRITE, LONG_MFMA, &wide_load(n)].concat();
    let double = GFX950.time(&[&(0..8).map(part).collect::<String>(), LDS_WAIT, BARRIER]);
    assert_gain(single, double, 1166.0 / 497.0);
}

#[test]
fn occupancy_of_a_stream() {
    let time = |workgroups| {
        let body = ["global_load_dwordx2 v[20:21], v1, s[4:5]\n", LOAD_WAIT];
        Loop { workgroups, streaming: true, ..GFX942 }.time(&body)
    };
    let [one, two, four, seven] = [1, 2, 4, 7].map(time);
    assert_gain(one, two, 2.0);
    assert_gain(one, four, 3.3);
    assert_gain(one, seven, 3.9);
}

/// Attention's turn: scores, softmax, and the product with the values.
fn attention(raise: &str, lower: &str) -> String {
    let products = [&READ.repeat(8), LDS_WAIT, raise, &MFMA.repeat(64), lower].concat();
    let softmax = VALU.repeat(128) + &"v_exp_f32 v24, v25\n".repeat(32);
    [&products, &softmax, &products, BARRIER].concat()
}

#[test]
fn a_second_wave_in_attention() {
    let time = |workgroups| Loop { workgroups, ..GFX942 }.time(&[&attention("", "")]);
    assert_gain(time(1), time(2), 191.0 / 143.0);
}

#[test]
fn priority_for_the_wave_that_multiplies() {
    let time = |raise, lower| Loop { workgroups: 2, ..GFX942 }.time(&[&attention(raise, lower)]);
    assert_gain(time("", ""), time("s_setprio 1\n", "s_setprio 0\n"), 1.049);
}

#[test]
fn wide_loads() {
    let time = |loads: &str| GFX950.time(&[loads, LOAD_WAIT, &LONG_MFMA.repeat(4)]);
    let bytes: String = (0..16 * 8).map(|n| load("ubyte v20", n / 16)).collect();
    assert_gain(time(&bytes), time(&loads(8)), 337.0 / 30.0);
}

#[test]
fn bank_conflicts() {
    let time = |before| {
        let slice = [&"ds_read_b128 v[16:19], v3\n".repeat(8), LDS_WAIT, &MFMA.repeat(64)].concat();
        Loop { before, ..GFX942 }.time(&[&slice, BARRIER])
    };
    assert_gain(time("v_lshlrev_b32 v3, 5, v2"), time("v_lshlrev_b32 v3, 4, v2"), 1.0 / 0.84);
}

#[test]
fn unpacked_arithmetic_behind_products() {
    // One product in four is followed by multiplications that could be packed.
    let time = |scale: &str| {
        let others = [LONG_MFMA, &VALU.repeat(6)].concat().repeat(3);
        GFX950.time(&[&[&others, LONG_MFMA, scale].concat().repeat(8)])
    };
    assert_gain(time(&PACKED.repeat(3)), time(&VALU.repeat(6)), 6282.0 / 5768.0);
}

#[test]
fn operands_left_in_agprs() {
    let time = |copies: &str, factor: &str| {
        let product = LONG_MFMA.replace("v[8:11]", factor);
        GFX950.time(&[&[copies, &product, &VALU.repeat(5)].concat().repeat(16)])
    };
    let copies: String = (0..4).map(|n| format!("v_accvgpr_read_b32 v{}, a{n}\n", 8 + n)).collect();
    assert_gain(time(&copies, "v[8:11]"), time("", "a[0:3]"), 1024.0 / 855.0);
}

#[test]
fn sgemm_in_pairs_with_planned_banks() {
    // The compiler's code crowds a bank in one pair of four.
    let fmac = |to: usize, a, b| format!("v_dual_fmac_f32 v{}, v{a}, v{b}", 32 + to);
    let pair =
        |n: usize, b| format!("{} :: {}\n", fmac(n % 8 * 4, 8, 9), fmac(n % 8 * 4 + 3, 13, b));
    let planned = |n: usize| pair(n, 14);
    let unplanned = |n: usize| pair(n, if n % 4 == 3 { 12 } else { 14 });
    let time = |products: &dyn Fn(usize) -> String| {
        let slice =
            [&READ.repeat(6), LDS_WAIT, &(0..64).map(products).collect::<String>()].concat();
        Loop { target: Target::GFX1100, workgroups: 2, ..GFX942 }.time(&[&slice.repeat(4), BARRIER])
    };
    assert_gain(time(&unplanned), time(&planned), 4.10 / 3.64);
}
