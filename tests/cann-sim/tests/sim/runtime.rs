//! Contexts, memory, streams and events.

use cann_sim::{Simulator, control};

use crate::client::*;

#[test]
fn initialisation_happens_once_and_first() {
    Simulator::new().isolate(|| {
        refused(call!(aclrtSetDevice(0)), 100001, "aclInit");
        assert_eq!(message(), "", "reading the message clears it");
        ok!(aclInit(NULL));
        refused(call!(aclInit(NULL)), 100002, "before");
        refused(call!(aclrtSetDevice(2)), 107001, "no card 2");
        ok!(aclFinalize());
        refused(call!(aclFinalize()), 100037, "before");
    });
}

#[test]
fn visible_devices_stop_at_the_first_bad_entry() {
    on(Simulator::new().devices(4).env("ASCEND_RT_VISIBLE_DEVICES", "1,2, 3"), || {
        assert_eq!(create!(aclrtGetDeviceCount()), 2);
    });
}

#[test]
fn contexts_are_per_thread_and_own_their_streams() {
    strict(|| {
        let (context, memory) = (create!(aclrtCreateContext(0)), malloc(8));
        let stream = create!(aclrtCreateStream());
        let other = move || {
            refused(call!(aclrtFree(memory)), 107002, "no current context");
            ok!(aclrtSetDevice(0));
            refused(call!(aclrtSynchronizeStream(stream)), 107003, "another context");
            ok!(aclrtSetCurrentContext(context));
            ok!(aclrtSynchronizeStream(stream));
        };
        std::thread::spawn(other).join().unwrap();
    });
}

#[test]
fn teardown_goes_in_order_and_leaks_are_counted() {
    misusing(|| {
        let (context, x) = (create!(aclrtCreateContext(0)), ramp(&[2]));
        let stream = create!(aclrtCreateStream());
        ok!(aclrtMemsetAsync(x.address, 8usize, 0, 8usize, stream));
        refused(call!(aclrtResetDevice(0)), 107000, "contexts");
        refused(call!(aclrtDestroyContext(context)), 107000, "streams");
        refused(call!(aclrtDestroyStream(stream)), 107000, "still has work");
        let report = control::report();
        assert_eq!((report.live("memory"), report.live("stream"), report.live("context")), (1, 1, 2));
        ok!(aclrtSynchronizeDevice());
        ok!(aclrtFree(x.address));
        refused(call!(aclrtFree(x.address)), 107000, "not allocated");
        ok!(aclrtDestroyStream(stream));
        ok!(aclrtDestroyContext(context));
        ok!(aclrtResetDevice(0));
        assert!(control::report().leaks().is_empty());
        assert_eq!(control::report().misuse.len(), 4);
    });
}

#[test]
fn memory_is_opaque_poisoned_and_guarded() {
    misusing(|| {
        let x = empty(F32, &[3]);
        assert!(x.address >> 48 != 0 && x.address.is_multiple_of(64));
        assert!(x.read::<f32>().iter().all(|value| value.is_nan()));
        let host = [0u8; 16];
        refused(call!(aclrtMemcpy(x.address, 16usize, host.as_ptr(), 13usize, 1)), 107000, "guard");
        refused(call!(aclrtMemcpy(x.address, 4usize, host.as_ptr(), 8usize, 1)), 107000, "do not fit");
        refused(call!(aclrtMemcpy(x.address, 4usize, host.as_ptr(), 0usize, 1)), 107000, "empty copy");
        refused(call!(aclrtFree(NULL)), 100000, "null");

        let pinned = create!(aclrtMallocHost(8usize));
        // SAFETY: the simulator keeps guard bytes there, in the same allocation.
        unsafe { ((pinned + 8) as *mut u8).write(0) };
        refused(call!(aclrtFreeHost(pinned)), 107000, "guard bytes");
    });
}

#[test]
fn memory_is_limited_per_card() {
    on(Simulator::new().memory(1024), || {
        let (mut address, mut free, mut total) = (0usize, 0usize, 0usize);
        refused(call!(aclrtMalloc(&raw mut address, 0usize, 0)), 100000, "size is 0");
        malloc(500);
        ok!(aclrtGetMemInfo(1, &raw mut free, &raw mut total));
        assert_eq!((free, total), (1024 - 512 - 32, 1024));
        refused(call!(aclrtMalloc(&raw mut address, 500usize, 0)), 207001, "480 free");
        ok!(aclrtSetDevice(1));
        malloc(500);
    });
}

#[test]
fn cards_need_peer_access_to_copy() {
    misusing(|| {
        let near = ramp(&[2]);
        ok!(aclrtSetDevice(1));
        let far = empty(F32, &[2]);
        refused(call!(aclrtMemcpy(far.address, 8usize, near.address, 8usize, 3)), 107000, "not a peer");
        ok!(aclrtDeviceEnablePeerAccess(0, 0));
        ok!(aclrtMemcpy(far.address, 8usize, near.address, 8usize, 3));
        far.holds(&[0.0, 1.0]);
    });
}

