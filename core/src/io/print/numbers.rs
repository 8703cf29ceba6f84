//! One notation and one column width for all the numbers of a printed tensor.

use super::PrintOptions;
use crate::base::Scalar;

/// The smallest float64 has this many; past them, every digit of every number is 0.
const MAX_DECIMALS: usize = 1074;

#[derive(Clone, Copy)]
enum Notation {
    /// `3.`
    Whole,
    /// `3.1400`, with this many decimals.
    Fixed(usize),
    /// `3.1400e+00`, with this many decimals.
    Exponent(usize),
}

pub(super) struct NumberStyle {
    notation: Notation,
    pub(super) width: usize,
}

impl NumberStyle {
    /// The style that suits `values`.
    pub(super) fn new(values: &[Scalar], options: &PrintOptions) -> Self {
        // Among floats, zeros, infinities and NaNs have no say, not even in the width.
        let deciding = values.iter().filter(|value| match value {
            Scalar::Float(float) => float.is_finite() && *float != 0.0,
            _ => true,
        });
        let magnitudes = deciding.clone().map(|value| value.to_f64().abs());
        let smallest = magnitudes.clone().fold(f64::INFINITY, f64::min);
        let largest = magnitudes.clone().fold(0.0, f64::max);
        let far_apart = largest / smallest > 1e3 || largest > 1e8 || smallest < 1e-4;
        let decimals = options.precision.min(MAX_DECIMALS);
        let notation = if largest > 0.0 && options.sci_mode.unwrap_or(far_apart) {
            Notation::Exponent(decimals)
        } else if magnitudes.clone().all(|magnitude| magnitude.fract() == 0.0) {
            Notation::Whole
        } else {
            Notation::Fixed(decimals)
        };
        Self { notation, width: deciding.map(|&value| spell(value, notation).len()).max().unwrap_or(1) }
    }

    /// Appends `value`, aligned to the right.
    pub(super) fn write(&self, value: Scalar, text: &mut String) {
        let number = spell(value, self.notation);
        text.extend(std::iter::repeat_n(' ', self.width.saturating_sub(number.len())));
        text.push_str(&number);
    }

    /// Appends an imaginary part, with its sign and no padding.
    pub(super) fn write_imaginary(&self, value: Scalar, text: &mut String) {
        let number = spell(value, self.notation);
        text.extend([if number.starts_with('-') { "" } else { "+" }, &number, "j"]);
    }
}

fn spell(value: Scalar, notation: Notation) -> String {
    match (value, notation) {
        (Scalar::Float(float), _) if !float.is_finite() => value.to_string(),
        (Scalar::Float(float), Notation::Whole) => format!("{float:.0}."),
        (Scalar::Float(float), Notation::Fixed(decimals)) => format!("{float:.decimals$}"),
        (Scalar::Float(float), Notation::Exponent(decimals)) => pad_exponent(format!("{float:.decimals$e}")),
        _ => value.to_string(),
    }
}

/// Turns Rust's `1e-5` into Python's `1e-05`.
fn pad_exponent(number: String) -> String {
    match number.split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
        None => number,
    }
}
