//! The architectures, generation and adapters. `recorded/` holds what `tests/parity/record_models.py` had
//! transformers and peft save and compute.

mod adapters;
mod loading;
mod quantized;
mod recorded;
mod running;

use std::path::{Path, PathBuf};

use mindtorch::{Result, Tensor};
use mindtorch_models::{AutoModelForCausalLM, Inputs, LoadOptions, PreTrainedModel};

fn recorded(case: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("models/recorded").join(case)
}

fn load(folder: &Path) -> Result<PreTrainedModel> {
    AutoModelForCausalLM::from_pretrained(folder.to_str().unwrap(), &LoadOptions::default())
}

fn ids() -> Tensor {
    mindtorch::tensor([[3_i64, 9, 4, 12, 7, 5, 11], [8, 8, 15, 3, 6, 10, 4]]).unwrap()
}

fn logits(model: &PreTrainedModel) -> Tensor {
    model.forward(&Inputs::default().input_ids(ids())).unwrap().logits.unwrap()
}

/// The largest difference, as a share of the largest expected element if that is above 1. NaN counts as infinite.
fn distance(got: &Tensor, want: &Tensor) -> f64 {
    assert_eq!(got.shape(), want.shape());
    let (got, want) = (got.to_vec::<f64>().unwrap(), want.to_vec::<f64>().unwrap());
    let gaps = got.iter().zip(&want).map(|(got, want)| if got.is_nan() { f64::INFINITY } else { (got - want).abs() });
    gaps.fold(0.0, f64::max) / want.iter().fold(1.0, |most, value| value.abs().max(most))
}

#[track_caller]
fn assert_close(what: &str, got: &Tensor, want: &Tensor) {
    let distance = distance(got, want);
    assert!(distance < 2e-5, "{what} differs by {distance:e}");
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, cause: &str) {
    let Err(problem) = outcome else { panic!("nothing was refused, though {cause} should have been") };
    assert!(problem.to_string().contains(cause), "{cause:?} is not in: {problem}");
}
