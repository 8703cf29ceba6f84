//! The convolution kernels against the definition, on small integers, which make every sum exact.

use super::convolution::convolve;
use super::geometry::{Geometry, Operands};
use super::weight_grad::weight_grad;
use crate::cpu::pool::same_for_any_thread_count;
use crate::cpu::simd::testing::{for_each_level, noise};
use crate::ops::structs::Window;

/// The batch, the groups and a group's channels in and out; then the plane, kernel, stride, padding and dilation.
type Case = ([usize; 4], [[usize; 2]; 5]);

/// The input's, the weight's and the output's values, and the three results that each pair of them gives.
fn compute(([batch, groups, inputs, outputs], sizes): Case, values: fn(usize, u64) -> Vec<f32>) -> [[Vec<f32>; 3]; 2] {
    let [plane, size, stride, padding, dilation] = sizes;
    let window = Window { size, stride, padding, dilation };
    let stops = window.stops(plane, false).unwrap();
    let [near, far] = [[batch, groups * inputs, plane[0], plane[1]], [batch, groups * outputs, stops[0], stops[1]]];
    let lengths = [near.iter().product(), groups * inputs * outputs * size[0] * size[1], far.iter().product()];
    let [input, weight, grad] = [0, 1, 2].map(|at| values(lengths[at], at as u64));
    let [mut of_input, mut of_weight, mut output] = lengths.map(|len| vec![f32::NAN; len]);
    let [plain, back] =
        [(false, near, far), (true, far, near)].map(|(back, from, to)| Geometry::new(window, groups, back, &from, &to));
    convolve(plain, Operands { input: &input, weight: &weight, bias: &weight[..far[1]] }, &mut output).unwrap();
    convolve(back, Operands { input: &grad, weight: &weight, bias: &[] }, &mut of_input).unwrap();
    weight_grad(plain, &grad, &input, &mut of_weight).unwrap();
    [[input, weight, grad], [of_input, of_weight, output]]
}

fn assert_exact(case: Case) {
    let ([_, groups, inputs, outputs], [plane, size, stride, padding, dilation]) = case;
    let integers = |len, seed| noise::<f32>(len, seed).iter().map(|x| (x * 4.0).round()).collect();
    let [[input, weight, grad], _] = compute(case, integers);
    let stops = Window { size, stride, padding, dilation }.stops(plane, false).unwrap();
    let (area, taps) = (stops[0] * stops[1], size[0] * size[1]);
    let mut expected = [&input, &weight, &grad].map(|values| vec![0.0; values.len()]);
    for at in 0..grad.len() {
        let (image, channel) = (at / area / (groups * outputs), at / area % (groups * outputs));
        expected[2][at] = weight[channel];
        for term in 0..inputs * taps {
            let row = (at % area / stops[1] * stride[0] + term % taps / size[1] * dilation[0]).wrapping_sub(padding[0]);
            let column = (at % stops[1] * stride[1] + term % size[1] * dilation[1]).wrapping_sub(padding[1]);
            if row < plane[0] && column < plane[1] {
                let source = (image * groups + channel / outputs) * inputs + term / taps;
                let (from, by) = ((source * plane[0] + row) * plane[1] + column, channel * inputs * taps + term);
                expected[0][from] += weight[by] * grad[at];
                expected[1][by] += input[from] * grad[at];
                expected[2][at] += input[from] * weight[by];
            }
        }
    }
    for_each_level(|| assert!(compute(case, integers)[1] == expected, "{case:?}"));
}

#[test]
fn random_windows() {
    let mut draws = noise::<f32>(1000, 7).into_iter();
    let mut below = |end: usize| ((draws.next().unwrap() + 1.0) / 2.0 * end as f32) as usize;
    for _ in 0..40 {
        let counts = [1 + below(3), 1 + below(2), [1, 2, 9][below(3)], [1, 3, 17][below(3)]];
        let [size, stride, dilation] = [3, 4, 2].map(|end| [1 + below(end), 1 + below(end)]);
        let plane = [0, 1].map(|axis| size[axis] * dilation[axis] + below([4, 12][axis]));
        assert_exact((counts, [plane, size, stride, [below(3), below(4)], dilation]));
    }
}

