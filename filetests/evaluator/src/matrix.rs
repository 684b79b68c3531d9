//! WMMA and MFMA: which elements of which lanes make each element of the result.

use crate::element::{Element, ones, signed};
use crate::format::Format;
use crate::narrow_float::{Narrow, fields, power_of_two};
use crate::product::{Factor, MixedSigns, accumulate, float_factor};
use crate::stop::{Result, Stop};
use crate::vector::Lanes;
use crate::wave::Wave;
use halfwave_gpu_ir::{Intrinsic, NarrowFloat};

/// The type of the elements of A or B.
#[derive(Clone, Copy)]
enum Input {
    Float(Format),
    Xf32,
    Narrow(Narrow),
    /// Of so many bits.
    Integer(u32),
}

impl Input {
    fn named(name: &str, is_ocp: bool) -> Option<Self> {
        Some(match name {
            "f16" => Self::Float(Format::F16),
            "bf16" => Self::Float(Format::Bf16),
            "f32" => Self::Float(Format::F32),
            "f64" => Self::Float(Format::F64),
            "xf32" => Self::Xf32,
            "fp8" | "f8f6f4" => Self::Narrow(Narrow { format: NarrowFloat::Fp8, is_ocp }),
            "bf8" => Self::Narrow(Narrow { format: NarrowFloat::Bf8, is_ocp }),
            "i8" | "iu8" => Self::Integer(8),
            "iu4" => Self::Integer(4),
            _ => return None,
        })
    }

    fn width(self) -> u32 {
        match self {
            Self::Float(format) => format.width(),
            Self::Xf32 => 32,
            Self::Narrow(narrow) => narrow.width(),
            Self::Integer(width) => width,
        }
    }

    fn factor(self, element: Element, is_signed: bool) -> Factor {
        match self {
            _ if element.open != 0 => None,
            Self::Float(format) => float_factor(element, format),
            Self::Xf32 => {
                float_factor(element, Format::F32).filter(|_| element.bits & ones(13) == 0)
            }
            Self::Narrow(format) => Some(format.value(element.bits)),
            Self::Integer(width) if is_signed => Some(signed(element.bits, width) as f64),
            Self::Integer(_) => Some(element.bits as f64),
        }
    }
}

/// What the name of a product says: `gpu_FAMILY_RESULT_SIZExSIZExDEPTH_A`, then the type of B if
/// it may differ, or `tied`.
struct Shape {
    family: &'static str,
    size: usize,
    depth: usize,
    inputs: [Input; 2],
    is_tied: bool,
    any_format: bool,
}

impl Shape {
    fn of(intrinsic: Intrinsic, is_ocp: bool) -> Option<Self> {
        let words: Vec<_> = intrinsic.info().name.split('_').collect();
        let [_, family, _, dimensions, a, ..] = words[..] else { return None };
        let (size, depth) = (dimensions.split_once('x')?.0, dimensions.rsplit_once('x')?.1);
        let (a, last) = (Input::named(a, is_ocp)?, words[words.len() - 1]);
        Some(Self {
            family,
            size: size.parse().ok()?,
            depth: depth.parse().ok()?,
            inputs: [a, Input::named(last, is_ocp).unwrap_or(a)],
            is_tied: last == "tied",
            any_format: words[4] == "f8f6f4",
        })
    }
}

/// One lane's part of the result of a WMMA or an MFMA.
pub(crate) fn multiply(intrinsic: Intrinsic, wave: &Wave, lane: usize) -> Result<Lanes> {
    let mut shape = Shape::of(intrinsic, wave.options.ocp_byte_floats)
        .ok_or_else(|| Stop::unsupported("an intrinsic that the evaluator lacks"))?;
    let lanes: Option<Vec<_>> = wave.lanes.iter().map(|operands| operands.as_deref()).collect();
    let lanes = lanes.ok_or_else(|| Stop::undefined("a matrix operation with inactive lanes"))?;
    let [input, output] = [0, 2].map(|index| wave.step.operands[index].ty);
    if shape.any_format {
        let first = if lanes[lane].len() == 5 { 3 } else { 5 };
        let format = |side: usize| NarrowFloat::ALL[lanes[lane][first + side][0].bits as usize];
        shape.inputs =
            [0, 1].map(|side| Input::Narrow(Narrow { format: format(side), is_ocp: true }));
    }
    let is_replicated = input.bits() == 16 * shape.inputs[0].width() && shape.depth == 16;
    let elements = |operands: &&[Lanes]| {
        [0, 1].map(|side| fields(&operands[side], input.lane_bits(), shape.inputs[side].width()))
    };
    let product = Product {
        elements: lanes.iter().map(elements).collect(),
        shape,
        lanes: &lanes,
        lane,
        output: Format::of(output),
    };
    match (product.shape.family, lanes.len()) {
        ("wmma", _) if is_replicated => Ok(product.replicated_wmma()),
        ("wmma" | "swmmac", _) => Ok(product.spread_wmma()),
        ("mfma", 64) if product.shape.any_format => Ok(product.narrow_mfma()),
        ("mfma", 64) => product.mfma(),
        ("smfmac", 64) => Ok(product.sparse()),
        (_, size) => Err(Stop::unsupported(format!("an intrinsic that a wave of {size} lacks"))),
    }
}

