//! The command, as a shell uses it.

use std::process::Command;

#[test]
fn a_reader_that_stops_early_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_halfwave-benches"));
    command.args(["--no-llc", "--no-cycles", "--target", "gfx1100", "--show", "row_norms"]);
    assert!(command.stdout(writer).status().unwrap().success());
}
