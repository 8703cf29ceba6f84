//! The operators of network layers: forward on small cases, and backward against finite differences.

use crate::client::*;

/// Values without pattern or ties.
fn scattered(shape: &[i64], seed: f32) -> (Vec<f32>, Data) {
    let values: Vec<_> = (0..shape.iter().product()).map(|at: i64| 2.0 * (seed + 2.4 * at as f32).sin()).collect();
    (values.clone(), floats(shape, &values))
}

/// `forward` maps inputs to an output. `backward` gets the inputs, the output's gradient, and room for the inputs'.
fn check_gradients<const N: usize>(
    shapes: [&[i64]; N],
    result: &[i64],
    forward: impl Fn(&[Data; N], &Data),
    backward: impl Fn(&[Data; N], &Data, &[Data; N]),
) {
    let made: [_; N] = std::array::from_fn(|which| scattered(shapes[which], 0.3 + which as f32));
    let (inputs, gradients) = (made.clone().map(|pair| pair.1), shapes.map(|shape| empty(F32, shape)));
    let ((weights, grad), out) = (scattered(result, 7.0), empty(F32, result));
    forward(&inputs, &out);
    backward(&inputs, &grad, &gradients);
    for which in 0..N {
        for (place, got) in gradients[which].read::<f32>().into_iter().enumerate() {
            let loss = |step: f32| {
                let (mut values, mut moved) = (made[which].0.clone(), inputs.clone());
                values[place] += step;
                moved[which] = floats(shapes[which], &values);
                forward(&moved, &out);
                out.read::<f32>()
                    .iter()
                    .zip(&weights)
                    .map(|(&y, &weight)| f64::from(y) * f64::from(weight))
                    .sum::<f64>()
            };
            let slope = ((loss(1e-3) - loss(-1e-3)) / 2e-3) as f32;
            assert!((got - slope).abs() < 5e-3 * (1.0 + slope.abs()), "input {which} at {place}: {got} != {slope}");
        }
    }
}

fn every_gradient() -> usize {
    call!(aclCreateBoolArray([true; 3].as_ptr(), 3u64) -> usize)
}

/// Checks an activation's value at -1, and its gradient.
macro_rules! activation {
    ($value:expr, $forward:ident($($constant:expr),*), |$grad:ident, $x:ident| $back:ident($($argument:expr),*)) => {
        let point = floats(&[1], &[-1.0]);
        launch!($forward(point.t(), $($constant,)* point.t()));
        point.holds(&[$value]);
        check_gradients([&[6]], &[6], |[x], out| launch!($forward(x.t(), $($constant,)* out.t())), |[x], grad, [out]| {
            let ($grad, $x) = (grad.t(), x.t());
            launch!($back($($argument,)* out.t()));
        });
    };
}

#[test]
fn activations_and_their_gradients_agree() {
    strict(|| {
        let s = scalar;
        activation!(-0.158655, GeluV2(0i64), |g, x| GeluBackwardV2(g, x, c"none".as_ptr()));
        activation!(-0.158808, GeluV2(1i64), |g, x| GeluBackwardV2(g, x, c"tanh".as_ptr()));
        activation!(-0.268941, Silu(), |g, x| SiluBackward(g, x));
        activation!(-0.303401, Mish(), |g, x| MishBackward(g, x));
        activation!(-0.333333, Hardswish(), |g, x| HardswishBackward(g, x));
        activation!(0.333333, Hardsigmoid(), |g, x| HardsigmoidBackward(g, x));
        activation!(-0.2, LeakyRelu(s(0.2)), |g, x| LeakyReluBackward(g, x, s(0.2), false));
        activation!(-2.360816, Elu(s(2.0), s(3.0), s(0.5)), |g, x| EluBackward(g, s(2.0), s(3.0), s(0.5), false, x));
        activation!(0.063464, Softplus(s(2.0), s(20.0)), |g, x| SoftplusBackward(g, x, s(2.0), s(20.0)));
        activation!(-0.5, Hardtanh(s(-0.5), s(1.0)), |g, x| HardtanhBackward(g, x, s(-0.5), s(1.0)));
    });
}

