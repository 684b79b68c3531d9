//! Votes, shuffles, reductions and scans, with every lane active and with some.

use halfwave_isa_amdgpu::prelude::*;
use types::{F32, I32};

use crate::support::{mapping, noise, results, targets};

/// `expected` gets the words of a wave's active lanes, and the place of one among them.
fn check_where(
    is_active: u32,
    build: impl Fn(&mut FunctionBuilder, Value) -> Value,
    expected: impl Fn(&[u32], usize) -> u32,
) {
    let module = mapping(|b, word| {
        let takes_part = b.ins().band_imm_u(word, i64::from(is_active));
        b.if_else(takes_part, |b| [build(b, word)], |_| [word])[0]
    });
    let words = noise(128);
    for target in targets() {
        let (mut all, size) = (words.clone(), target.wave_size() as usize);
        for wave in all.chunks_mut(size) {
            let mut active = Vec::from_iter(wave.iter_mut().filter(|word| **word & is_active != 0));
            let before = Vec::from_iter(active.iter().map(|word| **word));
            active
                .iter_mut()
                .enumerate()
                .for_each(|(place, word)| **word = expected(&before, place));
        }
        assert_eq!(results(&module, target, &words), all, "{target}");
    }
}

fn check(
    build: impl Fn(&mut FunctionBuilder, Value) -> Value,
    expected: impl Fn(&[u32], usize) -> u32,
) {
    check_where(u32::MAX, &build, &expected);
    check_where(1 << 9, &build, &expected);
}

#[test]
fn votes_ask_the_active_lanes() {
    for bits in [1 << 9, 1 << 31, 0] {
        let votes = |b: &mut FunctionBuilder, word| {
            let vote = b.ins().band_imm_u(word, i64::from(bits));
            let [any, all] =
                [b.wave_any(vote), b.wave_all(vote)].map(|it| b.ins().uextend(I32, it));
            let ballot = b.ballot(vote);
            let count = b.ins().popcnt(ballot);
            [any, all].into_iter().fold(b.ins().ireduce(I32, count), |digits, digit| {
                let shifted = b.ins().ishl_imm_u(digits, 1);
                b.ins().bor(shifted, digit)
            })
        };
        check(votes, |wave, _| {
            let count = wave.iter().filter(|&word| word & bits != 0).count();
            4 * count as u32 + 2 * u32::from(count > 0) + u32::from(count == wave.len())
        });
    }
}

#[test]
fn shuffles_stay_within_the_wave() {
    let all = u32::MAX;
    check_where(
        all,
        |b, word| b.shuffle(word, word),
        |wave, i| wave[wave[i] as usize % wave.len()],
    );
    for n in [1, 5, 16, 40] {
        let by = n as u32;
        check_where(all, |b, word| b.shuffle_xor(word, by), |wave, i| wave[(i ^ n) % wave.len()]);
        check_where(
            all,
            |b, word| b.shuffle_up(word, by),
            |wave, i| wave[i.checked_sub(n).unwrap_or(i)],
        );
        check_where(
            all,
            |b, word| b.shuffle_down(word, by),
            |wave, i| *wave.get(i + n).unwrap_or(&wave[i]),
        );
    }
}

#[test]
fn reductions_take_narrow_integers_and_floats() {
    let sum = |wave: &[u32], _| wave.iter().fold(0, |sum, &word| word.wrapping_add(sum));
    check(|b, word| b.wave_reduce(RmwOp::Add, word), sum);
    let least_byte = |b: &mut FunctionBuilder, word| {
        let byte = b.ins().ireduce(types::I8, word);
        let least = b.wave_reduce(RmwOp::Smin, byte);
        b.ins().sextend(I32, least)
    };
    check(least_byte, |wave, _| wave.iter().map(|&word| word as i8).min().unwrap() as u32);
    let sum_of_bf16 = |b: &mut FunctionBuilder, word| {
        let small = b.ins().ushr_imm_u(word, 24);
        let float = b.ins().fcvt_from_uint(F32, small);
        let narrow = b.bf16_from_float(float);
        let sum = b.wave_reduce(RmwOp::Fadd, narrow);
        b.ins().uextend(I32, sum)
    };
    let rounded = |sum: u32| half::bf16::from_f32(sum as f32).to_bits().into();
    check(sum_of_bf16, |wave, _| rounded(wave.iter().map(|word| word >> 24).sum()));
}

/// A word is the map `x -> high * x + low`, modulo 2^16. Composing them does not commute.
fn compose(first: u32, second: u32) -> u32 {
    let factor = second >> 16 | 1;
    ((first >> 16 | 1) * factor) << 16 | ((first & 0xffff) * factor).wrapping_add(second) & 0xffff
}

fn build_compose(b: &mut FunctionBuilder, first: Value, second: Value) -> Value {
    let [one, other] = [first, second].map(|word| {
        let high = b.ins().ushr_imm_u(word, 16);
        b.ins().bor_imm_u(high, 1)
    });
    let (factor, scaled) = (b.ins().imul(one, other), b.ins().imul(first, other));
    let (high, sum) = (b.ins().ishl_imm_u(factor, 16), b.ins().iadd(scaled, second));
    let low = b.ins().band_imm_u(sum, 0xffff);
    b.ins().bor(high, low)
}

#[test]
fn scans_keep_the_order_of_the_lanes() {
    let scanned = |words: &[u32]| words.iter().copied().reduce(compose).unwrap_or(7);
    check(|b, word| b.wave_scan(word, build_compose), |wave, i| scanned(&wave[..=i]));
    let exclusive = |b: &mut FunctionBuilder, word| {
        let first = b.ins().iconst(I32, 7);
        b.wave_exclusive_scan(word, first, build_compose)
    };
    check(exclusive, |wave, i| scanned(&wave[..i]));
}
