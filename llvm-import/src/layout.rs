//! Where the parts of a type lie: in memory, by the module's data layout, and in CLIF values.
//!
//! A value is a flat list of scalars. Runs of them form [`Piece`]s, each one CLIF value: a vector
//! splits into powers of two, largest first, unless its elements are padded integers.

use crate::ast::Module;
use crate::data_layout::DataLayout;
use crate::limits;
use crate::types::{Aggregate, AggregateId, Aggregates, Scalar, Type};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir;
use halfwave_gpu_ir::{Error, Result};
use smallvec::SmallVec;

/// The widest CLIF vector that is made: the accumulator of the largest MFMA.
pub const PIECE_BITS: u32 = 1024;

/// The size of a type. Sizes saturate, so that limits refuse what would overflow.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// Bytes from one array element to the next.
    pub size: u64,
    pub align: u32,
    pub scalars: u64,
    pub holds_fat_pointer: bool,
    depth: u32,
}

/// A member of an aggregate or a vector.
#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Type,
    pub offset: u64,
    /// How many scalars come before it.
    pub first_scalar: u64,
}

/// A run of one or more scalars that one CLIF value holds.
#[derive(Clone, Copy)]
pub struct Piece {
    pub scalar: Scalar,
    pub count: u32,
}

pub type Pieces = SmallVec<[Piece; 4]>;

/// A scalar or a whole vector within a type, with its offset in bytes.
pub type Field = (Type, u32);

#[derive(Clone, Default)]
enum Measured {
    #[default]
    NotYet,
    TooDeep,
    Refused(Error),
    Sized(Layout, Box<[Member]>),
}

/// The layouts of a module's types.
pub struct Layouts<'m> {
    data_layout: &'m DataLayout,
    aggregates: &'m Aggregates,
    refusals: &'m [Error],
    measured: SecondaryMap<AggregateId, Measured>,
}

/// The bytes from one element of a wide vector to the next.
fn stride(vector: Type) -> u32 {
    vector.elements().0.bits().expect("an element has bits") / 8
}

impl Layout {
    pub fn align_log2(self) -> u8 {
        self.align.ilog2() as u8
    }
}

impl Piece {
    #[inline]
    pub fn clif(self) -> ir::Type {
        self.scalar.clif().by(self.count).expect("a piece has a power of two of lanes")
    }

    /// The pieces of `count` elements.
    pub fn split(scalar: Scalar, mut count: u32) -> impl Iterator<Item = Self> {
        let most = if scalar.padding() == 0 { PIECE_BITS / scalar.bits() } else { 1 };
        std::iter::from_fn(move || {
            let taken = (1 << count.checked_ilog2()?).min(most);
            count -= taken;
            Some(Self { scalar, count: taken })
        })
    }
}

impl<'m> Layouts<'m> {
    pub fn new(Module { data_layout, aggregates, refusals, .. }: &'m Module) -> Self {
        let mut layouts = Self { data_layout, aggregates, refusals, measured: SecondaryMap::new() };
        for id in aggregates.keys() {
            layouts.measure(Type::Aggregate(id), 0);
        }
        layouts
    }

    fn measure(&mut self, ty: Type, depth: u32) {
        let Type::Aggregate(id) = ty else { return };
        if !matches!(self.measured[id], Measured::NotYet) {
            return;
        }
        // This stands while the members are measured, so it also refuses a type that holds itself.
        self.measured[id] = Measured::TooDeep;
        if u64::from(depth) > limits::NESTING.most {
            return;
        }
        match &self.aggregates[id] {
            Aggregate::Array(element, _) => self.measure(*element, depth + 1),
            Aggregate::Struct { fields, .. } => {
                fields.iter().for_each(|&field| self.measure(field, depth + 1));
            }
            Aggregate::Opaque | Aggregate::Refused(_) => {}
        }
        self.measured[id] = self.arrange(&self.aggregates[id]).unwrap_or_else(Measured::Refused);
    }

