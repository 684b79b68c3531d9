//! The variables of unoptimised code, which become values.

use crate::{function, import, output};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// How many blocks a program runs.
const STEPS: u32 = 40;

/// Each of `sums` is `a = 3 * b + c`. Then the lowest bit of a variable picks one of `targets`.
#[derive(Clone, Debug)]
struct Block {
    sums: Vec<[usize; 3]>,
    tested: usize,
    targets: [usize; 2],
}

/// A number of variables, of which the larger is more than are promoted, and any graph of blocks.
fn programs() -> impl Strategy<Value = (usize, Vec<Block>)> {
    (prop_oneof![4 => 1..6_usize, 1 => Just(90)], 1..12_usize).prop_flat_map(
        |(variables, blocks)| {
            let sums = vec(prop::array::uniform3(0..variables), 0..2 + variables / 3);
            let block = (sums, 0..variables, prop::array::uniform2(0..blocks))
                .prop_map(|(sums, tested, targets)| Block { sums, tested, targets });
            (Just(variables), vec(block, blocks))
        },
    )
}

fn expected(variables: usize, blocks: &[Block]) -> Vec<u8> {
    let (mut values, mut at): (Vec<u32>, _) = ((1..).take(variables).collect(), 0);
    for _ in 0..STEPS {
        for &[a, b, c] in &blocks[at].sums {
            values[a] = values[b].wrapping_mul(3).wrapping_add(values[c]);
        }
        at = blocks[at].targets[values[blocks[at].tested] as usize & 1];
    }
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// Variables are loaded through their flat addresses, and stored through their private ones.
fn text(variables: usize, blocks: &[Block]) -> String {
    let mut text = "define void @test(ptr addrspace(1) %out) {\n".to_owned();
    for n in 0..variables {
        text += &format!(
            "%v{n} = alloca i32, align 4, addrspace(5)
             %f{n} = addrspacecast ptr addrspace(5) %v{n} to ptr
             store i32 {}, ptr addrspace(5) %v{n}\n",
            n + 1
        );
    }
    text += &format!("%fuel = alloca i32\nstore i32 {STEPS}, ptr %fuel\nbr label %b0\n");
    for (n, Block { sums, tested, targets: [even, odd] }) in blocks.iter().enumerate() {
        text += &format!("b{n}:\n");
        for (k, [a, b, c]) in sums.iter().enumerate() {
            text += &format!(
                "%b{n}.{k} = load i32, ptr %f{b}
                 %c{n}.{k} = load i32, ptr %f{c}
                 %p{n}.{k} = mul i32 %b{n}.{k}, 3
                 %a{n}.{k} = add i32 %p{n}.{k}, %c{n}.{k}
                 store i32 %a{n}.{k}, ptr addrspace(5) %v{a}\n"
            );
        }
        text += &format!(
            "%had{n} = load i32, ptr %fuel
             %left{n} = sub i32 %had{n}, 1
             store i32 %left{n}, ptr %fuel
             switch i32 %left{n}, label %test{n} [ i32 0, label %end ]
             test{n}:
             %t{n} = load i32, ptr %f{tested}
             %odd{n} = trunc i32 %t{n} to i1
             br i1 %odd{n}, label %b{odd}, label %b{even}\n"
        );
    }
    text += "end:\n";
    for n in 0..variables {
        text += &format!(
            "%r{n} = load i32, ptr %f{n}
             %at{n} = getelementptr i32, ptr addrspace(1) %out, i32 {n}
             store i32 %r{n}, ptr addrspace(1) %at{n}\n"
        );
    }
    text + "ret void\n}"
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn variables_keep_their_values_in_any_graph((variables, blocks) in programs()) {
        let text = text(variables, &blocks);
        prop_assert_eq!(output(&text, 4 * variables), expected(variables, &blocks));
        prop_assert!(variables > 64 || function(&text).body.sized_stack_slots.is_empty());
    }
}

#[test]
fn only_a_variable_that_a_loop_changes_and_reads_is_its_parameter() {
    let text = "define i32 @f(i32 %n, i1 %c) {
          %steady = alloca i32
          %count = alloca i32
          %inner = alloca <3 x i1>
          store i32 %n, ptr %steady
          store i32 0, ptr %count
          br label %outside
        outside:
          store <3 x i1> zeroinitializer, ptr %inner
          br label %inside
        inside:
          %unused = load <3 x i1>, ptr %inner
          br i1 %c, label %inside, label %latch
        latch:
          %a = load i32, ptr %count
          %b = load i32, ptr %steady
          %sum = add i32 %a, %b
          store i32 %sum, ptr %count
          br i1 %c, label %outside, label %end
        end:
          ret i32 %sum
        }";
    let body = function(text).body;
    let counts: Vec<_> = body.layout.blocks().map(|it| body.dfg.num_block_params(it)).collect();
    assert_eq!(counts, [2, 1, 0, 0, 0]);
}

#[test]
fn any_other_use_keeps_a_variable_in_memory() {
    let uses = [
        "store volatile i32 1, ptr %v",
        "store i16 1, ptr %v",
        "store ptr %v, ptr %p",
        "%x = load atomic i32, ptr %v monotonic, align 4",
        "%x = getelementptr i8, ptr %v, i32 1",
        "%x = icmp eq ptr %v, %p",
    ];
    for used in uses {
        let module =
            import(&format!("define void @f(ptr %p) {{ %v = alloca i32\n{used}\nret void }}"));
        let slots = module.functions.values().map(|it| it.body.sized_stack_slots.len());
        assert_eq!(slots.sum::<usize>(), 1, "{used}");
    }
}
