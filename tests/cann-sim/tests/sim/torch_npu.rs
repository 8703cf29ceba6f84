//! What torch_npu needs of a toolkit, and calls of its that the vendor's source accepts though a document may not.

use cann_sim::{Simulator, control};

use crate::client::*;

#[test]
fn functions_that_are_only_linked_exist_when_asked_for_and_fail() {
    assert!(!Simulator::new().toolkit().unwrap().join("lib64/libgraph.so").exists());
    on(Simulator::new().for_torch_npu(), || {
        refused(call!(aclrtMapMem(NULL)), 207000, "not simulated");
        let mut value = [0xffu8; 8];
        assert_eq!(call!(aclGetCompileoptSize(10) -> usize), value.len());
        refused(call!(aclGetCompileopt(10, value.as_mut_ptr(), 7usize)), 100000, "do not hold");
        ok!(aclGetCompileopt(10, value.as_mut_ptr(), value.len()));
        assert_eq!(&value, b"disable\0");
    });
}

#[test]
fn a_reset_releases_the_streams_of_the_default_context() {
    strict(|| {
        let stream = create!(aclrtCreateStream());
        ok!(aclrtMemsetAsync(malloc(8), 8usize, 0, 8usize, stream));
        ok!(aclrtResetDevice(0));
        assert_eq!(control::report().live("stream"), 0);
    });
}

#[test]
fn foreach_works_on_each_position_of_its_lists() {
    strict(|| {
        let (a, b) = (floats(&[2], &[3.0, 4.0]), floats(&[], &[10.0]));
        let both = || list(&[a.t(), b.t()]);
        let norms = [empty(F32, &[]), empty(F32, &[])];
        launch!(ForeachNorm(both(), int(2), list(&[norms[0].t(), norms[1].t()])));
        norms[0].holds(&[5.0]);
        launch!(ForeachAddcmulScalarV2(both(), both(), both(), scalar(0.5), both()));
        let divisors = [scalar(3.0), scalar(4.0)];
        let divisors = call!(aclCreateScalarList(divisors.as_ptr(), 2u64) -> usize);
        launch!(ForeachDivScalarList(both(), divisors, both()));
        a.holds(&[2.5, 4.0]);
        b.holds(&[15.0]);
        refused(plan!(ForeachSqrt(both(), list(&[a.t()]))).unwrap_err(), 161002, "differ in length");
        refused(plan!(ForeachSqrt(both(), list(&[b.t(), a.t()]))).unwrap_err(), 161002, "shape");
    });
}

#[test]
fn nonzero_tells_its_shape_once_it_has_run() {
    misusing(|| {
        let (out, mut sizes, mut rank) = (empty(I64, &[4, 1]).t(), std::ptr::null::<[i64; 2]>(), 0u64);
        launch!(Nonzero(ramp(&[4]).t(), out));
        refused(call!(aclGetViewShape(out, &raw mut sizes, &raw mut rank)), 161002, "has not run");
        assert_eq!(synchronize(), 0);
        ok!(aclGetViewShape(out, &raw mut sizes, &raw mut rank));
        assert_eq!(rank, 2);
        // SAFETY: the array has as many sizes as the rank.
        assert_eq!(unsafe { sizes.read() }, [3, 1]);

        let by_axis = longs(&[2, 4], &[9; 8]);
        launch!(NonzeroV2(ramp(&[2, 2]).t(), by_axis.t()));
        assert_eq!(by_axis.read::<i64>(), [0, 1, 1, 1, 0, 1, 9, 9]);
    });
}

#[test]
fn calls_that_the_vendors_source_accepts_are_accepted() {
    strict(|| {
        let (x, out) = (ramp(&[2, 2]), empty(F32, &[2, 2]));
        launch!(Addmm(floats(&[], &[1.0]).t(), x.t(), x.t(), int(1), int(1), out.t(), 0i8));
        out.holds(&[3.0, 4.0, 7.0, 12.0]);
        let places = empty(I64, &[2]);
        launch!(MinDim(floats(&[2, 2], &[1.0, 0.0, 2.0, 3.0]).t(), 1i64, false, empty(F32, &[2]).t(), places.t()));
        assert_eq!(places.read::<i64>(), [1, 0]);
        launch!(Cumsum(data(BOOL, &[2], &[true, true]).t(), 0i64, I64, places.t()));
        assert_eq!(places.read::<i64>(), [1, 2]);
        launch!(Sigmoid(longs(&[2, 2], &[0; 4]).t(), out.t()));
        out.holds(&[0.5; 4]);
        launch!(EmbeddingDenseBackward(ramp(&[2]).t(), longs(&[], &[1]).t(), 2u64, u64::MAX, false, out.t()));
        out.holds(&[0.0, 0.0, 0.0, 1.0]);
        launch!(Clamp(x.t(), int(2), int(1), out.t()));
        out.holds(&[1.0; 4]);
        launch!(IndexPutImpl(out.t(), list(&[empty(I64, &[0]).t()]), ramp(&[2]).t(), false, false));
        out.holds(&[1.0; 4]);

        let square = |dtype| empty(dtype, &[2, 2]).t();
        launch!(Mm(square(F16), square(F16), square(F16), 3i8));
        let (pixel, both) = (|| empty(F16, &[1, 1, 1, 1]).t(), |size: i64| ints(&[size, size]));
        launch!(Convolution(pixel(), pixel(), NULL, both(1), both(0), both(1), false, NULL, 1i64, pixel(), 3i8));
        let batch = || empty(F32, &[1, 2, 2]).t();
        launch!(Baddbmm(floats(&[], &[1.0]).t(), batch(), batch(), int(1), int(1), batch(), 0i8));
        launch!(Acos(square(BF16), square(BF16)));
        launch!(Erf(square(BF16), square(BF16)));
        launch!(Cosh(square(I32), square(F32)));
        launch!(IsFinite(square(I64), square(BOOL)));
        launch!(Relu(square(U8), square(U8)));
        launch!(Any(square(U8), ints(&[]), false, empty(U8, &[]).t()));
        let nothing = || empty(F32, &[0, 1, 2, 2]).t();
        launch!(MishBackward(nothing(), nothing(), nothing()));
        launch!(HardtanhBackward(nothing(), nothing(), int(0), int(1), nothing()));
        launch!(AvgPool2d(nothing(), ints(&[1]), ints(&[1]), ints(&[0]), false, true, 0i64, 0i8, nothing()));
        assert_eq!(synchronize(), 0, "{}", message());
    });
}
