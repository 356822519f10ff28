//! Kubernetes quantities: `500m`, `1.5Gi`, `1e3`.

use std::fmt;

use serde_json::Value;

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const ONE: i128 = 1_000_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    /// Saturates, far above what any resource holds.
    pub nanos: i128,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Decimal,
    Binary,
    Exponent,
}

impl Quantity {
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text.trim()),
            Value::Number(number) => Self::parse(&number.to_string()),
            _ => None,
        }
    }

    pub fn count(number: i64) -> Self {
        Self { nanos: ONE, style: Style::Decimal }.times(number)
    }

    pub fn plus(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_add(other.nanos), ..self }
    }

    pub fn times(self, number: i64) -> Self {
        Self { nanos: self.nanos.saturating_mul(number.into()), ..self }
    }

    pub fn max(self, other: Self) -> Self {
        if other.nanos > self.nanos { other } else { self }
    }

    fn parse(text: &str) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let rank = |suffixes: &[&str]| {
            suffixes.iter().zip(0i32..).find(|(known, _)| **known == suffix).map(|(_, rank)| rank)
        };
        let (style, factor, exponent) = match (rank(&DECIMAL), rank(&BINARY)) {
            (Some(rank), _) => (Style::Decimal, 1, rank * 3),
            (_, Some(rank)) => (Style::Binary, 1i128 << (rank * 10), 9),
            _ => (
                Style::Exponent,
                1,
                suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.saturating_add(9),
            ),
        };
        let fraction = fraction.get(..18).unwrap_or(fraction);
        let digits = whole.bytes().chain(fraction.bytes());
        let mantissa = digits.fold(0i128, |sum, digit| {
            sum.saturating_mul(10).saturating_add(i128::from(digit - b'0'))
        });
        let exponent = exponent.saturating_sub(i32::try_from(fraction.len()).ok()?);
        let (scaled, power) =
            (mantissa.saturating_mul(factor), 10i128.saturating_pow(exponent.unsigned_abs()));
        let nanos = if exponent >= 0 {
            scaled.saturating_mul(power)
        } else {
            scaled / power + i128::from(scaled % power != 0)
        };
        Some(Self { nanos: if text.starts_with('-') { -nanos } else { nanos }, style })
    }

    /// The quantity behind a unit as people write it: `25TiB`, `512mi`, `1 GB`, `10K`.
    pub fn repair(text: &str) -> Option<String> {
        let (number, unit) =
            text.split_at_checked(text.find(|c: char| !c.is_ascii_digit() && c != '.')?)?;
        let unit = unit.trim().trim_end_matches(['B', 'b']);
        let mut units =
            BINARY.iter().chain(&["k", "M", "G", "T", "P"]).filter(|known| !known.is_empty());
        units
            .find(|known| known.eq_ignore_ascii_case(unit) && !number.is_empty())
            .map(|unit| format!("{number}{unit}"))
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return f.write_str("0");
        }
        let binary = self.style == Style::Binary
            && self.nanos % ONE == 0
            && self.nanos.saturating_abs() >= 1024 * ONE;
        let (mut number, base, suffixes) = if binary {
            (self.nanos / ONE, 1024, &BINARY[..])
        } else {
            (self.nanos, 1000, &DECIMAL[..])
        };
        let mut rank = 0;
        while number % base == 0 && rank + 1 < suffixes.len() {
            number /= base;
            rank += 1;
        }
        match suffixes.get(rank).copied().unwrap_or_default() {
            suffix if self.style == Style::Exponent && !suffix.is_empty() => {
                write!(f, "{number}e{}", (rank * 3).cast_signed() - 9)
            }
            suffix => write!(f, "{number}{suffix}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn quantities_take_their_canonical_spelling() {
        let pairs = [
            ("1000m", "1"),
            ("0.5", "500m"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("1000", "1k"),
            ("12e6", "12e6"),
            ("0.1Ki", "102400m"),
        ];
        for (written, stored) in pairs {
            assert_eq!(Quantity::parse(written).unwrap().to_string(), stored);
        }
    }

    #[test]
    fn everyday_units_are_refused_and_repaired() {
        for (written, meant) in
            [("25TiB", "25Ti"), ("512mi", "512Mi"), ("1 GB", "1G"), ("10K", "10k")]
        {
            assert!(Quantity::parse(written).is_none(), "{written}");
            assert_eq!(Quantity::repair(written).as_deref(), Some(meant));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_canonical_spelling_keeps_the_value(text in "[-+]?[0-9]{0,45}(\\.[0-9]{0,30})?(m|k|Mi|Ei|E|e-?[0-9]{1,11}|é)?") {
            if let Some(quantity) = Quantity::parse(&text) {
                prop_assert_eq!(Quantity::parse(&quantity.to_string()).unwrap().nanos, quantity.nanos);
            }
        }
    }
}
