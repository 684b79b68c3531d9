//! Accesses of every type in every space. Each function gets 64 bytes as a vector, puts them in
//! memory, works on them there, and returns them.

use crate::harness::{compare, compare_on, function, module};
use crate::operations::INTEGERS;
use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::types::*;
use halfwave_evaluator::Datum;
use halfwave_gpu_ir::{AddressSpace, Module, RmwOp};

/// How a test reaches its memory.
#[derive(Clone, Copy)]
struct Route {
    space: AddressSpace,
    /// Defines the address `v20`.
    code: &'static str,
}

const ROUTES: [Route; 6] = [
    Route { space: AddressSpace::Global, code: "v20 = symbol_value.i64 gv0" },
    Route { space: AddressSpace::Flat, code: "v20 = symbol_value.i64 gv0" },
    Route { space: AddressSpace::Lds, code: "v20 = symbol_value.i32 gv1" },
    Route { space: AddressSpace::Private, code: "v20 = stack_addr.i32 ss0" },
    Route { space: AddressSpace::Flat, code: "v20 = stack_addr.i64 ss0" },
    Route {
        space: AddressSpace::Flat,
        code: "v18 = stack_addr.i32 ss0\nv19 = iconst.i32 5\nv17 = call fn9(v18, v19)\nv20 = bor v17, v17",
    },
];

/// A function of the bytes `v0` and of `params`, where `body` has the address `v20`, its space
/// `v21` and `region0`, and gives `v30` of type `result`.
fn on_memory(route: Route, params: &[Type], result: Type, preamble: &str, body: &str) -> Module {
    let (bytes, space) = (I32.by(16).unwrap(), route.space as u32);
    let preamble = format!(
        "ss0 = explicit_slot 64, align = 16\nregion0 = {space} \"memory\"\ngv0 = symbol %global
         gv1 = symbol %shared\n{preamble}\nfn9 = %gpu_to_flat(i32, i32) -> i64"
    );
    let body = format!(
        "{}\nv21 = iconst.i32 {space}\nstore region0 v0, v20 ;! align=16\n{body}
         v31 = load.{bytes} region0 v20 ;! align=16\nreturn v30, v31",
        route.code
    );
    let text = function(&[&[bytes], params].concat(), &[result, bytes], &preamble, &body);
    module(&format!(";! global %global size=64 align=16\n;! lds %shared size=64 align=16\n{text}"))
}

#[test]
fn loads_and_stores() {
    for route in ROUTES {
        for ty in [I8, I16, F16, F32, F64, I128, F128, I8X2, I16X2, F16X8, F64X2] {
            for (flags, offset) in [("", 1), ("", 2), ("", 4), ("big", 3), ("aligned", 16)] {
                let body = format!(
                    "v30 = load.{ty} {flags} region0 v20+{offset}\nstore {flags} region0 v1, v20+{}",
                    32 + offset
                );
                compare(&on_memory(route, &[ty], ty, "", &body), 2);
            }
            let pointer = route.space.pointer_type();
            let preamble = format!(
                "fn0 = %gpu_load_volatile({pointer}, i32) -> {ty}\nfn1 = %gpu_store_volatile({pointer}, {ty}, i32)"
            );
            compare(
                &on_memory(
                    route,
                    &[ty],
                    ty,
                    &preamble,
                    "v30 = call fn0(v20, v21)\ncall fn1(v20, v1, v21)",
                ),
                2,
            );
        }
        for (access, ty) in [
            ("8.i32", I32),
            ("16.i64", I64),
            ("32", I64),
            ("8x8", I16X8),
            ("16x4", I32X4),
            ("32x2", I64X2),
        ] {
            for sign in ['u', 's'] {
                let body = format!(
                    "v30 = {sign}load{access} region0 v20+1\nistore8 region0 v1, v20\nistore16 big region0 v1, v20+3\nistore32 region0 v1, v20+9"
                );
                compare(&on_memory(route, &[I64], ty, "", &body), 4);
            }
        }
    }
}

