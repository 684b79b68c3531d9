//! Convergence tokens are taken where they say what halfwave's waves do anyway.

use crate::{assert_refused, import};
use halfwave_gpu_ir::ErrorKind::{Invalid, Unsupported};

/// Two nested loops, with a ballot under `token` in the block `place`, after `mark`.
fn loops(place: &str, token: &str, mark: &str) -> String {
    let text = r#"define void @f(i1 %c) convergent {
        entry:
          %start = call token @llvm.experimental.convergence.entry()
          br label %outer
        outer:
          %round = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %start) ]
          br label %inner
        inner:
          %turn = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %round) ]
          %anchor = call token @llvm.experimental.convergence.anchor()
          br i1 %c, label %body, label %latch
        body:
          br label %inner
        latch:
          br i1 %c, label %outer, label %exit
        exit:
          ret void
        }"#;
    let ballot =
        format!(r#"call i64 @llvm.amdgcn.ballot(i1 %c) [ "convergencectrl"(token {token}) ]"#);
    text.replace(&format!("{place}:"), &format!("{place}:\n{mark}{ballot}"))
}

#[test]
fn a_token_serves_its_own_loop() {
    for (place, token) in
        [("body", "%turn"), ("body", "%anchor"), ("latch", "%round"), ("exit", "%start")]
    {
        assert_eq!(import(&loops(place, token, "")).functions.len(), 1);
    }
}

#[test]
fn a_token_of_another_loop_is_refused() {
    for (place, token) in
        [("latch", "%turn"), ("exit", "%anchor"), ("exit", "%round"), ("body", "%start")]
    {
        assert_refused(&loops(place, token, "^"), Unsupported, "another loop");
    }
    assert_refused(&loops("outer", "%turn", "^"), Invalid, "before its use");
    assert_refused(&loops("exit", "none", "^"), Invalid, "constant");
}

#[test]
fn a_loop_of_several_entries_has_no_turns_to_count() {
    let text = r#"define void @f(i1 %c) convergent {
          br i1 %c, label %a, label %b
        a:
          %anchor = call token @llvm.experimental.convergence.anchor()
          br i1 %c, label %b, label %exit
        b:
          br label %a
        exit:
          ^call i64 @llvm.amdgcn.ballot(i1 %c) [ "convergencectrl"(token %anchor) ]
          ret void
        }"#;
    assert_refused(text, Unsupported, "several entries");
}
