//! The conversions of C's `printf`, with OpenCL's vectors. Where C leaves a choice, it is glibc's.

use super::float;
use crate::float::{F16, Float};
use crate::memory::little_endian;

/// A larger precision counts as this. An f64 has no more digits.
const MAX_PRECISION: usize = 4095;

/// The arguments of one call, as the device has laid them out.
pub(super) struct Arguments<'a> {
    bytes: &'a [u8],
    /// Without them, a number takes a word of eight bytes, and a string whole words.
    sizes: Option<&'a [u32]>,
}

impl<'a> Arguments<'a> {
    pub fn in_words(bytes: &'a [u8]) -> Self {
        Self { bytes, sizes: None }
    }

    /// Each argument starts at a multiple of four bytes.
    pub fn sized(bytes: &'a [u8], sizes: &'a [u32]) -> Self {
        Self { bytes, sizes: Some(sizes) }
    }

    fn take(&mut self, in_words: usize) -> Option<&'a [u8]> {
        let size = match &mut self.sizes {
            Some(sizes) => *sizes.split_off_first()? as usize,
            None => in_words,
        };
        Some(&self.bytes.split_off(..size.next_multiple_of(4))?[..size])
    }

    pub fn number(&mut self) -> Option<&'a [u8]> {
        self.take(8)
    }

    pub fn string(&mut self) -> Option<&'a [u8]> {
        let length = |bytes: &[u8]| bytes.iter().take_while(|&&byte| byte != 0).count();
        let padded = self.take((length(self.bytes) + 1).next_multiple_of(8))?;
        Some(&padded[..length(padded)])
    }

    fn int(&mut self) -> Option<i32> {
        Some(little_endian(self.number()?) as i32)
    }
}

/// The text, unless it is longer than `room`. As in ROCm, it stops at a conversion that is
/// malformed or has no argument.
pub(super) fn format(
    mut format: &[u8],
    mut arguments: Arguments<'_>,
    room: usize,
) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || eat(&mut format, "%") {
            text.push(byte);
        } else {
            let Some(conversion) = Conversion::read(&mut format, &mut arguments) else { break };
            let fits = conversion.width.saturating_mul(conversion.elements) <= room;
            if fits.then(|| conversion.write(&mut arguments, &mut text))?.is_none() {
                break;
            }
        }
        if text.len() > room {
            return None;
        }
    }
    Some(text)
}

fn eat(format: &mut &[u8], mark: &str) -> bool {
    format.strip_prefix(mark.as_bytes()).map(|rest| *format = rest).is_some()
}

