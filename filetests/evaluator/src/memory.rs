//! The address spaces. Global objects lie far apart, so that an access past one is noticed.

use crate::datum::{Byte, Datum};
use crate::stop::{Result, Stop};
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use halfwave_gpu_ir::{AddressSpace, FunctionId, GlobalId, Module, Symbol};

/// Log2 of the distance between global objects.
const OBJECT_SPACING: u32 = 33;
const FIRST_FUNCTION: u64 = 0x3000_0000 << 32;
const FUNCTION_SPACING: u64 = 256;

/// The high half of the flat addresses of LDS or of the stack.
pub(crate) fn aperture(space: AddressSpace) -> u64 {
    if space == AddressSpace::Lds { 0x1000_0000 } else { 0x2000_0000 }
}

/// The space that an address reaches, and the address there.
pub(crate) fn resolve(space: AddressSpace, address: u64) -> (AddressSpace, u64) {
    let reaches =
        |&local: &AddressSpace| space == AddressSpace::Flat && address >> 32 == aperture(local);
    let local = [AddressSpace::Lds, AddressSpace::Private].into_iter().find(reaches);
    local.map_or((space, address), |local| (local, address & u64::from(u32::MAX)))
}

struct Object {
    address: u64,
    bytes: Vec<Byte>,
    writable: bool,
}

#[derive(Default)]
pub(crate) struct Memory {
    objects: Vec<Object>,
    /// The running workgroup's LDS.
    pub lds: Vec<Byte>,
    /// The running work-item's stack.
    pub stack: Vec<Byte>,
    variables: SecondaryMap<GlobalId, u64>,
    /// Where the dynamic part of LDS starts.
    pub dynamic_lds: u64,
}

impl Memory {
    /// A memory that holds the variables of `module`.
    pub fn new(module: &Module) -> Self {
        let mut memory = Self::default();
        let (dynamic, fixed): (Vec<_>, Vec<_>) = module
            .globals
            .iter()
            .partition(|(_, global)| global.space == AddressSpace::Lds && global.size == 0);
        for (id, global) in fixed {
            let mut bytes = Datum::new(&global.data).0;
            let filler =
                if global.space == AddressSpace::Lds { Byte::UNDEFINED } else { Byte::known(0) };
            bytes.resize(global.size as usize, filler);
            memory.variables[id] = memory.allocate(global.space, bytes, global.align);
        }
        let align = dynamic.iter().map(|(_, global)| global.align).fold(1, u32::max);
        memory.dynamic_lds = memory.allocate(AddressSpace::Lds, Vec::new(), align);
        for (id, _) in dynamic {
            memory.variables[id] = memory.dynamic_lds;
        }
        for (id, global) in module.globals.iter() {
            for relocation in &global.relocations {
                let address =
                    memory.address_of(relocation.symbol).wrapping_add_signed(relocation.addend);
                let object = memory
                    .object(memory.variables[id])
                    .expect("only global variables hold addresses");
                object.bytes[relocation.offset as usize..][..8]
                    .copy_from_slice(&Datum::new(&address.to_le_bytes()).0);
            }
        }
        memory
    }

    pub fn allocate(&mut self, space: AddressSpace, bytes: Vec<Byte>, align: u32) -> u64 {
        let contents = match space {
            AddressSpace::Lds => &mut self.lds,
            AddressSpace::Private => &mut self.stack,
            _ => {
                // Just below a multiple of 4 GiB, so that a lost carry shows.
                let boundary = (self.objects.len() as u64 + 1) << OBJECT_SPACING | 1 << 32;
                let address = boundary - u64::from(align.max(256));
                self.objects.push(Object {
                    address,
                    bytes,
                    writable: space != AddressSpace::Constant,
                });
                return address;
            }
        };
        let address = contents.len().next_multiple_of(align as usize);
        contents.resize(address, Byte::UNDEFINED);
        contents.extend(bytes);
        address as u64
    }

    /// Gives the global object at `address` other contents, of any size.
    pub fn replace(&mut self, address: u64, bytes: Vec<Byte>) {
        self.object(address).expect("the object was allocated").bytes = bytes;
    }

    pub fn address_of(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Function(id) => FIRST_FUNCTION + id.index() as u64 * FUNCTION_SPACING,
            Symbol::Global(id) => self.variables[id],
        }
    }

    /// The function that would have this address.
    pub fn function_at(address: u64) -> Option<FunctionId> {
        let offset = u32::try_from(address.checked_sub(FIRST_FUNCTION)?).ok().map(u64::from)?;
        offset
            .is_multiple_of(FUNCTION_SPACING)
            .then(|| FunctionId::new((offset / FUNCTION_SPACING) as usize))
    }

    pub fn read(&mut self, space: AddressSpace, address: u64, size: usize) -> Result<&[Byte]> {
        Ok(self.locate(space, address, size)?.0)
    }

    pub fn write(&mut self, space: AddressSpace, address: u64, size: usize) -> Result<&mut [Byte]> {
        match self.locate(space, address, size)? {
            (bytes, true) => Ok(bytes),
            (_, false) => Err(Stop::undefined("a write of constant memory")),
        }
    }

    fn object(&mut self, address: u64) -> Option<&mut Object> {
        self.objects.get_mut((address >> OBJECT_SPACING).checked_sub(1)? as usize)
    }

    /// The bytes at `address`, and whether they may be written.
    fn locate(
        &mut self,
        space: AddressSpace,
        address: u64,
        size: usize,
    ) -> Result<(&mut [Byte], bool)> {
        let found = match resolve(space, address) {
            (AddressSpace::Lds, offset) => Some((&mut self.lds, offset, true)),
            (AddressSpace::Private, offset) => Some((&mut self.stack, offset, true)),
            _ => self.object(address).map(|object| {
                (&mut object.bytes, address.wrapping_sub(object.address), object.writable)
            }),
        };
        found
            .and_then(|(bytes, offset, writable)| {
                Some((bytes.get_mut(offset as usize..)?.get_mut(..size)?, writable))
            })
            .ok_or_else(|| {
                Stop::undefined(format!(
                    "{size} bytes at {address:#x} are outside {} memory",
                    space.name()
                ))
            })
    }
}
