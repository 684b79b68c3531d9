//! Loads to LDS that their wave has not waited for. Until it has, no wave may use their bytes.
//!
//! Which bytes those are depends on values, so the static checker can seldom tell.

use halfwave_machine_code::Waitcnt;

use crate::Fault;
use crate::wave::Wave;

/// `vmcnt` cannot count more, so a wave stalls until older accesses have completed.
const MOST_IN_FLIGHT: u8 = 63;

struct Arrival {
    wave: u32,
    /// Its place among the vector memory instructions of its wave.
    ticket: u64,
    /// The address of lane 0's dword.
    first: u64,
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
    pub fn expect(&mut self, wave: &Wave, first: u64) {
        self.wait(wave, MOST_IN_FLIGHT);
        self.0.push(Arrival {
            wave: wave.seat.wave,
            ticket: wave.vector_accesses,
            first,
            lanes: wave.exec(),
        });
    }

    #[inline]
    pub fn wait(&mut self, wave: &Wave, count: u8) {
        if count != Waitcnt::ANY {
            self.0.retain(|arrival| {
                arrival.wave != wave.seat.wave
                    || wave.vector_accesses - arrival.ticket < count.into()
            });
        }
    }

    pub fn check(&self, address: u64, size: usize) -> Result<(), Fault> {
        let covers = |arrival: &Arrival, byte: u64| {
            byte.checked_sub(arrival.first)
                .is_some_and(|offset| offset / 4 < 64 && arrival.lanes >> (offset / 4) & 1 != 0)
        };
        let mut bytes = (0..size as u64).map(|byte| address.wrapping_add(byte));
        match bytes.find(|&byte| self.0.iter().any(|arrival| covers(arrival, byte))) {
            Some(address) => Err(Fault::Unawaited { address }),
            None => Ok(()),
        }
    }
}
