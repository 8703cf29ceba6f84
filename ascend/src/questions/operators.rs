//! What CANN's source or documents say that its operators do. These calls go round the kernels that allow for it.

use std::time::{Duration, Instant};

use mindtorch::DType::{Float32, Int64};
use mindtorch::nn::functional::{ConvOptions, conv2d};
use mindtorch::{Tensor, tensor};

use super::question::{Answer, Question, Subject, numbers, view};
use crate::aclnn::*;
use crate::cann::sys;
use crate::cann::types::CopyKind;
use crate::error::Result;
use crate::hf32::set_conv_allow_hf32;

pub(super) static QUESTIONS: &[Question] = &[
    Question::new("Does CANN's scatter read an expanded index with gaps rightly?", expanded_scatter),
    Question::new("Does CANN's embedding report an index past the end?", embedding_past_the_end),
    Question::new("Does CANN's scatter stay inside its tensor with such an index?", scatter_past_the_end),
    Question::new("Does a fault keep the work behind it from running?", work_after_a_fault),
    Question::new("Does CANN's sort keep every bit of float32?", exact_sort),
    Question::new("Does CANN's batch norm save the variance, not 1/std?", saved_statistic),
    Question::new("Does CANN's convolution take a dilation of 256?", wide_dilation),
    Question::new("Does a convolution round to HF32 when that is allowed?", hf32),
];

const REPLACE: i64 = 0;

fn expanded_scatter(card: &Subject) -> Result<Answer> {
    let index = |order: &Tensor| order.narrow(1, 0, 2)?.unsqueeze(-1)?.expand([2, 2, 8]);
    let (order, values) = (tensor([[0_i64, 1, 2, 3], [1, 0, 3, 2]])?, numbers([2, 2, 8], Float32)?);
    let expected = mindtorch::zeros([2, 4, 8], Float32)?.scatter(1, &index(&order)?, &values)?;
    let (out, index, values) = (card.full([2, 4, 8], 0, Float32)?, index(&card.upload(order)?)?, card.upload(values)?);
    aclnnInplaceScatter(&card.on, &view(&out), 1, &view(&index), &view(&values), REPLACE)?;
    Ok(Answer::of(out.to_vec::<f32>()? == expected.to_vec::<f32>()?, ""))
}

/// Twelve rows of zeros, and the middle four, so that an index just outside those still names our own memory.
fn guarded_rows(card: &Subject) -> Result<(Tensor, Tensor)> {
    let all = card.full([12, 8], 0, Float32)?;
    Ok((all.clone(), all.narrow(0, 4, 4)?))
}

/// Queues the look-up of one row among four.
fn look_up(card: &Subject, row: i64) -> Result<()> {
    let ((_, table), row, out) = (guarded_rows(card)?, card.full([1], row, Int64)?, card.full([1, 8], 0, Float32)?);
    aclnnEmbedding(&card.on, &view(&table), &view(&row), &view(&out))
}

/// Waits, and returns the fault that the card reports, if any.
fn fault(card: &Subject) -> Result<Option<String>> {
    match card.wait() {
        Err(error) if error.is_kernel_fault() => Ok(error.code().map(|code| format!("it faults with {code}"))),
        outcome => outcome.map(|()| None),
    }
}

fn embedding_past_the_end(card: &Subject) -> Result<Answer> {
    look_up(card, 5)?;
    Ok(fault(card)?.map_or(Answer::No(String::new()), Answer::Yes))
}

fn scatter_past_the_end(card: &Subject) -> Result<Answer> {
    let ((all, out), index, ones) = (guarded_rows(card)?, card.full([1, 8], 5, Int64)?, card.full([1, 8], 1, Float32)?);
    aclnnInplaceScatter(&card.on, &view(&out), 0, &view(&index), &view(&ones), REPLACE)?;
    if let Some(fault) = fault(card)? {
        return Ok(Answer::Yes(fault));
    }
    let all = all.to_vec::<f32>()?;
    Ok(Answer::of(all[..32].iter().chain(&all[64..]).all(|&guard| guard == 0.0), ""))
}

fn work_after_a_fault(card: &Subject) -> Result<Answer> {
    let flag = card.full([1], 0, Float32)?;
    card.wait()?;
    // The operator's document calls a negative index an error.
    look_up(card, -1)?;
    let queued = card.on.fill(&view(&flag), 1);
    let Some(fault) = fault(card)? else {
        return queued.map(|()| Answer::NotAsked("a negative index of an embedding is no fault".into()));
    };
    let (_bound, (address, _), mut value) = (card.on.card.bind()?, view(&flag).allocation()?, 0.0_f32);
    let size = size_of_val(&value);
    // SAFETY: both sides hold one float, and the stream is idle. A stopped card would refuse an ordinary download.
    match unsafe { sys::aclrtMemcpy((&raw mut value).cast(), size, address, size, CopyKind::DEVICE_TO_HOST) } {
        Ok(()) => Ok(Answer::of(value == 0.0, fault)),
        Err(error) => Ok(Answer::Yes(format!("{fault}, and then {error}"))),
    }
}

