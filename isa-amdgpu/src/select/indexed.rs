//! Words of a tuple at an index that is uniform, but not constant.

use super::Selector;
use super::values::Words;
use crate::mir::{Class, Op, Operand, Role};
use cranelift_codegen::ir::{Opcode as Clif, Value};

impl Selector<'_> {
    /// Selects `gpu_extract_word`, and with a third argument `gpu_insert_word`.
    pub(super) fn indexed(&mut self, result: Value, args: &[Value]) {
        let (words, index) = (self.words(args[0]), self.piece(args[1]));
        let (last, mut index) = (words.len() as u32 - 1, self.in_scalar(index));
        if self.known(args[1]).umax() > last.into() {
            index = self.bitwise(Clif::Band, index, Operand::constant(last));
        }
        let index = self.scalar_tuple(&[index]).in_slot(1);
        let (op, mut sources) = match args.get(2) {
            Some(&new) => {
                let (new, mut sources) = (self.piece(new), self.tuple(&words, Role::Tied));
                sources.insert_many(0, [self.in_vector(new).in_slot(0), index]);
                (Op::WriteIndexed, sources)
            }
            None => (Op::ReadIndexed, self.tuple(&words, Role::Slot(0))),
        };
        sources.extend((op == Op::ReadIndexed).then_some(index));
        let results: Words = (0..self.word_count(result)).map(|_| self.temp(Class::WORD)).collect();
        self.emit_slotted(op, &results, &sources);
        self.define(result, &results);
    }
}
