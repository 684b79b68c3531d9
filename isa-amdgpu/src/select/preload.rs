//! The kernel arguments that arrive in user SGPRs.

use super::Selector;
use crate::mir::{Class, Operand, Role};
use halfwave_gpu_ir::ParamKind;
use halfwave_machine_code::ScratchStyle;
use halfwave_machine_code::object::{Descriptor, Input};

impl Selector<'_> {
    /// The dwords up to the end of the leading `inreg` parameters that the user SGPRs have room for.
    pub(super) fn preloadable_dwords(&self) -> u32 {
        if !self.target.processor.kernarg_preload {
            return 0;
        }
        let room = Descriptor::MAX_USER_SGPRS - self.most_user_inputs();
        (self.clif.params.iter().zip(&self.subject.arguments.list))
            .take_while(|(param, _)| {
                param.inreg && !matches!(param.kind, ParamKind::ByReference(_))
            })
            .map(|(_, argument)| (argument.offset + argument.size).div_ceil(4))
            .take_while(|&end| end <= room)
            .last()
            .unwrap_or(0)
    }

    /// The user SGPRs that other inputs may take. Only the frame will know which do.
    fn most_user_inputs(&self) -> u32 {
        let scratch_by_hand = self.target.processor.scratch == ScratchStyle::Buffer;
        let inputs = [
            (Input::PrivateSegmentBuffer, scratch_by_hand),
            (Input::DispatchPtr, self.needs.dispatch_packet),
            (Input::KernargSegmentPtr, true),
            (Input::DispatchId, self.needs.dispatch_id),
            (Input::FlatScratchInit, scratch_by_hand),
        ];
        inputs.iter().filter(|input| input.1).map(|input| input.0.dwords(self.target)).sum()
    }

    /// The register of each of the sorted dwords.
    pub(super) fn preloaded(&mut self, wanted: &[u32]) -> Vec<Operand> {
        let mut words = Vec::with_capacity(wanted.len());
        // Preloading starts at an even register, so a pointer arrives in an aligned pair.
        for run in wanted.chunk_by(|a, b| a / 2 == b / 2) {
            let dwords = run.len() as u8;
            let tuple = self.entry_value(Class::scalar(dwords), Role::Preloaded(run[0] as u8));
            words.extend((0..dwords).map(|dword| tuple.at_dword(dword)));
        }
        words
    }
}
