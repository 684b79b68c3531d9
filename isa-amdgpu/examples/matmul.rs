//! A tiled bf16 product `c = a * bᵀ` for MFMA and WMMA alike, checked on the simulator.

use half::bf16;
use halfwave_isa_amdgpu::prelude::*;
use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Program};

/// They share a tile in two rows and two columns.
const WAVES: u32 = 4;
/// A workgroup makes `TILE` rows and columns of `c`, from `DEPTH` columns of `a` and `b` a turn.
const TILE: u32 = 128;
const DEPTH: u32 = 64;
/// Rows in LDS are padded, so that they start in different banks.
const PITCH: u32 = DEPTH + 8;

pub(crate) fn matmul(target: Target) -> Result<Module, Error> {
    let (global, lds, bf16) = (AddressSpace::Global, AddressSpace::Lds, types::I16);
    let unit = MatrixUnit::new(target, bf16)?;
    let threads = WAVES * target.wave_size();
    // A work-item copies 8 elements at a time, so the workgroup copies this many rows.
    let rows = threads * 8 / DEPTH;
    let corners = || (0..TILE / 32).flat_map(|i| (0..TILE / 32).map(move |j| (16 * i, 16 * j)));
    let kernel = Prototype::kernel("matmul", Kernel::with_workgroup_size([threads, 1, 1]));
    let kernel = kernel.pointer(global).pointer(global).pointer(global);
    let function = kernel.value(types::I32).value(types::I32).define(|b, params| {
        let (n, k, thread) = (params[3], params[4], b.workitem_id_x());
        let origin = [b.workgroup_id_y(), b.workgroup_id_x()].map(|id| times(b, id, TILE));
        let (row, chunk) = divide(b, thread, DEPTH / 8);
        let column = times(b, chunk, 8);
        let tiles =
            ["a", "b"].map(|name| Matrix::row_major(lds, bf16, b.address_of(name, lds), PITCH));
        let fetch = |b: &mut FunctionBuilder, depth: Value| {
            let chunks = (0..2).flat_map(|side| (0..TILE / rows).map(move |i| (side, i * rows)));
            Vec::from_iter(chunks.map(|(side, first)| {
                let input =
                    Matrix::row_major(global, bf16, params[side], k).at(b, origin[side], depth);
                let row = b.ins().iadd_imm_u(row, i64::from(first));
                input.near(b, row, column).load(b, 8)
            }))
        };
        let (wave, _) = divide(b, thread, target.wave_size());
        let (across, down) = divide(b, wave, 2);
        let (top, left) = (times(b, down, TILE / 2), times(b, across, TILE / 2));
        let (own_a, own_b) = (tiles[0].at(b, top, 0), tiles[1].at(b, left, 0).transposed());

        let (zero, last) =
            (b.ins().iconst(types::I32, 0), b.ins().iadd_imm_s(k, -i64::from(DEPTH)));
        let state = [vec![unit.zeros(b); corners().count()], fetch(b, zero)].concat();
        let state = b.for_range(0, k, DEPTH, state, |b, depth, mut sums| {
            b.barrier();
            for (chunk, i) in sums.split_off(corners().count()).into_iter().zip(0..) {
                let tile = tiles[(i * rows / TILE) as usize].at(b, row, column);
                tile.at(b, i * rows % TILE, 0).store(b, chunk);
            }
            b.barrier();
            // The next turn's loads are in flight during this turn's products.
            let next = b.ins().iadd_imm_u(depth, i64::from(DEPTH));
            let next = b.ins().umin(next, last);
            let fetched = fetch(b, next);
            for depth in (0..DEPTH / MatrixUnit::DEPTH).map(|step| step * MatrixUnit::DEPTH) {
                for (sum, (i, j)) in sums.iter_mut().zip(corners()) {
                    let (left, right) = (own_a.at(b, i, depth), own_b.at(b, depth, j));
                    let (left, right) = (unit.load_left(b, left), unit.load_right(b, right));
                    *sum = unit.multiply(b, &left, &right, *sum);
                }
            }
            [sums, fetched].concat()
        });
        let c = Matrix::row_major(global, bf16, params[2], n)
            .at(b, origin[0], origin[1])
            .at(b, top, left);
        for (&sum, (i, j)) in state.iter().zip(corners()) {
            let (rounded, corner) = (b.bf16_from_float(sum), c.at(b, i, j));
            unit.store_sums(b, rounded, corner);
        }
        b.ins().return_(&[]);
    });
    let mut module = Module::from(function);
    module.globals.extend(["a", "b"].map(|name| Global::new(name, lds, 2 * TILE * PITCH, 16)));
    Ok(module)
}

fn times(b: &mut FunctionBuilder, x: Value, factor: u32) -> Value {
    b.ins().imul_imm_u(x, i64::from(factor))
}

fn divide(b: &mut FunctionBuilder, x: Value, by: u32) -> (Value, Value) {
    (b.ins().udiv_imm_u(x, i64::from(by)), b.ins().urem_imm_u(x, i64::from(by)))
}

pub(crate) fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (m, n, k) = (128, 256, 192);
    // gfx11 sums small integers exactly only if they have one sign.
    let number = |i: usize| bf16::from_f32((i * i % 251 % 9) as f32);
    let (a, b) =
        (Vec::from_iter((0..m * k).map(number)), Vec::from_iter((7..7 + n * k).map(number)));
    let exact =
        |i: usize| (0..k).map(|d| a[i / n * k + d].to_f32() * b[i % n * k + d].to_f32()).sum();
    let bytes = |values: &[bf16]| Vec::from_iter(values.iter().flat_map(|x| x.to_le_bytes()));
    let expected = bytes(&Vec::from_iter((0..m * n).map(exact).map(bf16::from_f32)));
    for name in ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"] {
        let target = name.parse()?;
        let compiled = Compiler::new(target, Options::default()).compile(matmul(target)?)?;
        let program = Program::load(compiled.code_object())?;
        let mut device = Device::new(&program, Default::default());
        let [a, b, c] =
            [bytes(&a), bytes(&b), vec![0; 2 * m * n]].map(|data| device.allocate(&data));
        let sizes = [n, k].map(|size| Argument::I32(size as i32));
        let stats = device.dispatch(&Dispatch {
            kernel: "matmul",
            workgroups: [n as u32 / TILE, m as u32 / TILE, 1],
            workgroup_size: [WAVES * target.wave_size(), 1, 1],
            dynamic_lds: 0,
            arguments: Arguments::Typed(&[&[a, b, c].map(Argument::Pointer)[..], &sizes].concat()),
        })?;
        assert!(device.read(c, expected.len())? == expected, "the product is wrong on {name}");
        println!("{name}: right, after {stats}");
    }
    Ok(())
}
