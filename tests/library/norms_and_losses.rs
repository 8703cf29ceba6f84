//! Normalisation and losses, at sizes that reach the kernels' vector, chunk and thread boundaries.

use mindtorch::internal::Tolerance;
use mindtorch::nn::functional::{
    self as F, CrossEntropyOptions, KlDivReduction, LogitLossOptions, NormOptions, Reduction, RunningNormOptions,
};
use mindtorch::{CdistOptions, DType, ErrorKind, Generator, Result, Tensor, cdist, nn, tensor};

fn values(tensor: &Tensor) -> Vec<f64> {
    tensor.detach().to(DType::Float64).and_then(|wide| wide.to_vec()).unwrap()
}

#[track_caller]
pub(super) fn assert_near(actual: &Tensor, expected: &Tensor, tolerance: f64) {
    assert_eq!(actual.shape(), expected.shape());
    // Elements below 1 are what is left of sums of larger ones.
    let largest = values(expected).into_iter().fold(0.0, |most, value| value.abs().max(most));
    let tolerance = Tolerance { of_element: tolerance, of_largest: 0.0, floor: tolerance * largest.min(1.0) };
    tolerance.assert_agree(&values(actual), &values(expected));
}

/// Normal numbers, which differ from shape to shape.
pub(super) fn noise(shape: &[usize]) -> Result<Tensor> {
    let generator = Generator::new();
    generator.manual_seed(shape.iter().fold(1, |seed, &size| 31 * seed + size as u64));
    generator.randn(shape, ())
}

type Function<'a> = &'a dyn Fn(&[Tensor]) -> Result<Tensor>;

/// Compares the result and the gradients with those of a formula in float64.
#[track_caller]
pub(super) fn assert_follows(
    inputs: &[Tensor],
    fused: Function<'_>,
    formula: Function<'_>,
    tolerance: f64,
) -> Result<()> {
    let run = |function: Function<'_>, dtype: Option<DType>| -> Result<Vec<Tensor>> {
        let leaf = |input: &Tensor| input.to(dtype.unwrap_or(input.dtype()))?.detach().requires_grad_(true);
        let leaves = inputs.iter().map(leaf).collect::<Result<Vec<_>>>()?;
        let output = function(&leaves)?;
        let weights = noise(&[output.numel()])?.to(inputs[0].dtype())?.view(output.shape())?;
        output.mul(weights)?.sum()?.backward()?;
        Ok(leaves.iter().map(|leaf| leaf.grad().unwrap()).chain([output]).collect())
    };
    for (actual, expected) in run(fused, None)?.iter().zip(run(formula, Some(DType::Float64))?) {
        assert_near(actual, &expected, tolerance);
    }
    Ok(())
}

fn standardised(input: &Tensor, dims: &[i64]) -> Result<Tensor> {
    let centred = input.sub(input.mean_dim(dims, true)?)?;
    centred.div(centred.square()?.mean_dim(dims, true)?.add(1e-5)?.sqrt()?)
}

fn affine(inputs: &[Tensor]) -> NormOptions {
    NormOptions::default().weight(inputs[1].clone()).bias(inputs[2].clone())
}

#[test]
fn row_norms_follow_their_formulas() -> Result<()> {
    for (rows, width, dtype, tolerance) in
        [(70, 37, DType::Float32, 1e-5), (9, 2051, DType::Float32, 1e-5), (5, 19, DType::BFloat16, 1e-2)]
    {
        let inputs = [noise(&[rows, width])?.to(dtype)?, noise(&[width])?, noise(&[width])?.flip(0)?];
        let formula = |x: &[Tensor]| standardised(&x[0], &[1])?.mul(&x[1])?.add(&x[2]);
        assert_follows(&inputs, &|x| F::layer_norm(&x[0], width, affine(x)), &formula, tolerance)?;
        let formula = |x: &[Tensor]| x[0].div(x[0].square()?.mean_dim(1, true)?.add(0.1)?.sqrt()?)?.mul(&x[1]);
        assert_follows(&inputs[..2], &|x| F::rms_norm(&x[0], width, Some(&x[1]), Some(0.1)), &formula, tolerance)?;
    }
    Ok(())
}