#[test]
fn several_blocks_panels_and_tiles() {
    let cases = [
        ([1, 1, 2, 9], [[23, 41], [3, 2], [1, 1], [1, 0], [1, 1]]),
        ([1, 1, 9, 2], [[37, 35], [3, 2], [2, 3], [1, 1], [1, 1]]),
        ([1, 1, 1, 1], [[1, 9001], [1, 3], [1, 2], [0, 1], [1, 2]]),
        ([1, 1, 8, 8], [[1, 1003], [1, 2], [1, 2], [0, 0], [1, 1]]),
        ([1, 2, 1, 1], [[71, 67], [2, 2], [1, 1], [1, 1], [1, 1]]),
        ([29, 1, 2, 8], [[4, 4], [3, 3], [1, 1], [1, 1], [1, 1]]),
        ([1, 1, 71, 70], [[2, 2], [3, 3], [1, 1], [1, 1], [1, 1]]),
        ([2, 1, 71, 2], [[3, 3], [3, 3], [1, 1], [1, 1], [1, 1]]),
        ([2, 1, 3, 33], [[21, 21], [1, 1], [1, 1], [0, 0], [1, 1]]),
    ];
    cases.into_iter().for_each(assert_exact);
}

#[test]
fn winograds_method() {
    let cases = [
        ([2, 1, 16, 17], [9, 10], [1, 1]),
        ([7, 1, 19, 16], [7, 8], [0, 0]),
        ([1, 1, 16, 16], [2, 201], [2, 1]),
        ([2, 1, 16, 16], [5, 6], [3, 4]),
        ([50, 1, 16, 16], [2, 2], [1, 1]),
        ([3, 1, 99, 16], [8, 8], [1, 1]),
        ([3, 1, 16, 99], [7, 8], [1, 1]),
        ([1, 1, 16, 16], [34, 33], [1, 1]),
    ];
    for (counts @ [batch, _, inputs, outputs], plane, padding) in cases {
        let window = Window { size: [3, 3], stride: [1, 1], padding, dilation: [1, 1] };
        let [height, width] = window.stops(plane, false).unwrap();
        let (near, far) = ([batch, inputs, plane[0], plane[1]], [batch, outputs, height, width]);
        assert!(super::winograd::suits(&Geometry::new(window, 1, false, &near, &far)), "{counts:?}");
        assert_exact((counts, [plane, [3, 3], [1, 1], padding, [1, 1]]));
    }
}

#[test]
fn an_infinity_stays_one_and_stays_where_it_is() {
    let ones_and_infinity =
        |len, seed| (0..len).map(|at| if (seed, at) == (0, 0) { f32::INFINITY } else { 1.0 }).collect();
    let [_, [_, of_weight, output]] =
        compute(([3, 1, 16, 16], [[8, 8], [3, 3], [1, 1], [1, 1], [1, 1]]), ones_and_infinity);
    // The corner is under four outputs of each channel, and under four taps of each filter.
    for results in [of_weight, output] {
        assert_eq!(results.iter().filter(|&&x| x == f32::INFINITY).count(), 4 * 16);
        assert!(!results.iter().any(|x| x.is_nan()));
    }
}

#[test]
fn windows_of_one_pixel() {
    let cases = [
        ([2, 1, 5, 19], [7, 9], [1, 1]),
        ([2, 1, 9, 7], [11, 20], [2, 2]),
        ([3, 2, 3, 9], [4, 8], [3, 1]),
        ([1, 1, 3, 200], [1, 30], [1, 1]),
    ];
    cases
        .into_iter()
        .for_each(|(counts, plane, stride)| assert_exact((counts, [plane, [1, 1], stride, [0, 0], [1, 1]])));
}

#[test]
fn a_channel_in_each_group() {
    let cases = [
        ([3, 19, 1, 1], [[5, 6], [3, 3], [1, 1], [1, 1], [1, 1]]),
        ([1, 16, 1, 1], [[45, 41], [3, 2], [2, 2], [1, 0], [1, 1]]),
        ([2, 17, 1, 1], [[9, 11], [5, 5], [1, 3], [4, 2], [2, 1]]),
        ([1, 16, 1, 1], [[1, 903], [1, 4], [1, 1], [0, 3], [1, 1]]),
        ([41, 16, 1, 1], [[3, 3], [1, 1], [2, 2], [2, 2], [1, 1]]),
    ];
    cases.into_iter().for_each(assert_exact);
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    for counts in [[3, 1, 3, 70], [5, 3, 1, 1], [5, 20, 1, 1], [3, 1, 16, 40]] {
        same_for_any_thread_count(|| compute((counts, [[19, 18], [3, 3], [1, 1], [1, 1], [1, 1]]), noise));
    }
}
