//! What every row of the op test table must satisfy. The rows are in `core/src/samples/rows`.
//!
//! `MINDTORCH_TEST_FUNCTION` picks the rows of some functions, with commas between their names.

mod agreement;
mod bare_card;
mod comparator;
mod complex;
mod coverage;
mod gradcheck;
mod npu;
mod reference;

use mindtorch::internal::samples::{Sample, rows};
use mindtorch::{DType, Result};

/// What is wrong, if anything is.
type Verdict = Result<Option<String>>;

/// Runs `check` on every row in each of `dtypes`, and fails with all that is wrong.
fn check_rows(dtypes: &[DType], check: impl Fn(&Sample, DType) -> Verdict) {
    let mut problems = Vec::new();
    let only = std::env::var("MINDTORCH_TEST_FUNCTION").ok();
    let is_wanted = |row: &Sample| only.as_ref().is_none_or(|names| names.split(',').any(|name| name == row.name()));
    for row in rows().into_iter().filter(is_wanted) {
        for &dtype in dtypes {
            if let Some(problem) = check(&row, dtype).unwrap_or_else(|error| Some(error.to_string())) {
                problems.push(format!("{} in {dtype}: {problem}", row.text()));
            }
        }
    }
    assert!(problems.is_empty(), "{} failures:\n{}", problems.len(), problems.join("\n"));
}
