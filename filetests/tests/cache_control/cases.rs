//! One function for each fence and each kind of access.
//!
//! Its operation stands between *probes*: accesses of 8 bytes that neither compiler may move, and
//! that need no wait themselves. Four before it keep every counter busy, and one follows it.

use std::fmt::Write;

/// Every scope, as `syncscope` spells it.
const SCOPES: [&str; 12] = [
    "",
    "agent",
    "cluster",
    "workgroup",
    "wavefront",
    "singlethread",
    "one-as",
    "agent-one-as",
    "cluster-one-as",
    "workgroup-one-as",
    "wavefront-one-as",
    "singlethread-one-as",
];
const ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const LOAD_ORDERINGS: [&str; 4] = ["unordered", "monotonic", "acquire", "seq_cst"];
const STORE_ORDERINGS: [&str; 4] = ["unordered", "monotonic", "release", "seq_cst"];

/// Read-modify-writes that are tried at every ordering: one that LDS has only with a result, one
/// that every target has, one that none has, and one that some have.
const MAIN_UPDATES: [&str; 4] = ["xchg", "add", "nand", "fadd"];
/// The rest are tried at the strongest.
const OTHER_UPDATES: [&str; 13] = [
    "sub",
    "and",
    "or",
    "xor",
    "min",
    "max",
    "umin",
    "umax",
    "uinc_wrap",
    "udec_wrap",
    "fsub",
    "fmin",
    "fmax",
];

/// Numbered as LLVM numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Flat = 0,
    Global = 1,
    Lds = 3,
    Private = 5,
    Buffer = 7,
}

impl Space {
    const ALL: [Self; 5] = [Self::Flat, Self::Global, Self::Lds, Self::Private, Self::Buffer];

    fn pointer(self) -> String {
        format!("ptr addrspace({})", self as u32)
    }
}

pub struct Case {
    /// That of its pointer, `%p`.
    pub space: Space,
    /// Lines of IR.
    pub operation: String,
    /// The type of `%result`, if that is to be used.
    used_result: Option<&'static str>,
    /// For a read-modify-write, the index of the case that differs only in being an exchange.
    pub exchange: Option<usize>,
}

impl Case {
    fn new(space: Space, operation: String) -> Self {
        Self { space, operation, used_result: None, exchange: None }
    }

    fn using(space: Space, ty: &'static str, operation: &str) -> Self {
        Self { used_result: Some(ty), ..Self::new(space, format!("%result = {operation}")) }
    }

    fn write(&self, name: &str, text: &mut String) {
        const ORDER: &str = "syncscope(\"singlethread\") monotonic, align 8";
        let (pointer, operation) = (self.space.pointer(), &self.operation);
        let uniform = if self.space == Space::Buffer { "inreg" } else { "" };
        let use_result = self.used_result.map_or(String::new(), |ty| {
            format!("store volatile {ty} %result, ptr addrspace(3) %lds")
        });
        writeln!(
            text,
            "define void @{name}({pointer} {uniform} %p, ptr addrspace(8) inreg %buffer, \
                 ptr addrspace(1) %global, ptr addrspace(3) %lds, i32 %int, float %float, i64 %long) {{
  %from_global = load atomic i64, ptr addrspace(1) %global {ORDER}
  store atomic i64 %long, ptr addrspace(1) %global {ORDER}
  %from_lds = load atomic i64, ptr addrspace(3) %lds {ORDER}
  store atomic i64 %long, ptr addrspace(3) %lds {ORDER}
  {operation}
  store atomic i64 %long, ptr addrspace(1) %global {ORDER}
  {use_result}
  store volatile i64 %from_global, ptr addrspace(3) %lds
  store volatile i64 %from_lds, ptr addrspace(3) %lds
  ret void
}}"
        )
        .unwrap();
    }
}

pub fn name(index: usize) -> String {
    format!("case{index}")
}

/// A module with a function for each case, which [`name`] names.
pub fn module(cases: &[Case]) -> String {
    let mut text = String::new();
    cases.iter().enumerate().for_each(|(index, case)| case.write(&name(index), &mut text));
    text + "!0 = !{i32 1}\n!1 = !{!\"amdgpu-synchronize-as\", !\"local\"}\n!2 = !{}\n"
}

fn atomicities(orderings: &[&str]) -> Vec<String> {
    let at_scope = |scope| orderings.iter().map(move |it| format!("syncscope(\"{scope}\") {it}"));
    SCOPES.iter().flat_map(at_scope).collect()
}

