//! CPU tensors in calls on a card's tensors, and the op that a refusal names.

use cann_sim::{Simulator, control};
use mindtorch::DType::{BFloat16, Float16, Float32, Float64};
use mindtorch::internal::Tolerance;
use mindtorch::internal::samples::difference;
use mindtorch::nn::functional as F;
use mindtorch::{Device, ErrorKind, Result, Tensor, choose, ones, tensor, zeros};

use crate::{NPU, assert_exact, assert_refused, ramp, simulate};

type Mixing = fn(&Tensor, &Tensor) -> Result<Tensor>;

#[test]
fn a_0_dim_cpu_tensor_is_a_number_and_gets_its_gradient() {
    let mixings: [Mixing; 11] = [
        |x, number| x.mul(number),
        |x, number| number.sub(x),
        |x, number| x.copy()?.div_(number),
        |x, number| x.maximum(number),
        |x, number| choose(&x.gt(number)?, x, number),
        |x, number| choose(&number.gt(0)?, x, number),
        |x, number| x.masked_fill(&x.lt(0)?, number),
        |x, number| x.clamp(number.neg()?, number),
        |x, number| x.lerp(&x.neg()?, number),
        |x, number| x.addcmul(x, number, 3),
        |x, number| x.copy()?.assign_(1.., number),
    ];
    simulate(Simulator::new(), || {
        for (case, mixing) in mixings.into_iter().enumerate() {
            let on = |device: Device| -> Result<[Tensor; 2]> {
                let (x, number) = (ramp([2, 3], Float32)?.to(device)?, tensor(2.0_f32)?.requires_grad_(true)?);
                let result = mixing(&x, &number)?;
                assert_eq!(result.device(), x.device(), "case {case}");
                result.sum()?.backward()?;
                Ok([result.detach(), number.grad().unwrap()])
            };
            let (got, want) = (on(NPU)?, on(Device::CPU)?);
            assert_eq!(got[1].device(), Device::CPU);
            for (got, want) in got.iter().zip(&want) {
                assert_eq!(difference(got, want, Tolerance::EXACT)?, None, "case {case}");
            }
        }
        Ok(())
    });
}

#[test]
fn cpu_indices_and_masks_index_a_cards_tensor() {
    simulate(Simulator::new(), || {
        let (order, mask) = (tensor([2_i64, -1, 0])?, tensor([true, false, true, false])?);
        let x = || ramp([4, 3], Float32).map(|x| [x]);
        assert_exact(x()?, |[x]| x.index(&order));
        assert_exact(x()?, |[x]| x.index(&mask));
        assert_exact(x()?, |[x]| x.index((&order, order.to(x.device())?)));
        assert_exact(x()?, |[x]| x.copy()?.assign_(&mask, 9));
        assert_exact(x()?, |[x]| x.copy()?.assign_(&mask, x.narrow(0, 0, 2)?.mul(5)?));
        assert_exact(x()?, |[x]| x.copy()?.index_put_(std::slice::from_ref(&order), &x.narrow(0, 0, 3)?, true));
        Ok(())
    });
}

#[test]
fn cpu_operands_cost_no_wait_and_a_wrong_cpu_index_harms_nothing() {
    simulate(Simulator::new(), || {
        let x = ramp([4, 3], Float32)?.to(NPU)?;
        let waits = control::report().synchronizations;
        let picked = x.index(tensor([false, true, false, false])?)?.mul(tensor(2.0_f32)?)?;
        assert_eq!(control::report().synchronizations, waits);
        assert_refused(x.index(tensor([0_i64, 4])?), &["index 4 ", "size 4"]);
        assert_eq!(picked.to_vec::<f32>()?, [-4.0, 6.0, 2.0]);
        Ok(())
    });
}

#[test]
fn other_mixes_stay_errors() {
    simulate(Simulator::new().devices(2), || {
        let (x, number) = (ones(1, NPU)?, tensor(2.0_f32)?);
        let refusals = [
            x.mul(ones(1, ())?),
            x.mul(number.to(NPU.with_index(1))?),
            number.add_(x.sum()?),
            mindtorch::stack(&[x.sum()?, number.clone()], 0),
            ones(1, ())?.index(tensor([0_i64])?.to(NPU)?),
            x.index_select(0, &tensor([0_i64])?),
        ];
        for (case, refusal) in refusals.into_iter().enumerate() {
            assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Device, "case {case}");
        }
        Ok(())
    });
}

#[test]
fn a_refusal_names_the_op_that_was_called() {
    simulate(Simulator::new(), || {
        let error = ramp([5], Float64)?.to(NPU)?.topk(2, 0, true).unwrap_err();
        assert_eq!(error.op(), Some("topk"));
        assert_refused(Err::<(), _>(error), &["no kernel for torch.float64", "(at its step sort)"]);
        let error = F::linear(&ones([2, 3], ())?, &ones([4, 3], NPU)?, Some(&ones(4, NPU)?)).unwrap_err();
        assert_eq!(error.op(), Some("linear"));
        Ok(())
    });
}

#[test]
fn repeated_positions_of_a_half_tensor_all_count() {
    let sums: [Mixing; 4] = [
        |totals, at| totals.index_add(0, at, &totals.new_ones([at.numel(), 3])?),
        |totals, at| totals.copy()?.index_put_(std::slice::from_ref(at), &totals.new_ones(3)?, true),
        |totals, at| totals.scatter_add(0, &at.unsqueeze(1)?.expand([-1, 3])?, &totals.new_ones([at.numel(), 3])?),
        |totals, at| {
            let table = totals.detach().requires_grad_(true)?;
            table.index_select(0, at)?.sum()?.backward()?;
            Ok(table.grad().unwrap())
        },
    ];
    simulate(Simulator::new(), || {
        for (device, dtype) in [(Device::CPU, BFloat16), (Device::CPU, Float16), (NPU, BFloat16), (NPU, Float16)] {
            let at = mindtorch::arange(0, 4097, 1, ())?.ne(7)?.long()?.to(device)?;
            for totals in [zeros([2, 3], dtype)?.to(device)?, zeros([3, 2], dtype)?.to(device)?.t()?] {
                for sum in sums {
                    assert_eq!(
                        sum(&totals, &at)?.to_vec::<f32>()?,
                        [1.0, 1.0, 1.0, 4096.0, 4096.0, 4096.0],
                        "{dtype} {device}"
                    );
                }
            }
        }
        Ok(())
    });
}