#[test]
fn atomics() {
    for route in ROUTES {
        let pointer = route.space.pointer_type();
        let address =
            |ty: Type| format!("v22 = iconst.{pointer} {}\nv23 = iadd v20, v22", 3 * ty.bytes());
        for &op in RmwOp::ALL {
            let types: &[Type] =
                if op.is_float() { &[I16, F16, F32, F64, I16X2, F16X2] } else { &INTEGERS[..4] };
            for (&ty, facts) in types.iter().flat_map(|ty| [(ty, ""), (ty, ";! coarse_grained")]) {
                let preamble =
                    format!("fn0 = %gpu_atomic_rmw({pointer}, {ty}, i32, i32, i32, i32) -> {ty}");
                let body = format!(
                    "{}\nv24 = iconst.i32 {}\nv25 = iconst.i32 4\nv30 = call fn0(v23, v1, v24, v21, v25, v25) {facts}",
                    address(ty),
                    op as u32
                );
                compare(&on_memory(route, &[ty], ty, &preamble, &body), 4);
            }
        }
        let is_on_stack = route.code.starts_with("v20 = stack_addr");
        for ty in &INTEGERS[..4 + usize::from(is_on_stack)] {
            let body = format!(
                "{}\natomic_store region0 v1, v23\nfence\nv24 = atomic_cas region0 v23, v2, v3
                 v25 = atomic_rmw.{ty} region0 xor v20, v24\nv30 = atomic_load.{ty} region0 v23",
                address(*ty)
            );
            compare(&on_memory(route, &[*ty; 3], *ty, "", &body), 30);
        }
    }
}

#[test]
fn bulk_operations() {
    for route in ROUTES {
        let pointer = route.space.pointer_type();
        let preamble = format!(
            "fn0 = %gpu_memmove({pointer}, {pointer}, i32, i32, i32)\nfn1 = %gpu_memset({pointer}, i8, i32, i32)
             fn2 = %gpu_memcpy({pointer}, {pointer}, i32, i32, i32)"
        );
        for length in ["bor v3, v3", "iconst.i32 0", "iconst.i32 7", "iconst.i32 39"] {
            for call in [
                "fn0(v22, v23, v24, v21, v21)",
                "fn1(v22, v30, v24, v21)",
                "fn2(v22, v22, v24, v21, v21)",
            ] {
                let body = format!(
                    "v22 = iadd v20, v1\nv23 = iadd v20, v2\nv24 = {length}\nv30 = ireduce.i8 v3\ncall {call}"
                );
                compare_on(
                    &on_memory(route, &[pointer, pointer, I32], I8, &preamble, &body),
                    15,
                    |rng| {
                        let mut below = |ty, bound| Datum::scalar(ty, rng.below(bound).into());
                        let numbers = [below(pointer, 24), below(pointer, 24), below(I32, 40)];
                        [Datum::new(&rng.bytes(64))].into_iter().chain(numbers).collect()
                    },
                );
            }
        }
    }
}

#[test]
fn long_constant_moves_become_loops() {
    for (to, from) in [(0, 21), (21, 0)] {
        let bytes = I32.by(128).unwrap();
        let preamble = "ss0 = explicit_slot 512\nfn0 = %gpu_memmove(i32, i32, i64, i32, i32)";
        let body = format!(
            "v1 = stack_addr.i32 ss0\nstore v0, v1\nv2 = stack_addr.i32 ss0+{to}\nv3 = stack_addr.i32 ss0+{from}
             v4 = iconst.i64 487\nv5 = iconst.i32 5\ncall fn0(v2, v3, v4, v5, v5)\nv6 = load.{bytes} v1\nreturn v6"
        );
        compare(&module(&function(&[bytes], &[bytes], preamble, &body)), 1);
    }
}

#[test]
fn null_stays_null_between_spaces() {
    let preamble = "fn0 = %gpu_to_flat(i32, i32) -> i64\nfn1 = %gpu_from_flat(i64, i32) -> i32";
    let body = "v1 = iconst.i32 3\nv2 = call fn0(v0, v1)\nv3 = call fn1(v2, v1)\nreturn v2, v3";
    compare(&module(&function(&[I32], &[I64, I32], preamble, body)), 200);
}
