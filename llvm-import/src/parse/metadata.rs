//! Metadata. Nodes are skipped as they come, and the few that matter are read at the end.

use super::attributes::leading_zeros;
use super::lexer::{Kind, Lexer, unescape};
use super::{Parser, decimal};
use crate::ast::{Datum, Op, Position};
use halfwave_gpu_ir::{Error, Facts, Flags, FunctionKind, Result};

/// What a node says, and of which instruction or function.
#[derive(Clone, Copy)]
pub enum Subject {
    Range(usize),
    Accuracy(usize),
    FencedSpaces(usize),
    WorkgroupSize(usize),
    /// The types or the qualifiers of an OpenCL kernel's arguments.
    ArgumentTypes,
    ModuleFlags,
    PrintfFormats,
    /// An argument's text, which goes at this index of the module's strings.
    Text(usize),
}

#[derive(Clone, Copy)]
pub enum Node {
    Numbered(u32),
    Inline(Position),
}

impl Parser<'_> {
    /// `!name = ...`
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let name = self.lex.take().text;
        self.lex.expect(b'=')?;
        self.lex.eat_word("distinct");
        if let Some(number) = decimal(name) {
            self.nodes.push((number, self.lex.token.position));
        } else if name == "llvm.module.flags" {
            self.read_later(Subject::ModuleFlags);
        } else if name == "llvm.printf.fmts" {
            self.read_later(Subject::PrintfFormats);
        }
        self.lex.expect_kind(Kind::Metadata, "metadata")?;
        self.skip_metadata_group()
    }

    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        let has_body = self.lex.is_followed_by(b'{') || self.lex.is_followed_by(b'(');
        let token = self.lex.expect_kind(Kind::Metadata, "metadata")?;
        if has_body {
            return self.skip_metadata_group();
        }
        if !token.quoted {
            self.mentions.node(token.text, token.position);
        }
        Ok(())
    }

    /// `!name !node` after an instruction that is not yet in the module.
    pub(super) fn attachment(&mut self, op: &mut Op, facts: &mut Facts) -> Result<()> {
        let index = self.module.instructions.len();
        match (self.lex.take().text, op) {
            ("dbg", _) => self.note_debug_location(self.scope.line),
            ("range", _) => self.read_later(Subject::Range(index)),
            ("fpmath", _) => self.read_later(Subject::Accuracy(index)),
            ("mmra", Op::Fence(_)) => self.read_later(Subject::FencedSpaces(index)),
            ("invariant.load", Op::Load(access)) => access.invariant = true,
            ("nontemporal", _) => facts.flags |= Flags::NONTEMPORAL,
            ("amdgpu.no.fine.grained.memory", _) => facts.flags |= Flags::COARSE_GRAINED,
            ("amdgpu.no.remote.memory", _) => facts.flags |= Flags::LOCAL_DEVICE,
            _ => {}
        }
        self.skip_metadata()
    }

    /// `!name !node` after the header of a function that is not yet in the module.
    pub(super) fn function_attachment(&mut self) -> Result<()> {
        // This ties a kernel to the handle through which other kernels enqueue it.
        if self.lex.token.text == "associated" {
            return Err(self.lex.unsupported("metadata"));
        }
        match self.lex.take().text {
            "dbg" => self.note_debug_location(self.scope.line),
            "reqd_work_group_size" => {
                self.read_later(Subject::WorkgroupSize(self.module.functions.len()));
            }
            "kernel_arg_base_type" | "kernel_arg_type_qual" => {
                self.read_later(Subject::ArgumentTypes);
            }
            _ => {}
        }
        self.skip_metadata()
    }

    /// The argument that is the text or node at the current token.
    pub(super) fn metadata_text(&mut self) -> Datum {
        let (token, index) = (self.lex.token, self.module.strings.len());
        if !token.quoted {
            self.read_later(Subject::Text(index));
        }
        self.module.strings.push(if token.quoted { unescape(token.text) } else { Vec::new() });
        Datum::Metadata(index as u32)
    }

    fn read_later(&mut self, subject: Subject) {
        let token = self.lex.token;
        let node = decimal(token.text).map_or(Node::Inline(token.position), Node::Numbered);
        self.attachments.push((subject, node));
    }

    /// Reads the nodes that matter.
    pub(super) fn apply_metadata(&mut self) -> Result<()> {
        for (subject, node) in std::mem::take(&mut self.attachments) {
            let is_read = self.enter(node).and_then(|()| self.apply_node(subject)).is_some();
            match subject {
                _ if is_read => {}
                // A promise is safe to drop, so one of an unknown form is.
                Subject::Range(_) | Subject::Accuracy(_) | Subject::FencedSpaces(_) => {}
                // The intrinsic refuses an argument that has no text.
                Subject::Text(_) => {}
                Subject::WorkgroupSize(_) => {
                    return Err(self
                        .lex
                        .error(Error::invalid("a workgroup's size is three numbers")));
                }
                Subject::ArgumentTypes => return Err(self.lex.unsupported("kind of argument")),
                Subject::ModuleFlags | Subject::PrintfFormats => {
                    return Err(self.lex.expected("a list of numbered nodes"));
                }
            }
        }
        Ok(())
    }

    /// Where the node of this number is, once the nodes are sorted.
    #[inline]
    pub(super) fn node(&self, number: u32) -> Option<Position> {
        // LLVM numbers them from 0, and leaves no gaps.
        let index = match self.nodes.get(number as usize) {
            Some(&(found, _)) if found == number => number as usize,
            _ => self.nodes.binary_search_by_key(&number, |node| node.0).ok()?,
        };
        Some(self.nodes[index].1)
    }

    /// Moves the lexer to the first item of `node`.
    fn enter(&mut self, node: Node) -> Option<()> {
        let position = match node {
            Node::Inline(position) => position,
            Node::Numbered(number) => self.node(number)?,
        };
        self.lex = Lexer::new(self.module.text, position);
        self.lex.advance();
        self.lex.eat(b'{').then_some(())
    }

    /// Reads the items of a node, or stops at one that it cannot take.
    fn apply_node(&mut self, subject: Subject) -> Option<()> {
        match subject {
            Subject::Range(index) => {
                let [low, high] = self.numbers()?.map(Datum::Bits);
                let instruction = &mut self.module.instructions[index];
                instruction.facts.leading_zeros = leading_zeros(instruction.ty, low, high);
            }
            Subject::Accuracy(index) => {
                let [ulps] = self.numbers()?.map(|bits| f32::from_bits(bits as u32));
                self.module.instructions[index].facts.ulp_tenths = (ulps * 10.0) as u8;
            }
            Subject::FencedSpaces(index) => {
                let words = [(); 3].map(|()| self.lex.take().text);
                if matches!(words, ["amdgpu-synchronize-as" | "amdgpu-as", _, "local"]) {
                    self.module.instructions[index].facts.flags |= Flags::LDS_ONLY;
                }
            }
            Subject::WorkgroupSize(index) => {
                let size = self.numbers()?.map(|extent| extent.try_into().unwrap_or(u32::MAX));
                if let FunctionKind::Kernel(kernel) = &mut self.module.functions[index].kind {
                    kernel.set_workgroup_size(size);
                }
            }
            Subject::ArgumentTypes => {
                while self.lex.token.kind == Kind::Metadata {
                    if is_runtime_object(self.lex.token.text) {
                        return None;
                    }
                    self.lex.advance();
                    self.lex.eat(b',');
                }
            }
            Subject::Text(index) => {
                let text =
                    Some(self.lex.take()).filter(|token| token.quoted && self.lex.is(b'}'))?;
                self.module.strings[index] = unescape(text.text);
            }
            Subject::ModuleFlags => self.for_each_node(Self::module_flag)?,
            Subject::PrintfFormats => self.for_each_node(|parser| {
                let format = Some(parser.lex.token).filter(|token| token.quoted);
                parser
                    .module
                    .printf_formats
                    .extend(format.map(|token| (token.text, token.position)));
            })?,
        }
        Some(())
    }

    /// Runs `read` at the first item of each node that the current one lists.
    fn for_each_node(&mut self, read: fn(&mut Self)) -> Option<()> {
        let mut list = self.lex.clone();
        while list.token.kind == Kind::Metadata {
            self.enter(Node::Numbered(decimal(list.take().text)?))?;
            read(self);
            list.eat(b',');
        }
        Some(())
    }

    /// `i32 BEHAVIOUR, !"NAME", i32 VALUE`
    fn module_flag(&mut self) {
        let [_, _, _, name, _, _, value] = [(); 7].map(|()| self.lex.take().text);
        if matches!(name, "amdhsa_code_object_version" | "amdgpu_code_object_version") {
            self.module.code_object_version = decimal(value);
        }
    }

    /// The rest of a node, if it is exactly `N` numbers.
    fn numbers<const N: usize>(&mut self) -> Option<[u64; N]> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            let ty = self.ty().ok()?;
            let Datum::Bits(bits) = self.value(ty).ok()?.datum else { return None };
            *number = bits;
            self.lex.eat(b',');
        }
        self.lex.is(b'}').then_some(numbers)
    }
}

/// Whether the runtime must be told that an argument of this OpenCL type or qualifier is no buffer.
fn is_runtime_object(name: &str) -> bool {
    let is_image = ["image1d_", "image2d_", "image3d_"].iter().any(|kind| name.starts_with(kind));
    is_image && name.ends_with("_t") || matches!(name, "sampler_t" | "queue_t" | "pipe")
}
