//! The ops that take complex operands, and how each does. Every other op refuses them.

use super::arithmetic::{self, bilinear, parts};
use super::parts::{Magnitude, complex, directions};
use crate::base::{DType, Result, Scalar};
use crate::dispatch::complex::Gradient::{Composite, Holomorphic, Linear};
use crate::dispatch::complex::{Rules, refusal};
use crate::dispatch::{Assign, Op, call, call_in_place};
use crate::ops::operand::Operand;
use crate::ops::structs::*;
use crate::tensor::Tensor;

type Real<'a> = &'a dyn Fn(&[&Tensor]) -> Result<Tensor>;

const ZERO: Scalar = Scalar::Float(0.0);

/// Runs `function` on what `view` shows of the complex inputs. Indices and masks stay as they are.
fn through(view: fn(&Tensor) -> Result<Tensor>, inputs: &[&Tensor], function: Real<'_>) -> Result<Tensor> {
    let shown = |input: &&Tensor| if input.is_complex() { view(input) } else { Ok((*input).clone()) };
    function(&inputs.iter().map(shown).collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>())
}

/// For an op that leaves a further last dimension alone: it runs once, on both parts.
fn on_pairs<O: Op>(op: &O, inputs: &[&Tensor]) -> Result<Tensor> {
    through(Tensor::view_as_real, inputs, &|pairs| call(op, pairs))?.reals_as(inputs[0].dtype())
}

fn write_pairs<O: Op>(op: &O, inputs: &[&Tensor]) -> Result<Tensor> {
    through(Tensor::view_as_real, inputs, &|pairs| call_in_place(op, pairs))
}

/// One op on the real parts, and one on the imaginary parts.
fn on_parts<O: Op>([of_real, of_imag]: [&O; 2], inputs: &[&Tensor]) -> Result<Tensor> {
    let real = through(Tensor::real, inputs, &|parts| call(of_real, parts))?;
    complex(&real, &through(Tensor::imag, inputs, &|parts| call(of_imag, parts))?)
}

fn on_each_part<O: Op>(op: &O, inputs: &[&Tensor]) -> Result<Tensor> {
    on_parts([op; 2], inputs)
}

fn write_each_part<O: Op>(op: &O, inputs: &[&Tensor]) -> Result<Tensor> {
    through(Tensor::real, inputs, &|parts| call_in_place(op, parts))?;
    through(Tensor::imag, inputs, &|parts| call_in_place(op, parts))
}

/// For an op whose decomposition holds for complex numbers as it stands.
fn decomposed<O: Op>(op: &O, inputs: &[&Tensor]) -> Result<Tensor> {
    op.decompose(inputs)?.and_then(|mut outputs| outputs.pop()).ok_or_else(refusal)
}

fn product<O: Op>(op: &O, inputs: &[&Tensor]) -> Result<Tensor> {
    bilinear(inputs[0], inputs[1], &|left, right| call(op, &[left, right]))
}

/// Both operands as complex tensors.
fn operands<K>(op: &Binary<K>, inputs: &[&Tensor]) -> Result<[Tensor; 2]> {
    let Some((side, number)) = op.number else { return Ok([inputs[0].clone(), inputs[1].clone()]) };
    let (tensor, number) = (inputs[0].clone(), Operand::from(number).to_tensor(inputs[0].dtype(), inputs[0].device())?);
    Ok(if side == Side::Left { [number, tensor] } else { [tensor, number] })
}

/// A sum or a difference, in which a number has no imaginary part.
fn sum<K: BinaryKind>(op: &Binary<K>, inputs: &[&Tensor]) -> Result<Tensor>
where
    Binary<K>: Op,
{
    match op.number {
        None => on_pairs(op, inputs),
        Some((side, _)) => on_parts([op, &Binary { kind: op.kind.clone(), number: Some((side, ZERO)) }], inputs),
    }
}

fn assign(op: &Assign, inputs: &[&Tensor]) -> Result<Tensor> {
    match (inputs[0], inputs[1]) {
        (truths, source) if truths.dtype() == DType::Bool => truths.copy_(&source.ne(0)?),
        (_, source) if source.is_complex() => write_pairs(op, inputs),
        (destination, source) => destination.real()?.copy_(source).and_then(|_| destination.imag()?.zero_()),
    }
}

fn add_rearrangements(rules: &mut Rules) {
    rules.add_in_place(assign);
    rules.add_in_place(|Fill(value), x| x[0].real()?.fill_(*value).and_then(|_| x[0].imag()?.zero_()));
    rules.add_in_place::<IndexPut>(write_each_part);
    rules.add_in_place::<IndexWrite>(write_each_part);
    rules.add_in_place(|op: &Scatter, x| match op.combine {
        Combine::Replace | Combine::Add => write_each_part(op, x),
        _ => Err(refusal()),
    });
    rules.add::<Cat>(Linear, on_pairs);
    rules.add::<IndexGet>(Linear, on_pairs);
    rules.add::<IndexSelect>(Linear, on_pairs);
    rules.add::<Gather>(Linear, on_each_part);
    rules.add::<Flip>(Linear, on_each_part);
    rules.add::<Triangle>(Linear, on_each_part);
    rules.add::<Where>(Linear, on_each_part);
    rules.add::<Repeat>(Linear, decomposed);
    rules.add::<ConstantPad>(Linear, decomposed);
}

