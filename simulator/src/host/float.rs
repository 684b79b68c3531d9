//! The digits of `%f`, `%e`, `%g` and `%a`.

use crate::float::Float;

const DEFAULT_PRECISION: usize = 6;
const FRACTION_DIGITS: usize = 13;

/// The text of a value that is not negative, in lower case. `alternate` is the `#` flag.
pub(super) fn digits(value: f64, style: u8, precision: Option<usize>, alternate: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let places = precision.unwrap_or(DEFAULT_PRECISION);
    let fixed = |places: usize| (format!("{value:.places$}"), String::new());
    let (mut significand, suffix) = match style {
        b'f' => fixed(places),
        b'a' => hexadecimal(value, precision),
        _ => {
            let places = if style == b'g' { places.saturating_sub(1) } else { places };
            let text = format!("{value:.places$e}");
            let (significand, exponent) = text.split_once('e').expect("Rust writes an exponent");
            let exponent: isize = exponent.parse().expect("the exponent is a number");
            match places.checked_add_signed(-exponent) {
                Some(places) if style == b'g' && exponent >= -4 => fixed(places),
                _ => (significand.into(), format!("e{exponent:+03}")),
            }
        }
    };
    if !significand.contains('.') {
        significand.push('.');
    }
    let is_shortest = style == b'g' && !alternate || style == b'a' && precision.is_none();
    let significand = if is_shortest { significand.trim_end_matches('0') } else { &significand };
    [if alternate { significand } else { significand.trim_end_matches('.') }, &suffix].concat()
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let places = precision.unwrap_or(FRACTION_DIGITS);
    let kept = places.min(FRACTION_DIGITS);
    let whole = u64::from(value.is_normal()) << f64::FRACTION_BITS | value.bits() & f64::FRACTION;
    let dropped = (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64;
    let text = format!("{:01$x}", (whole as f64 / dropped).round_ties_even() as u64, kept + 1);
    let exponent = if value == 0.0 { 0 } else { value.exponent().max(1) - f64::BIAS };
    (format!("{}.{:0<places$}", &text[..1], &text[1..]), format!("p{exponent:+}"))
}
