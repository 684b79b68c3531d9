//! What an instruction asks of the machine, whatever its operands hold.

use std::ops::Range;

use halfwave_machine_code::{
    Access, Cost, Counts, DelayAlu, Depctr, Event, Inst, Opcode, Operand, OperandType, Space,
    Target, Unit,
};

use super::figures::{Figures, Rate};
use crate::check::nop_slots;
use crate::program::Site;

/// The banks of RDNA's vector registers.
const REGISTER_BANKS: usize = 4;

/// A SIMD issues one instruction through each of these in a turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Port {
    Vector,
    Scalar,
    Vmem,
    Lds,
    Branch,
}

#[derive(Clone, Copy)]
pub(super) enum Work {
    /// It only takes its wave's time.
    Idle,
    Salu,
    Valu,
    /// It waits for the matrix pipe too.
    PackedF32,
    /// It runs on a unit of its own.
    Transcendental,
    Matrix {
        /// How long it keeps other vector instructions from issuing.
        blocks_valu: u32,
    },
    ScalarLoad,
    /// An access of LDS, or an exchange between lanes. [`Rate::busy`] is its time on the bus.
    Lds,
    Vmem {
        event: Event,
        /// Whether it counts as an access of LDS too.
        is_flat: bool,
        /// What it brings back for a whole wave.
        bytes: u32,
    },
    Wait(Counts),
    /// A wait until only so many vector results are outstanding.
    WaitForAlu(u8),
    Delay(DelayAlu),
    Priority(u8),
    Barrier {
        signals: bool,
        waits: bool,
    },
}

pub(super) struct Costs {
    pub work: Work,
    pub port: Option<Port>,
    pub rate: Rate,
    /// The cycles until its wave can issue again.
    pub issue: u32,
    pub reads: Box<[Range<u16>]>,
    /// Those that an ALU writes.
    pub writes: Box<[Range<u16>]>,
}

impl Costs {
    pub fn of(site: &Site, target: Target) -> Self {
        let figures = Figures::of(target);
        let mut this = Self {
            work: Work::Idle,
            port: None,
            rate: figures.salu,
            issue: figures.turn,
            reads: Box::default(),
            writes: Box::default(),
        };
        let Some(inst) = site.insts().next() else { return this };
        let registers = |spans: fn(&Inst, Target) -> _| {
            let spans = site.insts().flat_map(|inst| spans(inst, target));
            spans.map(|span: halfwave_machine_code::Span| span.indices()).map(narrow).collect()
        };
        let info = inst.opcode.info();
        this.reads = registers(Inst::reads);
        if matches!(info.unit, Unit::Valu | Unit::Salu) {
            this.writes = registers(Inst::writes);
        }
        match info.unit {
            Unit::Valu => this.vector(site, inst, target),
            Unit::Lds | Unit::Vmem => this.memory(inst, target),
            Unit::Smem => (this.work, this.port) = (Work::ScalarLoad, Some(Port::Scalar)),
            _ if info.awaits_counters => {
                this.work = Work::Wait(target.processor.counters.decode(inst))
            }
            _ if info.cost == Cost::Branch => this.port = Some(Port::Branch),
            _ => this.scalar(inst, target),
        }
        this
    }

    fn scalar(&mut self, inst: &Inst, target: Target) {
        let immediate = inst.mods.imm as u16;
        self.issue *= u32::from(nop_slots(inst, target).unwrap_or(1));
        self.work = match inst.opcode {
            Opcode::SDelayAlu => Work::Delay(DelayAlu::decode(immediate).unwrap_or_default()),
            Opcode::SWaitcntDepctr => Work::WaitForAlu(Depctr::decode(immediate).va_vdst),
            Opcode::SSetprio => Work::Priority(immediate as u8 & 3),
            Opcode::SBarrier => Work::Barrier { signals: true, waits: true },
            Opcode::SBarrierSignal => Work::Barrier { signals: true, waits: false },
            Opcode::SBarrierWait => Work::Barrier { signals: false, waits: true },
            opcode if opcode.info().unit == Unit::Salu => {
                self.port = Some(Port::Scalar);
                Work::Salu
            }
            _ => Work::Idle,
        };
    }

