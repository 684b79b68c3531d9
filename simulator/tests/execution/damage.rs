//! Whatever the bytes, the simulator gives a result or an error, and never panics.

use halfwave_simulator::{Argument, Arguments, Dispatch};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::kernels::kernel_object;
use crate::support::*;

const OPTIONS: Options = Options {
    seed: 0,
    perturb: true,
    step_limit: 200,
    dispatch_limit: 200,
    model_cycles: true,
    streaming: false,
    sanitize: true,
};

/// Words that are often instructions: sparse bits under the prefix of some encoding.
fn word() -> impl Strategy<Value = u32> {
    let prefixes = [
        0x00, 0x3e, 0x7c, 0x7e, 0x80, 0xb0, 0xb8, 0xbe, 0xbf, 0xc0, 0xc8, 0xcc, 0xd0, 0xd2, 0xd4,
        0xd6, 0xd8, 0xdc, 0xe0, 0xf4,
    ];
    (prop::sample::select(prefixes.to_vec()), any::<[u32; 2]>())
        .prop_map(|(prefix, [a, b])| prefix << 24 | a & (b | 0x01ff_0000) & 0x01ff_ffff)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn random_instructions(target in 0..Target::PRIMARY.len(), first in word(), second in any::<[u32; 2]>()) {
        const MARK: i32 = 0x1234;
        let code = vec![control(SNop, MARK), control(SNop, 0), control(SNop, 0), op(SSetpcB64, [], [s(30)])];
        let mut elf = code_object(Target::PRIMARY[target], code, None);
        let at = elf.windows(4).position(|word| word == (0xbf80_0000 | MARK as u32).to_le_bytes()).unwrap();
        elf[at..at + 8].copy_from_slice([first, second[0] & second[1]].map(u32::to_le_bytes).as_flattened());
        let program = Program::load(&elf).unwrap();
        let outcome = Device::new(&program, OPTIONS).call(&Call { lds: &[0; 64], ..Call::new("f") });
        if let Err(Error::Fault { at, .. } | Error::Trap(at)) = outcome {
            prop_assert!(at.function == "f" && at.offset <= 16 && !at.instruction.is_empty());
        }
    }

    #[test]
    fn damaged_code_objects(target in 1..4usize, damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6)) {
        let mut elf = kernel_object(Target::PRIMARY[target], &[op(VMovB32, [v(2)], [int(0)])]);
        for (index, byte) in damage {
            *index.get_mut(&mut elf) = byte;
        }
        let outcome = Program::load(&elf).and_then(|program| {
            let mut device = Device::new(&program, OPTIONS);
            let arguments = [Argument::Pointer(device.allocate(&[0; 4])), Argument::I32(0)];
            device.dispatch(&Dispatch { kernel: "f", workgroups: [1; 3], workgroup_size: [64, 1, 1], dynamic_lds: 0, arguments: Arguments::Typed(&arguments) })
        });
        prop_assert!(outcome.ok().is_none_or(|stats| stats.instructions > 0));
    }
}
