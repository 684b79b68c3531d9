//! Large modules of LLVM IR, each of which strains a compiler in one way.
//!
//! Each has a kernel `stress(in, out)` on bf16 arrays. Work-item `i` reads from `in[i..i + 600]`
//! and writes `out[i]`. Values stay finite however long the computation, so results say something.

use std::fmt::Write;

pub const KERNEL: &str = "stress";
/// More values than 256 VGPRs hold in their halves.
pub const INPUTS: usize = 600;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Shape {
    /// One block of that many instructions, with few values live
    Chain,
    /// One block, with 600 values live
    Pressure,
    /// That many divergent if-else diamonds in a row
    Branches,
    /// That many divergent loops, one inside the other
    Nest,
    /// A divergent switch with that many cases
    Switch,
    /// The same, where each case falls into the next
    Fallthrough,
    /// A loop with that many divergent exits
    Exits,
    /// That many guarded loads and then as many guarded stores, with every value and guard live between
    Guarded,
    /// That many small kernels
    Functions,
}

impl Shape {
    pub fn small_size(self) -> usize {
        match self {
            Self::Chain | Self::Pressure => 10_000,
            Self::Nest => 100,
            Self::Guarded => 400,
            Self::Branches | Self::Switch | Self::Fallthrough | Self::Exits | Self::Functions => {
                1000
            }
        }
    }

    pub fn module(self, size: usize) -> String {
        let mut module =
            Module { text: "declare i32 @llvm.amdgcn.workitem.id.x()\n".into(), values: 0 };
        module.kernel(KERNEL, |module| match self {
            Self::Chain => module.straight_line(size, 8),
            Self::Pressure => module.straight_line(size, INPUTS.min(size / 8)),
            Self::Branches => module.diamonds(size),
            Self::Nest => module.nest(size),
            Self::Switch => module.switch(size),
            Self::Fallthrough => module.fallthrough(size),
            Self::Exits => module.exits(size),
            Self::Guarded => module.guarded(size),
            Self::Functions => module.straight_line(12, 2),
        });
        if let Self::Functions = self {
            (1..size).for_each(|n| {
                module.kernel(&format!("small{n}"), |module| module.straight_line(12, 2 + n % 3))
            });
        }
        module.text
    }
}

struct Module {
    text: String,
    values: usize,
}

/// Appends a line.
macro_rules! emit {
    ($module:expr, $($format:tt)*) => {
        writeln!($module.text, $($format)*).expect("a String takes any text")
    };
}

/// Appends an instruction, and gives its result's name.
macro_rules! value {
    ($module:expr, $($format:tt)*) => {{
        $module.values += 1;
        let name = format!("%v{}", $module.values);
        emit!($module, "  {name} = {}", format_args!($($format)*));
        name
    }};
}

