//! Several streams on a card, which the simulator runs in orders that show a missing wait.

use cann_sim::{Order, Simulator, control};
use mindtorch::{Result, Tensor, full, ones, tensor};
use mindtorch_ascend::{self as npu, Stream};

use crate::{NPU, assert_refused, calls, simulate};

fn on<T>(stream: &Stream, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _current = npu::stream(stream);
    work()
}

fn both() -> Result<(Stream, Stream)> {
    Ok((npu::current_stream(None)?, Stream::new(None)?))
}

fn total(tensor: &Tensor) -> Result<f32> {
    tensor.sum()?.item()
}

#[test]
fn a_guard_chooses_the_stream_and_the_card_of_one_thread() {
    simulate(Simulator::new(), || {
        let ((main, side), far) = (both()?, Stream::new(1)?);
        assert!(main == npu::default_stream(None)? && main != side && main.stream_id() == 0);
        on(&side, || {
            assert_eq!(npu::current_stream(None)?, side);
            assert_eq!(std::thread::spawn(|| npu::current_stream(None)).join().unwrap()?, main);
            assert_eq!(on(&far, || ones([1], NPU))?.device(), far.device());
            assert_eq!((npu::current_device()?, npu::current_stream(0)?), (0, side.clone()));
            Ok(())
        })?;
        assert_eq!(npu::current_stream(None)?, main);
        assert_refused(npu::record_stream(&ones([1], NPU)?, &far), &["npu:0", "npu:1"]);
        let created = calls("aclrtCreateStreamWithConfig");
        drop(side);
        (0..10).try_for_each(|_| Stream::new(None).map(drop))?;
        assert_eq!(calls("aclrtCreateStreamWithConfig"), created);
        Ok(())
    });
}

#[test]
fn a_read_sees_another_streams_write_only_after_a_wait() {
    simulate(Simulator::new(), || {
        let ((main, side), x) = (both()?, ones([4], NPU)?);
        npu::synchronize(None)?;
        on(&side, || x.add_(1))?;
        assert_eq!((total(&x)?, side.query()?), (4.0, false));
        let waits = control::report().synchronizations;
        main.wait_stream(&side)?;
        assert_eq!(control::report().synchronizations, waits);
        assert_eq!((total(&x)?, side.query()?), (8.0, true));
        Ok(())
    });
}

#[test]
fn a_write_spares_another_streams_read_only_after_a_wait() {
    simulate(Simulator::new().order(Order::Newest), || {
        for (waits, seen) in [(false, 0.0), (true, 8.0)] {
            let ((main, side), x) = (both()?, ones([4], NPU)?);
            npu::synchronize(None)?;
            let doubled = on(&side, || x.mul(2))?;
            if waits {
                main.wait_event(&side.record_event()?)?;
            }
            x.zero_()?;
            npu::synchronize(None)?;
            assert_eq!(total(&doubled)?, seen);
        }
        Ok(())
    });
}

#[test]
fn memory_is_not_reused_while_another_stream_needs_it() {
    simulate(Simulator::new().order(Order::Newest), || {
        let (main, side) = both()?;
        let x = ones([4], NPU)?;
        side.wait_stream(&main)?;
        let doubled = on(&side, || x.mul(2))?;
        drop(x);
        let _next = full([4], 7.0, NPU)?;
        npu::synchronize(None)?;
        assert_eq!(total(&doubled)?, 8.0);
        // What a side stream has freed is not the default stream's to take either.
        let sum = on(&side, || ones([4], NPU)?.add(1))?;
        let _next = full([4], 7.0, NPU)?;
        npu::synchronize(None)?;
        assert_eq!(total(&sum)?, 8.0);
        Ok(())
    });
}

#[test]
fn shared_memory_comes_back_without_a_wait() {
    simulate(Simulator::new(), || {
        let (main, side) = both()?;
        for _ in 0..200 {
            let x = ones([1000], NPU)?;
            side.wait_stream(&main)?;
            npu::record_stream(&x, &side)?;
        }
        assert_eq!(control::report().synchronizations, 0);
        assert!(npu::max_memory_allocated(None)? < 110 * 4096);
        npu::synchronize(None)?;
        assert_eq!(npu::memory_allocated(None)?, 0);
        Ok(())
    });
}

#[test]
fn a_backward_pass_waits_for_the_streams_of_its_forward_pass() {
    simulate(Simulator::new(), || {
        let ((main, side), x) = (both()?, full([2], 3.0, NPU)?.requires_grad_(true)?);
        side.wait_stream(&main)?;
        on(&side, || x.mul(2)?.pow(2)?.sum())?.backward()?;
        assert_eq!(x.grad().unwrap().to_vec::<f32>()?, [24.0; 2]);
        Ok(())
    });
}

#[test]
fn a_wrong_index_on_one_stream_is_reported_on_another() {
    simulate(Simulator::new(), || {
        let (main, side) = both()?;
        let picked = on(&side, || ones([4], NPU)?.index_select(0, &tensor([9_i64])?.to(NPU)?))?;
        main.wait_stream(&side)?;
        assert_refused(picked.to_vec::<f32>(), &["index 9"]);
        Ok(())
    });
}

#[test]
fn a_fault_on_one_stream_stops_the_others() {
    simulate(Simulator::new().faults("aclnnExp=fault"), || {
        let (main, side) = both()?;
        let grown = on(&side, || ones([4], NPU)?.exp())?;
        main.wait_stream(&side)?;
        assert_refused(grown.to_vec::<f32>(), &["507035"]);
        Ok(())
    });
}
