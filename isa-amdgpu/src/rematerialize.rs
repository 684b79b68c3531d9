//! Recomputes cheap values where they are used, in a function that would otherwise spill them.
//!
//! Swizzled and strided addresses come in families, each member one or two instructions from a
//! common root. Keeping the root alone through a loop frees the registers of all the others.

use crate::mir::{BlockId, Class, Function, Inst, Operand, Place, Temp, runs};
use cranelift_entity::{EntitySet, SecondaryMap};
use halfwave_machine_code::{Form, Opcode, OperandType, Part};
use rustc_hash::FxHashMap;

/// A copy serves the uses in so many following instructions.
const REACH: usize = 24;

#[derive(Clone, Copy, Default)]
struct Life {
    home: Option<BlockId>,
    /// Its instruction and that one's vector source, if it is cheap.
    recipe: Option<(Inst, Temp)>,
    uses: u32,
    last_use: Option<BlockId>,
    /// How often it is used outside its block.
    cost: u64,
    /// Whether a jump passes it on, so that it must stay.
    is_passed: bool,
}

type Lives = SecondaryMap<Temp, Life>;

/// Tries to free `wanted` registers, and says whether anything changed. It leaves dead code.
pub(crate) fn run(function: &mut Function, wanted: u32) -> bool {
    if function.outline.has_whole_wave {
        return false;
    }
    let lives = find_lives(function);
    let chosen = choose(function, &lives, wanted);
    for id in function.blocks.keys().filter(|_| !chosen.is_empty()) {
        rewrite_block(function, id, &lives, &chosen);
    }
    !chosen.is_empty()
}

fn find_lives(function: &Function) -> Lives {
    let mut lives = Lives::new();
    // After a divergent loop, a scalar no longer has the value that each lane saw.
    let diverges = function.blocks.values().any(|block| block.divergent_loop);
    for (id, block) in function.blocks.iter() {
        for inst in &block.insts {
            for temp in function.uses(inst).iter().filter_map(|source| source.temp()) {
                let life = &mut lives[temp];
                (life.uses, life.last_use) = (life.uses + 1, Some(id));
                life.cost += if life.home == Some(id) { 0 } else { block.frequency().into() };
            }
            let source =
                cheap_source(function, inst).filter(|_| !diverges || block.loop_depth == 0);
            for temp in function.defs(inst).iter().filter_map(|result| result.temp()) {
                (lives[temp].home, lives[temp].recipe) = (Some(id), source.map(|it| (*inst, it)));
            }
        }
        for temp in block.vector_args.iter().filter_map(|arg| arg.temp()) {
            lives[temp].is_passed = true;
        }
    }
    lives
}

/// The one vector source of a plain integer instruction.
fn cheap_source(function: &Function, inst: &Inst) -> Option<Temp> {
    use Opcode::*;
    let is_cheap = matches!(
        inst.opcode()?,
        VXorB32
            | VOrB32
            | VAndB32
            | VAddU32
            | VSubU32
            | VLshlrevB32
            | VLshrrevB32
            | VBfeU32
            | VLshlAddU32
            | VAddLshlU32
            | VLshlOrB32
            | VAndOrB32
            | VOr3B32
            | VXadU32
            | VAdd3U32
    );
    let is_word = |it: &Operand| {
        it.part == Part::Whole && it.temp().is_some_and(|temp| function.temps[temp] == Class::WORD)
    };
    let is_uniform = |it: &&Operand| match it.place {
        Place::Fixed(fixed) => fixed.constant_value(OperandType::I32).is_some(),
        _ => it.temp().is_some() && function.vector_temp(**it).is_none(),
    };
    let mut others = function.uses(inst).iter().filter(|it| !is_uniform(it));
    let source = others.next().filter(|&it| is_word(it) && others.next().is_none())?;
    let is_plain =
        inst.form == Form::Native && !inst.glued && function.defs(inst).iter().all(is_word);
    source.temp().filter(|_| is_cheap && is_plain)
}

