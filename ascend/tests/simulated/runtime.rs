//! Loading, cards, threads, transfers and events.

use cann_sim::{Layout, Simulator, control};
use mindtorch::DType::{Float32, UInt8};
use mindtorch::{Device, ToOptions, ones};
use mindtorch_ascend as npu;

use crate::{NPU, assert_exact, assert_refused, calls, ramp, simulate};

fn card(index: u16) -> Device {
    NPU.with_index(index)
}

#[test]
fn nothing_is_called_until_a_card_is_asked_for() {
    simulate(Simulator::new(), || {
        ones([2], ())?.sum()?;
        assert_eq!(control::report().total_calls(), 0);
        assert_eq!((npu::device_count(), calls("aclrtSetDevice")), (2, 0));
        assert_eq!(npu::get_device_name(1)?, "Ascend910B4, simulated");
        assert_refused(ones([1], card(2)), &["npu:2", "2 card"]);
        Ok(())
    });
}

#[test]
fn the_split_libraries_load() {
    simulate(Simulator::new().layout(Layout::Split), || {
        assert_exact([ramp([2, 2], Float32)?], |[x]| x.matmul(x)?.relu()?.add(x));
        assert!(calls("aclnnMatmul") == 1 && calls("aclnnAdd") == 1);
        Ok(())
    });
}

#[test]
fn a_toolkit_without_cards_is_unavailable() {
    simulate(Simulator::new().devices(0), || {
        assert!(!npu::is_available());
        assert_refused(ones([1], NPU), &["no Ascend NPU", "doctor"]);
        Ok(())
    });
}

#[test]
fn a_bare_npu_is_the_current_card() {
    simulate(Simulator::new(), || {
        npu::set_device(1)?;
        assert_refused(npu::set_device(5), &["npu:5"]);
        assert_eq!((ones([1], NPU)?.device(), npu::current_device()?), (card(1), 1));
        Ok(())
    });
}

#[test]
fn threads_share_cards_and_free_each_others_tensors() {
    simulate(Simulator::new(), || {
        let work = |thread: u16| {
            let mut total = ones([8], card(thread % 2))?;
            for round in 0..40 {
                total = total.add(1)?.to(card((thread + round) % 2))?;
            }
            Ok::<_, mindtorch::Error>(total)
        };
        let threads: Vec<_> = (0..4).map(|thread| std::thread::spawn(move || work(thread))).collect();
        for thread in threads {
            assert_eq!(thread.join().unwrap()?.to_vec::<f32>()?, [41.0; 8]);
        }
        assert_eq!((npu::memory_allocated(0)?, npu::memory_allocated(1)?, calls("aclrtSetDevice")), (0, 0, 2));
        Ok(())
    });
}

#[test]
fn gradients_come_home_through_every_direction() {
    simulate(Simulator::new(), || {
        let x = mindtorch::tensor([1.0_f32, 2.0])?.requires_grad_(true)?;
        let far = x.to(card(0))?.to(card(1))?;
        far.mul(&far)?.to(Device::CPU)?.sum()?.backward()?;
        assert_eq!(x.grad().unwrap().to_vec::<f32>()?, [2.0, 4.0]);
        assert_exact([ramp([4, 5], Float32)?], |[x]| x.t()?.narrow(0, 1, 4)?.narrow(1, 1, 2)?.contiguous());
        Ok(())
    });
}

#[test]
fn uploads_wait_for_nothing_and_overtake_nothing() {
    simulate(Simulator::new(), || {
        let host = mindtorch::zeros([4], ())?;
        let mut results = Vec::new();
        for round in 0..50 {
            // Each upload lands in the block that the queued product of the round before still has to read.
            results.push(host.fill_(round)?.to(ToOptions::from(NPU).non_blocking(round % 2 == 0))?.mul(2)?);
        }
        assert_eq!((control::report().synchronizations, calls("aclrtMemcpy")), (0, 0));
        for (round, result) in results.iter().enumerate() {
            assert_eq!(result.to_vec::<f32>()?, [2.0 * round as f32; 4]);
        }
        Ok(())
    });
}

#[test]
fn pinned_memory_is_bounded_and_large_uploads_bypass_it() {
    simulate(Simulator::new(), || {
        for size in 1..400 {
            ones([size * 100], ())?.to(NPU)?;
        }
        assert!(control::report().live("pinned") <= 128);
        let staged = calls("aclrtMemcpyAsync");
        let large = ones([(16 << 20) + 1], UInt8)?.to(NPU)?;
        assert_eq!((large.select(0, -1)?.item::<i64>()?, calls("aclrtMemcpyAsync")), (1, staged));
        Ok(())
    });
}

#[test]
fn events_wait_and_time() {
    simulate(Simulator::new(), || {
        let [start, end, untimed] = [true, true, false].map(npu::Event::new);
        assert!(start.query()?);
        assert_refused(start.elapsed_time(&end), &["recorded"]);
        start.record()?;
        ones([64, 64], NPU)?.exp()?;
        end.record()?;
        untimed.record()?;
        assert!(!end.query()?);
        assert!(start.elapsed_time(&end)? > 0.0 && end.query()?);
        untimed.synchronize()?;
        assert_refused(start.elapsed_time(&untimed), &["enable_timing"]);
        Ok(())
    });
}
