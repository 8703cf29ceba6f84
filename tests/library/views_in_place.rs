//! Random programs of views, in-place writes and backward, against a reference that has no tensors and no graph.

use fastrand::Rng;
use mindtorch::internal::Tolerance;
use mindtorch::{ErrorKind, Result, Tensor, tensor};
use ndarray::{Array1, ArrayD, Axis, Slice};

const SHAPE: [usize; 3] = [2, 3, 2];
const COUNT: usize = 12;

/// A number, then its derivative by each element of the leaf.
type Dual = Array1<f64>;

fn constant(value: f64) -> Dual {
    Dual::from_shape_fn(1 + COUNT, |at| if at == 0 { value } else { 0.0 })
}

fn product(a: &Dual, b: &Dual) -> Dual {
    a * b[0] + b * a[0] - constant(a[0] * b[0])
}

/// A tensor, and where the reference keeps each of its elements.
#[derive(Clone)]
struct Twin {
    tensor: Tensor,
    cells: ArrayD<usize>,
}

struct Program {
    rng: Rng,
    memory: Vec<Dual>,
    twins: Vec<Twin>,
}

impl Program {
    fn add_fresh(&mut self, tensor: Tensor, values: impl Iterator<Item = Dual>) {
        let start = self.memory.len();
        self.memory.extend(values);
        let cells = ArrayD::from_shape_vec(tensor.shape().to_vec(), (start..self.memory.len()).collect()).unwrap();
        self.twins.push(Twin { tensor, cells });
    }

    fn pick(&mut self) -> Twin {
        self.twins[self.rng.usize(..self.twins.len())].clone()
    }

    fn read(&self, twin: &Twin) -> Vec<Dual> {
        twin.cells.iter().map(|&cell| self.memory[cell].clone()).collect()
    }

    fn total(&self, twin: &Twin) -> Dual {
        self.read(twin).iter().fold(constant(0.0), |sum, value| sum + value)
    }

    fn view(&mut self) -> Result<()> {
        let Twin { tensor, mut cells } = self.pick();
        let (dim, other) = (self.rng.usize(..cells.ndim().max(1)), self.rng.usize(..cells.ndim().max(1)));
        let index = self.rng.usize(..cells.shape().get(dim).copied().unwrap_or(1));
        let tensor = match if cells.ndim() == 0 { 0 } else { self.rng.u8(..4) } {
            0 => {
                cells.insert_axis_inplace(Axis(dim));
                tensor.unsqueeze(dim as i64)
            }
            1 => {
                cells.swap_axes(dim, other);
                tensor.transpose(dim as i64, other as i64)
            }
            2 => {
                cells.index_axis_inplace(Axis(dim), index);
                tensor.select(dim as i64, index as i64)
            }
            _ => {
                cells.slice_axis_inplace(Axis(dim), Slice::from(index..));
                tensor.narrow(dim as i64, index as i64, cells.shape()[dim])
            }
        }?;
        self.twins.push(Twin { tensor, cells });
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        let (target, source) = (self.pick(), self.pick());
        let (mean, operand) = (self.total(&source) / source.cells.len() as f64, source.tensor.mean()?);
        let update: &dyn Fn(&Dual) -> Dual = match self.rng.u8(..5) {
            0 => target.tensor.mul_(-1.5).map(|_| &(|x: &Dual| x * -1.5) as _)?,
            1 => target.tensor.fill_(0.5).map(|_| &(|_: &Dual| constant(0.5)) as _)?,
            2 => {
                target.tensor.add_(&operand)?;
                &|x| x + &mean
            }
            3 => {
                target.tensor.copy_(&operand)?;
                &|_| mean.clone()
            }
            _ => {
                target.tensor.mul_(&operand)?;
                &|x| product(x, &mean)
            }
        };
        target.cells.iter().for_each(|&cell| self.memory[cell] = update(&self.memory[cell]));
        Ok(())
    }

    fn compute(&mut self) -> Result<()> {
        let source = self.pick();
        let values = self.read(&source);
        match self.rng.bool() {
            true => self.add_fresh(source.tensor.mul(0.5)?, values.iter().map(|x| x * 0.5)),
            false => self.add_fresh(source.tensor.mul(&source.tensor)?, values.iter().map(|x| product(x, x))),
        }
        Ok(())
    }
}

fn assert_close(got: &[f64], expected: impl Iterator<Item = f64>, seed: u64) {
    let expected: Vec<f64> = expected.collect();
    // Terms near 1 may cancel in a whole result.
    let tolerance = Tolerance { of_element: 1e-9, of_largest: 0.0, floor: 1e-12 };
    assert_eq!(tolerance.first_excess(got, &expected), None, "{seed}: {got:?} {expected:?}");
}

/// Whether the backward pass ran. It may refuse only because a value that it saved has been overwritten.
fn run(seed: u64) -> Result<bool> {
    let mut program = Program { rng: Rng::with_seed(seed), memory: Vec::new(), twins: Vec::new() };
    let start: Vec<f64> = (0..COUNT).map(|_| program.rng.f64() * 2.0 - 1.0).collect();
    let leaf = tensor(start.clone())?.view(SHAPE)?.requires_grad_(true)?;
    let unit = |element: usize| Dual::from_shape_fn(1 + COUNT, |at| f64::from(at == 1 + element));
    program.add_fresh(leaf.copy()?, start.iter().enumerate().map(|(element, &x)| constant(x) + unit(element)));
    // One tensor starts outside the graph, and joins it by being written to.
    program.add_fresh(leaf.detach().copy()?, start.iter().map(|&x| constant(x)));
    for _ in 0..12 {
        match program.rng.u8(..8) {
            0..4 => program.view(),
            4..7 => program.write(),
            _ => program.compute(),
        }?;
    }
    let (mut loss, mut expected) = (leaf.sum()?.mul(0)?, constant(0.0));
    for (weight, twin) in (1..).zip(&program.twins) {
        assert_close(&twin.tensor.to_vec()?, program.read(twin).iter().map(|x| x[0]), seed);
        loss = loss.add(twin.tensor.sum()?.mul(weight)?)?;
        expected += &(program.total(twin) * f64::from(weight));
    }
    match loss.backward() {
        Err(error) if error.kind() == ErrorKind::Autograd && error.to_string().contains("in place") => {
            return Ok(false);
        }
        outcome => outcome?,
    }
    assert_close(&leaf.grad().unwrap().to_vec()?, expected.iter().skip(1).copied(), seed);
    Ok(true)
}

#[test]
fn values_and_gradients_match_the_reference() {
    let finished = (0..400).filter(|&seed| run(seed).unwrap_or_else(|error| panic!("{seed}: {error}"))).count();
    assert!(finished > 200, "only {finished} programs reached their gradient");
}
