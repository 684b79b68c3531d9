//! Writes bitcode that LLVM would not.

/// The width of the number that starts each entry of a block.
const ENTRY_WIDTH: u32 = 12;

/// The entries of a block.
#[derive(Clone, Default)]
pub struct Block(Vec<bool>);

impl Block {
    pub fn fixed(mut self, value: u64, width: u32) -> Self {
        self.0.extend((0..width).map(|bit| value >> bit & 1 == 1));
        self
    }

    pub fn variable(mut self, mut value: u64, width: u32) -> Self {
        loop {
            self = self.fixed(value, width - 1);
            value >>= width - 1;
            self = self.fixed((value != 0).into(), 1);
            if value == 0 {
                return self;
            }
        }
    }

    pub fn entry(self, id: u64) -> Self {
        self.fixed(id, ENTRY_WIDTH)
    }

    pub fn record(self, code: u64, fields: &[u64]) -> Self {
        let head = self.entry(3).variable(code, 6).variable(fields.len() as u64, 6);
        fields.iter().fold(head, |block, &field| block.variable(field, 6))
    }

    /// Starts an abbreviation of `length` encodings.
    pub fn abbreviation(self, length: u64) -> Self {
        self.entry(2).variable(length, 5)
    }

    pub fn literal(self, value: u64) -> Self {
        self.fixed(1, 1).variable(value, 8)
    }

    /// The encodings of an array of fields of `width` bits.
    pub fn array_of(self, width: u64) -> Self {
        self.fixed(3 << 1, 4).fixed(1 << 1, 4).variable(width, 5)
    }

    pub fn zeros(mut self, bits: usize) -> Self {
        self.0.resize(self.0.len() + bits, false);
        self
    }

    fn aligned(self) -> Self {
        let padding = self.0.len().next_multiple_of(32) - self.0.len();
        self.zeros(padding)
    }

    pub fn block(self, id: u64, inner: Self) -> Self {
        self.entry(1).nest(id, inner)
    }

    fn nest(self, id: u64, inner: Self) -> Self {
        let inner = inner.entry(0).aligned();
        let head = self.variable(id, 8).variable(ENTRY_WIDTH.into(), 4).aligned();
        let mut whole = head.fixed(inner.0.len() as u64 / 32, 32);
        whole.0.extend(inner.0);
        whole
    }

    /// A file whose module has these entries, and whose string table is `f`.
    pub fn file(self) -> Vec<u8> {
        let blob = Self::default().abbreviation(2).literal(1).fixed(5 << 1, 4);
        let strings = blob.entry(4).variable(1, 6).aligned().fixed(b'f'.into(), 32);
        let magic = Self::default().fixed(0xdec0_4342, 32);
        let bits = magic.fixed(1, 2).nest(8, self).fixed(1, 2).nest(23, strings).0;
        let byte =
            |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        bits.chunks(8).map(byte).collect()
    }
}
