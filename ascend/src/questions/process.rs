//! What CANN costs a process, and how the process ends.

use mindtorch::DType::Float32;

use super::question::{Answer, Question, Subject};
use crate::error::Result;
use crate::runtime::pool;

pub(super) static QUESTIONS: &[Question] = &[
    Question::new("Do the allocator's segments cost only their own size?", segments),
    Question::new("Do a first product and convolution leave CANN's own use of memory as it was?", hidden_memory),
    Question { must_hold: true, ..Question::new("Does a shutdown succeed while a tensor lives?", shutdown) },
    Question { shuts_down: false, ..Question::new("Does a process end cleanly without a shutdown?", some_work) },
];

const MIB: i64 = 1 << 20;

/// By how much `work` lowers the card's free memory, beyond what the allocator reserves for it.
///
/// Another process on the card can disturb this.
fn unaccounted<T>(card: &Subject, work: impl FnOnce() -> Result<T>) -> Result<i64> {
    let level = || -> Result<i64> {
        card.wait()?;
        Ok(card.on.card.memory()?.0 as i64 + card.on.card.usage().reserved.current as i64)
    };
    let before = level()?;
    let _kept = work()?;
    Ok(before - level()?)
}

fn segments(card: &Subject) -> Result<Answer> {
    // Each fills a segment of 12 MiB, so that one page too many for each would make 16 MiB.
    let blocks = || (0..8).map(|_| card.on.card.allocate((12 * MIB - 512) as usize)).collect::<Result<Vec<_>>>();
    let extra = unaccounted(card, blocks)?;
    Ok(Answer::of(extra < 8 * MIB, format!("8 of 12 MiB cost {} MiB more", extra / MIB)))
}

fn hidden_memory(card: &Subject) -> Result<Answer> {
    let x = card.full([1, 1, 8, 8], 1, Float32)?;
    let extra =
        unaccounted(card, || Ok(mindtorch::nn::functional::conv2d(&x.matmul(&x)?, &x, None, Default::default())?))?;
    Ok(Answer::of(extra < MIB, format!("it grew by {} KiB", extra / 1024)))
}

fn shutdown(card: &Subject) -> Result<Answer> {
    let x = card.full([4], 1, Float32)?;
    let _alive = x.add(&x)?;
    pool::close().map(|()| Answer::unless(None))
}

/// The answer stands only if the process then ends well, which is for its parent to see.
fn some_work(card: &Subject) -> Result<Answer> {
    let x = card.full([4], 1, Float32)?;
    x.add(&x)?.to_vec::<f32>()?;
    Ok(Answer::unless(None))
}
