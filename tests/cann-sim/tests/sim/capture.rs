//! What a capture keeps, and what CANN refuses during one.

use crate::client::*;

const GLOBAL: i32 = 0;
const RELAXED: i32 = 2;

#[test]
fn a_model_runs_what_was_captured_on_the_memory_of_the_time() {
    misusing(|| {
        let (x, copy, stream, mut model) = (ramp(&[2]), empty(F32, &[2]), create!(aclrtCreateStream()), 0usize);
        ok!(aclmdlRICaptureBegin(stream, GLOBAL));
        ok!(aclrtMemcpyAsync(copy.address, 8usize, x.address, 8usize, 3, stream));
        ok!(aclmdlRICaptureEnd(stream, &raw mut model));
        launch!(InplaceNeg(x.t()));
        ok!(aclmdlRIExecuteAsync(model, NULL));
        copy.holds(&[0.0, -1.0]);
        ok!(aclrtFree(x.address));
        refused(call!(aclmdlRIExecuteAsync(model, NULL)), 107000, "has been freed");
        ok!(aclmdlRIDestroy(model));
    });
}

#[test]
fn waits_and_blocking_copies_are_refused_during_a_capture() {
    misusing(|| {
        let (x, stream, event) = (ramp(&[2]), create!(aclrtCreateStream()), create!(aclrtCreateEventExWithFlag(1u32)));
        let (mut host, mut model) = ([0f32; 2], 0usize);
        refused(call!(aclmdlRICaptureBegin(NULL, GLOBAL)), 107000, "default stream");
        refused(call!(aclmdlRICaptureEnd(stream, &raw mut model)), 107029, "not captured");
        ok!(aclmdlRICaptureBegin(stream, GLOBAL));
        refused(call!(aclrtSynchronizeStream(stream)), 107027, "being captured");
        refused(call!(aclrtMemcpy(host.as_mut_ptr(), 8usize, x.address, 8usize, 2)), 107030, "not relaxed");
        ok!(aclrtRecordEvent(event, stream));
        refused(call!(aclrtSynchronizeEvent(event)), 107028, "");
    });
}

#[test]
fn a_stream_that_joined_must_be_waited_for() {
    misusing(|| {
        let (x, event, mut model) = (ramp(&[2]), create!(aclrtCreateEventExWithFlag(1u32)), 0usize);
        let (origin, side) = (create!(aclrtCreateStream()), create!(aclrtCreateStream()));
        ok!(aclmdlRICaptureBegin(origin, RELAXED));
        ok!(aclrtRecordEvent(event, origin));
        ok!(aclrtStreamWaitEvent(side, event));
        ok!(aclrtMemsetAsync(x.address, 8usize, 0, 8usize, side));
        refused(call!(aclmdlRICaptureEnd(side, &raw mut model)), 107036, "another stream");
        refused(call!(aclmdlRICaptureEnd(origin, &raw mut model)), 107025, "not joined");
    });
}