    fn arrange(&self, aggregate: &Aggregate) -> Result<Measured> {
        let round =
            |size: u64, align: u32| size.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
        let mut whole = Layout { align: 1, ..Layout::default() };
        let mut members = Vec::new();
        match aggregate {
            Aggregate::Opaque => return Err(Error::invalid("an opaque type has no size")),
            Aggregate::Refused(reason) => return Err(self.refusals[*reason as usize].clone()),
            Aggregate::Array(element, count) => {
                whole = self.of(*element)?;
                whole.size = whole.size.saturating_mul(*count);
                whole.scalars = whole.scalars.saturating_mul(*count);
            }
            Aggregate::Struct { fields, packed } => {
                whole.align = if *packed { 1 } else { self.data_layout.structs };
                for &ty in fields {
                    let field = self.of(ty)?;
                    let align = if *packed { 1 } else { field.align };
                    let offset = round(whole.size, align);
                    members.push(Member { ty, offset, first_scalar: whole.scalars });
                    whole = Layout {
                        size: offset.saturating_add(field.size),
                        align: whole.align.max(align),
                        scalars: whole.scalars.saturating_add(field.scalars),
                        holds_fat_pointer: whole.holds_fat_pointer || field.holds_fat_pointer,
                        depth: whole.depth.max(field.depth),
                    };
                }
                whole.size = round(whole.size, whole.align);
            }
        }
        whole.depth += 1;
        limits::NESTING.check(whole.depth.into())?;
        Ok(Measured::Sized(whole, members.into()))
    }

    pub fn of(&self, ty: Type) -> Result<Layout> {
        let (bits, align, scalars) = match ty {
            Type::Scalar(scalar) => (scalar.bits(), self.data_layout.scalar_alignment(scalar), 1),
            Type::Vector(scalar, count) => {
                let bits = scalar.bits() * u32::from(count);
                (bits, self.data_layout.vector_alignment(bits), count.into())
            }
            Type::Resource => (128, 16, 4),
            Type::FatPointer => (160, 32, 5),
            Type::WideInt(bits) => {
                let align = self.data_layout.integer_alignment(bits.into());
                (bits.into(), align, bits.div_ceil(32).into())
            }
            Type::WideVector(_, count) => {
                let bits = 8 * stride(ty) * u32::from(count);
                let scalars = self.of(ty.elements().0)?.scalars * u64::from(count);
                (bits, self.data_layout.vector_alignment(bits), scalars)
            }
            Type::Aggregate(id) => match &self.measured[id] {
                Measured::Sized(layout, _) => return Ok(*layout),
                Measured::Refused(error) => return Err(error.clone()),
                Measured::TooDeep => return Err(limits::NESTING.exceeded()),
                Measured::NotYet => unreachable!("members are measured first"),
            },
            Type::Void | Type::Label | Type::Token => {
                return Err(Error::invalid(format!("{ty} has no size")));
            }
        };
        Ok(Layout {
            size: bits.div_ceil(8).next_multiple_of(align).into(),
            align,
            scalars,
            holds_fat_pointer: ty.elements().0 == Type::FatPointer,
            depth: 0,
        })
    }

    /// How many scalars a value has. A call's `void` or token result has none.
    pub fn scalars(&self, ty: Type) -> Result<u64> {
        if matches!(ty, Type::Void | Type::Token) { Ok(0) } else { Ok(self.of(ty)?.scalars) }
    }

    /// The size of a variable or stack slot of `count` objects.
    pub fn object_size(&self, ty: Type, count: u64) -> Result<u32> {
        let size = self.of(ty)?.size.saturating_mul(count);
        limits::OBJECT_BYTES.check(size)?;
        Ok(size as u32)
    }

    /// The element of an array or a vector, and the bytes from one to the next.
    pub fn element(&self, ty: Type) -> Result<Option<(Type, u64)>> {
        Ok(match ty {
            Type::Vector(scalar, _) if scalar.padding() == 0 => {
                Some((Type::Scalar(scalar), (scalar.bits() / 8).into()))
            }
            Type::WideVector(..) => Some((ty.elements().0, stride(ty).into())),
            Type::Aggregate(id) if let Aggregate::Array(element, _) = self.aggregates[id] => {
                Some((element, self.of(element)?.size))
            }
            _ => None,
        })
    }

