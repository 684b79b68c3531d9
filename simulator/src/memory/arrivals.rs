//! Loads to LDS that their wave has not waited for. Until it has, no wave may use their bytes.
//!
//! Which bytes those are depends on values, so the static checker can seldom tell.

use halfwave_machine_code::Counts;

use crate::Fault;
use crate::wave::Wave;

/// `vmcnt` cannot count more, so a wave stalls until older accesses have completed.
const MOST_IN_FLIGHT: u8 = 63;

struct Arrival {
    wave: u32,
    /// Its place among the vector memory instructions of its wave.
    ticket: u64,
    /// The address of lane 0's data.
    first: u64,
    /// The bytes from one lane's to the next.
    stride: u64,
    lanes: u64,
}

#[derive(Default)]
pub(crate) struct Arrivals(Vec<Arrival>);

impl Arrivals {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Notes the load that `wave` is executing.
    pub fn expect(&mut self, wave: &Wave, first: u64, stride: u64) {
        self.wait(wave, MOST_IN_FLIGHT);
        self.0.push(Arrival {
            wave: wave.seat.wave,
            ticket: wave.vector_accesses,
            first,
            stride,
            lanes: wave.exec(),
        });
    }

    #[inline]
    pub fn wait(&mut self, wave: &Wave, count: u8) {
        if count != Counts::ANY {
            self.0.retain(|arrival| {
                arrival.wave != wave.seat.wave
                    || wave.vector_accesses - arrival.ticket < count.into()
            });
        }
    }

    pub fn check(&self, address: u64, size: usize) -> Result<(), Fault> {
        let end = address.saturating_add(size as u64);
        let first_covered = |arrival: &Arrival| {
            let mut bytes =
                address.max(arrival.first)..end.min(arrival.first + 64 * arrival.stride);
            bytes.find(|byte| arrival.lanes >> ((byte - arrival.first) / arrival.stride) & 1 != 0)
        };
        match self.0.iter().find_map(first_covered) {
            Some(address) => Err(Fault::Unawaited { address }),
            None => Ok(()),
        }
    }
}
