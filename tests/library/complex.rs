//! Complex tensors and Fourier transforms, where the op table does not reach. Expected values are PyTorch 2.14.1's.

use std::f64::consts::TAU;

use mindtorch::autograd::{GradcheckOptions, gradcheck, gradgradcheck};
use mindtorch::fft::{FftOptions, fft, irfft, rfft};
use mindtorch::internal::Table;
use mindtorch::optim::{Adafactor, Adam, LBFGS};
use mindtorch::{DType, ErrorKind, Generator, Result, Tensor, Value, arange, polar, tensor, zeros};

fn numbers<const N: usize>(pairs: [[f64; 2]; N]) -> Result<Tensor> {
    Ok(tensor(pairs)?.view_as_complex()?.detach())
}

fn parts(z: &Tensor) -> Result<Vec<f64>> {
    z.view_as_real()?.to_vec()
}

fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let error = outcome.err().expect("it was accepted");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn the_imaginary_part_is_never_dropped() -> Result<()> {
    let (z, x) = (numbers([[1.0, 2.0]])?, zeros(1, DType::Float64)?);
    assert_refused(z.float(), "lose its imaginary part");
    assert_refused(z.to_vec::<f64>(), "lose its imaginary part");
    assert_refused(x.copy_(&z), "lose its imaginary part");
    assert_refused(x.add_(&z), "cannot be written in place");
    assert_refused(z.item::<f64>(), "not a real number");
    assert_refused(z.requires_grad_(true)?.sum()?.backward(), "complex output needs a gradient");
    assert_eq!(numbers([[0.0, 1.0], [0.0, 0.0]])?.bool()?.to_vec::<bool>()?, [true, false]);
    Ok(())
}

#[test]
fn scripts_are_refused_a_function_that_is_not_listed() -> Result<()> {
    let softmax = Table::core().lookup("torch", "softmax", mindtorch::internal::Kind::Function).unwrap();
    let error = softmax.call(&[numbers([[1.0, 2.0]])?.into(), Value::Int(0)]).unwrap_err();
    assert_eq!((error.kind(), error.op()), (ErrorKind::DType, Some("softmax")));
    assert!(error.to_string().contains("does not take complex tensors"), "{error}");
    Ok(())
}

#[test]
fn gradients_are_conjugated() -> Result<()> {
    let z = numbers([[1.0, 2.0]])?.requires_grad_(true)?;
    z.mul(numbers([[3.0, 4.0]])?)?.real()?.sum()?.backward()?;
    assert_eq!(parts(&z.grad().unwrap())?, [3.0, -4.0]);
    Ok(())
}

#[test]
fn zero_has_no_direction_and_no_gradient() -> Result<()> {
    let z = numbers([[0.0, 0.0], [0.0, -2.0]])?.requires_grad_(true)?;
    (z.abs()? + z.angle()? + z.sign()?.real()?)?.sum()?.backward()?;
    assert_eq!(parts(&z.grad().unwrap())?, [0.0, 0.0, 1.0, -1.0]);
    Ok(())
}

#[test]
fn extreme_sizes_and_the_branch_cut_are_kept() -> Result<()> {
    let large = numbers([[3e200, 4e200], [3e-200, 4e-200]])?;
    assert_eq!(parts(&large.div(&large)?)?, [1.0, 0.0, 1.0, 0.0]);
    assert!((large.abs()?.to_vec::<f64>()?[0] / 5e200 - 1.0).abs() < 1e-15);
    assert_eq!(parts(&numbers([[-4.0, 0.0], [-4.0, -0.0], [0.0, 0.0]])?.sqrt()?)?, [0.0, 2.0, 0.0, -2.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn a_write_through_a_view_of_the_other_dtype_is_recorded() -> Result<()> {
    let inputs = [numbers([[1.0, 2.0], [-0.5, 3.0]])?, tensor([[0.3, -1.0], [2.0, 0.7]])?];
    let inputs = inputs.iter().map(|input| input.requires_grad_(true)).collect::<Result<Vec<_>>>()?;
    let function = |x: &[Tensor]| {
        let (z, pairs) = (x[0].copy()?, x[1].copy()?);
        let (earlier_part, earlier_whole) = (z.real()?, pairs.view_as_complex()?);
        z.imag()?.mul_(x[1].select(0, 0)?)?;
        z.mul_(&x[0])?;
        pairs.view_as_complex()?.select(0, 1)?.mul_(x[0].select(0, 0)?)?;
        pairs.select(1, 0)?.exp_()?;
        Ok(vec![z, pairs, earlier_part, earlier_whole])
    };
    gradcheck(function, &inputs, GradcheckOptions::default())?;
    gradgradcheck(function, &inputs, GradcheckOptions::default())
}

#[test]
fn gradcheck_sees_complex_outputs() -> Result<()> {
    let z = [numbers([[1.0, 2.0]])?.requires_grad_(true)?];
    assert!(gradcheck(|z| Ok(vec![z[0].mul(z[0].detach())?]), &z, GradcheckOptions::default()).is_err());
    Ok(())
}

#[test]
fn an_optimizer_trains_the_parts_or_refuses() -> Result<()> {
    let z = numbers([[1.0, -2.0]])?.requires_grad_(true)?;
    z.abs()?.sum()?.backward()?;
    let adam = Adam::default().lr(0.5).eps(0.0).build(vec![z.clone()])?;
    adam.step()?;
    assert!(z.allclose(&numbers([[0.5, -1.5]])?, Default::default())?);
    assert_eq!(adam.state_of(&z).get("exp_avg_sq").unwrap().into_tensor()?.dtype(), DType::Complex128);
    assert_refused(Adafactor::default().build(vec![z.clone()])?.step(), "complex parameters");
    assert_refused(LBFGS::default().build(vec![z.clone()])?.step_with(|| z.abs()?.sum()), "complex parameters");
    Ok(())
}

/// The lengths take each of the planner's ways: radices, primes, and products of those.
#[test]
fn transforms_equal_their_definition() -> Result<()> {
    for n in [1, 2, 3, 16, 30, 59, 97, 128, 202, 400] {
        let signal = Generator::new().randn([3, n], DType::Float64)?;
        let steps = arange(0, n, 1, DType::Float64)?;
        let angles = steps.outer(&steps)?.remainder(n)?.mul(-TAU / n as f64)?;
        let wanted = signal.to(DType::Complex128)?.matmul(&polar(&angles.ones_like()?, &angles)?)?;
        let half = rfft(&signal, FftOptions::default())?;
        let errors = [
            fft(&signal, FftOptions::default())?.sub(&wanted)?,
            half.sub(wanted.narrow(1, 0, n / 2 + 1)?)?,
            irfft(&half, FftOptions::default().n(n))?.sub(&signal)?,
        ];
        for error in errors {
            assert!(error.norm()?.item::<f64>()? < 1e-11, "{n}");
        }
    }
    Ok(())
}

#[test]
fn a_negative_factor_keeps_a_real_number_above_the_branch_cut() -> Result<()> {
    let root = mindtorch::tensor([4.0_f32])?.to(mindtorch::DType::Complex64)?.mul(-1)?.sqrt()?;
    assert_eq!(root.imag()?.item::<f32>()?, 2.0);
    Ok(())
}
