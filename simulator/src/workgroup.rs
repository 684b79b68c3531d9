//! Runs the waves of one workgroup, in turns, until all have ended.

use halfwave_machine_code::Unit;

use crate::action::Action;
use crate::float::approximate::Accuracy;
use crate::host::Host;
use crate::memory::Memories;
use crate::sanitize::Sanitizer;
use crate::timing::Recorder;
use crate::vector::datapath::Datapath;
use crate::wave::{ScalarRegister, Wave};
use crate::{Error, Fault, Options, Program, Stats, hardware};

/// The instructions in a turn. Turns let one wave spin until another has written something.
const TURN: u64 = 4096;
/// The bit of m0 that makes an interrupt abort the queue.
const QUEUE_ABORT: u32 = 1 << 10;
/// Where a called function returns to. No code lies there.
pub(crate) const RETURN_ADDRESS: u64 = 0x1_2345_6780;

/// The ways in which a wave's outermost code may finish.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    /// By `s_endpgm`.
    Kernel,
    /// By a jump to [`RETURN_ADDRESS`].
    Function,
    /// By `s_endpgm`, or by running off its end.
    Shader,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    AtBarrier,
    Ended,
    Trapped,
}

pub(crate) struct Workgroup<'a, 'p> {
    pub program: &'p Program,
    pub options: Options,
    pub id: [u32; 3],
    pub exit: Exit,
    pub memories: Memories<'a, 'p>,
    pub host: &'a mut Host,
    pub time: &'a mut u64,
    pub stats: &'a mut Stats,
    pub recorder: Option<&'a mut Recorder>,
    pub sanitizer: Option<&'a mut Sanitizer<'p>>,
}

