//! Each temporary is defined once, and on every path to each of its uses.

use super::Fault;
use super::blocks::predecessors;
use crate::mir::{BlockId, Function, Operand, Temp, runs};
use cranelift_entity::{EntityRef, SecondaryMap};

pub(super) fn check(function: &Function) -> Result<(), Fault> {
    let mut homes = SecondaryMap::<Temp, Option<BlockId>>::new();
    // The uses that their own block does not define a value for.
    let mut exposed = Vec::new();
    for (id, block) in function.blocks.iter() {
        let define =
            |homes: &mut SecondaryMap<_, Option<_>>, temp: Temp| match homes[temp].replace(id) {
                Some(_) => Err(Fault::in_block(id, format_args!("{temp} is defined twice"))),
                None => Ok(()),
            };
        let mut read = |homes: &SecondaryMap<_, _>, operand: &Operand| {
            exposed.extend(operand.temp().filter(|&temp| homes[temp] != Some(id)).zip(Some(id)));
        };
        for &param in block.vector_params.iter().chain(&block.scalar_params) {
            define(&mut homes, param)?;
        }
        for run in runs(&block.insts) {
            // A run may define the parts of a scalar tuple one by one.
            let mut parts = Vec::new();
            for inst in run {
                function.uses(inst).iter().for_each(|source| read(&homes, source));
                for (temp, dword) in
                    function.defs(inst).iter().filter_map(|it| Some((it.temp()?, it.dword)))
                {
                    if parts.contains(&(temp, dword)) || parts.iter().all(|part| part.0 != temp) {
                        define(&mut homes, temp)?;
                    }
                    parts.push((temp, dword));
                }
            }
        }
        block.exit.uses().iter().chain(&block.vector_args).for_each(|arg| read(&homes, arg));
        block.scalar_args.iter().for_each(|&arg| read(&homes, &arg.into()));
    }

    exposed.sort_unstable();
    let predecessors = predecessors(function);
    let mut live_into = SecondaryMap::<BlockId, Option<Temp>>::new();
    for (temp, user) in exposed {
        let mut pending = vec![user];
        while let Some(block) = pending.pop() {
            if block.index() == 0 {
                return Err(Fault::in_block(
                    user,
                    format_args!("{temp} is used before it is defined"),
                ));
            } else if live_into[block].replace(temp) != Some(temp) {
                pending
                    .extend(predecessors[block].iter().filter(|&&from| homes[temp] != Some(from)));
            }
        }
    }
    Ok(())
}
