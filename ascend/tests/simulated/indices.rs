//! Indices that CANN misreads, or does not check.

use cann_sim::{Simulator, control};
use mindtorch::DType::Float32;
use mindtorch::nn::functional::{self as F, CrossEntropyOptions, LookupOptions};
use mindtorch::{ErrorKind, Result, Tensor, tensor};

use crate::{NPU, assert_exact, assert_refused, ramp, simulate};

#[test]
fn an_expanded_index_scatters_to_the_rows_that_it_names() {
    simulate(Simulator::new(), || {
        let order = || tensor([[3_i64, 1, 0, 2], [1, 2, 0, 3]]).unwrap();
        assert_exact([ramp([2, 4, 3], Float32)?, order()], |[x, order]| {
            let x = x.detach().requires_grad_(true)?;
            x.gather(1, &order.narrow(1, 0, 2)?.unsqueeze(-1)?.expand([2, 2, 3])?)?.sum()?.backward()?;
            Ok(x.grad().unwrap())
        });
        Ok(())
    });
}

type Indexing = fn(&Tensor, &Tensor) -> Result<Tensor>;

/// Each takes a 5 by 5 table and two indices.
const INDEXINGS: [Indexing; 7] = [
    |table, at| F::embedding(at, table, LookupOptions::default()),
    |table, at| table.index_select(1, at),
    |table, at| table.gather(0, &at.unsqueeze(0)?),
    |table, at| table.scatter_add(0, &at.unsqueeze(0)?, table),
    |table, at| F::cross_entropy(&table.narrow(0, 0, 2)?, at, CrossEntropyOptions::default()),
    |table, at| table.index(at),
    |table, at| table.index_add(0, at, &table.narrow(0, 0, 2)?),
];

#[test]
fn a_wrong_index_is_named_at_the_next_wait_and_stops_the_card() {
    simulate(Simulator::new().devices(2 * INDEXINGS.len()), || {
        let cases = INDEXINGS.into_iter().flat_map(|indexing| [(indexing, 5_i64), (indexing, -6)]);
        for (card, (indexing, wrong)) in cases.enumerate() {
            let card = NPU.with_index(card as u16);
            let (table, at) = (ramp([5, 5], Float32)?.to(card)?, tensor([4, wrong])?.to(card)?);
            let waits = control::report().synchronizations;
            let result = indexing(&table, &at)?;
            assert_eq!(control::report().synchronizations, waits);
            let error = result.to_vec::<f32>().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Index, "{card}: {error}");
            // index_add moves a negative index past the end.
            assert!(error.to_string().contains(&format!("index {wrong},")) || card.index() == Some(13), "{error}");
            assert_refused(result.to_vec::<f32>(), &["takes no more work", "size 5"]);
        }
        Ok(())
    });
}

#[test]
fn with_launch_blocking_a_wrong_index_is_refused_by_its_op_and_harms_nothing() {
    simulate(Simulator::new().env("ASCEND_LAUNCH_BLOCKING", "1"), || {
        let table = ramp([5, 5], Float32)?.to(NPU)?;
        for indexing in INDEXINGS {
            assert_refused(indexing(&table, &tensor([50257_i64, 0])?.to(NPU)?), &["index 50257,", "size 5"]);
            indexing(&table, &tensor([4_i64, 0])?.to(NPU)?)?.to_vec::<f32>()?;
        }
        Ok(())
    });
}

#[test]
fn ignored_targets_and_indices_from_the_end_are_not_wrong() {
    simulate(Simulator::new(), || {
        let table = ramp([5, 5], Float32)?.to(NPU)?;
        INDEXINGS[4](&table, &tensor([-100_i64, 4])?.to(NPU)?)?.item::<f32>()?;
        assert_exact([ramp([5, 5], Float32)?, tensor([-5_i64, 4])?], |[table, at]| table.index(at));
        Ok(())
    });
}

#[test]
fn a_program_that_never_waits_still_hears_of_a_wrong_index() {
    simulate(Simulator::new(), || {
        let (table, at) = (ramp([5], Float32)?.to(NPU)?, tensor([0_i64, 7])?.to(NPU)?);
        let right = at.narrow(0, 0, 1)?;
        table.index_select(0, &at)?;
        assert_refused((0..2000).try_for_each(|_| table.index_select(0, &right).map(drop)), &["index 7,"]);
        assert_eq!(control::report().synchronizations, 1);
        Ok(())
    });
}
