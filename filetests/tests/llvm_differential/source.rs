//! Cuts a file of LLVM IR into its functions, by the layout that LLVM prints.

use std::fs;
use std::path::Path;

/// The variable that stands in for undefined global pointers.
pub const SINK: &str = "differential.sink";
pub const SINK_BYTES: usize = 256;

pub struct File {
    pub name: String,
    /// Everything but the function definitions.
    declarations: String,
    pub functions: Vec<Definition>,
}

pub struct Definition {
    pub name: String,
    pub text: String,
    /// Whether an undefined operand was given a value.
    pub amended: bool,
}

impl Definition {
    /// Many tests store what they compute through an undefined pointer, or branch on `undef`. Both
    /// compilers get a value there instead, so that there is a result to compare.
    fn amend(&mut self) {
        let sink = format!("ptr addrspace(1) @{SINK}");
        for (undefined, defined) in [
            ("ptr addrspace(1) undef", sink.as_str()),
            ("ptr addrspace(1) null", &sink),
            ("ptr addrspace(3) undef", "ptr addrspace(3) null"),
            ("br i1 undef", "br i1 false"),
            ("%arg, i64 undef", "%arg, i64 0"),
        ] {
            self.amended |= self.text.contains(undefined);
            self.text = self.text.replace(undefined, defined);
        }
    }

    pub fn header(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    pub fn is_shader(&self) -> bool {
        self.header().contains("amdgpu_ps")
    }

    pub fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.contains(word))
    }

    pub fn uses_sink(&self) -> bool {
        self.mentions(&[SINK])
    }

    /// Whether the results are `i1`s, of whose registers only bit 0 counts.
    pub fn returns_booleans(&self) -> bool {
        let result = self.header().split('@').next().unwrap_or_default().trim_end();
        result.ends_with(" i1") || result.ends_with(" i1>")
    }
}

impl File {
    /// Internal functions are exported, so that they can be called.
    pub fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap().replace("define internal ", "define hidden ");
        let (mut declarations, mut functions, mut inside) =
            (String::new(), Vec::<Definition>::new(), false);
        for line in text.split_inclusive('\n') {
            if line.starts_with("define ") {
                let name = line
                    .split_once('@')
                    .and_then(|(_, rest)| rest.split(['(', ' ']).next())
                    .unwrap();
                functions.push(Definition {
                    name: name.into(),
                    text: String::new(),
                    amended: false,
                });
                inside = true;
            }
            functions
                .last_mut()
                .filter(|_| inside)
                .map_or(&mut declarations, |function| &mut function.text)
                .push_str(line);
            inside &= line.trim() != "}";
        }
        functions.iter_mut().for_each(Definition::amend);
        let bytes: String =
            (0..SINK_BYTES).map(|index| format!("\\{:02x}", (index * 151 + 0x3b) as u8)).collect();
        declarations += &format!(
            "\n@{SINK} = protected addrspace(1) global [{SINK_BYTES} x i8] c\"{bytes}\", align 256\n"
        );
        Self { name: path.file_name().unwrap().to_str().unwrap().into(), declarations, functions }
    }

    /// A module of the functions that `keep` accepts.
    pub fn module(&self, keep: impl Fn(&Definition) -> bool) -> String {
        let kept = self.functions.iter().filter(|function| keep(function));
        kept.fold(self.declarations.clone(), |text, function| text + &function.text)
    }

    /// A module of one function and those that it reaches.
    pub fn module_of(&self, root: &Definition) -> String {
        let mut reached = vec![root];
        while let Some(callee) = self.functions.iter().find(|function| {
            let call = format!("@{}(", function.name);
            reached.iter().all(|other| other.name != function.name)
                && reached.iter().any(|caller| caller.text.contains(&call))
        }) {
            reached.push(callee);
        }
        self.module(|function| reached.iter().any(|other| other.name == function.name))
    }
}
