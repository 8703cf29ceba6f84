//! The normal distribution of vectors.

use std::f64::consts::TAU;

use super::Distribution;
use super::constraint::Constraint;
use super::law::{Change, Draws, Law, Parameter, expanded, joined, split_last};
use crate::base::{Result, Shape, bail, ensure, named};
use crate::ops::linalg::namespace::{cholesky, cholesky_inverse, solve_triangular};
use crate::ops::{eye, randn};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::Value;

const COVARIANCE: &str = "covariance_matrix";
const PRECISION: &str = "precision_matrix";
const FACTOR: &str = "scale_tril";

pub(super) struct MultivariateNormal {
    loc: Tensor,
    /// The matrices as they were given, under that parameter's name.
    given: (&'static str, Tensor),
    /// The covariance's Cholesky factor, not repeated over the batch.
    factor: Tensor,
}

fn inverse_of_lower(triangle: &Tensor) -> Result<Tensor> {
    let size = triangle.size(-1)?;
    solve_triangular(triangle, &eye(size, size, triangle.options())?, false, true, false)
}

/// Each vector under its matrix. A single matrix is not repeated for them.
fn applied(matrices: &Tensor, vectors: &Tensor) -> Result<Tensor> {
    vectors.unsqueeze(-2)?.matmul(&matrices.transpose(-2, -1)?)?.squeeze_dim(-2)
}

impl MultivariateNormal {
    fn new(loc: &Tensor, name: &'static str, matrices: &Tensor) -> Result<Self> {
        let ((of_loc, event), (of_matrices, square)) = (split_last(&loc.shape(), 1), split_last(&matrices.shape(), 2));
        let (fits, shapes) = (event.len() == 1 && square == joined(&[&event, &event]), (loc.shape(), matrices.shape()));
        ensure!(fits, Shape, "loc must be [..., N] and {name} [..., N, N], not {} and {}", shapes.0, shapes.1);
        let (batch, reversed) = (of_loc.broadcast(&of_matrices)?, |matrices: &Tensor| matrices.flip([-2, -1]));
        let factor = match name {
            COVARIANCE => cholesky(matrices, false)?,
            // In reverse order, the precision's factor is the transposed inverse of the covariance's.
            PRECISION => inverse_of_lower(&reversed(&cholesky(&reversed(matrices)?, false)?)?.transpose(-2, -1)?)?,
            _ => matrices.clone(),
        };
        let given = (name, expanded(matrices.clone(), &joined(&[&batch, &square]))?);
        Ok(Self { loc: expanded(loc.clone(), &joined(&[&batch, &event]))?, given, factor })
    }

    fn half_log_determinant(&self) -> Result<Tensor> {
        self.factor.diagonal(0, -2, -1)?.log()?.sum_dim(-1, false)
    }

    fn size(&self) -> Result<f64> {
        Ok(self.loc.size(-1)? as f64)
    }

    pub(super) fn divergence(&self, other: &Self) -> Result<Tensor> {
        let whitening = inverse_of_lower(&other.factor)?;
        let spread = whitening.matmul(&self.factor)?.square()?.sum_dim([-2, -1], false)?;
        let distance = applied(&whitening, &other.loc.sub(&self.loc)?)?.square()?.sum_dim(-1, false)?;
        (other.half_log_determinant()? - self.half_log_determinant())? + spread.add(distance)?.sub(self.size()?)?.div(2)
    }
}

impl Law for MultivariateNormal {
    fn name(&self) -> &'static str {
        "MultivariateNormal"
    }

    fn shapes(&self) -> (Shape, Shape) {
        split_last(&self.loc.shape(), 1)
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        let (name, matrices) = &self.given;
        let constraint = if *name == FACTOR { Constraint::CholeskyFactor } else { Constraint::Symmetric };
        vec![("loc", &self.loc, Constraint::Real), (name, matrices, constraint)]
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        let matrices = match name {
            FACTOR => self.factor.clone(),
            COVARIANCE => self.factor.matmul(&self.factor.transpose(-2, -1)?)?,
            PRECISION => cholesky_inverse(&self.factor, false)?,
            _ => return Ok(None),
        };
        Ok(Some(matrices.expand(self.given.1.shape())?.into()))
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        let factor = if let Change::Copy(_) = change { change.tensor(&self.factor, 2)? } else { self.factor.clone() };
        let given = (self.given.0, change.tensor(&self.given.1, 2)?);
        Ok(Box::new(Self { loc: change.tensor(&self.loc, 1)?, given, factor }))
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::Real)
    }

    fn rsample(&self, shapes: &Draws) -> Result<Tensor> {
        &self.loc + applied(&self.factor, &randn(&shapes.whole, self.loc.options())?)
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        // With the inverse, only the factor goes to the host from a card, and none of the values.
        let white = applied(&inverse_of_lower(&self.factor)?, &value.sub(&self.loc)?)?;
        white.square()?.sum_dim(-1, false)?.add(self.size()? * TAU.ln())?.div(-2)? - self.half_log_determinant()
    }

    fn entropy(&self) -> Result<Tensor> {
        self.half_log_determinant()?.add(self.size()? * (1.0 + TAU.ln()) / 2.0)?.expand(self.shapes().0)
    }

    fn mean(&self) -> Result<Tensor> {
        Ok(self.loc.clone())
    }

    fn mode(&self) -> Result<Tensor> {
        self.mean()
    }

    fn variance(&self) -> Result<Tensor> {
        self.factor.square()?.sum_dim(-1, false)?.expand(self.loc.shape())
    }
}

impl Distribution {
    /// Normal distributions of the vectors along the last dimension of `loc`. The batches broadcast.
    pub fn multivariate_normal(loc: &Tensor, covariance_matrix: &Tensor) -> Result<Self> {
        named("MultivariateNormal", || Self::new(MultivariateNormal::new(loc, COVARIANCE, covariance_matrix)?, None))
    }
}

family! {
    /// Normal distributions of vectors, given one of the three matrices. Factorisations run on the host.
    /// >>> torch.distributions.MultivariateNormal(torch.zeros(2), torch.eye(2)).sample()
    ["torch.distributions", "torch.distributions.multivariate_normal"] fn MultivariateNormal(
        loc: Tensor, covariance_matrix: Option<Tensor> = None, precision_matrix: Option<Tensor> = None,
        scale_tril: Option<Tensor> = None, validate_args: Option<bool> = None,
    ) => named("MultivariateNormal", || {
        let (name, matrices) = match (&covariance_matrix, &precision_matrix, &scale_tril) {
            (Some(matrices), None, None) => (COVARIANCE, matrices),
            (None, Some(matrices), None) => (PRECISION, matrices),
            (None, None, Some(matrices)) => (FACTOR, matrices),
            _ => bail!(Argument, "give exactly one of {COVARIANCE}, {PRECISION} and {FACTOR}"),
        };
        Distribution::new(MultivariateNormal::new(&loc, name, matrices)?, validate_args)
    });
}
