//! Holds the cache bits, invalidations, write-backs and waits of every fence, atomic, volatile
//! access and nontemporal access against those of LLVM 22 and LLVM 24. Ours must be at least as
//! strong.

mod cases;
mod trace;

use std::error::Error;

use halfwave_filetests::simulate::build;
use halfwave_isa_amdgpu::Options;
use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::{CacheBits, Inst, Opcode, Target, Unit, decode_all, listing};
use halfwave_test_support::Peer;
use halfwave_test_support::llvm::{Triple, code_object, link};
use libtest_mimic::{Arguments, Failed, Trial};

use cases::{Case, Space};

const TARGETS: [&str; 11] = [
    "hawaii",
    "gfx900",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1030",
    "gfx1030:cumode+",
    "gfx1100",
    "gfx1100:cumode+",
    "gfx1201",
    "gfx1201:cumode+",
];
/// How many failures are shown with their code.
const SHOWN: usize = 2;

fn code_of(object: &CodeObject, index: usize) -> Result<Vec<Inst>, Box<dyn Error>> {
    let symbol = object.symbol(&cases::name(index)).ok_or("a function is missing")?;
    Ok(decode_all(object.bytes(symbol), object.target)?.into_iter().map(|it| it.1).collect())
}

/// The peer's code that a case is held against.
///
/// A compare-and-swap loop also waits for the values that it computes with, so those waits would
/// be taken for the memory model's. That model does not depend on the operation, so the peer's
/// exchange stands in for its loop.
fn reference(object: &CodeObject, case: &Case, index: usize) -> Result<Vec<Inst>, Box<dyn Error>> {
    let code = code_of(object, index)?;
    let loops = code.iter().any(|inst| inst.opcode == Opcode::SCbranchExecnz);
    case.exchange.filter(|_| loops).map_or(Ok(code), |exchange| code_of(object, exchange))
}

/// Compares our code for `target` with the peers' for the target id `theirs`.
fn hold_against_peers(cases: &[Case], target: Target, theirs: &str) -> Result<(), Failed> {
    let text = cases::module(cases);
    let options = Options { validate: true, threads: 1, ..Options::default() };
    let program = build(halfwave_llvm_import::import(&text)?, target, options)?;
    let mut failures = Vec::new();
    for peer in Peer::ALL {
        let object = CodeObject::parse(&link(&peer.object(&text, Triple::Hsa, theirs)?)?)?;
        for (index, case) in cases.iter().enumerate() {
            let code = [code_of(program.code_object(), index)?, reference(&object, case, index)?];
            let [ours, theirs] = code.each_ref().map(|it| trace::events(it, case.space, target));
            let Err(weakness) = trace::compare(&ours, &theirs, target) else { continue };
            let mut failure = format!("beside {peer}, {weakness}: {}", case.operation);
            if failures.len() < SHOWN {
                let [ours, theirs] = code.map(|code| listing(&code, target));
                failure += &format!("\nours:\n{ours}\ntheirs:\n{theirs}");
            }
            failures.push(failure);
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

/// The comparison must miss no wait, cache operation or cache bit that LLVM's code loses.
fn weaker_code_is_noticed(target: Target) -> Result<(), Failed> {
    let cases = cases::strongest_load_and_store();
    let object = CodeObject::parse(&code_object(cases::module(&cases), target)?)?;
    let mut tried = 0;
    for (index, case) in cases.iter().enumerate() {
        let code = code_of(&object, index)?;
        let events = |code: &[Inst]| trace::events(code, case.space, target);
        for at in trace::between_probes(&code) {
            let mut weaker = code.clone();
            let info = code[at].opcode.info();
            if code[at].mods.cache != CacheBits::default() {
                weaker[at].mods.cache = CacheBits::default();
            } else if trace::is_wait(&code[at]) || info.unit == Unit::Vmem {
                weaker.remove(at);
            } else {
                continue;
            }
            if trace::compare(&events(&weaker), &events(&code), target).is_ok() {
                return Err(format!("this passes:\n{}", listing(&weaker, target)).into());
            }
            tried += 1;
        }
    }
    if tried > cases.len() { Ok(()) } else { Err("there was nothing to weaken".into()) }
}

fn main() -> Result<std::process::ExitCode, Box<dyn Error>> {
    type Group = (&'static str, fn() -> Vec<Case>);
    let groups: [Group; 8] = [
        ("fences", cases::fences),
        ("explicit_waits", cases::explicit_waits),
        ("non_atomic", cases::non_atomic_accesses),
        ("flat_atomics", || cases::atomics(Space::Flat)),
        ("global_atomics", || cases::atomics(Space::Global)),
        ("lds_atomics", || cases::atomics(Space::Lds)),
        ("buffer_atomics", || cases::atomics(Space::Buffer)),
        ("private_atomics", || cases::atomics(Space::Private)),
    ];
    let mut trials = Vec::from(Target::PRIMARY.map(|target| {
        let name = format!("weaker_code_is_noticed::{}", target.full_name());
        Trial::test(name, move || weaker_code_is_noticed(target))
    }));
    for (group, cases) in groups {
        for id in TARGETS {
            let target: Target = id.parse()?;
            // LLVM refuses the intrinsic there.
            if group == "explicit_waits" && !target.has(Opcode::SWaitcnt) {
                continue;
            }
            let test = move || hold_against_peers(&cases(), target, id);
            trials.push(Trial::test(format!("{group}::{id}"), test));
        }
        // A kernel in CU mode may call a function that was compiled for WGP mode.
        let test = move || hold_against_peers(&cases(), Target::GFX1100, "gfx1100:cumode+");
        trials.push(Trial::test(format!("{group}::gfx1100_called_in_cu_mode"), test));
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