impl Module {
    /// `body` gives the value to store.
    fn kernel(&mut self, name: &str, body: impl FnOnce(&mut Self) -> String) {
        emit!(
            self,
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %in, ptr addrspace(1) %out) {{\nentry:"
        );
        emit!(self, "  %id = call i32 @llvm.amdgcn.workitem.id.x()");
        emit!(self, "  %from = getelementptr inbounds bfloat, ptr addrspace(1) %in, i32 %id");
        emit!(self, "  %to = getelementptr inbounds bfloat, ptr addrspace(1) %out, i32 %id");
        let result = body(self);
        self.store(&result);
        emit!(self, "  ret void\n}}");
    }

    fn load(&mut self, index: usize) -> String {
        let address =
            value!(self, "getelementptr inbounds bfloat, ptr addrspace(1) %from, i32 {index}");
        value!(self, "load bfloat, ptr addrspace(1) {address}, align 2")
    }

    fn store(&mut self, value: &str) {
        emit!(self, "  store bfloat {value}, ptr addrspace(1) %to, align 2");
    }

    /// `b - a / 2`, which stays bounded when it is repeated on its own result.
    fn mix(&mut self, a: &str, b: &str) -> String {
        let half = value!(self, "fmul bfloat {a}, 0.5");
        value!(self, "fsub bfloat {b}, {half}")
    }

    fn straight_line(&mut self, instructions: usize, width: usize) -> String {
        let mut live: Vec<_> = (0..width).map(|index| self.load(index)).collect();
        let inputs = [live[0].clone(), live[1].clone()];
        for step in 0..instructions.saturating_sub(3 * width) / 3 {
            let (a, b) = (&live[step % width], &live[(step * 7 + 3) % width]);
            let sum = value!(self, "fadd bfloat {a}, {b}");
            let part = value!(self, "fmul bfloat {sum}, 0.375");
            live[step % width] = value!(self, "fsub bfloat {}, {part}", inputs[step / width % 2]);
        }
        live.into_iter().reduce(|a, b| value!(self, "fadd bfloat {a}, {b}")).unwrap_or_default()
    }

    /// One arm stores, so that a select cannot stand in for the branch.
    fn diamonds(&mut self, count: usize) -> String {
        let inputs = [0, 1, 2].map(|index| self.load(index));
        (0..count).fold(inputs[0].clone(), |current, n| {
            let below = value!(self, "fcmp olt bfloat {current}, {}", inputs[n % 3]);
            emit!(self, "  br i1 {below}, label %then{n}, label %else{n}\nthen{n}:");
            let then = self.mix(&current, &inputs[(n + 1) % 3]);
            self.store(&then);
            emit!(self, "  br label %join{n}\nelse{n}:");
            let otherwise = self.mix(&current, &inputs[(n + 2) % 3]);
            emit!(self, "  br label %join{n}\njoin{n}:");
            value!(self, "phi bfloat [ {then}, %then{n} ], [ {otherwise}, %else{n} ]")
        })
    }

    fn guarded(&mut self, count: usize) -> String {
        let (input, mut from, mut loaded) = (self.load(0), "entry".to_owned(), Vec::new());
        for n in 0..count {
            let key = value!(self, "mul i32 %id, {}", 2 * n + 1);
            let key = value!(self, "and i32 {key}, 255");
            let guard = value!(self, "icmp ult i32 {key}, 200");
            emit!(self, "  br i1 {guard}, label %load{n}, label %loaded{n}\nload{n}:");
            let address =
                value!(self, "getelementptr bfloat, ptr addrspace(1) %from, i32 {}", n % INPUTS);
            let value = value!(self, "load volatile bfloat, ptr addrspace(1) {address}, align 2");
            emit!(self, "  br label %loaded{n}\nloaded{n}:");
            let value = value!(self, "phi bfloat [ {value}, %load{n} ], [ {input}, %{from} ]");
            loaded.push((guard, value));
            from = format!("loaded{n}");
        }
        loaded.into_iter().enumerate().fold(input, |total, (n, (guard, value))| {
            let total = self.mix(&total, &value);
            emit!(self, "  br i1 {guard}, label %store{n}, label %stored{n}\nstore{n}:");
            emit!(self, "  store volatile bfloat {total}, ptr addrspace(1) %to, align 2");
            emit!(self, "  br label %stored{n}\nstored{n}:");
            total
        })
    }

    /// The loops share one count of turns, so the whole nest takes few.
    fn nest(&mut self, depth: usize) -> String {
        let input = self.load(0);
        let (mut value, mut turns, mut from) = (input.clone(), "0".to_owned(), "entry".to_owned());
        for n in 0..depth {
            emit!(self, "  br label %head{n}\nhead{n}:");
            let carried = value!(self, "phi bfloat [ {value}, %{from} ], [ %value{n}, %tail{n} ]");
            turns = value!(self, "phi i32 [ {turns}, %{from} ], [ %turns{n}, %tail{n} ]");
            (value, from) = (self.mix(&carried, &input), format!("head{n}"));
        }
        emit!(self, "  br label %tail{}", depth - 1);
        for n in (0..depth).rev() {
            emit!(
                self,
                "tail{n}:\n  %value{n} = fsub bfloat {input}, {value}\n  %turns{n} = add i32 {turns}, 1"
            );
            let again = value!(self, "icmp ult i32 %turns{n}, %id");
            let next = n.checked_sub(1).map_or("done".into(), |outer| format!("tail{outer}"));
            emit!(self, "  br i1 {again}, label %head{n}, label %{next}");
            (value, turns) = (format!("%value{n}"), format!("%turns{n}"));
        }
        emit!(self, "done:");
        value
    }

    /// Sends the work-items to blocks `case0` and up, spread over all of them, or else to `join`.
    fn dispatch(&mut self, cases: usize) {
        let key = value!(self, "mul i32 %id, {}", cases / 16 + 1);
        emit!(self, "  switch i32 {key}, label %join [");
        (0..cases).for_each(|n| emit!(self, "    i32 {}, label %case{n}", 2 * n));
        emit!(self, "  ]");
    }

    fn switch(&mut self, cases: usize) -> String {
        let input = self.load(0);
        self.dispatch(cases);
        let mut incoming = format!("[ {input}, %entry ]");
        for n in 0..cases {
            emit!(self, "case{n}:");
            let other = self.load(n % INPUTS);
            let result = self.mix(&input, &other);
            emit!(self, "  br label %join");
            incoming += &format!(", [ {result}, %case{n} ]");
        }
        emit!(self, "join:");
        value!(self, "phi bfloat {incoming}")
    }

    fn fallthrough(&mut self, cases: usize) -> String {
        let input = self.load(0);
        self.dispatch(cases);
        let mut incoming = format!("[ {input}, %entry ]");
        for n in 0..cases {
            emit!(self, "case{n}:");
            let carried = value!(self, "phi bfloat {incoming}");
            let other = self.load(n % INPUTS);
            let result = self.mix(&carried, &other);
            let next = if n + 1 < cases { format!("case{}", n + 1) } else { "join".into() };
            emit!(self, "  br label %{next}");
            incoming = format!("[ {input}, %entry ], [ {result}, %case{n} ]");
        }
        emit!(self, "join:");
        value!(self, "phi bfloat {incoming}")
    }

    /// Work-items leave by different exits in the first two turns. Each exit stores a value of its
    /// own and returns.
    fn exits(&mut self, count: usize) -> String {
        let input = self.load(0);
        let key = value!(self, "mul i32 %id, {}", count / 16 + 1);
        emit!(self, "  br label %test0\ntest0:");
        let left = value!(self, "phi i32 [ {key}, %entry ], [ %left, %test{count} ]");
        let carried = value!(self, "phi bfloat [ {input}, %entry ], [ %carried, %test{count} ]");
        for n in 0..count {
            let leaves = value!(self, "icmp eq i32 {left}, {n}");
            emit!(self, "  br i1 {leaves}, label %exit{n}, label %test{}\nexit{n}:", n + 1);
            let other = self.load(n % INPUTS);
            let result = self.mix(&carried, &other);
            self.store(&result);
            emit!(self, "  ret void\ntest{}:", n + 1);
        }
        emit!(self, "  %left = sub i32 {left}, {count}\n  %carried = fmul bfloat {carried}, 0.75");
        let again = value!(self, "icmp ult i32 %left, {count}");
        emit!(self, "  br i1 {again}, label %test0, label %done\ndone:");
        carried
    }
}