#[test]
fn elements_are_ordered_and_rearranged() {
    strict(|| {
        let (x, out) = (floats(&[2, 3], &[2.0, 1.0, 2.0, 0.0, 5.0, 4.0]), empty(F32, &[2, 3]));
        let indices = empty(I64, &[2, 3]);
        launch!(Sort(x.t(), true, -1i64, true, out.t(), indices.t()));
        assert_eq!(indices.read::<i64>(), [0, 2, 1, 1, 2, 0]);
        launch!(Cumsum(x.t(), 0i64, F32, out.t()));
        out.holds(&[2.0, 1.0, 2.0, 2.0, 6.0, 6.0]);
        launch!(Triu(x.t(), 1i64, out.t()));
        out.holds(&[0.0, 1.0, 2.0, 0.0, 0.0, 4.0]);
        launch!(Flip(x.t(), ints(&[0]), out.t()));
        out.holds(&[0.0, 5.0, 4.0, 2.0, 1.0, 2.0]);
        launch!(ConstantPadNd(x.t(), ints(&[1, -1]), scalar(9.0), out.t()));
        out.holds(&[9.0, 2.0, 1.0, 9.0, 0.0, 5.0]);
    });
}

#[test]
fn convolutions_and_their_gradients_agree() {
    strict(|| {
        let (x, weight, out, one) =
            (ramp(&[1, 1, 4]), floats(&[1, 1, 2], &[1.0, 10.0]), empty(F32, &[1, 1, 3]), || ints(&[1]));
        launch!(Convolution(x.t(), weight.t(), NULL, ints(&[2]), one(), one(), false, NULL, 1i64, out.t(), 0i8));
        out.holds(&[0.0, 21.0, 3.0]);
        launch!(Convolution(x.t(), weight.t(), NULL, one(), one(), one(), true, ints(&[0]), 1i64, out.t(), 0i8));
        out.holds(&[1.0, 12.0, 23.0]);
        let plain = Data { format: ND, ..x };
        let refusal =
            plan!(Convolution(plain.t(), weight.t(), NULL, one(), one(), one(), false, NULL, 1i64, out.t(), 0i8));
        refused(refusal.unwrap_err(), 161002, "not ND");

        for (flip, weight, result) in [(false, [4, 1, 2, 2], [1, 4, 2, 1]), (true, [2, 2, 2, 2], [1, 4, 4, 5])] {
            let (s, p, d, e) = (|| ints(&[2, 1]), || ints(&[1, 0]), || ints(&[1, 2]), || ints(&[0, 0]));
            check_gradients(
                [&[1, 2, 3, 3], &weight, &[4]],
                &result,
                |[x, w, b], out| {
                    launch!(Convolution(x.t(), w.t(), b.t(), s(), p(), d(), flip, e(), 2i64, out.t(), 0i8))
                },
                |[x, w, _], grad, outputs| {
                    let ([dx, dw, db], g, all) = (outputs.each_ref().map(Data::t), grad.t(), every_gradient());
                    launch!(ConvolutionBackward(
                        g,
                        x.t(),
                        w.t(),
                        NULL,
                        s(),
                        p(),
                        d(),
                        flip,
                        e(),
                        2,
                        all,
                        0i8,
                        dx,
                        dw,
                        db
                    ));
                },
            );
        }
    });
}

