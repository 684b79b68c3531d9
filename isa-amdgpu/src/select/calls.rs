//! Arguments, results and calls.

use super::Selector;
use super::entry::WORKGROUP_IDS;
use super::memory::Transfer;
use super::values::Words;
use crate::convention::{self, Passed, Placer};
use crate::mir::{Bank, Class, Effect, Op, Operand, Place, Role};
use crate::plan::Needs;
use cranelift_codegen::ir::{AbiParam, ArgumentExtension, Inst, InstructionData, Value};
use halfwave_gpu_ir::{AddressSpace, Callee, Error, FunctionKind, Result, StructArgument, Symbol};
use halfwave_machine_code::Part;
use halfwave_machine_code::object::Input;

fn too_many(what: &str) -> Error {
    Error::limit(format!("the {what} do not fit in the registers that the convention has for them"))
        .with_help("pass a pointer to them instead")
}

impl Selector<'_> {
    /// The class of the temporaries for a value that arrives in VGPRs.
    fn arriving_class(&self, value: Value, abi: &AbiParam) -> Class {
        let is_half = self.type_of(value).bits() == 16 && abi.extension == ArgumentExtension::None;
        if is_half && self.target.processor.true16 { Class::HALF } else { Class::WORD }
    }

    fn define_arrived(&mut self, value: Value, abi: &AbiParam, words: &[Operand]) {
        if abi.extension != ArgumentExtension::None && self.is_narrow(value) {
            self.mark_extended(
                words[0],
                abi.value_type.bits(),
                abi.extension == ArgumentExtension::Sext,
            );
        }
        self.define(value, words);
    }

    pub(super) fn receive_arguments(&mut self) -> Result<()> {
        let entry = self.subject.order.blocks[self.block];
        let params = self.dfg.block_params(entry);
        let mut placer = match self.clif.kind {
            FunctionKind::Kernel(_) => {
                self.load_kernel_arguments(params);
                return self.lay_out_slots(0);
            }
            FunctionKind::Callable => Placer::arguments(self.target),
            FunctionKind::Shader => Placer::shader(),
        };
        for ((&value, param), abi) in
            params.iter().zip(&self.clif.params).zip(&self.clif.body.signature.params)
        {
            let object =
                StructArgument::of(abi).map(|object| placer.next_object(object)).transpose()?;
            self.stack.objects.push(object);
            if let Some(offset) = object {
                let pointer = self.stack_pointer();
                let address = self.add(pointer, Operand::constant(offset));
                self.define(value, &[address]);
                continue;
            }
            let places: Vec<Passed> =
                (0..self.word_count(value)).map(|_| placer.next(param.inreg)).collect();
            if self.tables.demand.uses[value].count > 0 {
                let words: Words = places
                    .into_iter()
                    .map(|place| self.argument_word(place, self.arriving_class(value, abi)))
                    .collect();
                self.define_arrived(value, abi, &words);
            }
        }
        if self.clif.kind == FunctionKind::Shader && placer.stack_bytes > 0 {
            return Err(too_many("arguments"));
        }
        self.lay_out_slots(placer.stack_bytes)
    }

    fn argument_word(&mut self, place: Passed, class: Class) -> Operand {
        match place {
            Passed::Sgpr(number) => self.incoming(Class::scalar(1), number),
            Passed::Vgpr(number) => self.incoming(class, number),
            Passed::Stack(offset) => {
                let (word, address) =
                    (self.temp(Class::WORD), self.stack_address(offset.into(), 4));
                let effect = Effect::Invariant(AddressSpace::Private);
                self.load_words(
                    &[word],
                    address,
                    Transfer { merges: true, ..Transfer::single(effect) },
                );
                word
            }
        }
    }

    /// The words of an argument or a result, extended if the signature asks for that.
    fn leaving_words(&mut self, value: Value, abi: &AbiParam) -> Words {
        match abi.extension {
            ArgumentExtension::None => self.words(value),
            _ if !self.is_narrow(value) => self.words(value),
            extension => {
                Words::from_elem(self.extend(value, extension == ArgumentExtension::Sext), 1)
            }
        }
    }

    /// A piece as an operand that the allocator puts in VGPR `number`.
    fn passed_in_vgpr(&mut self, piece: Operand, number: u8) -> Operand {
        let stays = self.target.processor.true16 && self.is_vector(piece);
        let piece = if stays { piece } else { self.widened(piece) };
        self.in_own_vector(piece).with_role(Role::vgpr(number))
    }

    /// Selects `return`.
    pub(super) fn leave(&mut self, results: &[Value]) -> Result<()> {
        let mut placer = if self.clif.kind == FunctionKind::Shader {
            Placer::shader()
        } else {
            Placer::results()
        };
        let mut uses = Vec::new();
        for ((&value, abi), &scalar) in
            results.iter().zip(&self.clif.body.signature.returns).zip(&self.clif.scalar_results)
        {
            for word in self.leaving_words(value, abi) {
                match placer.next(scalar) {
                    Passed::Stack(_) => return Err(too_many("results")),
                    _ if word.place == Place::Undefined => {}
                    Passed::Vgpr(number) => uses.push(self.passed_in_vgpr(word, number)),
                    Passed::Sgpr(number) => {
                        let word = self.widened(word);
                        uses.push(self.whole_scalar(&[word]).with_role(Role::sgpr(number)));
                    }
                }
            }
        }
        self.emit_slotted(Op::Return, &[], &uses).effect = Effect::Ordered(None);
        Ok(())
    }

    pub(super) fn call(&mut self, inst: Inst) -> Result<()> {
        if self.clif.kind == FunctionKind::Shader {
            return Err(Error::unsupported("a shader cannot make a call that is not inlined"));
        }
        let (plan, mut args) = (self.subject.plan, self.dfg.inst_args(inst));
        let signature = self.dfg.call_signature(inst).ok_or_else(|| self.illegal(inst))?;
        let signature = &self.dfg.signatures[signature];
        let (callee, needs, inreg) = match self.dfg.insts[inst] {
            InstructionData::Call { func_ref, .. }
                if let Callee::Function(id) = self.clif.callees[func_ref] =>
            {
                (self.address_of(Symbol::Function(id), 0), plan.needs[id], &plan.inreg[id][..])
            }
            _ => {
                let address = self.pair(args[0]);
                args = &args[1..];
                (self.scalar_tuple(&address), plan.needs[plan.calls.indirect], &[][..])
            }
        };
        let mut uses = vec![callee.with_role(Role::Callee)];
        self.pass_inputs(needs, &mut uses);
        let mut placer = Placer::arguments(self.target);
        for (index, (&value, abi)) in args.iter().zip(&signature.params).enumerate() {
            if let Some(object) = StructArgument::of(abi) {
                self.pass_object(value, object, placer.next_object(object)?);
                continue;
            }
            for word in self.leaving_words(value, abi) {
                let place = placer.next(inreg.get(index) == Some(&true));
                uses.extend(
                    (word.place != Place::Undefined).then(|| self.pass_word(word, place)).flatten(),
                );
            }
        }
        self.mir.outline.outgoing_bytes = self.mir.outline.outgoing_bytes.max(placer.stack_bytes);

        let (mut placer, mut defs) = (Placer::results(), Vec::new());
        for (&value, abi) in self.dfg.inst_results(inst).iter().zip(&signature.returns) {
            let words: Words = (0..self.word_count(value))
                .map(|_| self.temp(self.arriving_class(value, abi)))
                .collect();
            for word in &words {
                let Passed::Vgpr(number) = placer.next(false) else {
                    return Err(too_many("results"));
                };
                defs.push(word.with_role(Role::vgpr(number)));
            }
            self.define_arrived(value, abi, &words);
        }
        let named =
            defs.iter().chain(&uses).filter_map(|operand| operand.role.pinned_in(Bank::Vector));
        self.mir.call_clobbers =
            named.map(|number| u32::from(number) + 1).fold(self.mir.call_clobbers, u32::max);
        self.emit_slotted(Op::Call, &defs, &uses).effect = Effect::Ordered(None);
        Ok(())
    }

    /// Copies `object` from `address` to `offset` among the stack arguments.
    fn pass_object(&mut self, address: Value, object: StructArgument, offset: u32) {
        /// So many loads share one wait.
        const BATCH: usize = 8;
        let effect = Effect::Ordered(Some(AddressSpace::Private));
        let transfer = Transfer::single(effect);
        let positions: Vec<u32> = (0..object.size).step_by(StructArgument::UNIT as usize).collect();
        for batch in positions.chunks(BATCH) {
            let words: Words = batch.iter().map(|_| self.temp(Class::WORD)).collect();
            for (&word, &position) in words.iter().zip(batch) {
                let source = self.object_address(address, position);
                self.load_words(&[word], source, transfer);
            }
            for (&word, &position) in words.iter().zip(batch) {
                self.pass_word(word, Passed::Stack(offset + position));
            }
        }
    }

    /// The call's operand for a word, unless it goes on the stack.
    fn pass_word(&mut self, piece: Operand, place: Passed) -> Option<Operand> {
        match place {
            Passed::Vgpr(number) => Some(self.passed_in_vgpr(piece, number)),
            Passed::Sgpr(number) => {
                Some(self.scalar_sources([piece])[0].with_role(Role::sgpr(number)))
            }
            Passed::Stack(offset) => {
                let word = self.widened(piece);
                let word = self.in_vector(word).with_part(Part::Whole);
                let store = self.emit(Op::StackArgument, &[], &[word]);
                (store.mods.imm, store.effect) =
                    (offset as i32, Effect::Ordered(Some(AddressSpace::Private)));
                None
            }
        }
    }

    /// Passes on what the callee needs of the dispatch.
    fn pass_inputs(&mut self, needs: Needs, uses: &mut Vec<Operand>) {
        let mut pass_pair = |[low, high]: [Operand; 2], first: u8| {
            uses.extend([low.with_role(Role::sgpr(first)), high.with_role(Role::sgpr(first + 1))])
        };
        if needs.dispatch_packet {
            pass_pair(self.input_pair(Input::DispatchPtr), convention::DISPATCH_PACKET);
        }
        if needs.dispatch_id {
            pass_pair(self.input_pair(Input::DispatchId), convention::DISPATCH_ID);
        }
        if needs.reads_hidden() {
            pass_pair(self.hidden_arguments(), convention::HIDDEN_ARGUMENTS);
        }
        for ((input, needed), number) in
            WORKGROUP_IDS.into_iter().zip(needs.workgroup_ids).zip(convention::WORKGROUP_IDS..)
        {
            let needed = needed && !self.target.processor.ids_in_ttmps;
            uses.extend(needed.then(|| self.input(input).with_role(Role::sgpr(number))));
        }
        if needs.lds_tag {
            let tag = self.lds_tag();
            uses.push(self.scalar_sources([tag])[0].with_role(Role::sgpr(convention::LDS_TAG)));
        }
        if needs.workitem_ids.contains(&true) {
            uses.push(self.packed_workitem_ids().with_role(Role::vgpr(convention::WORKITEM_IDS)));
        }
    }
}
