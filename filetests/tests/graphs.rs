//! Random control-flow graphs in which every block leaves a trace, against the evaluator.
//!
//! Branches test bits of a hash, so lanes part and meet in nearly every way that a graph allows.
//! The general random programs seldom take one exit of a loop in several different turns.

use halfwave_filetests::{Settings, run_file};
use halfwave_random::Rng;
use rayon::prelude::*;

const LANES: u32 = 70;
const MOST_BLOCKS: u32 = 12;
/// The words that a lane may write: one in each block, and its last state.
const WORDS: u32 = MOST_BLOCKS + 4;

/// The values that every block takes and passes on.
#[derive(Clone)]
struct State {
    /// A hash that differs from lane to lane.
    own: String,
    /// A hash that is the same in lanes that took the same path.
    shared: String,
    flag: String,
    /// How many more back edges may be taken.
    fuel: String,
}

impl State {
    fn arguments(&self) -> String {
        format!("{}, {}, {}, {}", self.own, self.shared, self.flag, self.fuel)
    }
}

struct Writer {
    rng: Rng,
    text: String,
    values: u32,
    /// Where this lane's words start.
    trace: String,
}

impl Writer {
    fn fresh(&mut self) -> String {
        self.values += 1;
        format!("v{}", self.values)
    }

    fn value(&mut self, operation: String) -> String {
        let value = self.fresh();
        self.text += &format!("    {value} = {operation}\n");
        value
    }

    fn with_constant(&mut self, opcode: &str, operand: &str, constant: u32) -> String {
        let constant = self.value(format!("iconst.i32 {constant:#x}"));
        self.value(format!("{opcode} {operand}, {constant}"))
    }

    fn stir(&mut self, hash: &str) -> String {
        let [factor, term] = [(); 2].map(|()| self.rng.word() as u32 | 1);
        let product = self.with_constant("imul.i32", hash, factor);
        self.with_constant("iadd.i32", &product, term)
    }

    fn store(&mut self, value: &str, word: u32) {
        self.text +=
            &format!("    store.i32 aligned region0 {value}, {}+{}\n", self.trace, 4 * word);
    }

    fn open(&mut self, block: u32) -> State {
        let [own, shared, flag, fuel] = [(); 4].map(|()| self.fresh());
        self.text +=
            &format!("block{block}({own}: i32, {shared}: i32, {flag}: i8, {fuel}: i32):\n");
        State { own, shared, flag, fuel }
    }

    /// A test of either hash, which passes a quarter, a half or three quarters of the time.
    fn test(&mut self, state: &State, shared_in_four: u32) -> String {
        let hash = if self.rng.below(4) < shared_in_four { &state.shared } else { &state.own };
        let (stirred, quarters) = (self.stir(hash), 1 + self.rng.below(3));
        self.with_constant("icmp.i32 ult", &stirred, quarters << 30)
    }

    fn block(&mut self, block: u32, last: u32, shared_in_four: u32) {
        let mut state = self.open(block);
        if !self.rng.one_in(3) {
            state.own = self.stir(&state.own);
        }
        if !self.rng.one_in(3) {
            state.shared = self.stir(&state.shared);
        }
        if self.rng.one_in(3) {
            state.flag = self.test(&state, shared_in_four);
        }
        if !self.rng.one_in(3) {
            let both = self.value(format!("bxor.i32 {}, {}", state.own, state.shared));
            self.store(&both, block);
        }
        let mut taken =
            if self.rng.one_in(5) { state.flag.clone() } else { self.test(&state, shared_in_four) };
        let [near, far] =
            [2.min(last - block), last - block].map(|reach| block + 1 + self.rng.below(reach));
        let target = if self.rng.below(5) < 2 {
            state.fuel = self.with_constant("isub.i32", &state.fuel, 1);
            let has_fuel = self.with_constant("icmp.i32 sgt", &state.fuel, 0);
            taken = self.value(format!("band.i8 {taken}, {has_fuel}"));
            1 + self.rng.below(block)
        } else {
            far
        };
        let arguments = state.arguments();
        self.text += &if self.rng.one_in(5) {
            format!("    jump block{far}({arguments})\n")
        } else {
            format!("    brif.i8 {taken}, block{target}({arguments}), block{near}({arguments})\n")
        };
    }
}

fn filetest(seed: u64) -> String {
    let text = format!(
        "test run\ntest run no-optimize\nfunction %graph(i64, i32) {{
    ;! kernel workgroup_size={LANES},1,1
    region0 = 1 \"global\"
    fn0 = %gpu_workitem_id_x() -> i32
block0(v0: i64, v1: i32):\n"
    );
    let mut writer = Writer { rng: Rng::new(seed), text, values: 1, trace: String::new() };
    let lane = writer.value("call fn0()".into());
    let offset = writer.with_constant("imul.i32", &lane, 4 * WORDS);
    let offset = writer.value(format!("uextend.i64 {offset}"));
    writer.trace = writer.value(format!("iadd.i64 v0, {offset}"));
    let [flag, fuel] =
        ["iconst.i8 1", "iconst.i32 12"].map(|constant| writer.value(constant.into()));
    let first = State { own: lane, shared: "v1".into(), flag, fuel };
    writer.text += &format!("    jump block1({})\n", first.arguments());

    let (last, shared_in_four) = (4 + writer.rng.below(MOST_BLOCKS - 3), writer.rng.below(4));
    for block in 1..last {
        writer.block(block, last, shared_in_four);
    }
    let State { own, shared, flag, fuel } = writer.open(last);
    let flag = writer.value(format!("uextend.i32 {flag}"));
    for (word, value) in (MOST_BLOCKS..).zip([own, shared, flag, fuel]) {
        writer.store(&value, word);
    }
    let bytes = 4 * WORDS * LANES;
    writer.text
        + &format!("    return\n}}\n; dispatch: %graph([{bytes} zeros], {seed}) size={LANES}\n")
}

#[test]
fn every_lane_takes_its_own_path() {
    let seeds = std::env::var("HALFWAVE_SEEDS").map_or(300, |count| count.parse().unwrap());
    (0..seeds).into_par_iter().for_each(|seed| {
        let (file, text) =
            (tempfile::Builder::new().suffix(".clif").tempfile().unwrap(), filetest(seed));
        std::fs::write(&file, &text).unwrap();
        let failures = run_file(file.path(), &Settings::default()).unwrap().failures;
        assert!(failures.is_empty(), "seed {seed}: {}\n{text}", failures.join("\n"));
    });
}