#[test]
fn pools_and_their_gradients_agree() {
    strict(|| {
        let (two, zero, one) = (|| ints(&[2]), || ints(&[0]), || ints(&[1]));
        let (x, out, indices) = (ramp(&[1, 1, 3, 3]), empty(F32, &[1, 1, 2, 2]), empty(I32, &[1, 1, 2, 2]));
        launch!(MaxPool2dWithIndices(x.t(), two(), ints(&[]), zero(), one(), true, out.t(), indices.t()));
        assert_eq!(indices.read::<i32>(), [4, 5, 7, 8]);
        launch!(AvgPool2d(x.t(), two(), two(), one(), false, true, 0i64, 0i8, out.t()));
        out.holds(&[0.0, 0.75, 2.25, 6.0]);
        launch!(AdaptiveAvgPool2d(x.t(), ints(&[2, 2]), out.t()));
        out.holds(&[2.0, 3.0, 5.0, 6.0]);
        let refusal = plan!(AvgPool2d(x.t(), two(), two(), one(), false, true, 0i64, 1i8, out.t()));
        refused(refusal.unwrap_err(), 161002, "cubeMathType");

        let (input, result, mask) = ([&[1, 2, 3, 3][..]], [1, 2, 2, 2], empty(2, &[1, 2, 4, 64]));
        check_gradients(
            input,
            &result,
            |[x], out| launch!(MaxPool2dWithMask(x.t(), two(), one(), zero(), one(), false, out.t(), mask.t())),
            |[x], g, [dx]| {
                launch!(MaxPool2dWithMaskBackward(g.t(), x.t(), mask.t(), two(), one(), zero(), one(), false, dx.t()))
            },
        );
        check_gradients(
            input,
            &result,
            |[x], out| launch!(AvgPool2d(x.t(), two(), two(), one(), false, false, 0i64, 0i8, out.t())),
            |[x], g, [dx]| {
                launch!(AvgPool2dBackward(g.t(), x.t(), two(), two(), one(), false, false, 0i64, 0i8, dx.t()))
            },
        );
    });
}

#[test]
fn batch_norm_saves_the_variance_and_updates_its_running_statistics() {
    strict(|| {
        let (x, out) = (floats(&[2, 1], &[1.0, 5.0]), empty(F32, &[2, 1]));
        let state = [0.0, 1.0, 9.0, 9.0].map(|value| floats(&[1], &[value]));
        let [running_mean, running_variance, mean, variance] = state.each_ref().map(Data::t);
        launch!(BatchNorm(x.t(), NULL, NULL, running_mean, running_variance, true, 0.5, 0.0, out.t(), mean, variance));
        out.holds(&[-1.0, 1.0]);
        assert_eq!(state.map(|tensor| tensor.read::<f32>()[0]), [1.5, 4.5, 3.0, 4.0]);
    });
}

#[test]
fn norms_and_their_gradients_agree() {
    strict(|| {
        let (shape, all) = (&[2, 4, 3][..], every_gradient);
        let [mean, rstd] = [(); 2].map(|()| empty(F32, &[2, 4, 1]));
        check_gradients(
            [shape, &[3], &[3]],
            shape,
            |[x, w, b], y| launch!(LayerNorm(x.t(), ints(&[3]), w.t(), b.t(), 1e-5, y.t(), mean.t(), rstd.t())),
            |[x, w, b], g, outputs| {
                let [dx, dw, db] = outputs.each_ref().map(Data::t);
                launch!(LayerNormBackward(
                    g.t(),
                    x.t(),
                    ints(&[3]),
                    mean.t(),
                    rstd.t(),
                    w.t(),
                    b.t(),
                    all(),
                    dx,
                    dw,
                    db
                ));
            },
        );
        check_gradients(
            [shape, &[3]],
            shape,
            |[x, w], y| launch!(RmsNorm(x.t(), w.t(), 1e-5, y.t(), rstd.t())),
            |[x, w], g, [dx, dw]| launch!(RmsNormGrad(g.t(), x.t(), rstd.t(), w.t(), dx.t(), dw.t())),
        );
        let ([m, r], [n, c, l]) = ([(); 2].map(|()| empty(F32, &[2, 2])), [2i64, 4, 3]);
        check_gradients(
            [shape, &[4], &[4]],
            shape,
            |[x, w, b], y| launch!(GroupNorm(x.t(), w.t(), b.t(), n, c, l, 2i64, 1e-5, y.t(), m.t(), r.t())),
            |[x, w, _], g, outputs| {
                let [dx, dw, db] = outputs.each_ref().map(Data::t);
                launch!(GroupNormBackward(g.t(), x.t(), m.t(), r.t(), w.t(), n, c, l, 2i64, all(), dx, dw, db));
            },
        );
        let [m, v] = [(); 2].map(|()| empty(F32, &[4]));
        check_gradients(
            [shape, &[4], &[4]],
            shape,
            |[x, w, b], y| launch!(BatchNorm(x.t(), w.t(), b.t(), NULL, NULL, true, 0.1, 1e-5, y.t(), m.t(), v.t())),
            |[x, w, _], g, outputs| {
                let [dx, dw, db] = outputs.each_ref().map(Data::t);
                launch!(BatchNormBackward(
                    g.t(),
                    x.t(),
                    w.t(),
                    NULL,
                    NULL,
                    m.t(),
                    v.t(),
                    true,
                    1e-5,
                    all(),
                    dx,
                    dw,
                    db
                ));
            },
        );
    });
}