fn decimal(format: &mut &[u8]) -> usize {
    let (digits, rest) =
        format.split_at(format.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *format = rest;
    digits.iter().fold(0, |value: usize, digit| {
        value.saturating_mul(10).saturating_add((digit - b'0').into())
    })
}

#[derive(Default)]
struct Conversion {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    /// 1, or the length of a vector.
    elements: usize,
    /// The width of an integer.
    bits: u32,
    letter: u8,
}

impl Conversion {
    /// Reads what follows a `%`.
    fn read(format: &mut &[u8], arguments: &mut Arguments<'_>) -> Option<Self> {
        const LENGTHS: [(&str, u32); 10] = [
            ("hh", 8),
            ("hl", 32),
            ("h", 16),
            ("ll", 64),
            ("l", 64),
            ("L", 64),
            ("j", 64),
            ("z", 64),
            ("t", 64),
            ("", 32),
        ];
        let mut conversion = Self::default();
        loop {
            *match format.first()? {
                b'-' => &mut conversion.left,
                b'+' => &mut conversion.plus,
                b' ' => &mut conversion.space,
                b'#' => &mut conversion.alternate,
                b'0' => &mut conversion.zeros,
                _ => break,
            } = true;
            format.split_off_first();
        }
        conversion.width = if eat(format, "*") {
            let width = arguments.int()?;
            conversion.left |= width < 0;
            width.unsigned_abs() as usize
        } else {
            decimal(format)
        };
        if eat(format, ".") {
            conversion.precision = if eat(format, "*") {
                arguments.int()?.try_into().ok()
            } else {
                Some(decimal(format))
            };
        }
        conversion.elements = if eat(format, "v") { decimal(format) } else { 1 };
        conversion.bits = LENGTHS.iter().find(|(mark, _)| eat(format, mark))?.1;
        conversion.letter = *format.split_off_first()?;
        matches!(conversion.elements, 1..=4 | 8 | 16).then_some(conversion)
    }

    fn write(&self, arguments: &mut Arguments<'_>, text: &mut Vec<u8>) -> Option<()> {
        if self.letter == b's' {
            let string = arguments.string()?;
            self.pad(
                "",
                &string[..string.len().min(self.precision.unwrap_or(usize::MAX))],
                false,
                text,
            );
            return Some(());
        }
        let bytes = arguments.number()?;
        let size = Some(bytes.len() / self.elements.next_power_of_two())
            .filter(|size| (1..=8).contains(size))?;
        for (index, element) in
            bytes.chunks(size).take(self.elements).map(little_endian).enumerate()
        {
            text.extend((index > 0).then_some(b','));
            match self.letter {
                b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                    let bits = if self.elements > 1 && self.bits == 32 {
                        8 * size as u32
                    } else {
                        self.bits
                    };
                    self.integer(element, bits.min(8 * size as u32), text)
                }
                b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => match size {
                    2 => self.float(F16::with_bits(element).widen(), text),
                    4 => self.float(f32::with_bits(element).widen(), text),
                    _ => self.float(f64::with_bits(element), text),
                },
                b'c' => self.pad("", &[element as u8], false, text),
                b'p' if element == 0 => self.pad("", b"(nil)", false, text),
                b'p' => self.pad("0x", format!("{element:x}").as_bytes(), self.zeros, text),
                b'n' => {}
                _ => return None,
            }
        }
        Some(())
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    fn integer(&self, value: u64, bits: u32, text: &mut Vec<u8>) {
        let unused = 64 - bits;
        let (signed, unsigned) =
            ((value << unused).cast_signed() >> unused, value << unused >> unused);
        let marked = |mark| if self.alternate && unsigned != 0 { mark } else { "" };
        let (prefix, digits) = match self.letter {
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => (marked("0x"), format!("{unsigned:x}")),
            b'X' => (marked("0X"), format!("{unsigned:X}")),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let octal_zero = if self.letter == b'o' && self.alternate { digits.len() + 1 } else { 0 };
        let least = self.precision.unwrap_or(1).min(MAX_PRECISION).max(octal_zero);
        self.pad(
            prefix,
            format!("{digits:0>least$}").as_bytes(),
            self.zeros && self.precision.is_none(),
            text,
        );
    }

    fn float(&self, value: f64, text: &mut Vec<u8>) {
        let (style, precision) = (
            self.letter.to_ascii_lowercase(),
            self.precision.map(|digits| digits.min(MAX_PRECISION)),
        );
        let radix = if style == b'a' && value.is_finite() { "0x" } else { "" };
        let mut prefix = [self.sign(value.is_sign_negative()), radix].concat();
        let mut digits = float::digits(value.abs(), style, precision, self.alternate);
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), self.zeros && value.is_finite(), text);
    }

    fn pad(&self, prefix: &str, body: &[u8], with_zeros: bool, text: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(prefix.len() + body.len());
        let fill = |byte, wanted: bool| std::iter::repeat_n(byte, if wanted { padding } else { 0 });
        text.extend(fill(b' ', !self.left && !with_zeros));
        text.extend(prefix.bytes());
        text.extend(fill(b'0', !self.left && with_zeros));
        text.extend(body);
        text.extend(fill(b' ', self.left));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn print(text: &str, words: &[u64]) -> String {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        String::from_utf8(format(text.as_bytes(), Arguments::in_words(&bytes), 1000).unwrap())
            .unwrap()
    }

    // The expected texts are glibc's.
    #[test]
    fn integers_follow_flags_widths_and_lengths() {
        let text = "%d|%+5d|%-5d|%05d|% .3d|%u|%hhd|%hu|%ld|%#x|%#o|%.0d|%#08X|%c|%p|%p|%%";
        let minus = |value: u64| value.wrapping_neg();
        let words = [
            0xffff_ffff,
            7,
            7,
            minus(7),
            7,
            minus(1),
            200,
            0x1_0001,
            minus(1 << 40),
            255,
            8,
            0,
            171,
            65,
            16,
            0,
        ];
        let expected = "-1|   +7|7    |-0007| 007|4294967295|-56|1|-1099511627776|0xff|010||0X0000AB|A|0x10|(nil)|%";
        assert_eq!(print(text, &words), expected);
        assert_eq!(print("%*d|%.*d|%d and no more", &[minus(3), 1, 2, 1]), "1  |01|");
    }

    #[test]
    fn floats_take_each_style() {
        for (text, value, expected) in [
            ("%f", 0.1, "0.100000"),
            ("%08.2f", -2.675, "-0002.67"),
            ("%#.0f", 2.5, "2."),
            ("%.2E", 12345.0, "1.23E+04"),
            ("%e", 1e-300, "1.000000e-300"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 0.00012, "0.00012"),
            ("%#.3g", 1.0, "1.00"),
            ("%g", -0.0, "-0"),
            ("%a", 0.1, "0x1.999999999999ap-4"),
            ("%.1A", 1.97, "0X2.0P+0"),
            ("%a", 5e-324, "0x0.0000000000001p-1022"),
            ("%a", 0.0, "0x0p+0"),
            ("%05f", f64::INFINITY, "  inf"),
            ("%F", -f64::NAN, "-NAN"),
        ] {
            assert_eq!(print(text, &[f64::to_bits(value)]), expected, "{text}");
        }
    }

    #[test]
    fn a_string_takes_whole_words_with_its_end() {
        let eight = u64::from_le_bytes(*b"abcdefgh");
        assert_eq!(print("%s|%4.2s|%d", &[eight, 0, eight >> 8, 5]), "abcdefgh|  bc|5");
    }

    #[test]
    fn a_vector_of_three_takes_the_room_of_four() {
        let arguments = Arguments::sized(&[1, 255, 3, 9, 0, 0x3c, 0, 0xc0], &[4, 4]);
        assert_eq!(format(b"%v3hhd %.1v2hf", arguments, 100).unwrap(), b"1,-1,3 1.0,-2.0");
    }

    #[test]
    fn text_beyond_the_room_is_refused() {
        assert_eq!(format(b"%99999999999999999999999d", Arguments::in_words(&[0; 8]), 100), None);
    }
}