#[test]
fn channel_norms_follow_their_formulas() -> Result<()> {
    let (single, half) = ((DType::Float32, 2e-5), (DType::Float16, 2e-3));
    for (shape, (dtype, tolerance)) in
        [([70, 6, 3], single), ([3, 4, 1100], single), ([40, 38, 1], single), ([4, 2, 9], half)]
    {
        let inputs = [noise(&shape)?.to(dtype)?, noise(&[shape[1]])?, noise(&[shape[1]])?.flip(0)?];
        let scaled = |plain: Tensor, x: &[Tensor]| plain.mul(x[1].unsqueeze(1)?)?.add(x[2].unsqueeze(1)?);
        let options = |x: &[Tensor]| RunningNormOptions::default().weight(x[1].clone()).bias(x[2].clone());
        let formula = |x: &[Tensor]| scaled(standardised(&x[0], &[0, 2])?, x);
        assert_follows(&inputs, &|x| F::batch_norm(&x[0], true, options(x)), &formula, tolerance)?;
        let formula = |x: &[Tensor]| scaled(standardised(&x[0].view([shape[0] as i64, 2, -1])?, &[2])?.view(shape)?, x);
        assert_follows(&inputs, &|x| F::group_norm(&x[0], 2, affine(x)), &formula, tolerance)?;
    }
    Ok(())
}

#[test]
fn a_large_mean_costs_a_norm_no_accuracy() -> Result<()> {
    let input = [noise(&[40, 50])?.mul(0.1)?.add(1e4)?];
    let by_rows = |x: &[Tensor]| F::layer_norm(&x[0], 50, NormOptions::default());
    assert_follows(&input, &by_rows, &|x| standardised(&x[0], &[1]), 2e-5)?;
    let by_columns = |x: &[Tensor]| F::batch_norm(&x[0], true, RunningNormOptions::default());
    assert_follows(&input, &by_columns, &|x| standardised(&x[0], &[0]), 2e-5)
}

#[test]
fn batch_norm_tracks_statistics_in_training_and_uses_them_in_evaluation() -> Result<()> {
    let layer = nn::BatchNorm1d::with_options(1, nn::BatchNormOptions::default().momentum(None).eps(1e-12))?;
    layer.forward(&tensor([[0.0_f32], [2.0]])?)?;
    layer.forward(&tensor([[3.0_f32], [7.0]])?)?;
    assert_eq!(layer.forward(&tensor([[1.0_f32]])?).unwrap_err().kind(), ErrorKind::Shape);
    let buffers: Vec<_> = layer.buffers().iter().flat_map(values).collect();
    assert_eq!(buffers, [3.0, 5.0, 2.0]);
    assert_near(&layer.eval().forward(&tensor([[8.0_f32]])?)?, &tensor([[5.0_f64.sqrt()]])?, 1e-6);
    Ok(())
}

#[test]
fn norms_print_as_in_pytorch() -> Result<()> {
    let printed = "BatchNorm2d(2, eps=1e-05, momentum=0.1, affine=True, bias=True, track_running_stats=True)";
    assert_eq!(nn::BatchNorm2d::new(2)?.to_string(), printed);
    assert_eq!(nn::LayerNorm::new(3)?.to_string(), "LayerNorm((3,), eps=1e-05, elementwise_affine=True, bias=True)");
    Ok(())
}

