//! What the allocator takes from a card.

use cann_sim::{Simulator, control};
use mindtorch::DType::UInt8;
use mindtorch::internal::{Inferred, Op, Output, TensorData, call, register};
use mindtorch::{DeviceType, ErrorKind, Result, Tensor};
use mindtorch_ascend as npu;

use crate::{NPU, assert_refused, calls, simulate};

const MIB: usize = 1 << 20;

/// Allocates and writes nothing, which spares the simulator from holding the bytes.
#[derive(Clone)]
struct Uninitialised(usize);

mindtorch::__kernel_slots!(Uninitialised = "uninitialised");

impl Op for Uninitialised {
    fn infer(&self, _: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new([self.0], UInt8).into())
    }
}

fn bytes(count: usize) -> Result<Tensor> {
    register(DeviceType::Npu, |_: &Uninitialised, _| Ok(()));
    call(&Uninitialised(count), &[&mindtorch::zeros([0], NPU)?])
}

#[test]
fn what_is_reserved_is_what_the_card_has_lost() {
    simulate(Simulator::new(), || {
        let held = [1, MIB, 2 * MIB, 4 * MIB, 16 * MIB, 33 * MIB].map(bytes);
        let (free, total) = npu::mem_get_info(0)?;
        assert!(held.iter().all(Result::is_ok));
        assert_eq!(npu::memory_reserved(0)?, total - free);
        Ok(())
    });
}

#[test]
fn shrinking_tensors_share_the_first_ones_memory() {
    simulate(Simulator::new(), || {
        (0..56).try_for_each(|step| bytes((128 - 2 * step) * MIB).map(drop))?;
        assert_eq!((npu::memory_reserved(0)?, calls("aclrtMallocAlign32")), (130 * MIB, 1));
        Ok(())
    });
}

#[test]
fn growing_tensors_do_not_strand_what_they_leave() {
    simulate(Simulator::new(), || {
        let mut cache = bytes(1)?;
        for step in 1..800 {
            drop(std::mem::replace(&mut cache, bytes(step * MIB / 8)?));
            assert!(npu::memory_reserved(0)? <= 2 * npu::max_memory_allocated(0)? + 32 * MIB, "step {step}");
        }
        Ok(())
    });
}

#[test]
fn a_cycle_of_uneven_sizes_settles() {
    simulate(Simulator::new(), || {
        let cycle = || -> Result<u64> {
            let mut held = std::collections::VecDeque::new();
            for step in 0..300_usize {
                held.push_back(bytes(1 + (step * 7_654_321 % (40 * MIB)) / (1 + step % 5).pow(3))?);
                held.remove(step * 5 % 13);
            }
            Ok(control::report().total_calls())
        };
        (0..3).try_for_each(|_| cycle().map(drop))?;
        assert_eq!(cycle()?, cycle()?);
        assert!(npu::memory_reserved(0)? < 2 * npu::max_memory_allocated(0)?);
        Ok(())
    });
}

#[test]
fn the_cache_is_released_before_memory_runs_out() {
    simulate(Simulator::new().memory(MIB), || {
        // Each block ends in padding.
        let kibibytes = |count: usize| bytes((count << 10) - 32);
        drop(kibibytes(512)?);
        assert_eq!((npu::memory_allocated(0)?, npu::memory_reserved(0)?), (0, 512 << 10));
        let held = kibibytes(640)?;
        assert_eq!((npu::memory_reserved(0)?, npu::max_memory_allocated(0)?), (640 << 10, 640 << 10));
        assert_eq!(kibibytes(512).unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_refused(kibibytes(512), &["npu:0", "out of memory", "655360", "524288"]);
        assert!(npu::mem_get_info(0)?.0 < 512 << 10);
        drop(held);
        npu::empty_cache()?;
        assert_eq!((npu::mem_get_info(0)?, control::report().live("memory")), ((MIB, MIB), 0));
        Ok(())
    });
}
