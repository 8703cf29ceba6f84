//! The two types that floating-point kernels compute in.

use fearless_simd::prelude::*;

use super::vector::update;
use super::{math, wave, with_simd};

/// `f32` or `f64`. The slice functions fill `dst` from `src`, which is as long, on the calling thread.
///
/// `f32` uses vector polynomials, within 2 ULP (3 for `sigmoid`, `expm1` and `log1p`); `f64` uses the scalar
/// library functions.
pub(crate) trait Real: SimdFloatElement + bytemuck::Pod + Send + Sync {
    const ZERO: Self;
    const ONE: Self;

    fn exp(src: &[Self], dst: &mut [Self]);
    fn log(src: &[Self], dst: &mut [Self]);
    fn tanh(src: &[Self], dst: &mut [Self]);
    fn sigmoid(src: &[Self], dst: &mut [Self]);
    fn erf(src: &[Self], dst: &mut [Self]);
    fn expm1(src: &[Self], dst: &mut [Self]);
    fn log1p(src: &[Self], dst: &mut [Self]);
    fn sin(src: &[Self], dst: &mut [Self]);
    fn cos(src: &[Self], dst: &mut [Self]);

    /// `exp` for use inside a fused vector loop.
    fn exp_vector<S: Simd>(x: Self::Native<S>) -> Self::Native<S>;
    /// The normal distribution function and `exp(-x^2 / 2)`, for use inside a fused vector loop.
    fn normal_vectors<S: Simd>(x: Self::Native<S>) -> (Self::Native<S>, Self::Native<S>);
    fn log_scalar(self) -> Self;
}

macro_rules! vector_functions {
    ($($name:ident),*) => {$(
        fn $name(src: &[f32], dst: &mut [f32]) {
            #[inline(always)]
            fn map<S: Simd>(simd: S, src: &[f32], dst: &mut [f32]) {
                update(simd, [src], dst, #[inline(always)] |_, [x]| math::$name::<S>(x));
            }
            with_simd!(simd => map(simd, src, dst));
        }
    )*};
}

impl Real for f32 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;

    vector_functions!(exp, log, tanh, sigmoid, erf, expm1, log1p);

    fn sin(src: &[f32], dst: &mut [f32]) {
        wave::shifted_sine(src, dst, 0, f32::sin);
    }

    fn cos(src: &[f32], dst: &mut [f32]) {
        wave::shifted_sine(src, dst, 1, f32::cos);
    }

    #[inline(always)]
    fn exp_vector<S: Simd>(x: S::f32s) -> S::f32s {
        math::exp::<S>(x)
    }

    #[inline(always)]
    fn normal_vectors<S: Simd>(x: S::f32s) -> (S::f32s, S::f32s) {
        math::normal::<S>(x)
    }

    fn log_scalar(self) -> Self {
        self.ln()
    }
}

macro_rules! scalar_functions {
    ($($name:ident = $function:expr),*) => {$(
        fn $name(src: &[f64], dst: &mut [f64]) {
            src[..dst.len()].iter().zip(dst).for_each(|(&x, out)| *out = $function(x));
        }
    )*};
}

impl Real for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;

    scalar_functions!(exp = f64::exp, log = f64::ln, tanh = f64::tanh, sigmoid = sigmoid, erf = libm::erf);
    scalar_functions!(expm1 = f64::exp_m1, log1p = f64::ln_1p, sin = f64::sin, cos = f64::cos);

    #[inline(always)]
    fn exp_vector<S: Simd>(mut x: S::f64s) -> S::f64s {
        x.as_mut_slice().iter_mut().for_each(|lane| *lane = lane.exp());
        x
    }

    #[inline(always)]
    fn normal_vectors<S: Simd>(x: S::f64s) -> (S::f64s, S::f64s) {
        let mut erf = x * std::f64::consts::FRAC_1_SQRT_2;
        erf.as_mut_slice().iter_mut().for_each(|lane| *lane = libm::erf(*lane));
        (erf.mul_add(0.5, 0.5), Self::exp_vector::<S>(x * x * -0.5))
    }

    fn log_scalar(self) -> Self {
        self.ln()
    }
}

