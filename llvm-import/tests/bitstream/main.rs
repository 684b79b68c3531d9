//! Bitcode that is malformed or past a limit is refused, before it costs time or memory.

mod writer;

use halfwave_gpu_ir::ErrorKind::{self, Limit, Syntax, Unsupported};
use halfwave_llvm_import::import_bitcode;
use writer::Block;

const ATTRIBUTE_LISTS: u64 = 9;
const ATTRIBUTE_GROUPS: u64 = 10;
const CONSTANTS: u64 = 11;
const BODY: u64 = 12;
const METADATA: u64 = 15;
const TYPES: u64 = 17;

/// The numbers of the types of [`module`].
const WORD: u64 = 0;
const SIGNATURE: u64 = 1;

/// The code of `ret`, and the id of a block's first abbreviation.
const RETURN: u64 = 10;
const ABBREVIATED: u64 = 4;

fn empty() -> Block {
    Block::default()
}

fn versioned() -> Block {
    empty().record(1, &[2])
}

/// The types `i32` and `i32 ()`, and then `others`.
fn module(others: impl FnOnce(Block) -> Block) -> Block {
    versioned().block(TYPES, others(empty().record(7, &[32]).record(21, &[0, WORD])))
}

/// `define i32 @f()`, which is the value 0.
fn function(body: Block) -> Block {
    module(|types| types).record(8, &[0, 1, SIGNATURE, 0, 0, 0]).block(BODY, body)
}

/// A function that returns the last of some constants of `i32`, which are the values from 1 on.
fn returning(constants: impl FnOnce(Block) -> Block) -> Block {
    let constants = constants(empty().record(1, &[WORD]));
    function(empty().record(1, &[1]).block(CONSTANTS, constants).record(RETURN, &[1]))
}

/// The constant 7, and then `levels` expressions that each use the one before `uses` times.
fn expressions(levels: u64, uses: u64) -> Block {
    returning(|constants| {
        (1..=levels).fold(constants.record(4, &[14]), |constants, last| {
            constants.record(10, &[0, last, if uses == 2 { last } else { 1 }])
        })
    })
}

/// `block` with `count` records of `code` that have no fields.
fn repeated(block: Block, code: u64, count: u64) -> Block {
    (0..count).fold(block.abbreviation(1).literal(code), |block, _| block.entry(ABBREVIATED))
}

#[track_caller]
fn assert_refused(module: Block, kind: ErrorKind, cause: &str) {
    let error = import_bitcode(&module.file()).expect_err(cause);
    assert!(error.message().contains(cause), "{error}");
    assert_eq!((error.kind(), error.location()), (kind, None), "{error}");
}

#[test]
fn constants_nest_up_to_the_limit() {
    let module = import_bitcode(&expressions(64, 1).file()).unwrap();
    halfwave_gpu_ir::verify(&module).unwrap();
    assert_eq!(halfwave_gpu_ir::print(&module).matches("iadd").count(), 64);
    assert_refused(expressions(65, 1), Limit, "levels of nesting");
    assert_refused(returning(|constants| constants.record(10, &[0, 1, 1])), Limit, "nesting");
}

#[test]
fn shared_constants_count_at_each_use() {
    assert_refused(expressions(60, 2), Limit, "each use of a constant");
}

#[test]
fn a_small_file_cannot_repeat_a_long_signature() {
    let signature = [&[0, WORD][..], &[WORD; 4000]].concat();
    let body = empty().record(1, &[1]).record(RETURN, &[1]);
    let module = (0..1000).fold(module(|types| types.record(21, &signature)), |module, _| {
        module.record(8, &[0, 0, 2, 0, 0, 0]).block(BODY, body.clone())
    });
    let error = import_bitcode(&module.file()).unwrap_err();
    assert!(
        error.all().any(|error| error.message().contains("for bitcode of this size")),
        "{error}"
    );
}