    fn vector(&mut self, site: &Site, inst: &Inst, target: Target) {
        let (figures, info) = (Figures::of(target), inst.opcode.info());
        self.port = Some(Port::Vector);
        if let Some((matrix, passes)) = info.matrix.zip(inst.passes(target)) {
            let busy = u32::from(passes) * figures.turn;
            let beside = figures
                .valu_beside_matrix
                .filter(|_| !figures.exclusive_matrices.contains(&matrix.class))
                .map(|cycles| if matrix.sparse { 2 * figures.turn } else { cycles });
            self.work = Work::Matrix { blocks_valu: beside.unwrap_or(busy).min(busy) };
            self.rate = Rate { busy, latency: busy };
            return;
        }
        let is_fma = matches!(inst.opcode, Opcode::VFmaF32 | Opcode::VFmacF32);
        self.rate = match info.cost {
            Cost::Multiply => figures.multiply,
            Cost::Transcendental => figures.transcendental,
            Cost::Double => figures.double,
            Cost::DoubleTranscendental if figures.double.busy > figures.transcendental.busy => {
                figures.double
            }
            Cost::DoubleTranscendental => figures.transcendental,
            _ if is_fma => Rate { latency: figures.fma_latency, ..figures.valu },
            _ => figures.valu,
        };
        self.work = match info.cost {
            Cost::Transcendental if target.processor.transcendental_unit => Work::Transcendental,
            _ if info.srcs[0].ty == OperandType::PackedF32 => Work::PackedF32,
            _ => Work::Valu,
        };
        if target.wave != target.processor.default_wave || crowds_a_bank(site, target) {
            let Rate { busy, latency } = self.rate;
            self.rate = Rate { busy: 2 * busy, latency: latency + busy };
        }
    }

    fn memory(&mut self, inst: &Inst, target: Target) {
        let (figures, info) = (Figures::of(target), inst.opcode.info());
        let access = info.memory.map_or(Access::load(4), |memory| memory.access);
        let bytes = u32::from(access.bytes());
        let halves = target.wave_size() / target.processor.default_wave.lanes();
        // RDNA sends the registers of an access one a cycle, and its wave waits for that.
        let sent =
            |registers: u32| if figures.turn == 1 { halves * registers } else { figures.turn };
        let data = if access.writes() { bytes.div_ceil(4) } else { 0 };
        if info.unit == Unit::Lds {
            let bus = if access.writes() { figures.lds.write_bus } else { figures.lds.read_bus };
            let parts =
                1 + u32::from(matches!(access, Access::Load2 { .. } | Access::Store2 { .. }));
            let busy = match access {
                Access::Store2 { .. } if bytes == 4 => bus.of(8),
                Access::Store2 { .. } => bus.of(16),
                _ => parts * bus.of(bytes),
            };
            let port = if figures.lds_and_vmem_share_port { Port::Vmem } else { Port::Lds };
            (self.work, self.port, self.issue) = (Work::Lds, Some(port), sent(1 + parts * data));
            self.rate = Rate { busy: halves * busy, latency: figures.lds.latency };
            return;
        }
        self.port = Some(Port::Vmem);
        let Some(memory) = info.memory else { return };
        let returns = info.loads_to_lds() || inst.dsts[0] != Operand::None;
        self.work = Work::Vmem {
            event: if returns { Event::Load } else { Event::Store },
            is_flat: memory.space == Space::Flat,
            bytes: bytes.next_multiple_of(4) * target.wave_size(),
        };
        self.rate.busy = halves * figures.vmem.path.of(bytes);
        self.issue = sent(u32::from(inst.src_dwords(0, target)).max(1) + data);
    }
}

fn narrow(range: Range<usize>) -> Range<u16> {
    range.start as u16..range.end as u16
}

/// Whether a VOPD pair reads three registers of one bank.
fn crowds_a_bank(site: &Site, target: Target) -> bool {
    let spans = site.insts().flat_map(|inst| inst.reads(target));
    let mut registers: Vec<_> =
        spans.map(|span| span.first).filter(|register| register.is_vector()).collect();
    registers.sort_unstable();
    registers.dedup();
    let in_bank = |bank| registers.iter().filter(|it| it.index() % REGISTER_BANKS == bank).count();
    site.insts().count() == 2 && (0..REGISTER_BANKS).any(|bank| in_bank(bank) > 2)
}