fn exact_sort(card: &Subject) -> Result<Answer> {
    let sorted = [1.0, 1.0 + f32::EPSILON, 1e6];
    let input = card.upload(tensor([[sorted[2], sorted[1], sorted[0]]])?)?;
    let (out, indices) = (card.full([1, 3], 0, Float32)?, card.full([1, 3], 0, Int64)?);
    aclnnSort(&card.on, &view(&input), true, 1, false, &view(&out), &view(&indices))?;
    let out = out.to_vec::<f32>()?;
    Ok(Answer::unless((out != sorted).then(|| format!("{sorted:?} became {out:?}"))))
}

fn saved_statistic(card: &Subject) -> Result<Answer> {
    let input = card.upload(Tensor::from_slice(&[-2.0_f32, 2.0, -2.0, 2.0], [2, 1, 2, 1])?)?;
    let out = card.full([2, 1, 2, 1], 0, Float32)?;
    let each = (0..6).map(|_| card.full([1], 1, Float32)).collect::<Result<Vec<_>>>()?;
    let [weight, bias, running_mean, running_variance, mean, saved] = std::array::from_fn(|which| view(&each[which]));
    let (weight, bias, running) = (Some(&weight), Some(&bias), [Some(&running_mean), Some(&running_variance)]);
    aclnnBatchNorm(
        &card.on,
        &view(&input),
        weight,
        bias,
        running[0],
        running[1],
        true,
        0.1,
        1e-5,
        &view(&out),
        &mean,
        &saved,
    )?;
    let saved = each[5].item::<f32>()?;
    Ok(Answer::unless(((saved - 4.0).abs() > 0.01 || saved.is_nan()).then(|| format!("{saved} for a variance of 4"))))
}

fn wide_dilation(card: &Subject) -> Result<Answer> {
    const ALLOW_ROUNDING: i8 = 1;
    let (input, weight) = (card.full([1, 1, 1, 260], 1, Float32)?, card.full([1, 1, 1, 2], 1, Float32)?);
    let (out, none) = (card.full([1, 1, 1, 4], 0, Float32)?, [0, 0]);
    let (input, weight, target) = (view(&input), view(&weight), view(&out));
    aclnnConvolution(
        &card.on,
        &input,
        &weight,
        None,
        &[1, 1],
        &none,
        &[1, 256],
        false,
        &none,
        1,
        &target,
        ALLOW_ROUNDING,
    )?;
    let out = out.to_vec::<f32>()?;
    Ok(Answer::unless((out != [2.0; 4]).then(|| format!("1 + 1 gave {out:?}"))))
}

fn hf32(card: &Subject) -> Result<Answer> {
    card.on.require_aclnn()?;
    if !card.on.card.chip.float32_cube {
        return Ok(Answer::NotAsked("this chip multiplies in float16".into()));
    }
    // The least of three runs, of which the first loads the kernel.
    let time = |image: &Tensor, weight: &Tensor, allowed| -> Result<(Duration, f32)> {
        set_conv_allow_hf32(allowed);
        let mut best = (Duration::MAX, 0.0);
        for _ in 0..3 {
            card.wait()?;
            let start = Instant::now();
            let out = conv2d(image, weight, None, ConvOptions::default())?;
            card.wait()?;
            best = (best.0.min(start.elapsed()), out.flatten(0, -1)?.select(0, 0)?.item()?);
        }
        Ok(best)
    };
    // The work grows until it can be timed.
    let mut channels: i64 = 2;
    loop {
        let image = card.upload(mindtorch::full([8, channels, 16, 16], 1.0 + 1.0 / 8192.0, Float32)?)?;
        let weight = card.full([channels, channels, 3, 3], 1, Float32)?;
        let (slow, exact) = time(&image, &weight, false)?;
        if slow > Duration::from_millis(5) || channels == 1024 {
            let (fast, rounded) = time(&image, &weight, true)?;
            return Ok(Answer::of(
                rounded != exact,
                format!("it takes {fast:.1?} against {slow:.1?}, with {channels} channels"),
            ));
        }
        channels *= 2;
    }
}