impl Workgroup<'_, '_> {
    pub fn run(&mut self, waves: &mut [Wave]) -> Result<(), Error> {
        let Options { seed, perturb, .. } = self.options;
        let target = self.program.target();
        let mut datapath = Datapath::new(Accuracy(perturb.then_some(seed)), target);
        self.recorder = self.recorder.take().and_then(|recorder| recorder.begin(waves.len()));
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.begin_workgroup(self.id, waves.len());
        }
        let mut states = vec![State::Running; waves.len()];
        while states.iter().any(|&state| state != State::Ended) {
            // The seed picks the direction, so that a missing barrier shows either way.
            for turn in 0..waves.len() {
                let index = if seed & 1 == 0 { turn } else { waves.len() - 1 - turn };
                if states[index] != State::Running {
                    continue;
                }
                let wave = &mut waves[index];
                let outcome = self.take_turn(wave, &mut datapath, index);
                let at = || self.program.locate(wave.pc, self.id, index);
                states[index] = match outcome {
                    Ok(State::Trapped) => return Err(Error::Trap(at())),
                    Err(fault) => return Err(Error::Fault { fault, at: at() }),
                    Ok(state) => state,
                };
            }
            if !states.contains(&State::Running) {
                if let Some(sanitizer) = &mut self.sanitizer {
                    sanitizer.barrier(waves, |index| states[index] == State::AtBarrier);
                }
                let waiting = states.iter_mut().filter(|state| **state == State::AtBarrier);
                waiting.for_each(|state| *state = State::Running);
            }
        }
        self.stats.waves += waves.len() as u64;
        self.stats.instructions += waves.iter().map(|wave| wave.steps).sum::<u64>();
        Ok(())
    }

    /// On a fault or a trap, the wave is left at the instruction that caused it.
    fn take_turn(
        &mut self,
        wave: &mut Wave,
        datapath: &mut Datapath,
        index: usize,
    ) -> Result<State, Fault> {
        let (program, limit) = (self.program, self.options.step_limit);
        if wave.steps >= limit {
            return Err(Fault::EndlessLoop { limit });
        }
        for _ in 0..TURN.min(limit - wave.steps) {
            let operation = &program.operations[wave.pc];
            wave.granted.cover(operation.needs)?;
            match operation.unit {
                Unit::Valu => self.stats.valu += 1,
                Unit::Salu => self.stats.salu += 1,
                Unit::Smem | Unit::Lds => self.stats.memory += 1,
                Unit::Vmem => {
                    self.stats.memory += 1;
                    wave.vector_accesses += 1;
                }
                Unit::Control => {}
            }
            if operation.lane_operations > 0 {
                self.stats.lane_operations +=
                    u64::from(operation.lane_operations) * u64::from(wave.exec().count_ones());
            }

            let mut jump = None;
            let mut state = State::Running;
            match operation.action {
                Action::Branch { flag, taken_if, to } => {
                    jump = (wave.uniform(flag) == taken_if).then_some(to)
                }
                Action::Jump { to, link, next } => {
                    let address = wave.uniform(to);
                    if address == RETURN_ADDRESS && self.exit == Exit::Function {
                        state = State::Ended;
                    } else {
                        jump =
                            Some(program.operation_at(address).ok_or(Fault::BadJump { address })?);
                    }
                    wave.set_pair(link, next);
                }
                Action::Barrier { signals, waits } => {
                    if signals == wave.signalled {
                        return Err(Fault::Unsupported(
                            "a barrier whose signals and waits do not alternate",
                        ));
                    }
                    wave.signalled = !waits;
                    state = if waits { State::AtBarrier } else { state };
                }
                Action::End if self.exit == Exit::Function => return Err(Fault::NoReturn),
                Action::End => {
                    self.memories.arrivals.wait(wave, 0);
                    state = State::Ended;
                }
                Action::OffEnd if self.exit == Exit::Shader => return Ok(State::Ended),
                Action::Trap { ignorable } if !(ignorable && self.options.perturb) => {
                    return Ok(State::Trapped);
                }
                Action::Interrupt if wave.dword(ScalarRegister::M0) & QUEUE_ABORT != 0 => {
                    return Ok(State::Trapped);
                }
                ref action => self.execute(action, wave, datapath)?,
            }
            if let Some(recorder) = &mut self.recorder {
                recorder.push(index, wave.pc);
            }
            wave.pc = jump.unwrap_or(wave.pc + 1);
            wave.steps += 1;
            *self.time += 1;
            if state != State::Running {
                return Ok(state);
            }
        }
        Ok(State::Running)
    }

    /// Executes what does not change the flow of control.
    #[inline]
    fn execute(
        &mut self,
        action: &Action,
        wave: &mut Wave,
        datapath: &mut Datapath,
    ) -> Result<(), Fault> {
        match action {
            Action::Lanewise(parts) => datapath.execute(parts, wave)?,
            Action::Scalar(operation) => operation.execute(wave),
            Action::Access(access) => {
                if let Some(recorder) = &mut self.recorder {
                    recorder.locate(access, wave);
                }
                if let Some(sanitizer) = &mut self.sanitizer {
                    sanitizer.access(access, wave, &mut self.memories);
                }
                access.execute(wave, &mut self.memories)?
            }
            Action::Count(counter) => counter.execute(wave, &mut self.memories.lds)?,
            Action::ScalarLoad(load) => {
                if let Some(sanitizer) = &mut self.sanitizer {
                    sanitizer.scalar_load(load, wave);
                }
                load.execute(wave, self.memories.global)?
            }
            Action::InvalidateScalarCache => self.memories.global.invalidate_scalar_cache(),
            Action::CrossLane(operation) => operation.execute(wave),
            Action::UniformFloat(part, to) => datapath.execute_uniform(part, *to, wave),
            Action::Conversion(conversion) => conversion.execute(wave),
            Action::Matrix(product) => product.execute(wave),
            Action::Relative(relative) => relative.execute(wave)?,
            Action::GetRegister { field, to } => {
                wave.set_dword(*to, hardware::get(*field, wave, *self.time, self.program.target())?)
            }
            Action::SetRegister { field, from } => {
                hardware::set(*field, wave.uniform(*from) as u32, wave, self.program.target())?
            }
            Action::ReadClock(to) => _ = to.write(*self.time, wave),
            Action::AwaitVector(count) => self.memories.arrivals.wait(wave, *count),
            Action::Interrupt => {
                self.host.interrupt(wave.dword(ScalarRegister::M0), self.memories.global)?
            }
            Action::Indexing(setting) => {
                wave.indexing = setting.is_some();
                if let Some((index, operands)) = *setting {
                    let kept = wave.dword(ScalarRegister::M0) & !0xf0ff;
                    wave.set_dword(
                        ScalarRegister::M0,
                        kept | u32::from(operands) << 12 | wave.uniform(index) as u32 & 0xff,
                    );
                }
            }
            Action::Disputed(readings) => {
                self.execute(&readings[usize::from(self.options.takes_rival())], wave, datapath)?;
            }
            Action::OffEnd => return Err(Fault::RanOffEnd),
            Action::Invalid(fault) => return Err(fault.clone()),
            Action::Nothing
            | Action::Branch { .. }
            | Action::Jump { .. }
            | Action::Barrier { .. }
            | Action::End
            | Action::Trap { .. } => {}
        }
        Ok(())
    }
}