struct Product<'a> {
    shape: Shape,
    lanes: &'a [&'a [Lanes]],
    lane: usize,
    /// What each lane holds of A and of B.
    elements: Vec<[Vec<Element>; 2]>,
    /// None for integers.
    output: Option<Format>,
}

impl Product<'_> {
    fn addends(&self) -> impl Iterator<Item = (usize, Element)> {
        self.lanes[self.lane][2].iter().copied().enumerate()
    }

    fn control(&self, index: usize) -> Option<usize> {
        Some(self.lanes[self.lane].get(index)?[0].bits as usize)
    }

    /// The element at `position` of those that `lane` holds of A or B.
    fn element(&self, matrix: usize, lane: usize, position: usize) -> Element {
        self.elements[lane][matrix].get(position).copied().unwrap_or(Element::undefined(1))
    }

    fn factor(&self, matrix: usize, lane: usize, position: usize) -> Factor {
        self.shape.inputs[matrix].factor(self.element(matrix, lane, position), true)
    }

    fn sum(&self, addend: Element, pairs: impl Iterator<Item = [Factor; 2]>) -> Element {
        let is_wmma = matches!(self.shape.family, "wmma" | "swmmac");
        if let Some(format) = self.output {
            let mixed_signs = if is_wmma { MixedSigns::Inexact } else { MixedSigns::Exact };
            return accumulate(mixed_signs, addend, format, pairs);
        }
        let products: Option<f64> = pairs.map(|[a, b]| Some(a? * b?)).sum();
        let Some(products) = products.filter(|_| addend.open == 0) else {
            return Element::undefined(32);
        };
        let sum = signed(addend.bits, 32) + products as i128;
        let clamps = is_wmma && self.control(self.lanes[0].len() - 1) == Some(1);
        let sum = if clamps { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum };
        Element::known(sum as u32)
    }

    /// Lane `l` holds row `l % 16` of A and that column of B, and every second or fourth row of
    /// the result.
    fn replicated_wmma(&self) -> Lanes {
        let groups = self.lanes.len() / 16;
        let stride = self.addends().count() * groups / 16;
        let half = self.control(3).filter(|_| stride == 2).unwrap_or(0);
        let repeated = |matrix: usize, lane: usize, k: usize| {
            let copies = (0..groups).map(|group| self.element(matrix, lane % 16 + 16 * group, k));
            let element = copies.reduce(Element::or).expect("a wave has lanes");
            self.shape.inputs[matrix].factor(element, self.control(3 + matrix) == Some(1))
        };
        let element = |(index, addend): (usize, Element)| {
            if index % stride != half {
                return if self.shape.is_tied { addend } else { Element::undefined(16) };
            }
            let row = groups * (index / stride) + self.lane / 16;
            self.sum(addend, (0..16).map(|k| [repeated(0, row, k), repeated(1, self.lane, k)]))
        };
        self.addends().map(element).collect()
    }

    /// The lane group and the position that hold element `k` of the `count` in a row of gfx12.
    fn holder(&self, k: usize, count: usize) -> (usize, usize) {
        let (per_lane, width) = (count / 4, self.shape.inputs[0].width() as usize);
        let interleaves = width == 16 || self.shape.depth == 64;
        match self.lanes.len() {
            64 if width == 16 => (k / per_lane, k % per_lane),
            64 if per_lane * width >= 32 => {
                (k / (2 * per_lane) + 2 * (k / per_lane % 2), k % per_lane)
            }
            32 if interleaves => (k / per_lane % 2, k / (2 * per_lane) * per_lane + k % per_lane),
            _ => (k / (count / 2), k % (count / 2)),
        }
    }

    /// gfx12's products, in which no two lanes hold the same factor.
    fn spread_wmma(&self) -> Lanes {
        let is_sparse = self.shape.family == "swmmac";
        let counts = [self.shape.depth >> u8::from(is_sparse), self.shape.depth];
        let factor = |matrix: usize, line: usize, k: usize| {
            let (group, position) = self.holder(k, counts[matrix]);
            let is_signed = self.control(3 + usize::from(is_sparse) + matrix) == Some(1);
            let element = self.element(matrix, line + 16 * group, position);
            self.shape.inputs[matrix].factor(element, is_signed)
        };
        let element = |(index, addend): (usize, Element)| {
            let (group, column) = (self.lane / 16, self.lane % 16);
            let row = 8 * (group % 2) + 4 * (group / 2) + index;
            let pair = |c: usize| {
                if !is_sparse {
                    return [factor(0, row, c), factor(1, column, c)];
                }
                let (group, position) = self.holder(c, counts[0]);
                let pick =
                    self.lanes[row + 16 * group][3][0].rearranged(|it| it >> (2 * position) & 3);
                let b = factor(1, column, c / 2 * 4 + pick.bits as usize);
                [factor(0, row, c), b.filter(|_| pick.open == 0)]
            };
            self.sum(addend, (0..counts[0]).map(pair))
        };
        self.addends().map(element).collect()
    }

    /// A lane holds 32 factors in a run, or in two runs half the depth apart if they are bytes.
    fn narrow_mfma(&self) -> Lanes {
        let Shape { size, depth, .. } = self.shape;
        let factor = |matrix: usize, line: usize, k: usize| {
            let (group, position) = match self.shape.inputs[matrix].width() {
                8 => (k % (depth / 2) / 16, k / (depth / 2) * 16 + k % 16),
                _ => (k / 32, k % 32),
            };
            let scale = self.control(7 + matrix).map_or(1.0, |byte| {
                let scales = self.lanes[line + k / 32 * size][3 + matrix][0];
                power_of_two(scales.rearranged(|bits| bits >> (8 * byte) & 0xff))
            });
            Some(self.factor(matrix, line + group * size, position)? * scale)
        };
        let element = |(index, addend): (usize, Element)| {
            let pair = |k| [factor(0, self.place(index).1, k), factor(1, self.lane % size, k)];
            self.sum(addend, (0..depth).map(pair))
        };
        self.addends().map(element).collect()
    }

    /// The block and the row of element `index` of this lane's part of an MFMA's result.
    fn place(&self, index: usize) -> (usize, usize) {
        let group = self.lane / self.shape.size;
        match (self.shape.size, self.output) {
            (4, Some(Format::F64)) => (group % 4, group / 4),
            (_, Some(Format::F64)) => (0, 4 * index + group),
            (4, _) => (group, index),
            (16, _) => (index / 4, 4 * group + index % 4),
            _ => (index / 16, 8 * (index / 4 % 4) + 4 * group + index % 4),
        }
    }

    /// Blocks of `size` by `size` results, each the sum of `depth` products.
    fn mfma(&self) -> Result<Lanes> {
        let Shape { size, depth, .. } = self.shape;
        let [cbsz, abid, last] = [3, 4, 5].map(|index| self.control(index).unwrap_or(0));
        let blocks = 64 * self.addends().count() / (size * size);
        let of_doubles = self.output == Some(Format::F64);
        if 1 << cbsz > if of_doubles { 1 } else { blocks } {
            return Err(Stop::undefined("a broadcast among blocks that the product lacks"));
        }
        let (blgp, negated) = if of_doubles { (0, last) } else { (last, 0) };
        let held = size * blocks * depth / 64;
        let element = |(index, addend): (usize, Element)| {
            let (block, row) = self.place(index);
            let broadcast = (block >> cbsz << cbsz) + abid % (1 << cbsz);
            let pair = |k: usize| {
                let holder =
                    |block: usize, line: usize| line + size * (block + blocks * (k / held));
                let b_lane = match (holder(block, self.lane % size), blgp) {
                    (lane, 0) => lane,
                    (lane, 1 | 2) => lane % 32 + 32 * (blgp - 1),
                    (lane, 3) => (lane + 16) % 64,
                    (lane, _) => lane % 16 + 16 * (blgp - 4),
                };
                [(0, holder(broadcast, row)), (1, b_lane)].map(|(matrix, lane)| {
                    let factor = self.factor(matrix, lane, k % held)?;
                    Some(if negated >> matrix & 1 == 1 { -factor } else { factor })
                })
            };
            let flip = if negated & 4 != 0 { Format::F64.sign() } else { 0 };
            self.sum(Element { bits: addend.bits ^ flip, ..addend }, (0..depth).map(pair))
        };
        Ok(self.addends().map(element).collect())
    }

    /// A lane holds two elements of A for each four that it holds of B, and picks among those four.
    fn sparse(&self) -> Lanes {
        let Shape { size, depth, .. } = self.shape;
        let [cbsz, abid] = [4, 5].map(|index| self.control(index).unwrap_or(0));
        let held = size * depth / 2 / 64;
        let set = if cbsz % 4 == 0 { abid % (16 / held) } else { 0 };
        let element = |(index, addend): (usize, Element)| {
            let pair = |k: usize| {
                let (first, position) = (k / held * size, k % held);
                let (a_lane, b_lane) = (first + self.place(index).1, first + self.lane % size);
                let pick = self.lanes[a_lane][3][0]
                    .rearranged(|bits| bits >> (2 * (set * held + position)) & 3);
                let wanted = position / 2 * 4 + pick.bits as usize;
                // The widest B is in two runs, half the depth apart.
                let b = if held * self.shape.inputs[0].width() as usize == 128 {
                    let k = k / held * 2 * held + wanted;
                    let lane = k % (depth / 2) / held * size + self.lane % size;
                    self.factor(1, lane, k / (depth / 2) * held + k % held)
                } else {
                    self.factor(1, b_lane, wanted)
                };
                [self.factor(0, a_lane, position), b.filter(|_| pick.open == 0)]
            };
            self.sum(addend, (0..depth / 2).map(pair))
        };
        self.addends().map(element).collect()
    }
}