#[test]
fn embeddings_skip_the_padding_row_and_scale_by_frequency() {
    strict(|| {
        let (indices, rows, grad) = (longs(&[3], &[2, 0, 2]), empty(F32, &[3, 2]), empty(F32, &[3, 2]));
        launch!(Embedding(ramp(&[3, 2]).t(), indices.t(), rows.t()));
        rows.holds(&[4.0, 5.0, 0.0, 1.0, 4.0, 5.0]);
        launch!(EmbeddingDenseBackward(rows.t(), indices.t(), 3u64, u64::MAX, false, grad.t()));
        grad.holds(&[0.0, 1.0, 0.0, 0.0, 8.0, 10.0]);
        launch!(EmbeddingDenseBackward(rows.t(), indices.t(), 3u64, 0u64, true, grad.t()));
        grad.holds(&[0.0, 0.0, 0.0, 0.0, 4.0, 5.0]);
    });
}

#[test]
fn dropout_follows_its_seed_and_its_mask() {
    strict(|| {
        let (x, out, mask) = (floats(&[1000], &[3.0; 1000]), empty(F32, &[1000]), empty(U8, &[128]));
        let draw = |offset: i64| {
            launch!(Dropout(x.t(), 0.25, true, 7i64, offset, out.t(), mask.t()));
            out.read::<f32>()
        };
        let (other, values) = (draw(4), draw(0));
        assert!(values != other && values == draw(0));
        assert!((700..800).contains(&values.iter().filter(|&&value| value == 4.0).count()));
        launch!(DropoutBackward(x.t(), mask.t(), 4.0 / 3.0, out.t()));
        out.holds(&values);
    });
}

#[test]
fn adam_counts_the_step_it_is_taking() {
    strict(|| {
        let state = [2.0, 0.0, 0.0, 3.0].map(|value| floats(&[1], &[value]));
        let ([weight, mean, square, grad], done) = (state.each_ref().map(Data::t), longs(&[1], &[0]).t());
        launch!(ApplyAdamWV2(
            weight, mean, square, NULL, grad, done, 0.5f32, 0.9f32, 0.99f32, 0.1f32, 0f32, false, false
        ));
        state[0].holds(&[1.4]);
    });
}

