//! What the runtime does for a running kernel: it prints.
//!
//! HIP's `printf` and `assert` make a [`hostcall`]. OpenCL's `printf` fills a [`buffer`] that is read
//! when the dispatch is over. Both end in [`format`](mod@format).

mod buffer;
mod float;
mod format;
mod hostcall;

use halfwave_machine_code::object::Hidden;

use self::buffer::PrintfBuffer;
use self::format::Arguments;
use self::hostcall::Hostcalls;
use crate::memory::Global;
use crate::{Device, Fault};

const MAX_PRINTED_BYTES: usize = 64 << 20;

/// What kernels have printed, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    /// The text of `printf`. Bytes that are not UTF-8 are replaced.
    pub stdout: String,
    /// That of failed assertions.
    pub stderr: String,
}

impl Printed {
    /// Prints one message, and gives its length.
    fn print(
        &mut self,
        to_stderr: bool,
        format: &[u8],
        arguments: Arguments<'_>,
    ) -> Result<usize, Fault> {
        let room = MAX_PRINTED_BYTES.saturating_sub(self.stdout.len() + self.stderr.len());
        let text = format::format(format, arguments, room)
            .ok_or(Fault::Unsupported("printing more than 64 MiB"))?;
        let stream = if to_stderr { &mut self.stderr } else { &mut self.stdout };
        stream.push_str(&String::from_utf8_lossy(&text));
        Ok(text.len())
    }
}

#[derive(Default)]
pub(crate) struct Host {
    pub printed: Printed,
    hostcalls: Option<Hostcalls>,
    buffer: Option<PrintfBuffer>,
}

impl Device<'_> {
    /// Maps the buffers that these arguments ask for. At most `waves` waves run at a time.
    pub(crate) fn open_services(&mut self, hidden: impl Iterator<Item = Hidden>, waves: usize) {
        for hidden in hidden {
            match hidden {
                Hidden::HostcallBuffer if self.host.hostcalls.is_none() => {
                    self.host.hostcalls = Some(Hostcalls::new(self, waves))
                }
                Hidden::PrintfBuffer if self.host.buffer.is_none() => {
                    self.host.buffer = Some(PrintfBuffer::new(self))
                }
                _ => {}
            }
        }
    }

    /// Makes a buffer of zeros, and gives its address and its bytes.
    fn map_service(&mut self, len: usize) -> (u64, &mut [u8]) {
        let address = self.allocate_zeros(len);
        (address, self.global.overwrite(address, len).expect("the buffer has just been made"))
    }
}

impl Host {
    pub fn hostcall_buffer(&self) -> u64 {
        self.hostcalls.as_ref().map_or(0, |hostcalls| hostcalls.address)
    }

    pub fn printf_buffer(&self) -> u64 {
        self.buffer.as_ref().map_or(0, |buffer| buffer.address)
    }

    /// Answers a wave that interrupts the host with this `event`.
    pub fn interrupt(&mut self, event: u32, global: &mut Global<'_>) -> Result<(), Fault> {
        self.hostcalls
            .as_mut()
            .map_or(Ok(()), |hostcalls| hostcalls.serve(event, global, &mut self.printed))
    }

    /// Prints what is in the `printf` buffer.
    pub fn flush(&mut self, global: &Global<'_>, formats: &[String]) -> Result<(), Fault> {
        self.buffer.take().map_or(Ok(()), |buffer| buffer.print(global, formats, &mut self.printed))
    }

    /// Forgets the buffers of a dispatch.
    pub fn close(&mut self) {
        (self.hostcalls, self.buffer) = (None, None);
    }
}
