//! Calls of the module's own functions, direct and indirect.

use super::body::Body;
use super::convention::STACK_ALIGNMENT;
use super::value::Values;
use super::{Meaning, require};
use crate::ast::{
    self, Cast, Datum, Definition, Instruction, Op, Operand, Parameter, Span, SymbolId,
};
use cranelift_codegen::ir::{FuncRef, InstBuilder, types};
use halfwave_gpu_ir::{Error, FunctionKind, Result, Symbol};

impl<'a> Body<'a> {
    /// The symbol that a call names, seen through an alias or a cast between typed pointers.
    pub fn callee(&self, instruction: &Instruction) -> Option<SymbolId> {
        let ast = self.context.ast;
        let mut callee =
            self.operands(instruction).first().filter(|_| matches!(instruction.op, Op::Call(_)))?;
        if let Datum::Expression(index) = callee.datum {
            let expression = &ast.expressions[index as usize];
            callee = self
                .operands(expression)
                .first()
                .filter(|_| expression.op == Op::Cast(Cast::Bits))?;
        }
        let Datum::Symbol(id) = callee.datum else { return None };
        Some(self.context.unaliased(id))
    }

    pub fn definition(&self, id: SymbolId) -> Result<&'a ast::Function<'a>> {
        let symbol = &self.context.ast.symbols[id];
        match symbol.definition {
            Definition::Function(index) => {
                let function = &self.context.ast.functions[index as usize];
                require(function.kind == FunctionKind::Callable, || {
                    format!(
                        "@{} is an entry point, so it cannot be called or pointed to",
                        symbol.spelling
                    )
                })?;
                Ok(function)
            }
            Definition::Variable(_) => {
                Err(Error::invalid(format!("@{} is not a function", symbol.spelling)))
            }
            _ => Err(self.context.undefined(id)),
        }
    }

    pub fn function_reference(&mut self, id: SymbolId) -> Result<FuncRef> {
        if let Some(&reference) = self.callees.get(&id) {
            return Ok(reference);
        }
        if let Meaning::Linked(_) = self.context.meanings[id] {
            return self.linked_reference(id);
        }
        let definition = self.definition(id)?;
        let Meaning::Defined(Symbol::Function(function)) = self.context.meanings[id] else {
            return Err(self.context.undefined(id));
        };
        let parameters = &self.context.ast.parameters[definition.parameters.range()];
        let signature = self.context.signature(&definition.result, parameters)?;
        self.charge(signature.params.len())?;
        let reference = self.builder.function.import_function(function, signature);
        self.callees.insert(id, reference);
        Ok(reference)
    }

    /// Lowers a call, whose attributes start at `first_attribute`.
    pub fn call(&mut self, instruction: &Instruction, first_attribute: usize) -> Result<Span> {
        let operands = self.operands(instruction);
        let attributes = &self.context.ast.call_attributes[first_attribute..][..operands.len()];
        let argument_types = operands[1..].iter().map(|operand| operand.ty);
        if let Some(id) = self.callee(instruction) {
            if let Meaning::Builtin(builtin) = self.context.meanings[id] {
                let name = self.context.ast.symbols[id].spelling;
                return self.call_builtin(builtin, name, instruction, &attributes[1..]);
            }
            if let Meaning::Linked(_) = self.context.meanings[id] {
                return self.call_linked(id, instruction, attributes);
            }
            let definition = self.definition(id)?;
            let parameters = &self.context.ast.parameters[definition.parameters.range()];
            // LLVM allows other types than the definition's, and then goes by the call's alone.
            if definition.result.ty == instruction.ty
                && parameters.iter().map(|parameter| parameter.ty).eq(argument_types.clone())
            {
                let reference = self.function_reference(id)?;
                return self.call_function(
                    Some(reference),
                    operands,
                    &definition.result,
                    parameters,
                );
            }
        }
        if attributes.iter().any(|attributes| attributes.inreg) {
            return Err(Error::unsupported("an indirect call with `inreg` is not supported"));
        }
        let types = [instruction.ty].into_iter().chain(argument_types);
        let written: Vec<_> =
            types.zip(attributes).map(|(ty, &attributes)| Parameter { ty, attributes }).collect();
        self.call_function(None, operands, &written[0], &written[1..])
    }

    /// A tail call takes stack as any other does. That is bounded unless such calls form a chain.
    pub fn check_tail_calls(&self) -> Result<()> {
        let ast = self.context.ast;
        for &index in &ast.tail_calls[self.source.tail_calls.range()] {
            let call = &ast.instructions[index as usize];
            let ends_chain = self.callee(call).is_some_and(|id| match ast.symbols[id].definition {
                _ if self.context.links_to_tail_calls(id) => false,
                Definition::Function(callee) => {
                    ast.functions[callee as usize].tail_calls.range().is_empty()
                }
                _ => true,
            });
            if !ends_chain {
                let error = Error::unsupported("a `musttail` call that may lead to another")
                    .with_help("tail calls take stack: write a loop, or drop `musttail`");
                return Err(self.locate(call, error));
            }
        }
        Ok(())
    }

    /// Calls `direct`, or else the first of `operands`, with the others.
    pub fn call_function(
        &mut self,
        direct: Option<FuncRef>,
        operands: &[Operand],
        result: &Parameter,
        parameters: &[Parameter],
    ) -> Result<Span> {
        let mut args = Values::new();
        let mut place = None;
        if self.context.returns_in_memory(result)? {
            let size = self.context.layouts.object_size(result.ty, 1)?;
            let align_log2 = STACK_ALIGNMENT.ilog2() as u8;
            let address = self.stack_object(size, align_log2, types::I32);
            place = Some(self.result_place(address, result.ty)?);
            args.push(address);
        }
        for (&operand, parameter) in operands[1..].iter().zip(parameters) {
            args.extend(self.send(operand, parameter)?);
        }
        let call = match direct {
            Some(reference) => self.builder.ins().call(reference, &args),
            None => {
                let signature = self.context.signature(result, parameters)?;
                let signature = self.builder.function.body.import_signature(signature);
                let (callee, space) = self.address(operands[0])?;
                require(space.pointer_type() == types::I64, || {
                    format!("code cannot be in {} memory", space.name())
                })?;
                self.builder.ins().call_indirect(signature, callee, &args)
            }
        };
        let values = Values::from_slice(self.builder.function.body.dfg.inst_results(call));
        match place {
            Some(place) => self.load(place, result.ty),
            None => self.receive(result, &values),
        }
    }
}
