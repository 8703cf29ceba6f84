//! Matrix products.

use crate::ops::prelude::*;

operators! {
    // NN matmul/mat_mul_v3
    Nn Matmul(x: In, mat2: In, out: Out, cube: i8) =
        product(x, mat2, 1..=6, cube)?.into_kernel(out.typed(CORE_FLOATS)?);
    Nn Mm(x: In, mat2: In, out: Out, cube: i8) =
        product(x, mat2, 2..=2, cube)?.into_kernel(out.of_type(x.dtype.promote(mat2.dtype))?);
    Nn Addmm(x: In, mat1: In, mat2: In, beta: Value, alpha: Value, out: Out, cube: i8) =
        add_product(x, product(mat1, mat2, 2..=2, cube)?, beta, alpha, out);
    Nn InplaceAddmm(x: Out, mat1: In, mat2: In, beta: Value, alpha: Value, cube: i8) =
        add_product(x, product(mat1, mat2, 2..=2, cube)?, beta, alpha, x);
    // NN matmul/mv
    Nn Mv(x: In, vector: In, out: Out, cube: i8) =
        product(x.ranked(2..=2)?, vector.ranked(1..=1)?, 1..=2, cube)?.into_kernel(out.of_type(x.dtype)?);
    // NN matmul/batch_mat_mul_v3
    Nn BatchMatMul(x: In, mat2: In, out: Out, cube: i8) =
        product(x, mat2, 3..=3, cube)?.into_kernel(out.typed(CORE_FLOATS)?);
    Nn Baddbmm(x: In, batch1: In, batch2: In, beta: Value, alpha: Value, out: Out, cube: i8) =
        add_product(x, product(batch1, batch2, 3..=3, cube)?, beta, alpha, out.of_type(x.dtype)?);
    Nn InplaceBaddbmm(x: Out, batch1: In, batch2: In, beta: Value, alpha: Value, cube: i8) =
        add_product(x, product(batch1, batch2, 3..=3, cube)?, beta, alpha, x);
}

/// What the Cube unit makes of its inputs.
#[derive(Clone, Copy)]
pub enum Precision {
    Full,
    Half,
    /// float32's range with a shorter fraction, taken here to have 11 bits.
    Hf32,
}

impl Precision {
    /// The meaning of a cubeMathType for the dtype, on this chip.
    pub fn of(cube: i8, dtype: DType) -> Result<Self> {
        let allowed = match cube {
            // NN matmul/common/op_host/op_api/cube_util.cpp only warns if 2 or 3 means nothing for the dtype.
            1 | 2 => true,
            0 | 3 | 4 => is_910b() || dtype != Float32,
            _ => false,
        };
        require!(allowed, "cubeMathType {cube} cannot be used with {dtype:?} on this chip");
        Ok(match cube {
            _ if dtype != Float32 => Self::Full,
            1 | 3 if is_910b() => Self::Hf32,
            1 | 2 => Self::Half,
            _ => Self::Full,
        })
    }

    pub fn read(self, memory: &mut Memory, tensor: Tensor) -> Vec<f64> {
        let reduce = |value: f64| match self {
            Self::Half => Float16.convert(value.into()).real(),
            Self::Hf32 if value.is_finite() => f32::from_bits(((value as f32).to_bits() + 0x800) & !0xfff).into(),
            _ => value,
        };
        memory.reals(tensor).into_iter().map(reduce).collect()
    }
}

/// A checked product, with both operands expanded to the same batch.
#[derive(Clone, Copy)]
pub struct Product {
    left: Tensor,
    right: Tensor,
    precision: Precision,
    shape: Dims,
}

impl Product {
    pub fn new(left: Tensor, right: Tensor, precision: Precision) -> Result<Self> {
        let a = if left.rank() == 1 { left.unsqueeze(0) } else { left };
        let b = if right.rank() == 1 { right.unsqueeze(1) } else { right };
        let ((a_batch, a_matrix), (b_batch, b_matrix)) =
            (a.shape.split_at(a.rank() - 2), b.shape.split_at(b.rank() - 2));
        require!(a_matrix[1] == b_matrix[0], "shapes {:?} and {:?} cannot be multiplied", left.shape, right.shape);
        let batch = shape::broadcast(a_batch, b_batch)?;
        let kept = [(left.rank() > 1).then_some(a_matrix[0]), (right.rank() > 1).then_some(b_matrix[1])];
        let shape = batch.iter().copied().chain(kept.into_iter().flatten()).collect();
        let (left, right) = (a.expand(&[&batch, a_matrix].concat()), b.expand(&[&batch, b_matrix].concat()));
        Ok(Self { left, right, precision, shape })
    }

    pub fn compute(self, memory: &mut Memory) -> Vec<f64> {
        let (left, right) = (self.precision.read(memory, self.left), self.precision.read(memory, self.right));
        let rank = self.left.rank();
        let (rows, inner, columns) = (self.left.shape[rank - 2], self.left.shape[rank - 1], self.right.shape[rank - 1]);
        let mut result = vec![0.0; shape::count(&self.shape)];
        for (row, sums) in result.chunks_mut(columns.max(1)).enumerate() {
            for step in 0..inner {
                let (factor, others) = (left[row * inner + step], &right[(row / rows * inner + step) * columns..]);
                for (sum, other) in sums.iter_mut().zip(others) {
                    *sum += factor * other;
                }
            }
        }
        result
    }

    pub fn into_kernel(self, out: Tensor) -> Result<Kernel> {
        out.at_least_1d().shaped(if self.shape.is_empty() { &[1] } else { &self.shape })?;
        kernel(move |memory| {
            let values = self.compute(memory);
            memory.write(out, values)
        })
    }
}

fn product(left: Tensor, right: Tensor, ranks: std::ops::RangeInclusive<usize>, cube: i8) -> Result<Product> {
    let (left, right) = (left.typed(CORE_FLOATS)?.ranked(ranks.clone())?, right.typed(CORE_FLOATS)?.ranked(ranks)?);
    Product::new(left, right, Precision::of(cube, left.dtype.promote(right.dtype))?)
}

fn add_product(x: Tensor, product: Product, beta: Scalar, alpha: Scalar, out: Tensor) -> Result<Kernel> {
    let x = x.typed(CORE_FLOATS)?.broadcast_to(&product.shape)?;
    out.of_type(x.dtype.promote(product.right.dtype))?.shaped(&product.shape)?;
    let (beta, alpha) = (beta.real(), alpha.real());
    kernel(move |memory| {
        let terms = memory.reals(x).into_iter().zip(product.compute(memory));
        // As op_api/aclnn_addmm.cpp has it: a small factor counts as 0, and alpha is looked at first.
        let is_zero = |factor: f64| (factor as f32).abs() <= f32::EPSILON;
        let sum = |(x, product): (f64, f64)| match (is_zero(alpha), is_zero(beta)) {
            (true, _) => beta * x,
            (false, true) => alpha * product,
            (false, false) => alpha * product + beta * x,
        };
        memory.write(out, terms.map(sum))
    })
}
