//! Compiles a file with a release of LLVM.

use halfwave_machine_code::Target;
use halfwave_simulator::Program;
use halfwave_test_support::Peer;
use halfwave_test_support::llvm::{Triple, link};

use crate::convention;
use crate::source::{Definition, File};

/// A module of the functions that `keep` accepts, which can all be called as ours are.
fn module(file: &File, keep: impl Fn(&Definition) -> bool, peer: Peer, target: Target) -> String {
    let text = file.module(&keep);
    if peer != Peer::Llvm22 || target.processor.alu16 {
        return text;
    }
    let kept = file.functions.iter().filter(|function| keep(function));
    let (names, packed): (Vec<_>, Vec<_>) =
        kept.filter_map(|it| Some((&it.name, convention::packed(it)?))).unzip();
    // Calls still go to the originals, which give up their names.
    let rename = |text: &str| {
        names.iter().fold(text.to_owned(), |text, name| {
            text.replace(&format!("@{name}("), &format!("@{name}.unpacked("))
        })
    };
    let parts = packed.iter().filter_map(|function| function.split_once('\n'));
    parts.fold(rename(&text), |text, (header, body)| text + header + "\n" + &rename(body))
}

/// A peer's code for one file on one target.
pub struct Compiled {
    compute: Program,
    /// The HSA triple refuses `amdgpu_ps`.
    shaders: Option<Program>,
}

impl Compiled {
    pub fn new(file: &File, peer: Peer, target: Target) -> Self {
        let compile = |shaders: bool| {
            let text = module(file, |function| function.is_shader() == shaders, peer, target);
            let triple = if shaders { Triple::Bare } else { Triple::Hsa };
            let fail = |error: &dyn std::error::Error| -> ! {
                panic!("{} with {peer} on {target}: {error}", file.name)
            };
            let linked = peer.object(&text, triple, target).and_then(|object| link(&object));
            Program::load_with(&linked.unwrap_or_else(|error| fail(&error)), Some(target.wave))
                .unwrap_or_else(|error| fail(&error))
        };
        let has_shaders = file.functions.iter().any(Definition::is_shader);
        Self { compute: compile(false), shaders: has_shaders.then(|| compile(true)) }
    }

    pub fn holding(&self, function: &Definition) -> &Program {
        self.shaders.as_ref().filter(|_| function.is_shader()).unwrap_or(&self.compute)
    }
}
