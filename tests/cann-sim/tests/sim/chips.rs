//! What the chips' tables make of a call.

use cann_sim::{Chip, Simulator};

use crate::client::*;

#[test]
fn a_310p_finds_the_greatest_int64_as_a_float32() {
    on(Simulator::new().chip(Chip::Ascend310P), || {
        let values = [1 << 24, (1 << 24) + 1];
        let (x, greatest, place) = (longs(&[2], &values), longs(&[1], &[7]), longs(&[1], &[7]));
        launch!(MaxDim(x.t(), 0i64, true, greatest.t(), place.t()));
        assert_eq!((greatest.read::<i64>(), place.read::<i64>()), (vec![1 << 24], vec![0]));
        assert_eq!(x.read::<i64>(), values);
    });
}

#[test]
fn a_310b_refuses_early_refuses_late_and_goes_wrong() {
    on(Simulator::new().chip(Chip::Ascend310B), || {
        let (x, out) = (floats(&[1, 1, 1, 1], &[3.0]), floats(&[1, 1, 1, 1], &[0.0]));
        refused(plan!(Mish(x.t(), out.t())).unwrap_err(), 561103, "no kernel");
        refused(plan!(RemainderTensorTensor(x.t(), x.t(), out.t())).unwrap_err(), 161002, "no kernel");
        let (size, executor) = plan!(Flip(x.t(), ints(&[0]), out.t())).unwrap();
        refused(call!(aclnnFlip(malloc(size as usize + 1), size, executor, 0usize)), 561000, "no kernel");
        launch!(AdaptiveAvgPool2d(x.t(), ints(&[1, 1]), out.t()));
        assert_ne!(out.read::<f32>(), [3.0]);
        launch!(Neg(x.t(), out.t()));
        out.holds(&[-3.0]);
    });
}
