//! What a [`Program`] must obey to be written, and the errors of writing one.

use std::collections::HashSet;

use super::metadata::descriptor_symbol;
use super::{Alias, Argument, Data, Function, Kernel, MAX_IMAGE_BYTES, Program, Referent};
use crate::{EncodeError, Processor, Target};

/// Why a program cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    /// An instruction does not fit its form.
    #[error("in {function:?}: {source}")]
    Encode {
        /// The function's name.
        function: String,
        /// What is wrong.
        source: Box<EncodeError>,
    },
    /// A function or a piece of data is not well formed.
    #[error("{symbol:?} has {fault}")]
    Malformed {
        /// Its name.
        symbol: String,
        /// What is wrong.
        fault: &'static str,
    },
    /// Two symbols have one name.
    #[error("symbol {0:?} is defined twice")]
    Duplicate(String),
    /// The loaded image would be too large.
    #[error("the code object would take more than {MAX_IMAGE_BYTES} bytes")]
    TooLarge,
}

pub(super) fn malformed(symbol: &str, fault: &'static str) -> WriteError {
    WriteError::Malformed { symbol: symbol.into(), fault }
}

fn alignment_fault(alignment: u32) -> Option<&'static str> {
    (!alignment.is_power_of_two() || alignment > Data::MAX_ALIGNMENT)
        .then_some("an alignment that is not a power of two up to 256")
}

impl Kernel {
    fn fault(&self, target: Target) -> Option<&'static str> {
        let outside = |a: &Argument| {
            u64::from(a.offset) + u64::from(a.size) > self.descriptor.kernarg_bytes.into()
        };
        if !(1..=Processor::MAX_WORKGROUP_SIZE).contains(&self.max_workgroup_size) {
            Some("a workgroup size that cannot be launched")
        } else if self.arguments.iter().any(outside) {
            Some("an argument outside its argument segment")
        } else {
            self.descriptor.fault(target)
        }
    }
}

impl Program {
    /// Checks the names, kernels, references, data and aliases.
    pub(super) fn verify(&self) -> Result<(), WriteError> {
        self.check_names()?;
        let functions = self.functions.iter().map(|f| (&f.name, self.function_fault(f)));
        let data = self.data.iter().map(|data| (&data.name, self.data_fault(data)));
        let aliases = self.aliases.iter().map(|alias| (&alias.name, self.alias_fault(alias)));
        let mut faults = functions.chain(data).chain(aliases);
        let first = faults.find_map(|(name, fault)| Some(malformed(name, fault?)));
        first.map_or(Ok(()), Err)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.functions
            .iter()
            .map(|f| f.name.as_str())
            .chain(self.data.iter().map(|data| data.name.as_str()))
            .chain(self.aliases.iter().map(|alias| alias.name.as_str()))
    }

    fn check_names(&self) -> Result<(), WriteError> {
        let mut names = HashSet::with_capacity(self.functions.len() + self.data.len());
        for name in self.names() {
            if name.is_empty() || name.contains('\0') {
                return Err(malformed(name, "a name that is empty or holds a NUL"));
            }
            if !names.insert(name) {
                return Err(WriteError::Duplicate(name.into()));
            }
        }
        let kernels = self.functions.iter().filter(|function| function.kernel.is_some());
        let clash = kernels
            .map(|kernel| descriptor_symbol(&kernel.name))
            .find(|name| names.contains(name.as_str()));
        clash.map_or(Ok(()), |name| Err(WriteError::Duplicate(name)))
    }

    fn defines(&self, referent: Referent) -> bool {
        match referent {
            Referent::Function(index) => (index as usize) < self.functions.len(),
            Referent::Data(index) => (index as usize) < self.data.len(),
            Referent::Inst(_) => false,
        }
    }

    fn function_fault(&self, function: &Function) -> Option<&'static str> {
        let resolves = |referent| matches!(referent, Referent::Inst(_)) || self.defines(referent);
        if !function.references.iter().all(|reference| resolves(reference.referent)) {
            return Some("a reference to nothing");
        }
        alignment_fault(function.alignment).or_else(|| function.kernel.as_ref()?.fault(self.target))
    }

    fn alias_fault(&self, alias: &Alias) -> Option<&'static str> {
        let is_inside = match (alias.referent, &alias.part) {
            (referent, _) if !self.defines(referent) => false,
            (Referent::Data(index), Some(part)) => {
                part.start <= part.end && part.end <= self.data[index as usize].size
            }
            (_, part) => part.is_none(),
        };
        (!is_inside).then_some("a place that is no function, and lies in no data")
    }

    fn data_fault(&self, data: &Data) -> Option<&'static str> {
        let mut pointers: Vec<_> = data.pointers.iter().map(|pointer| pointer.offset).collect();
        pointers.sort_unstable();
        pointers.push(data.size);
        if let Some(fault) = alignment_fault(data.alignment) {
            Some(fault)
        } else if data.bytes.len() as u64 > data.size {
            Some("more initial bytes than its size")
        } else if pointers.windows(2).any(|pair| pair[0].saturating_add(8) > pair[1]) {
            Some("a pointer that overlaps another or its end")
        } else if !data.pointers.iter().all(|pointer| self.defines(pointer.referent)) {
            Some("a pointer to nothing")
        } else {
            None
        }
    }
}
