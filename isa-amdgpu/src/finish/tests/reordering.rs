//! Random straight-line code gives the same results after it has been finished.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use halfwave_machine_code::{Form, validate_dual};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Each register and each memory holds a hash of the expression that made it.
#[derive(Debug, Default, PartialEq)]
struct Machine {
    values: BTreeMap<String, u64>,
}

impl Machine {
    fn read(&self, name: impl std::fmt::Debug) -> u64 {
        let name = format!("{name:?}");
        self.values.get(&name).copied().unwrap_or_else(|| hash(name))
    }

    /// What an instruction writes, and where.
    fn evaluate(&self, inst: &Inst) -> Vec<(String, u64)> {
        let [a, b, c, _] = inst.srcs.map(|source| self.read(source));
        let either_order = (a.min(b), a.max(b));
        let dst = format!("{:?}", inst.dsts[0]);
        let value = match inst.opcode {
            SWaitcnt | SNop | SDelayAlu | SWaitcntDepctr => return Vec::new(),
            VMovB32 => a,
            VFmaF32 | VFmacF32 | VFmaakF32 | VFmamkF32 => hash(("fma", either_order, c)),
            VSubF32 => hash(("sub", a, b)),
            VSubrevF32 => hash(("sub", b, a)),
            VMulF32 | VAndB32 | VCmpEqU32 => hash((inst.opcode, either_order)),
            GlobalLoadDword => hash((a, self.read("global"))),
            DsReadB32 => hash((a, self.read("lds"))),
            GlobalStoreDword => {
                return vec![("\"global\"".into(), hash((a, b, self.read("global"))))];
            }
            DsWriteB32 => return vec![("\"lds\"".into(), hash((a, b, self.read("lds"))))],
            opcode => hash((opcode, a, b, c)),
        };
        vec![(dst, value)]
    }

    fn run(insts: &[Inst]) -> Self {
        let mut machine = Self::default();
        for issue in insts.chunk_by(|x, _| x.form == Form::DualX) {
            let results: Vec<_> = issue.iter().flat_map(|inst| machine.evaluate(inst)).collect();
            machine.values.extend(results);
        }
        machine.values.retain(|name, value| *value != hash(name));
        machine
    }
}

fn line() -> impl Strategy<Value = Line> {
    let vgpr = || (0..12u8).prop_map(V);
    let source =
        prop_oneof![4 => vgpr(), 1 => (0..3u8).prop_map(S), 1 => (100..102u32).prop_map(Literal)];
    (0..12, vgpr(), source, vgpr(), vgpr()).prop_map(|(choice, dst, a, b, c)| {
        let lds = |inst| Line::Access(inst, AddressSpace::Lds, Order::Plain);
        match choice {
            0 => op(VMovB32, &[dst], &[a]),
            1 => op(VMulF32, &[dst], &[b, a]),
            2 => op(VSubF32, &[dst], &[a, b]),
            3 => op(VAndB32, &[dst], &[a, b]),
            4 => op(VFmaF32, &[dst], &[a, b, dst]),
            5 => op(VExpF32, &[dst], &[a]),
            6 => op(VCmpEqU32, &[VCC], &[a, b]),
            7 => op(VCndmaskB32, &[dst], &[b, c, VCC]),
            8 => global(GlobalLoadDword, &[dst], &[b, NONE, S(4)]),
            9 => global(GlobalStoreDword, &[], &[b, c, S(4)]),
            10 => lds(inst(DsReadB32, &[dst], &[b])),
            _ => lds(inst(DsWriteB32, &[], &[b, c])),
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn results_stay_the_same(lines in prop::collection::vec(line(), 0..200)) {
        let original: Vec<_> = code(Kind::Shader, &lines).body.ops.iter().map(|op| op.inst).collect();
        for target in [Target::GFX942, Target::GFX1100] {
            let finished = finish(target, Kind::Shader, &lines);
            prop_assert_eq!(Machine::run(&finished), Machine::run(&original));
            for pair in finished.windows(2).filter(|pair| pair[0].form == Form::DualX) {
                prop_assert_eq!(validate_dual(&pair[0], &pair[1], target), Ok(()));
            }
        }
    }

    #[test]
    fn a_reused_finisher_gives_the_same_code(
        first in prop::collection::vec(line(), 0..100),
        second in prop::collection::vec(line(), 0..100),
    ) {
        let mut finisher = Finisher::default();
        finisher.finish(&mut code(Kind::Shader, &first), Target::GFX1100).unwrap();
        let again = finisher.finish(&mut code(Kind::Shader, &second), Target::GFX1100).unwrap();
        prop_assert_eq!(again.insts, finish(Target::GFX1100, Kind::Shader, &second));
    }
}
