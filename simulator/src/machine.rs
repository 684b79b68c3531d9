//! What the simulator and a real GPU have in common.

use std::borrow::Cow;

use crate::{Device, Dispatch, Error, Printed, Profile, Stats, Warning};

/// Memory, and a loaded code object whose kernels can run on it.
pub trait Machine {
    /// Makes a buffer with these contents, and gives its address.
    fn allocate(&mut self, contents: &[u8]) -> Result<u64, Error>;

    /// Makes a buffer of `len` zero bytes.
    fn allocate_zeros(&mut self, len: usize) -> Result<u64, Error> {
        self.allocate(&vec![0; len])
    }

    /// Runs a kernel to its end. A real GPU counts nothing.
    fn dispatch(&mut self, dispatch: &Dispatch<'_>) -> Result<Stats, Error>;

    /// Reads part of a buffer.
    fn read(&self, address: u64, len: usize) -> Result<Cow<'_, [u8]>, Error>;

    /// What kernels have printed since this was last asked. A real GPU's runtime prints it itself.
    fn take_printed(&mut self) -> Printed {
        Printed::default()
    }

    /// Where the modelled cycles of the last dispatch went.
    fn take_profile(&mut self) -> Option<Profile> {
        None
    }

    /// The bugs that the simulator's sanitizer has found since this was last asked.
    fn take_warnings(&mut self) -> Vec<Warning> {
        Vec::new()
    }
}

impl Machine for Device<'_> {
    fn allocate(&mut self, contents: &[u8]) -> Result<u64, Error> {
        Ok(Device::allocate(self, contents))
    }

    fn allocate_zeros(&mut self, len: usize) -> Result<u64, Error> {
        Ok(Device::allocate_zeros(self, len))
    }

    fn dispatch(&mut self, dispatch: &Dispatch<'_>) -> Result<Stats, Error> {
        Device::dispatch(self, dispatch)
    }

    fn read(&self, address: u64, len: usize) -> Result<Cow<'_, [u8]>, Error> {
        Device::read(self, address, len).map(Cow::Borrowed)
    }

    fn take_printed(&mut self) -> Printed {
        Device::take_printed(self)
    }

    fn take_profile(&mut self) -> Option<Profile> {
        Device::take_profile(self)
    }

    fn take_warnings(&mut self) -> Vec<Warning> {
        Device::take_warnings(self)
    }
}