#[test]
fn blocking_calls_may_not_overtake_queued_work() {
    misusing(|| {
        let (x, out, mut host) = (ramp(&[2]), empty(F32, &[2]), [0f32; 2]);
        launch!(Neg(x.t(), out.t()));
        refused(call!(aclrtMemcpy(host.as_mut_ptr(), 8usize, out.address, 8usize, 2)), 107000, "aclnnNeg still uses");
        refused(call!(aclrtMemcpy(x.address, 8usize, host.as_ptr(), 8usize, 1)), 107000, "still uses");
        refused(call!(aclrtMemset(x.address, 8usize, 0, 8usize)), 107000, "still uses");
        refused(call!(aclrtFree(x.address)), 107000, "still uses");
        ok!(aclrtMemcpy(host.as_mut_ptr(), 8usize, x.address, 8usize, 2));
        out.holds(&[0.0, -1.0]);
    });
}

#[test]
fn only_pinned_copies_return_early() {
    misusing(|| {
        let (x, pinned, mut ordinary) = (ramp(&[32]), create!(aclrtMallocHost(4usize)), 0f32);
        // SAFETY: the block has four bytes, and is never freed.
        let peek = || unsafe { (pinned as *const f32).read() };
        ok!(aclrtMemcpyAsync(pinned, 4usize, x.address + 4, 4usize, 2, NULL));
        assert_ne!(peek(), 1.0);
        refused(call!(aclrtFreeHost(pinned)), 107000, "still uses");
        ok!(aclrtMemcpyAsync(&raw mut ordinary, 4usize, x.address + 8, 4usize, 2, NULL));
        assert_eq!((peek(), ordinary, control::report().synchronizations), (1.0, 2.0, 1));
        refused(call!(aclrtMemcpyAsync(pinned, 4usize, &raw const ordinary, 4usize, 0, NULL)), 207000, "host-to-host");
        ok!(aclrtMemcpyAsync(x.address, 4usize, x.address + 32, 4usize, 3, NULL));
        assert_eq!(x.read::<f32>()[0], 8.0);
    });
}

#[test]
fn work_runs_at_a_second_query_or_when_the_whole_card_is_synchronised() {
    strict(|| {
        let x = ramp(&[2]);
        let pending = || {
            let mut status = 9;
            ok!(aclrtStreamQuery(NULL, &raw mut status));
            status == 1
        };
        launch!(InplaceNeg(x.t()));
        assert_eq!([pending(), pending()], [true, false]);
        launch!(InplaceNeg(x.t()));
        create!(aclrtCreateContext(0));
        ok!(aclrtSynchronizeDevice());
        x.holds(&[0.0, 1.0]);
    });
}

#[test]
fn a_full_queue_runs_its_oldest_task() {
    strict(|| {
        let (first, other) = (malloc(4), malloc(4));
        ok!(aclrtMemsetAsync(first, 4usize, 0, 4usize, NULL));
        for _ in 0..4096 {
            ok!(aclrtMemsetAsync(other, 4usize, 0, 4usize, NULL));
        }
        ok!(aclrtFree(first));
    });
}

#[test]
fn events_order_streams_and_measure_time() {
    strict(|| {
        let (x, copy, stream) = (ramp(&[2]), empty(F32, &[2]), create!(aclrtCreateStream()));
        let (start, end, mut milliseconds) = (create!(aclrtCreateEvent()), create!(aclrtCreateEvent()), -1f32);
        ok!(aclrtRecordEvent(start, NULL));
        launch!(InplaceNeg(x.t()));
        ok!(aclrtRecordEvent(end, NULL));
        refused(call!(aclrtEventElapsedTime(&raw mut milliseconds, start, end)), 107000, "not complete");
        ok!(aclrtStreamWaitEvent(stream, end));
        ok!(aclrtMemcpyAsync(copy.address, 8usize, x.address, 8usize, 3, stream));
        ok!(aclrtSynchronizeStream(stream));
        copy.holds(&[0.0, -1.0]);
        ok!(aclrtEventElapsedTime(&raw mut milliseconds, start, end));
        assert!(milliseconds > 0.0);

        let untimed = create!(aclrtCreateEventExWithFlag(1u32));
        ok!(aclrtRecordEvent(untimed, NULL));
        let mut statuses = [9; 2];
        for status in &mut statuses {
            ok!(aclrtQueryEventStatus(untimed, &raw mut *status));
        }
        assert_eq!(statuses, [0, 1]);
        refused(call!(aclrtEventElapsedTime(&raw mut milliseconds, start, untimed)), 107000, "TIME_LINE");
    });
}