fn add_arithmetic(rules: &mut Rules) {
    rules.add::<Neg>(Linear, on_pairs);
    rules.add::<Binary<Add>>(Linear, sum);
    rules.add::<Binary<Sub>>(Linear, sum);
    rules.add_in_place(|op: &Binary<Add>, x| match op.number {
        None => write_pairs(op, x),
        Some(_) => call_in_place(op, &[&x[0].real()?]),
    });
    rules.add(Holomorphic, |op: &Binary<Mul>, x| match op.number {
        None => product(op, x),
        Some((_, factor)) if factor.to_f64() > 0.0 => on_pairs(op, x),
        // Scaling each part would turn an imaginary 0 into -0, which lies across the cut of `sqrt` and `log`.
        Some(_) => operands(op, x).and_then(|[left, right]| left.mul(right)),
    });
    rules.add(Holomorphic, |op: &Binary<Div>, x| match op.number {
        Some((Side::Right, _)) => on_pairs(op, x),
        _ => operands(op, x).and_then(|[left, right]| arithmetic::divide(&left, &right)),
    });
    rules.add(Holomorphic, |op: &Binary<Pow>, x| {
        let exponent = op.number.filter(|&(side, _)| side == Side::Right);
        let simple = exponent.and_then(|(_, exponent)| arithmetic::simple_power(x[0], exponent.to_f64()));
        simple.unwrap_or_else(|| operands(op, x).and_then(|[base, exponent]| arithmetic::power(&base, &exponent)))
    });
    rules.add(Composite, |op: &Binary<Equal>, x| {
        let [left, right] = operands(op, x)?;
        let ([a, b], [c, d]) = (parts(&left)?, parts(&right)?);
        a.eq(c)? & b.eq(d)
    });
    rules.add(Composite, |op: &Binary<NotEqual>, x| call(&Binary { kind: Equal, number: op.number }, x)?.bitwise_not());
}

fn add_functions(rules: &mut Rules) {
    rules.add(Composite, |_: &Abs, x| call(&Magnitude, &[&x[0].view_as_real()?]));
    rules.add_in_place::<Abs>(|_, _| Err(refusal()));
    rules.add(Composite, |_: &Sign, x| directions(&x[0].view_as_real()?, &x[0].abs()?)?.reals_as(x[0].dtype()));
    rules.add(Holomorphic, |_: &Exp, x| arithmetic::exp(x[0]));
    rules.add(Holomorphic, |_: &Log, x| arithmetic::log(x[0]));
    rules.add(Holomorphic, |_: &Sqrt, x| arithmetic::sqrt(x[0]));
    rules.add(Holomorphic, |_: &Sin, x| arithmetic::sin(x[0]));
    rules.add(Holomorphic, |_: &Cos, x| arithmetic::cos(x[0]));
    rules.add(Holomorphic, |_: &Sinh, x| arithmetic::sinh(x[0]));
    rules.add(Holomorphic, |_: &Cosh, x| arithmetic::cosh(x[0]));
    rules.add::<Log2>(Holomorphic, decomposed);
    rules.add::<Log10>(Holomorphic, decomposed);
    rules.add::<Reciprocal>(Holomorphic, decomposed);
    rules.add::<Rsqrt>(Holomorphic, decomposed);
}

fn add_reductions_and_products(rules: &mut Rules) {
    rules.add::<Sum>(Linear, on_each_part);
    rules.add::<Mean>(Linear, on_each_part);
    rules.add(Linear, |op: &Scan, x| if op.fold == ScanFold::Sum { on_each_part(op, x) } else { Err(refusal()) });
    rules.add(Composite, |op: &VectorNorm, x| call(op, &[&x[0].abs()?]));
    rules.add::<Matmul>(Composite, decomposed);
    rules.add::<Mm>(Holomorphic, product);
    rules.add::<Bmm>(Holomorphic, product);
    rules.add::<BroadcastBmm>(Holomorphic, product);
    rules.add::<Addmm>(Holomorphic, decomposed);
    rules.add::<Baddbmm>(Holomorphic, decomposed);
}

/// Runs once, when an op is first given a complex tensor.
pub(crate) fn rules() -> Rules {
    let mut rules = Rules::default();
    add_rearrangements(&mut rules);
    add_arithmetic(&mut rules);
    add_functions(&mut rules);
    add_reductions_and_products(&mut rules);
    rules
}
