//! The hostcall buffer, through which a wave asks the host for a service and waits for its answer.
//!
//! A wave pops a packet off the free stack, fills it, pushes it on the ready stack and rings the
//! doorbell, which ends in an interrupt. The layout is that of `hostcall_impl.cl` in AMD's device
//! libraries, and messages are those of `devhcmessages.cpp` in ROCm's clr.

use std::collections::HashMap;

use super::Printed;
use super::format::Arguments;
use crate::memory::{Global, little_endian};
use crate::runtime::put;
use crate::wave::active_lanes;
use crate::{Device, Fault};

/// Offsets in the one allocation: the buffer's fields, the doorbell's, and then the packets.
const HEADERS_POINTER: usize = 0;
const PAYLOADS_POINTER: usize = 8;
const DOORBELL_POINTER: usize = 16;
const FREE_STACK: usize = 24;
const READY_STACK: usize = 32;
const INDEX_MASK: usize = 40;
const DOORBELL: usize = 64;
const DOORBELL_MAILBOX_POINTER: usize = DOORBELL + 16;
const DOORBELL_EVENT: usize = DOORBELL + 24;
const MAILBOX: usize = 128;
const HEADERS: usize = 192;

/// Offsets in a packet's header, which starts with the link to the next packet.
const ACTIVE_LANES: usize = 8;
const SERVICE: usize = 16;
const CONTROL: usize = 20;
const HEADER_BYTES: usize = 24;

/// Each lane has a slot of eight words in a packet's payload.
const SLOT_BYTES: usize = 64;
const PAYLOAD_BYTES: usize = 64 * SLOT_BYTES;

/// What `m0` must hold for an interrupt to wake the host.
const EVENT: u32 = 0x2a;
const PRINTF_SERVICE: u64 = 2;

/// The first word of a slot describes a piece of a message, and the others hold it.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;
const LENGTH_SHIFT: u32 = 5;
const ID_SHIFT: u32 = 8;

const MAX_UNFINISHED_BYTES: usize = 64 << 20;

pub(super) struct Hostcalls {
    pub address: u64,
    /// A power of two.
    packets: usize,
    messages: Messages,
}

fn payloads(packets: usize) -> usize {
    (HEADERS + packets * HEADER_BYTES).next_multiple_of(SLOT_BYTES)
}

fn size(packets: usize) -> usize {
    payloads(packets) + packets * PAYLOAD_BYTES
}

impl Hostcalls {
    pub fn new(device: &mut Device<'_>, waves: usize) -> Self {
        // Packet 0 stands for the end of a stack.
        let packets = (waves + 1).next_power_of_two();
        let (address, bytes) = device.map_service(size(packets));
        for (field, to) in [
            (HEADERS_POINTER, HEADERS),
            (PAYLOADS_POINTER, payloads(packets)),
            (DOORBELL_POINTER, DOORBELL),
            (DOORBELL_MAILBOX_POINTER, MAILBOX),
        ] {
            put(bytes, field, 8, address + to as u64);
        }
        put(bytes, DOORBELL_EVENT, 4, EVENT.into());
        put(bytes, INDEX_MASK, 8, packets as u64 - 1);
        put(bytes, FREE_STACK, 8, packets as u64 - 1);
        for packet in 1..packets {
            put(bytes, HEADERS + packet * HEADER_BYTES, 8, packet as u64 - 1);
        }
        Self { address, packets, messages: Messages::default() }
    }

    /// Answers every packet on the ready stack, if `event` is the doorbell's.
    pub fn serve(
        &mut self,
        event: u32,
        global: &mut Global<'_>,
        printed: &mut Printed,
    ) -> Result<(), Fault> {
        if event != EVENT {
            return Ok(());
        }
        let bytes = global.overwrite(self.address, size(self.packets))?;
        let mut next = little_endian(&bytes[READY_STACK..][..8]);
        put(bytes, READY_STACK, 8, 0);
        while next != 0 {
            let packet = next as usize & (self.packets - 1);
            let header = HEADERS + packet * HEADER_BYTES;
            let [link, lanes, service, control] =
                [(0, 8), (ACTIVE_LANES, 8), (SERVICE, 4), (CONTROL, 4)]
                    .map(|(field, size)| little_endian(&bytes[header + field..][..size]));
            if control & 1 == 0 {
                return Err(Fault::Request("a packet on the ready stack is not marked as ready"));
            } else if service != PRINTF_SERVICE {
                return Err(Fault::Unsupported("a hostcall for anything but printing"));
            }
            for lane in active_lanes(lanes) {
                let slot = payloads(self.packets) + packet * PAYLOAD_BYTES + lane * SLOT_BYTES;
                let answer = self.messages.append(&bytes[slot..][..SLOT_BYTES], printed)?;
                put(bytes, slot, 8, answer);
            }
            put(bytes, header + CONTROL, 4, control & !1);
            next = link;
        }
        Ok(())
    }
}

/// The messages that have begun and not ended.
#[derive(Default)]
struct Messages {
    by_id: HashMap<u64, Vec<u8>>,
    last_id: u64,
    /// Their lengths, and a slot more for each.
    bytes: usize,
}

impl Messages {
    /// Takes a piece. Gives the descriptor for the next one, or after the last what `printf` returns.
    fn append(&mut self, slot: &[u8], printed: &mut Printed) -> Result<u64, Fault> {
        let (descriptor, words) = slot.split_at(8);
        let mut descriptor = little_endian(descriptor);
        if descriptor & BEGINS != 0 {
            self.last_id += 1;
            self.by_id.insert(self.last_id, Vec::new());
            self.bytes += SLOT_BYTES;
            descriptor = (descriptor % (1 << ID_SHIFT)) & !BEGINS | self.last_id << ID_SHIFT;
        }
        let id = descriptor >> ID_SHIFT;
        let mut message =
            self.by_id.remove(&id).ok_or(Fault::Request("the message has not begun"))?;
        let piece = &words[..8 * (descriptor >> LENGTH_SHIFT & 7) as usize];
        message.extend(piece);
        self.bytes += piece.len();
        if self.bytes > MAX_UNFINISHED_BYTES {
            return Err(Fault::Unsupported("over 64 MiB of unfinished messages"));
        } else if descriptor & ENDS == 0 {
            self.by_id.insert(id, message);
            return Ok(descriptor);
        }
        self.bytes -= SLOT_BYTES + message.len();
        // The first word picks the stream, and the format comes like a string argument.
        let mut arguments = Arguments::in_words(&message);
        match (arguments.number().map(little_endian), arguments.string()) {
            (Some(stream @ (0 | 1)), Some(format)) => {
                Ok(printed.print(stream == 1, format, arguments)? as u64)
            }
            _ => Ok(u64::MAX),
        }
    }
}
