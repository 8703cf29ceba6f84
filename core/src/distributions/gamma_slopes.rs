//! How a gamma or beta draw moves with its concentration while its quantile stays: `-(dF / dconcentration) / density`.
//!
//! The distribution function `F` is the density times a series or a continued fraction, which is differentiated term by
//! term, so the density cancels and nothing overflows.

use std::ops::{Add, Div, Mul};

/// From here on the distribution is normal to within `1 / concentration`, and the sums would be long.
const NEARLY_NORMAL: f64 = 1e6;
const PRECISION: f64 = 1e-12;
/// Below `NEARLY_NORMAL`, only a NaN needs this many.
const MOST_TERMS: u32 = 20_000;

/// A value and its derivative.
#[derive(Clone, Copy)]
struct Dual(f64, f64);

fn constant(value: f64) -> Dual {
    Dual(value, 0.0)
}

impl Add for Dual {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Mul for Dual {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0, self.1 * other.0 + self.0 * other.1)
    }
}

impl Div for Dual {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let quotient = self.0 / other.0;
        Self(quotient, (self.1 - quotient * other.1) / other.0)
    }
}

fn digamma(mut x: f64) -> f64 {
    let mut sum = 0.0;
    while x < 12.0 {
        sum -= x.recip();
        x += 1.0;
    }
    let series = [1.0 / 132.0, -1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0];
    sum + x.ln() - 0.5 / x - series.iter().fold(0.0, |tail, term| (tail + term) / (x * x))
}

/// `1 / (first + a(1) / (b(1) + a(2) / ...))`, where `term` gives `a` and `b`.
fn continued_fraction(first: Dual, term: &dyn Fn(u32) -> (Dual, Dual)) -> Dual {
    // Each step adds to the sum, as in Steed's method.
    let mut ratio = constant(1.0) / first;
    let (mut step, mut sum, mut was_small) = (ratio, ratio, false);
    for n in 1..MOST_TERMS {
        let (a, b) = term(n);
        let next = constant(1.0) / (b + a * ratio);
        (step, ratio) = (step * a * ratio * next * constant(-1.0), next);
        sum = sum + step;
        let is_small = step.0.abs() <= PRECISION * sum.0.abs() && step.1.abs() <= PRECISION * sum.1.abs();
        if is_small && was_small {
            break;
        }
        was_small = is_small;
    }
    sum
}

/// The slope of a draw `x` from the gamma distribution with concentration `a` and rate 1.
pub(super) fn gamma_slope(a: f64, x: f64) -> f64 {
    if !(a > 0.0 && x > 0.0) {
        return if a == 0.0 { 0.0 } else { f64::NAN };
    }
    if a > NEARLY_NORMAL {
        return (a + x) / (2.0 * a);
    }
    if x > a + 1.0 {
        let term = |n: u32| (f64::from(n), Dual(x - a + f64::from(2 * n + 1), -1.0));
        let upper = continued_fraction(term(0).1, &|n| {
            let (n, b) = term(n);
            (Dual(n * (a - n), n), b)
        });
        return x * (upper.0 * (x.ln() - digamma(a)) + upper.1);
    }
    let (mut term, mut weight, mut sum) = (x / a, digamma(a + 1.0) - x.ln(), 0.0);
    for n in 1..MOST_TERMS {
        sum += term * weight;
        let next = a + f64::from(n);
        (term, weight) = (term * x / next, weight + next.recip());
        if term <= PRECISION * sum {
            break;
        }
    }
    sum
}

/// The fraction that the beta distribution function has beside `x^a (1 - x)^b / (a B(a, b))`.
fn beta_fraction(a: Dual, b: Dual, x: f64) -> Dual {
    continued_fraction(constant(1.0), &|n| {
        let (m, n) = (f64::from(n / 2), f64::from(n));
        let above = if n == 2.0 * m {
            (b + constant(-m)) * constant(m * x)
        } else {
            (a + constant(m)) * (a + b + constant(m)) * constant(-x)
        };
        (above / ((a + constant(n - 1.0)) * (a + constant(n))), constant(1.0))
    })
}

/// The slope with respect to `a` of a draw `x` from the beta distribution of `a` and `b`, over `1 - x`.
pub(super) fn share_slope(a: f64, b: f64, x: f64) -> f64 {
    let total = a + b;
    if !(a > 0.0 && b > 0.0 && x > 0.0) {
        return if a == 0.0 || b == 0.0 { 0.0 } else { f64::NAN };
    }
    if a.min(b) > NEARLY_NORMAL {
        return (b / (total * total) + (x - a / total) * (0.5 / a - 1.5 / total)) / (1.0 - x);
    }
    if x < (a + 1.0) / (total + 2.0) {
        let lower = beta_fraction(Dual(a, 1.0), constant(b), x);
        -x / a * (lower.0 * (x.ln() - digamma(a + 1.0) + digamma(total)) + lower.1)
    } else {
        let upper = beta_fraction(constant(b), Dual(a, 1.0), 1.0 - x);
        x / b * (upper.0 * (x.ln() - digamma(a) + digamma(total)) + upper.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are derivatives of mpmath's incomplete gamma and beta functions, at 40 digits.
    #[test]
    fn slopes_are_those_of_the_distribution_function() {
        let cases = [
            (gamma_slope(0.01, 1e-20), 4.549081640e-17),
            (gamma_slope(0.5, 0.3), 1.009801946e+00),
            (gamma_slope(0.5, 4.0), 3.206268367e+00),
            (gamma_slope(3.0, 2.0), 8.565714221e-01),
            (gamma_slope(3.0, 9.0), 1.739755412e+00),
            (gamma_slope(400.0, 390.0), 9.878060184e-01),
            (gamma_slope(400.0, 430.0), 1.037028101e+00),
            (share_slope(0.1, 0.2, 1e-08), 2.149945008e-06),
            (share_slope(0.1, 0.2, 0.999), 3.457936222e+01),
            (share_slope(2.0, 3.0, 0.3), 1.992984514e-01),
            (share_slope(2.0, 3.0, 0.7), 3.067515482e-01),
            (share_slope(1.0, 1.0, 0.5), 6.931471806e-01),
            (share_slope(300.0, 100.0, 0.74), 2.486703811e-03),
            (share_slope(0.5, 5000.0, 0.001), 6.874526556e-04),
        ];
        for (got, want) in cases {
            assert!((got / want - 1.0_f64).abs() < 1e-8, "{got} is not {want}");
        }
    }

    #[test]
    fn the_normal_limit_continues_the_sums() {
        let (below, above) = (NEARLY_NORMAL, NEARLY_NORMAL + 0.01);
        for z in [-3.0, -0.5, 0.0, 0.5, 3.0] {
            let (x, share) = (below + z * 1e3, 0.25 + z * 2e-4);
            assert!((gamma_slope(below, x) / gamma_slope(above, x) - 1.0).abs() < 1e-5);
            assert!((share_slope(below, 3e6, share) / share_slope(above, 3e6, share) - 1.0).abs() < 1e-5);
        }
    }
}
