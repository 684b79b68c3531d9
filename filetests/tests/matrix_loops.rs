//! Random loops in the shape of a GEMM, with tiles up to more than the registers hold.
//!
//! The products are of bytes, so every result is exact.

use halfwave_filetests::{Settings, run_file};
use halfwave_random::Rng;
use std::fmt::Write;

const SEEDS: u64 = 6;
const WORK_ITEMS: u32 = 128;
/// The bytes that a work-item stages in each turn.
const SLICE: u32 = 16;

/// A matrix instruction, and the types of its factors and of its sum.
struct Product {
    processor: &'static str,
    name: &'static str,
    factor: &'static str,
    words: u32,
}

const PRODUCTS: [Product; 5] = [
    Product { processor: "gfx90a", name: "mfma_i32_32x32x8_i8", factor: "i32", words: 16 },
    Product { processor: "gfx942", name: "mfma_i32_32x32x16_i8", factor: "i64", words: 16 },
    Product { processor: "gfx950", name: "mfma_i32_32x32x32_i8", factor: "i32x4", words: 16 },
    Product { processor: "gfx1100", name: "wmma_i32_16x16x16_iu8", factor: "i32x4", words: 8 },
    Product { processor: "gfx1201", name: "wmma_i32_16x16x16_iu8", factor: "i32x2", words: 8 },
];

#[derive(Clone, Copy)]
struct Tile {
    rows: u32,
    columns: u32,
    min_waves: u32,
}

/// A kernel that multiplies `tile`. With `noise`, it also has hints, and other uses of the sums.
fn kernel(product: &Product, tile: Tile, mut noise: Option<Rng>) -> String {
    let Product { processor, name, factor, words } = *product;
    let (sum, sums, min_waves) = (format!("i32x{words}"), tile.rows * tile.columns, tile.min_waves);
    let list = |item: &dyn Fn(u32) -> String| (0..sums).map(item).collect::<Vec<_>>().join(", ");
    let mut body = String::new();
    for row in 0..tile.rows {
        writeln!(body, "v1{row:02} = load.{factor} aligned region1 v22+{}", SLICE * row).unwrap();
    }
    for column in 0..tile.columns {
        let offset = SLICE * (40 + column);
        writeln!(body, "v2{column:02} = load.{factor} aligned region1 v22+{offset}").unwrap();
    }
    for n in 0..sums {
        let (row, column) = (n / tile.columns, n % tile.columns);
        let (before, addend) = match noise.as_mut().map(|rng| rng.below(16)) {
            Some(0) => ("call fn3(v3)".into(), 3),
            Some(1) => ("call fn4(v3)".into(), 3),
            Some(2) => ("call fn5(v5, v4, v3)".into(), 3),
            Some(3 | 4) => (format!("v5{n:02} = bxor v3{n:02}, v24"), 5),
            _ => (String::new(), 3),
        };
        let operands = format!("v1{row:02}, v2{column:02}, v{addend}{n:02}, v3, v3, v3");
        writeln!(body, "{before}\nv4{n:02} = call fn2({operands})").unwrap();
    }
    if noise.is_some_and(|mut rng| rng.one_in(3)) {
        body += "store aligned region0 v400, v16\n";
    }
    let stores = (0..sums).map(|n| format!("store region0 v4{n:02}, v16+{}\n", 4 * words * n));
    let (stores, stride, slices) =
        (stores.collect::<String>(), 4 * words * sums, WORK_ITEMS * SLICE);
    format!(
        ";! target amdgcn-amd-amdhsa {processor}
        ;! lds %tile size={slices} align=16
        function %k(i64, i64, i32) {{
            ;! kernel workgroup_size={WORK_ITEMS},1,1 min_waves_per_eu={min_waves}
            region0 = 1 \"global\"
            region1 = 3 \"lds\"
            gv0 = symbol %tile
            fn0 = %gpu_workitem_id_x() -> i32
            fn1 = %gpu_barrier()
            fn2 = %gpu_{name}({factor}, {factor}, {sum}, i32, i32, i32) -> {sum}
            fn3 = %gpu_set_priority(i32)
            fn4 = %gpu_schedule_barrier(i32)
            fn5 = %gpu_schedule_group(i32, i32, i32)
        block0(v0: i64, v1: i64, v2: i32):
            v3 = iconst.i32 0
            v4 = iconst.i32 1
            v5 = iconst.i32 8
            v6 = iconst.i32 {SLICE}
            v7 = iconst.i32 {stride}
            v8 = iconst.i64 {slices}
            v9 = iconst.i32 240
            v10 = call fn0()
            v11 = imul v10, v6
            v12 = uextend.i64 v11
            v13 = iadd v1, v12
            v14 = imul v10, v7
            v15 = uextend.i64 v14
            v16 = iadd v0, v15
            v19 = symbol_value.i32 gv0
            v20 = iadd v19, v11
            v21 = band v11, v9
            v22 = iadd v19, v21
            v23 = splat.{sum} v3
            v24 = splat.{sum} v10
            jump block1(v13, v2, {})
        block1(v30: i64, v31: i32, {}):
            v32 = load.i32x4 aligned region0 v30
            call fn1()
            store aligned region1 v32, v20
            call fn1()
            {body}
            v33 = iadd v30, v8
            v34 = isub v31, v4
            brif v34, block1(v33, v34, {}), block2
        block2:
            {stores}
            return
        }}
        ; dispatch: %k([{} zeros], [{} seed 1], 3) size={WORK_ITEMS}",
        list(&|_| "v23".into()),
        list(&|n| format!("v3{n:02}: {sum}")),
        list(&|n| format!("v4{n:02}")),
        WORK_ITEMS * stride,
        3 * slices,
    )
}

#[track_caller]
fn assert_passes(text: &str) {
    let file = tempfile::Builder::new().suffix(".clif").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let report = run_file(file.path(), &Settings::default()).unwrap();
    assert!(report.failures.is_empty(), "{:.2000}\n{text}", report.failures[0]);
}

#[test]
fn random_tiles_give_the_evaluators_results() {
    for seed in 0..SEEDS {
        for (product, salt) in PRODUCTS.iter().zip(0..) {
            let mut rng = Rng::new(seed << 8 | salt);
            let (rows, columns) = (1 + rng.below(6), 2 + rng.below(5));
            let tile = Tile { rows, columns, min_waves: rng.pick(&[1, 1, 2, 4, 8]) };
            assert_passes(&format!("test run\n{}", kernel(product, tile, Some(rng))));
        }
    }
}

#[test]
fn sums_that_fill_the_vgprs_stay_in_agprs_through_the_loop() {
    let text = kernel(&PRODUCTS[1], Tile { rows: 4, columns: 6, min_waves: 1 }, None);
    let checks = "; check: s_barrier
        ; not: $(=v_accvgpr|v_mov|v_swap|scratch_)
        ; check: $(=v_mfma\\w+ a\\[)
        ; not: $(=v_accvgpr|v_mov|v_swap|scratch_)
        ; check: $(=s_cbranch)";
    assert_passes(&format!("test run\ntest compile\n{text}\n{checks}"));
}

#[test]
fn sums_are_spilled_four_words_at_a_time() {
    let text = kernel(&PRODUCTS[4], Tile { rows: 6, columns: 6, min_waves: 1 }, None);
    let checks = "; check: scratch_store_b128\n; check: scratch_load_b128";
    assert_passes(&format!("test run\ntest compile\n{text}\n{checks}"));
}
