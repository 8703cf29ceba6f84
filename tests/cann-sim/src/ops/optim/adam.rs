//! Fused optimizer steps.

use crate::ops::prelude::*;

operators! {
    // NN optim/apply_adam_w_v2. Its kernel adds 1 to `step`, though its document does not say so.
    Nn ApplyAdamWV2(
        weight: Out, mean: Out, square: Out, peak: Maybe<Out>, grad: In, step: In, rate: f32, beta1: f32, beta2: f32,
        decay: f32, eps: f32, amsgrad: bool, maximize: bool
    ) = {
        require!(!amsgrad || peak.is_some(), NULL_ARGUMENT, "amsgrad needs maxGradNormOptionalRef");
        let state = [Some(weight), Some(mean), Some(square), peak.filter(|_| amsgrad)];
        adam_w(state, grad, step, [rate, beta1, beta2, decay, eps], maximize)
    };
}

fn adam_w(
    state: [Option<Tensor>; 4],
    grad: Tensor,
    step: Tensor,
    constants: [f64; 5],
    maximize: bool,
) -> Result<Kernel> {
    needs_910b_to_launch()?;
    state.into_iter().try_for_each(|tensor| check(tensor, |tensor| tensor.typed(CORE_FLOATS)?.like(grad)))?;
    require!(step.typed(Types::of(&[Float32, Int64]))?.count() == 1, "step must have one element");
    let [rate, beta1, beta2, decay, eps] = constants;
    kernel(move |memory| {
        let step = memory.reals(step)[0] + 1.0;
        let [mut weight, mut mean, mut square, mut peak] =
            state.map(|tensor| tensor.map_or(Vec::new(), |t| memory.reals(t)));
        for (at, grad) in memory.reals(grad).into_iter().enumerate() {
            mean[at] = beta1 * mean[at] + (1.0 - beta1) * if maximize { -grad } else { grad };
            square[at] = beta2 * square[at] + (1.0 - beta2) * grad * grad;
            if let Some(peak) = peak.get_mut(at) {
                *peak = peak.max(square[at]);
            }
            let deviation = (peak.get(at).unwrap_or(&square[at]) / (1.0 - beta2.powf(step))).sqrt();
            weight[at] -= rate * (decay * weight[at] + mean[at] / (1.0 - beta1.powf(step)) / (deviation + eps));
        }
        write_given(memory, state, [weight, mean, square, peak])
    })
}