fn sigmoid(x: f64) -> f64 {
    let decay = (-x.abs()).exp();
    (if x < 0.0 { decay } else { 1.0 }) / (1.0 + decay)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::simd::testing::{for_each_level, noise};

    type Function<T> = fn(&[T], &mut [T]);

    fn apply<T: Real>(function: Function<T>, src: &[T]) -> Vec<T> {
        let mut dst = vec![T::ZERO; src.len()];
        function(src, &mut dst);
        dst
    }

    /// Every magnitude, the working range densely, and the neighbours of each branch point.
    fn inputs() -> Vec<f32> {
        let edges =
            [0.0, f32::MIN_POSITIVE, 0.625, 1.0, 4.0, 10.0, 87.33654, 88.72284, 103.97208, 104.0, f32::INFINITY];
        let near_edges = edges.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]).flat_map(|x| [x, -x]);
        let dense =
            [2.0, 10.0, 110.0].into_iter().flat_map(|scale| noise(5000, 1).into_iter().map(move |x: f32| x * scale));
        (0..=u32::MAX).step_by(200_003).map(f32::from_bits).chain(dense).chain(near_edges).chain([f32::NAN]).collect()
    }

    fn assert_within_ulps(function: Function<f32>, reference: Function<f64>, limit: f64) {
        let inputs = inputs();
        let exact = apply(reference, &inputs.iter().map(|&x| f64::from(x)).collect::<Vec<_>>());
        for_each_level(|| {
            for ((x, got), &exact) in inputs.iter().zip(apply(function, &inputs)).zip(&exact) {
                let nearest = exact as f32;
                let right = if exact.is_nan() {
                    got.is_nan()
                } else if exact == 0.0 || nearest.is_infinite() {
                    got.to_bits() == nearest.to_bits()
                } else {
                    let ulp = f64::from(nearest.abs().next_up() - nearest.abs());
                    (f64::from(got) - exact).abs() <= limit * ulp
                };
                assert!(right, "at {x:e}: got {got:e}, not {exact:e}");
            }
        });
    }

    #[test]
    fn exp_is_accurate() {
        assert_within_ulps(Real::exp, Real::exp, 2.0);
    }

    #[test]
    fn log_is_accurate() {
        assert_within_ulps(Real::log, Real::log, 2.0);
    }

    #[test]
    fn tanh_is_accurate() {
        assert_within_ulps(Real::tanh, Real::tanh, 2.0);
    }

    #[test]
    fn sigmoid_is_accurate() {
        assert_within_ulps(Real::sigmoid, Real::sigmoid, 3.0);
        assert_eq!(apply(Real::sigmoid, &[f64::NEG_INFINITY, 0.0, f64::INFINITY]), [0.0, 0.5, 1.0]);
        assert!((sigmoid(3.0_f64.ln()) - 0.75).abs() < 1e-15 && (sigmoid(-3.0_f64.ln()) - 0.25).abs() < 1e-15);
    }

    #[test]
    fn erf_is_accurate() {
        assert_within_ulps(Real::erf, Real::erf, 2.0);
    }

    #[test]
    fn the_normal_distribution_is_accurate() {
        fn first_lanes<S: Simd>(simd: S, x: f32) -> [f64; 2] {
            let (share, bell) = f32::normal_vectors::<S>(S::f32s::splat(simd, x));
            [share, bell].map(|vector| vector.as_slice()[0].into())
        }
        for_each_level(|| {
            for x in inputs() {
                let ([share, bell], wide) = (with_simd!(simd => first_lanes(simd, x)), f64::from(x));
                let exact = [libm::erfc(-wide / 2.0_f64.sqrt()) / 2.0, (-wide * wide / 2.0).exp()];
                let close = |got: f64, exact: f64| (got - exact).abs() <= (1e-4 * exact + 1e-21).min(2e-7);
                assert!(
                    if x.is_nan() { share.is_nan() } else { close(share, exact[0]) && close(bell, exact[1]) },
                    "at {x:e}"
                );
            }
        });
    }

    #[test]
    fn expm1_and_log1p_are_accurate() {
        assert_within_ulps(Real::expm1, Real::expm1, 3.0);
        assert_within_ulps(Real::log1p, Real::log1p, 3.0);
    }

    #[test]
    fn sin_and_cos_are_accurate() {
        assert_within_ulps(Real::sin, Real::sin, 2.0);
        assert_within_ulps(Real::cos, Real::cos, 2.0);
    }

    #[test]
    fn limits_are_exact() {
        let ends = [f32::NEG_INFINITY, 0.0, f32::INFINITY];
        for_each_level(|| {
            assert_eq!(apply(Real::exp, &ends), [0.0, 1.0, f32::INFINITY]);
            assert_eq!(apply(Real::tanh, &ends), [-1.0, 0.0, 1.0]);
            assert_eq!(apply(Real::sigmoid, &ends), [0.0, 0.5, 1.0]);
            assert_eq!(apply(Real::erf, &ends), [-1.0, 0.0, 1.0]);
        });
    }

    #[test]
    fn a_partial_vector_gives_the_same_values_and_stays_in_bounds() {
        let src = noise::<f32>(48, 2);
        for_each_level(|| {
            let whole = apply(Real::exp, &src);
            for len in 0..src.len() {
                let mut dst = [-1.0; 48];
                Real::exp(&src[..len], &mut dst[..len]);
                assert_eq!(dst[..len], whole[..len]);
                assert!(dst[len..].iter().all(|&x| x == -1.0));
            }
        });
    }
}