#[test]
fn cross_entropy_follows_its_formula() -> Result<()> {
    for (rows, classes, smoothing) in [(300, 65, 0.0), (300, 10, 0.2), (7, 2100, 0.1)] {
        let target = mindtorch::arange(0, rows, 1, ())?.mul(7)?.remainder(classes)?;
        let weight = noise(&[classes])?.abs()?;
        let formula = |x: &[Tensor]| {
            let (wide, counts) = (weight.to(DType::Float64)?, target.ne(7)?);
            let shares = F::one_hot(&target, classes)?.to(DType::Float64)?.mul(1.0 - smoothing)?;
            let terms = shares.add(smoothing / classes as f64)?.mul(&wide)?.mul(x[0].log_softmax(1)?)?;
            terms
                .sum_dim(1, false)?
                .mul(&counts)?
                .sum()?
                .neg()?
                .div(wide.index(&target)?.mul(counts)?.sum()?)?
                .mul(rows)
        };
        let options = CrossEntropyOptions::default().weight(weight.clone()).ignore_index(7).label_smoothing(smoothing);
        let fused = |x: &[Tensor]| F::cross_entropy(&x[0], &target, options.clone())?.mul(rows);
        assert_follows(&[noise(&[rows, classes])?.mul(3)?.add(1000)?], &fused, &formula, 2e-6)?;
    }
    Ok(())
}

#[test]
fn cross_entropy_allows_masked_logits_keeps_nan_and_refuses_a_stray_class() -> Result<()> {
    let logits = tensor([[0.0, f32::NEG_INFINITY, 0.0], [0.0, f32::NAN, 1.0]])?.requires_grad_(true)?;
    let each = nn::CrossEntropyLoss::new(CrossEntropyOptions::default().reduction(Reduction::None))?;
    let losses = each.forward(&logits, &tensor([0_i64, 2])?)?;
    assert_near(&losses.index(0)?, &tensor(2.0_f64.ln())?, 1e-7);
    assert!(values(&losses)[1].is_nan());
    losses.sum()?.backward()?;
    assert_eq!(values(&logits.grad().unwrap())[..3], [-0.5, 0.0, 0.5]);
    assert_eq!(each.forward(&logits, &tensor([0_i64, 3])?).unwrap_err().kind(), ErrorKind::Index);
    Ok(())
}

#[test]
fn binary_losses_follow_their_formulas() -> Result<()> {
    let (logits, target) = (noise(&[30, 23])?, noise(&[690])?.sigmoid()?.view([30, 23])?);
    let formula =
        |p: &Tensor, t: &Tensor, boost: f64| p.neg()?.log1p()?.mul(t.sub(1)?)?.sub(p.log()?.mul(t)?.mul(boost)?);
    let of_probabilities = |x: &[Tensor]| F::binary_cross_entropy(&x[0], &x[1], None, Reduction::None);
    assert_follows(&[logits.sigmoid()?, target.clone()], &of_probabilities, &|x| formula(&x[0], &x[1], 1.0), 2e-6)?;
    let options = LogitLossOptions::default().pos_weight(tensor(3.0_f32)?).reduction(Reduction::None);
    let of_logits = |x: &[Tensor]| F::binary_cross_entropy_with_logits(&x[0], &x[1], options.clone());
    assert_follows(&[logits, target], &of_logits, &|x| formula(&x[0].sigmoid()?, &x[1], 3.0), 2e-6)
}

#[test]
fn binary_losses_are_finite_and_accurate_at_the_extremes() -> Result<()> {
    let (loss, target) = (nn::BCELoss::new(None, Reduction::None)?, tensor([0.0_f32, 1.0, 1.0, 0.0])?);
    let certain = tensor([0.0_f32, 1.0, 0.0, 1.0])?.requires_grad_(true)?;
    let losses = loss.forward(&certain, &target)?;
    losses.sum()?.backward()?;
    assert_eq!(values(&losses), [0.0, 0.0, 100.0, 100.0]);
    assert_near(&certain.grad().unwrap(), &tensor([0.0, 0.0, -1e12, 1e12])?, 1e-6);
    assert_eq!(loss.forward(&certain.mul(1.5)?, &target).unwrap_err().kind(), ErrorKind::Argument);
    assert_eq!(loss.forward(&certain, &target.neg()?).unwrap_err().kind(), ErrorKind::Argument);

    let loss = nn::BCEWithLogitsLoss::new(LogitLossOptions::default().reduction(Reduction::None))?;
    let losses = loss.forward(&tensor([-30.0_f32, 1e9, -1e9, 1e9])?, &target)?;
    assert_near(&losses.mul(tensor([30.0_f64.exp(), 1.0, 1.0, 1.0])?)?, &tensor([1.0, 0.0, 1e9, 1e9])?, 1e-6);
    Ok(())
}