#[test]
fn attention_is_causal_only_with_a_mask() {
    strict(|| {
        let (causal, far) = (data(BOOL, &[2, 2], &[0u8, 1, 0, 0]), i64::from(i32::MAX));
        let [peaks, sums] = [(); 2].map(|()| empty(F32, &[1, 2, 2, 8]));
        let (layout, none) = (c"BSH".as_ptr(), NULL);
        let attend = |inputs: &[Data; 3], mask: usize, sparse: i64, out: &Data| {
            let ([q, k, v], max, sum) = (inputs.each_ref().map(Data::t), peaks.t(), sums.t());
            launch!(FlashAttentionScore(
                q,
                k,
                v,
                none,
                none,
                none,
                mask,
                none,
                0.7,
                1.0,
                far,
                far,
                2i64,
                layout,
                0i64,
                sparse,
                max,
                sum,
                none,
                out.t()
            ));
        };
        let (flat, out) = ([floats(&[1, 2, 2], &[0.0; 4]), ramp(&[1, 2, 2]), ramp(&[1, 2, 2])], empty(F32, &[1, 2, 2]));
        attend(&flat, NULL, 2, &out);
        out.holds(&[1.0, 2.0, 1.0, 2.0]);
        let triangle: Vec<_> = (0..2048 * 2048).map(|place| u8::from(place % 2048 > place / 2048)).collect();
        for (mask, sparse) in [(&causal, 0), (&data(BOOL, &[2048, 2048], &triangle), 2)] {
            attend(&flat, mask.t(), sparse, &out);
            out.holds(&[0.0, 1.0, 1.0, 2.0]);
        }

        let shapes = [&[1, 2, 4][..], &[1, 2, 2], &[1, 2, 2]];
        check_gradients(
            shapes,
            shapes[0],
            |inputs, out| attend(inputs, causal.t(), 0, out),
            |inputs, grad, outputs| {
                let out = empty(F32, shapes[0]);
                attend(inputs, causal.t(), 0, &out);
                let [[q, k, v], [dq, dk, dv]] = [inputs, outputs].map(|group| group.each_ref().map(Data::t));
                launch!(FlashAttentionScoreGrad(
                    q,
                    k,
                    v,
                    grad.t(),
                    none,
                    none,
                    none,
                    causal.t(),
                    peaks.t(),
                    sums.t(),
                    none,
                    out.t(),
                    none,
                    0.7,
                    1.0,
                    far,
                    far,
                    2i64,
                    layout,
                    0i64,
                    0i64,
                    dq,
                    dk,
                    dv,
                    none
                ));
            },
        );
    });
}

#[test]
fn a_query_without_keys_has_finite_statistics_and_needs_the_precise_mode() {
    strict(|| {
        let (x, mask) = (floats(&[1, 1, 2, 1], &[2.0, 4.0]), data(BOOL, &[2, 2], &[1u8, 1, 1, 0]));
        let ([peaks, sums], out) = ([(); 2].map(|()| empty(F32, &[1, 1, 2, 8])), empty(F32, &[1, 1, 2, 1]));
        let (layout, far, no) = (c"BNSD".as_ptr(), i64::from(i32::MAX), NULL);
        for (precise, result, sum) in [(0i64, 3.0, 2.0), (2, 0.0, f32::MAX)] {
            let [q, k, v, m, p, s, o] = [&x, &x, &x, &mask, &peaks, &sums, &out].map(Data::t);
            launch!(FlashAttentionScore(
                q, k, v, no, no, no, m, no, 1.0, 1.0, far, far, 1i64, layout, precise, 0i64, p, s, no, o
            ));
            out.holds(&[result, 4.0]);
            assert_eq!([peaks.read::<f32>()[0], sums.read::<f32>()[0]], [f32::MIN, sum]);
        }
    });
}

#[test]
fn the_fast_layer_norm_standardises_and_takes_an_input_without_rows() {
    strict(|| {
        let (x, out) = (floats(&[1, 2], &[1.0, 5.0]), empty(F32, &[1, 2]));
        launch!(FastLayerNorm(x.t(), ints(&[2]), NULL, NULL, 0.0, out.t(), NULL, NULL));
        out.holds(&[-1.0, 1.0]);
        let [x, out] = [(); 2].map(|()| empty(F32, &[0, 2]));
        let [mean, rstd] = [(); 2].map(|()| empty(F32, &[0]));
        launch!(FastLayerNorm(x.t(), ints(&[2]), NULL, NULL, 0.0, out.t(), mean.t(), rstd.t()));
    });
}
