//! The manual's pages on CLIF and its intrinsics say what the tables say.

use halfwave_gpu_ir::{
    AddressSpace, Effect, Flags, Intrinsic, Ordering, RmwOp, Scope, parse, verify,
};

const PAGE: &str = include_str!(concat!("../", env!("CARGO_PKG_README")));
const INTRINSICS: &str = include_str!("../../docs/intrinsics.md");

#[test]
fn the_page_ends_with_the_table_of_intrinsics() {
    let row = |intrinsic: &Intrinsic| {
        let info = intrinsic.info();
        let each = if info.effect == Effect::Elementwise { "*each*" } else { "" };
        format!("| `%{}` | `{info}` | {each} | {} |", info.name, info.summary)
    };
    let rows: Vec<_> = Intrinsic::ALL.iter().map(row).collect();
    let listed = INTRINSICS.lines().skip_while(|line| !line.starts_with("| Intrinsic |")).skip(2);
    assert!(listed.eq(&rows), "the rows should be:\n{}", rows.join("\n"));
}

#[test]
fn every_fact_and_code_is_listed() {
    let facts = Flags::NAMED.iter().map(|(name, _)| format!("`{name}`"));
    let spaces = AddressSpace::ALL.iter().map(|&s| format!("| {} | `{}`", s as u32, s.name()));
    let codes = (Ordering::ALL.iter().map(|&ordering| (ordering as u32, ordering.name())))
        .chain(Scope::ALL.iter().map(|&scope| (scope as u32, scope.name())))
        .chain(RmwOp::ALL.iter().map(|&op| (op as u32, op.name())))
        .map(|(code, name)| format!(" {code} `{name}`"));
    for entry in facts.chain(spaces).chain(codes) {
        assert!(PAGE.contains(&entry) || INTRINSICS.contains(&entry), "{entry} is missing");
    }
}

#[test]
fn the_example_is_valid() {
    let example = PAGE.split("```").find_map(|block| block.strip_prefix("clif")).unwrap();
    verify(&parse(example).unwrap()).unwrap();
}
