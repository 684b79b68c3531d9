//! The use of a function or variable that another module defines.
//!
//! Each module has its own types and data layout, so only what they come to in CLIF is compared.

use super::body::Body;
use super::resolve::Name;
use super::{Context, Meaning, require};
use crate::ast::{Definition, Instruction, Parameter, Span, SymbolId, ValueAttributes};
use crate::limits;
use crate::types::Type;
use cranelift_codegen::ir::{FuncRef, Signature};
use halfwave_gpu_ir::{Error, FunctionId, FunctionKind, Module, Result, Symbol};

/// What a module needs to know of another's definition.
pub struct Linked {
    pub symbol: Symbol,
    pub offset: u64,
    /// The address space of the function or variable.
    pub space: u8,
    interface: Option<Interface>,
}

/// How a function is called.
struct Interface {
    id: FunctionId,
    signature: Signature,
    /// The result, and then the parameters. Their aggregates are the other module's.
    values: Vec<Parameter>,
    has_tail_calls: bool,
}

/// Tells each module about the definitions that it uses of the others.
pub fn connect(contexts: &mut [Context]) {
    for unit in 0..contexts.len() {
        let describe = |&id| {
            // The use is blamed for a failure, since the cause's place is in another text.
            let unplaced = |error: Error| Error::new(error.kind(), error.message());
            (id, describe(contexts, Name { unit, id }).map_err(unplaced))
        };
        contexts[unit].linked = contexts[unit].imports.iter().map(describe).collect();
    }
}

fn describe(contexts: &[Context], import: Name) -> Result<Linked> {
    let (Name { unit, id }, offset) = follow(contexts, import)?;
    let (context, user) = (&contexts[unit], &contexts[import.unit]);
    let Meaning::Defined(symbol) = context.meanings[id] else { return Err(context.undefined(id)) };
    let (definition, own) = (&context.ast.symbols[id], &user.ast.symbols[import.id]);
    let interface = match (symbol, definition.definition, own.definition) {
        (Symbol::Function(id), Definition::Function(index), _) => {
            let function = &context.ast.functions[index as usize];
            let parameters = &context.ast.parameters[function.parameters.range()];
            let is_callable = function.kind == FunctionKind::Callable && offset == 0;
            let signature = is_callable.then(|| context.signature(&function.result, parameters));
            signature.transpose()?.map(|signature| Interface {
                id,
                signature,
                values: [&[function.result], parameters].concat(),
                has_tail_calls: !function.tail_calls.range().is_empty(),
            })
        }
        (_, Definition::Variable(kept), Definition::Variable(replaced))
            if replaced.initial.is_some() =>
        {
            let size = context.layouts.of(kept.ty)?.size;
            require(user.layouts.of(replaced.ty)?.size <= size, || {
                format!("@{} is linked to a definition that is smaller", own.spelling)
            })?;
            None
        }
        _ => None,
    };
    Ok(Linked { symbol, offset, space: definition.space, interface })
}

/// The function or variable that `name` points into, and how far into it.
fn follow(contexts: &[Context], mut name: Name) -> Result<(Name, u64)> {
    let mut offset = 0u64;
    for _ in 0..=limits::ALIAS_STEPS.most {
        let (id, distance) = contexts[name.unit].follow_aliases(name.id)?;
        offset = offset.wrapping_add(distance);
        match contexts[name.unit].meanings[id] {
            Meaning::Linked(next) => name = next,
            _ => return Ok((Name { id, ..name }, offset)),
        }
    }
    Err(limits::ALIAS_STEPS.exceeded())
}

impl Context<'_> {
    /// The definition of `id`, whose meaning is [`Meaning::Linked`].
    pub fn linked(&self, id: SymbolId) -> Result<&Linked> {
        self.linked[&id].as_ref().map_err(Error::clone)
    }

    fn interface(&self, id: SymbolId) -> Result<&Interface> {
        self.linked(id)?.interface.as_ref().ok_or_else(|| {
            let name = self.ast.symbols[id].spelling;
            Error::invalid(format!("@{name} is linked to a definition that cannot be called"))
        })
    }

    /// Whether `id` is another module's function that has a `musttail` call.
    pub fn links_to_tail_calls(&self, id: SymbolId) -> bool {
        self.linked.contains_key(&id) && self.interface(id).is_ok_and(|it| it.has_tail_calls)
    }

    /// Aligns the variables of other modules as this one has been told that they are.
    pub fn align_imports(&self, module: &mut Module) {
        for &id in &self.imports {
            if let Definition::Variable(declared) = self.ast.symbols[id].definition
                && let Ok(&Linked { symbol: Symbol::Global(global), offset: 0, .. }) =
                    self.linked(id)
            {
                let natural = self.layouts.of(declared.ty).map_or(1, |layout| layout.align);
                let align = &mut module.globals[global].align;
                *align = declared.align_log2.map_or(natural, |log2| 1 << log2).max(*align);
            }
        }
    }
}

impl Body<'_> {
    pub fn linked_reference(&mut self, id: SymbolId) -> Result<FuncRef> {
        let interface = self.context.interface(id)?;
        self.charge(interface.signature.params.len())?;
        let function = &mut *self.builder.function;
        let reference = function.import_function(interface.id, interface.signature.clone());
        self.callees.insert(id, reference);
        Ok(reference)
    }

    /// Calls `id`. The attributes are those of the call's result and arguments.
    pub fn call_linked(
        &mut self,
        id: SymbolId,
        call: &Instruction,
        attributes: &[ValueAttributes],
    ) -> Result<Span> {
        let (context, operands) = (self.context, self.operands(call));
        let interface = context.interface(id)?;
        let types = [call.ty].into_iter().chain(operands[1..].iter().map(|operand| operand.ty));
        let is_aggregate = |ty| matches!(ty, Type::Aggregate(_));
        let mut agrees = operands.len() == interface.values.len();
        let mut values = Vec::with_capacity(operands.len());
        // The definition's attributes count, as within a module, but the types must be ours.
        for ((ty, written), defined) in types.zip(attributes).zip(&interface.values) {
            agrees &= if is_aggregate(ty) { is_aggregate(defined.ty) } else { ty == defined.ty };
            let attributes = ValueAttributes { passing: written.passing, ..defined.attributes };
            values.push(Parameter { ty, attributes });
        }
        require(
            agrees && context.signature(&values[0], &values[1..])? == interface.signature,
            || {
                let name = context.ast.symbols[id].spelling;
                format!("@{name} is called with other types than those of its linked definition")
            },
        )?;
        let reference = self.function_reference(id)?;
        self.call_function(Some(reference), operands, &values[0], &values[1..])
    }
}
