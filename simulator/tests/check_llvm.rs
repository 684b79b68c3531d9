//! The checker against LLVM: it is quiet on llc's code for the corpus, and notices when a wait or a
//! nop is deleted from that code wherever LLVM's own passes do.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use halfwave_machine_code::Target;
use halfwave_machine_code::object::CodeObject;
use halfwave_simulator::check::{Finding, Rule, check};
use halfwave_test_support::llvm::{Triple, assemble, llc, pipe_cached};
use halfwave_test_support::{Error, corpus, llvm_hazards, test_each_target};

/// How many deletions of each mnemonic are tried on each target.
const DELETIONS: usize = 150;

/// llc's assembly for each file of the corpus that it can compile for the target.
fn corpus_assembly(target: Target) -> Vec<String> {
    let compile = |source: PathBuf| {
        let triple = if source.ends_with("kernel.ll") { Triple::Hsa } else { Triple::Bare };
        match pipe_cached(llc(triple, target).arg("-filetype=asm"), fs::read(source).unwrap()) {
            Err(Error::Refused { .. }) => None,
            output => Some(String::from_utf8(output.unwrap()).unwrap()),
        }
    };
    let sources = corpus::sources(&[corpus::RUNNABLE, corpus::MODULES].concat());
    sources.into_iter().filter_map(compile).collect()
}

fn findings(assembly: &str, target: Target) -> Vec<Finding> {
    let triple = if assembly.contains(".amdgcn_target") { Triple::Hsa } else { Triple::Bare };
    let mut object = CodeObject::parse(&assemble(assembly, triple, target).unwrap()).unwrap();
    object.target.wave = target.wave;
    check(&object)
}

/// LLVM 22 still has the waits that later ones drop.
fn llc_avoids(finding: &Finding) -> bool {
    !finding.beyond_llvm || matches!(finding.rule, Rule::Wait | Rule::Drain)
}

/// The function of `text` that holds the line with this number, without that line.
fn function_without(text: &str, number: usize) -> String {
    let lines = Vec::from_iter(text.lines());
    let start =
        lines[..number].iter().rposition(|line| line.contains("-- Begin function")).unwrap();
    let rest = lines[number + 1..].iter().take_while(|line| !line.contains("-- End function"));
    lines[start..number].iter().chain(rest).flat_map(|&line| [line, "\n"]).collect()
}

fn compare_with_llvm(target: Target) {
    let files = corpus_assembly(target);
    assert!(files.len() > 80);

    let (known, beyond): (Vec<_>, Vec<_>) =
        files.iter().flat_map(|text| findings(text, target)).partition(llc_avoids);
    let mut by_rule = BTreeMap::new();
    beyond.iter().for_each(|finding| by_rule.entry(finding.rule).or_insert((0, finding)).0 += 1);
    by_rule.values().for_each(|(count, example)| println!("{target}: {count} like {example}"));
    assert!(
        known.is_empty(),
        "{}",
        known.iter().map(|finding| format!("{finding}\n")).collect::<String>()
    );

    let mut candidates: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for text in &files {
        for (number, line) in text.lines().enumerate() {
            let mnemonic = line.split_whitespace().next().unwrap_or_default();
            if mnemonic.starts_with("s_wait") || mnemonic.ends_with("_nop") {
                candidates.entry(mnemonic).or_default().push((text, number));
            }
        }
    }
    let (mut tried, mut caught, mut passed) = (0, 0, Vec::new());
    for &(text, number) in
        candidates.values().flat_map(|all| all.iter().step_by(all.len().div_ceil(DELETIONS)))
    {
        let mutant: String = text
            .lines()
            .enumerate()
            .flat_map(|(n, line)| [if n == number { "" } else { line }, "\n"])
            .collect();
        tried += 1;
        // LLVM is slow, and its verdict matters only where we say nothing.
        if findings(&mutant, target).iter().any(llc_avoids) {
            caught += 1;
            continue;
        }
        passed.push(function_without(text, number));
    }
    let verdicts = llvm_hazards(&passed, target).unwrap();
    let missed: String =
        verdicts.iter().filter_map(|all| Some(format!("{}\n", all.first()?))).collect();
    let misses = missed.lines().count();
    println!("{target}: of {tried} deletions we catch {caught}, and LLVM {misses} more\n{missed}");
    assert!(caught > 100 && 100 * misses <= 2 * (caught + misses));
}

test_each_target!(compare_with_llvm);