/// Fences of all memory and of LDS, and barriers with and without them.
pub fn fences() -> Vec<Case> {
    const BARRIER: &str = "call void @llvm.amdgcn.s.barrier()";
    let mut operations = vec![BARRIER.to_owned()];
    for only_lds in ["", ", !mmra !1"] {
        let fences = atomicities(&ORDERINGS[1..]);
        operations.extend(fences.iter().map(|atomicity| format!("fence {atomicity}{only_lds}")));
        let fence = |ordering| format!("fence syncscope(\"workgroup\") {ordering}{only_lds}");
        operations.push([&fence("release"), BARRIER, &fence("acquire")].join("\n  "));
    }
    operations.into_iter().map(|operation| Case::new(Space::Global, operation)).collect()
}

/// Each field of `s_waitcnt` by itself, in the layouts before gfx11 and from it on.
pub fn explicit_waits() -> Vec<Case> {
    let wait = |counts| format!("call void @llvm.amdgcn.s.waitcnt(i32 {counts})");
    let counts = [0, 0x0f70, 0x0f71, 0xc07f, 0xc17f, 0x03f7, 0x07f7, 0xfc07, 0xfc17, 0xffff];
    counts.into_iter().map(|counts| Case::new(Space::Global, wait(counts))).collect()
}

/// Loads and stores that are volatile, nontemporal or both.
pub fn non_atomic_accesses() -> Vec<Case> {
    const NONTEMPORAL: &str = ", !nontemporal !0";
    let mut cases = Vec::new();
    for (volatile, hint) in [("volatile", ""), ("", NONTEMPORAL), ("volatile", NONTEMPORAL)] {
        for space in Space::ALL {
            let place = format!("{} %p, align 4{hint}", space.pointer());
            cases.push(Case::using(space, "i32", &format!("load {volatile} i32, {place}")));
            cases.push(Case::new(space, format!("store {volatile} i32 %int, {place}")));
        }
    }
    for (volatile, hint) in [(0, ""), (i32::MIN, ""), (0, NONTEMPORAL), (i32::MIN, NONTEMPORAL)] {
        for policy in [0, 1, 2, 3, 4, 5, 6, 16, 19].map(|bits| bits | volatile) {
            let place = format!("ptr addrspace(8) %buffer, i32 %int, i32 0, i32 {policy}){hint}");
            let load = format!("call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32({place}");
            let store =
                format!("call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %int, {place}");
            cases.extend([
                Case::using(Space::Buffer, "i32", &load),
                Case::new(Space::Buffer, store),
            ]);
        }
    }
    cases
}

pub fn strongest_load_and_store() -> [Case; 2] {
    const PLACE: &str = "ptr addrspace(1) %p seq_cst, align 4";
    [
        Case::using(Space::Global, "i32", &format!("load atomic i32, {PLACE}")),
        Case::new(Space::Global, format!("store atomic i32 %int, {PLACE}")),
    ]
}

/// Every atomic access of one space.
pub fn atomics(space: Space) -> Vec<Case> {
    let (pointer, mut cases) = (format!("{} %p", space.pointer()), Vec::new());
    for volatile in ["", "volatile"] {
        for atomicity in atomicities(&LOAD_ORDERINGS) {
            let load = format!("load atomic {volatile} i32, {pointer} {atomicity}, align 4");
            cases.push(Case::using(space, "i32", &load));
        }
        for atomicity in atomicities(&STORE_ORDERINGS) {
            let store = format!("store atomic {volatile} i32 %int, {pointer} {atomicity}, align 4");
            cases.push(Case::new(space, store));
        }
    }
    for atomicity in atomicities(&ORDERINGS) {
        let others = if atomicity.ends_with("seq_cst") { &OTHER_UPDATES[..] } else { &[] };
        let first = cases.len();
        // llc 22 aborts on these.
        let aborts = |update: &str| space == Space::Buffer && update.ends_with("_wrap");
        for update in MAIN_UPDATES.iter().chain(others).filter(|update| !aborts(update)) {
            let (ty, operand) =
                if update.starts_with('f') { ("float", "%float") } else { ("i32", "%int") };
            // The promise lets both compilers use the hardware's operation wherever there is one.
            let operation = format!(
                "atomicrmw {update} {pointer}, {ty} {operand} {atomicity}, align 4, \
                 !amdgpu.no.fine.grained.memory !2"
            );
            let unused = Case::new(space, format!("%unused = {operation}"));
            cases.push(Case { exchange: Some(first), ..Case::using(space, ty, &operation) });
            cases.push(Case { exchange: Some(first + 1), ..unused });
        }
    }
    for atomicity in atomicities(&ORDERINGS) {
        for on_failure in &LOAD_ORDERINGS[1..] {
            let exchange = format!("cmpxchg {pointer}, i32 0, i32 %int {atomicity} {on_failure}");
            let operation =
                format!("%pair = {exchange}\n  %result = extractvalue {{ i32, i1 }} %pair, 0");
            cases.push(Case { used_result: Some("i32"), ..Case::new(space, operation) });
            cases.push(Case::new(space, format!("%unused = {exchange}")));
        }
    }
    cases
}