#[test]
fn counts_that_the_file_cannot_hold() {
    let long_record = versioned().entry(3).variable(2, 6).variable(1 << 60, 6);
    assert_refused(long_record, Syntax, "longer than its block");
    assert_refused(function(empty().record(1, &[1 << 20])), Syntax, "number of blocks");
    let strings = empty().record(35, &[1000, 0]);
    assert_refused(versioned().block(METADATA, strings), Syntax, "strings do not fit");
    assert_refused(versioned().record(8, &[0, 2, 0, 0, 1, 0]), Syntax, "string table");
    let literals = (0..100).fold(versioned().abbreviation(100), |block, _| block.literal(2));
    assert_refused(literals.entry(ABBREVIATED), Syntax, "does not fit its bits");
    assert_refused(versioned().abbreviation(3).literal(2).array_of(0), Syntax, "an array");
}

#[test]
fn malformed_bodies() {
    let one_block = || empty().record(1, &[1]);
    assert_refused(function(one_block()), Syntax, "lacks some of its blocks");
    assert_refused(function(empty().record(15, &[])), Syntax, "in no block");
    assert_refused(function(one_block().record(11, &[1])), Syntax, "unknown block");
    assert_refused(function(one_block().record(RETURN, &[0, WORD])), Syntax, "never defined");
    assert_refused(function(one_block().entry(ABBREVIATED)), Syntax, "unknown abbreviation");
    let no_body = module(|types| types).record(8, &[0, 1, SIGNATURE, 0, 0, 0]);
    assert_refused(no_body, Syntax, "differ in number");
}

#[test]
fn a_body_that_nothing_reaches_is_not_read() {
    const INTERNAL: u64 = 3;
    let header = module(|types| types).record(8, &[0, 1, SIGNATURE, 0, 0, INTERNAL]);
    let module = import_bitcode(&header.block(BODY, empty().entry(ABBREVIATED)).file());
    assert!(module.unwrap().functions.is_empty());
}

#[test]
fn sizes() {
    let error = import_bitcode(&vec![0; (1 << 27) + 1]).unwrap_err();
    assert!(error.message().contains("bytes of bitcode"), "{error}");
    let abbreviations = (0..1025).fold(versioned(), |block, _| block.abbreviation(1).literal(2));
    assert_refused(abbreviations, Limit, "abbreviations for one block");
    assert_refused(versioned().abbreviation(257), Limit, "fields in an abbreviation");
    let length = (1 << 24) + 1;
    let array = versioned().abbreviation(3).literal(2).array_of(1).entry(ABBREVIATED);
    assert_refused(array.variable(length, 6).zeros(length as usize), Limit, "fields in a record");
    let strings = empty().record(35, &[(1 << 23) + 1, 0]);
    assert_refused(versioned().block(METADATA, strings), Limit, "metadata nodes");
}

#[test]
fn only_so_many_refusals_are_kept_for_later() {
    const FP128: u64 = 14;
    assert!(import_bitcode(&module(|types| repeated(types, FP128, 1 << 16)).file()).is_ok());
    assert_refused(module(|types| repeated(types, FP128, (1 << 16) + 1)), Unsupported, "fp128");
    let nest = |groups: Block, number| groups.record(3, &[number, 1, 0, 8]);
    let groups = (0..=1 << 16).fold(empty(), nest);
    assert_refused(versioned().block(ATTRIBUTE_GROUPS, groups), Unsupported, "nest");
}

#[test]
fn tables() {
    const TOO_MANY: u64 = (1 << 21) + 1;
    assert_refused(module(|types| repeated(types, 2, TOO_MANY)), Limit, "types and their members");
    let lists = repeated(empty(), 2, TOO_MANY);
    assert_refused(versioned().block(ATTRIBUTE_LISTS, lists), Limit, "entries in a table");
    let declaration = [8, 0, 0, SIGNATURE, 0, 1, 0];
    let module = declaration.into_iter().fold(versioned().abbreviation(7), Block::literal);
    let module = (0..=1 << 20).fold(module, |module, _| module.entry(ABBREVIATED));
    assert_refused(module, Limit, "definitions and declarations");
}