    /// The member of an aggregate or a wide vector at `index`, or that word of a wide integer.
    pub fn member(&self, ty: Type, index: u64) -> Result<Member> {
        self.of(ty)?;
        let missing = || Error::invalid(format!("{ty} has no member {index}"));
        let id = match ty {
            Type::Aggregate(id) => id,
            Type::WideInt(bits) => {
                let ty = Type::word_of(bits, index).ok_or_else(missing)?;
                return Ok(Member { ty, offset: 4 * index, first_scalar: index });
            }
            Type::WideVector(_, count) if index < count.into() => {
                let (element, offset) = (ty.elements().0, index * u64::from(stride(ty)));
                let first_scalar = index * self.of(element)?.scalars;
                return Ok(Member { ty: element, offset, first_scalar });
            }
            _ => return Err(missing()),
        };
        match (&self.aggregates[id], &self.measured[id]) {
            (&Aggregate::Array(ty, count), _) if index < count => {
                let Layout { size, scalars, .. } = self.of(ty)?;
                let [offset, first_scalar] = [size, scalars].map(|n| n.saturating_mul(index));
                Ok(Member { ty, offset, first_scalar })
            }
            (_, Measured::Sized(_, members)) => {
                members.get(index as usize).copied().ok_or_else(missing)
            }
            _ => Err(missing()),
        }
    }

    /// The scalars and vectors of a value, in order.
    pub fn fields(&self, ty: Type) -> Result<SmallVec<[Field; 2]>> {
        let mut fields = SmallVec::new();
        let scalars = self.scalars(ty)?;
        limits::VALUE_SCALARS.check(scalars)?;
        if scalars > 0 {
            self.flatten(ty, 0, &mut fields)?;
        }
        Ok(fields)
    }

    fn flatten(&self, ty: Type, offset: u32, fields: &mut SmallVec<[Field; 2]>) -> Result<()> {
        match ty {
            Type::Resource => fields.push((Type::DESCRIPTOR, offset)),
            // In memory it is the integer that `ptrtoint` gives, whose low word is the offset.
            Type::FatPointer => {
                fields.extend([(Type::DESCRIPTOR, offset + 4), (Type::WORD, offset)]);
            }
            Type::WideInt(bits) => {
                let words = bits / 32;
                fields.push((Type::Vector(Scalar::WORD, words), offset));
                let rest = Type::word_of(bits, words.into());
                fields.extend(rest.map(|rest| (rest, offset + 4 * u32::from(words))));
            }
            Type::WideVector(_, count) => {
                for lane in 0..u32::from(count) {
                    self.flatten(ty.elements().0, offset + lane * stride(ty), fields)?;
                }
            }
            Type::Aggregate(id) => {
                let mut done = 0;
                while done < self.of(ty)?.scalars {
                    let member = self.member(ty, self.index_of_scalar(id, done)?)?;
                    self.flatten(member.ty, offset + member.offset as u32, fields)?;
                    done += self.of(member.ty)?.scalars;
                }
            }
            _ => fields.push((ty, offset)),
        }
        Ok(())
    }

    /// Which member holds an aggregate's scalar of this number. Any number of them may be empty.
    fn index_of_scalar(&self, id: AggregateId, scalar: u64) -> Result<u64> {
        Ok(match (&self.aggregates[id], &self.measured[id]) {
            (&Aggregate::Array(element, _), _) => scalar / self.of(element)?.scalars,
            (_, Measured::Sized(_, members)) => {
                members.partition_point(|member| member.first_scalar <= scalar) as u64 - 1
            }
            _ => unreachable!("it has scalars, so it has a size"),
        })
    }

    /// The CLIF values that hold a value.
    #[inline]
    pub fn pieces(&self, ty: Type) -> Result<Pieces> {
        let mut pieces = Pieces::new();
        match ty {
            Type::Scalar(scalar) => pieces.push(Piece { scalar, count: 1 }),
            Type::Vector(scalar, count) => pieces.extend(Piece::split(scalar, count.into())),
            _ => {
                for (scalar, count) in self.fields(ty)?.iter().filter_map(|(ty, _)| ty.lanes()) {
                    pieces.extend(Piece::split(scalar, count));
                }
            }
        }
        Ok(pieces)
    }
}