#[test]
fn loss_layers_pass_on_their_settings() -> Result<()> {
    let (input, zeros) = (tensor([[1.0_f32, -4.0]])?, tensor([[0.0_f32, 0.0]])?);
    assert_eq!(values(&nn::L1Loss::new(Reduction::Mean)?.forward(&input, &zeros)?), [2.5]);
    assert_eq!(values(&nn::HuberLoss::new(Reduction::None, 2.0)?.forward(&input, &zeros)?), [0.5, 6.0]);
    assert_eq!(values(&nn::SmoothL1Loss::new(Reduction::Sum, 2.0)?.forward(&input, &zeros)?), [3.25]);
    let divergence = nn::KLDivLoss::new(KlDivReduction::BatchMean, false)?;
    assert_eq!(values(&divergence.forward(&input, &tensor([[0.0_f32, 1.0]])?)?), [4.0]);
    Ok(())
}

#[test]
fn both_ways_to_euclidean_distances_agree_even_where_points_coincide() -> Result<()> {
    let points = [tensor([[0.0_f32, 0.0], [3.0, 4.0], [3.0, 0.0]])?];
    let by = |product: bool| move |x: &[Tensor]| cdist(&x[0], &x[0], CdistOptions::default().use_matmul(product));
    assert_eq!(values(&by(true)(&points)?), [0.0, 5.0, 3.0, 5.0, 0.0, 4.0, 3.0, 4.0, 0.0]);
    assert_follows(&points, &by(true), &by(false), 1e-6)
}

#[test]
fn a_zero_vector_stays_finite_in_float16() -> Result<()> {
    let vectors = tensor([[0.0_f32, 0.0], [0.0, 300.0]])?.to(DType::Float16)?;
    assert_eq!(values(&F::normalize(&vectors, 2.0, 1, 1e-12)?), [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(values(&F::cosine_similarity(&vectors, &vectors, 1, 1e-8)?), [0.0, 1.0]);
    Ok(())
}

#[test]
fn every_point_against_every_other_follows_the_formula() -> Result<()> {
    let inputs = [noise(&[2, 130, 1, 40])?, noise(&[210, 40])?];
    let cosines = |x: &[Tensor]| {
        let unit = |x: &Tensor| x.div(x.vector_norm(2.0, -1, true)?);
        unit(&x[0])?.mul(unit(&x[1])?)?.sum_dim(-1, false)
    };
    assert_follows(&inputs, &|x| F::cosine_similarity(&x[0], &x[1], -1, 1e-8), &cosines, 2e-5)?;
    let distances = |x: &[Tensor]| cdist(&x[0].squeeze_dim(2)?, &x[1], CdistOptions::default().p(3.0));
    assert_follows(&inputs, &distances, &|x| x[0].sub(&x[1])?.vector_norm(3.0, -1, false), 2e-5)
}

#[test]
fn distances_may_be_changed_in_place_before_backward() -> Result<()> {
    let inputs = [noise(&[5, 3])?, noise(&[4, 3])?];
    let doubled = |x: &[Tensor]| {
        let distances = cdist(&x[0], &x[1], CdistOptions::default())?;
        distances.mul_(2)?;
        Ok(distances)
    };
    assert_follows(&inputs, &doubled, &|x| x[0].unsqueeze(1)?.sub(&x[1])?.vector_norm(2.0, -1, false)?.mul(2), 2e-5)
}