/// The members of the families that cost least to recompute, each with its root.
fn choose(function: &Function, lives: &Lives, wanted: u32) -> FxHashMap<Temp, Temp> {
    // For each block, how many blocks up to it start a loop.
    let mut loops = SecondaryMap::<BlockId, u32>::new();
    function.blocks.iter().fold(0, |before, (id, block)| {
        loops[id] = before + u32::from(block.latch.is_some());
        loops[id]
    });
    let meets_loop =
        |life: &Life| life.home.zip(life.last_use).is_some_and(|(a, b)| loops[a] < loops[b]);
    let mut members = Vec::new();
    for (temp, life) in lives.iter().filter(|(_, life)| meets_loop(life) && !life.is_passed) {
        let Some((_, source)) = life.recipe else { continue };
        members.push(match lives[source].recipe.filter(|_| lives[source].uses == 1) {
            Some((_, root)) => (root, 2 * life.cost, temp),
            None => (source, life.cost, temp),
        });
    }
    members.sort_unstable();
    let mut families: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).collect();
    families.sort_by_cached_key(|family| {
        family.iter().map(|it| it.1).sum::<u64>() / family.len() as u64
    });
    let (mut chosen, mut roots, mut freed) = (FxHashMap::default(), EntitySet::new(), 0);
    for family in families {
        let root = family[0].0;
        let is_kept = meets_loop(&lives[root]);
        let free = family.iter().map(|it| it.2).filter(|&it| !roots.contains(it));
        let taken: Vec<_> = free.take((wanted - freed) as usize + usize::from(!is_kept)).collect();
        if !chosen.contains_key(&root) && taken.len() > usize::from(!is_kept) {
            freed += (taken.len() - usize::from(!is_kept)) as u32;
            chosen.extend(taken.into_iter().map(|member| (member, root)));
            roots.insert(root);
        }
    }
    chosen
}

fn rewrite_block(
    function: &mut Function,
    id: BlockId,
    lives: &Lives,
    chosen: &FxHashMap<Temp, Temp>,
) {
    let old = std::mem::take(&mut function.blocks[id].insts);
    let (mut insts, mut copies) = (Vec::with_capacity(old.len()), FxHashMap::default());
    for run in runs(&old) {
        for index in run.iter().flat_map(Inst::uses) {
            let Some(temp) = function.operands[index].temp() else { continue };
            let Some(&root) = chosen.get(&temp).filter(|_| lives[temp].home != Some(id)) else {
                continue;
            };
            let recent = copies.get(&temp).filter(|&&(_, at)| insts.len() - at <= REACH).copied();
            let copy = recent
                .map_or_else(|| recompute(function, lives, [temp, root], &mut insts), |it| it.0);
            copies.insert(temp, (copy, insts.len()));
            function.operands[index].place = Place::Temp(copy);
        }
        insts.extend_from_slice(run);
    }
    function.blocks[id].insts = insts;
}

/// Appends the instructions that lead from `root` to a copy of `temp`.
fn recompute(
    function: &mut Function,
    lives: &Lives,
    [temp, root]: [Temp; 2],
    insts: &mut Vec<Inst>,
) -> Temp {
    let Some((inst, source)) = lives[temp].recipe.filter(|_| temp != root) else { return root };
    let new_source = recompute(function, lives, [source, root], insts);
    let rename = |&it: &Operand| match function.vector_temp(it) {
        Some(_) => Operand { place: Place::Temp(new_source), ..it },
        None => it,
    };
    let sources: Vec<_> = function.uses(&inst).iter().map(rename).collect();
    let copy = function.temp(Class::WORD);
    let result = Operand { place: Place::Temp(copy), ..function.defs(&inst)[0] };
    insts.push(inst.with_operands_of(function.inst(inst.op, &[result], &sources)));
    copy
}
