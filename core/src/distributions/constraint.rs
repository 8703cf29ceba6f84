//! What a distribution's parameters and values must satisfy.

use crate::base::{Result, ensure};
use crate::ops::creation::random::holds_everywhere;
use crate::ops::{CloseOptions, Operand};
use crate::tensor::Tensor;

#[derive(Clone)]
pub(super) enum Constraint {
    Real,
    Positive,
    NotNegative,
    /// With both ends.
    Between(Operand<'static>, Operand<'static>),
    Above(Tensor),
    /// The whole numbers from 0 up to but without this.
    Choice(usize),
    /// Shares along the last dimension.
    Simplex,
    Symmetric,
    CholeskyFactor,
}

impl Constraint {
    pub(super) fn between(low: f64, high: f64) -> Self {
        Self::Between(low.into(), high.into())
    }

    /// Refuses `values` unless all satisfy it, which waits for a card. `what` names them.
    pub(super) fn require(&self, values: &Tensor, what: std::fmt::Arguments<'_>) -> Result<()> {
        let _untracked = crate::tensor::no_grad();
        ensure!(holds_everywhere(&self.holds(values)?)?, Argument, "{what} must {}", self.demand());
        Ok(())
    }

    fn holds(&self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Real => x.eq(x),
            Self::Positive => x.gt(0),
            Self::NotNegative => x.ge(0),
            Self::Between(low, high) => x.ge(low)? & x.le(high),
            Self::Above(low) => x.gt(low),
            Self::Choice(count) => {
                let within = (x.ge(0)? & x.le(*count as f64 - 1.0))?;
                if x.dtype().is_floating_point() { within & x.eq(x.floor()?) } else { Ok(within) }
            }
            Self::Simplex => x.ge(0)?.all_dim(-1, false)? & x.sum_dim(-1, false)?.sub(1)?.abs()?.lt(1e-6),
            Self::Symmetric => x.isclose(&x.transpose(-2, -1)?, CloseOptions::default().atol(1e-6)),
            Self::CholeskyFactor => x.eq(x.tril(0)?)?.all_dim(-1, false)? & x.diagonal(0, -2, -1)?.gt(0),
        }
    }

    fn demand(&self) -> String {
        match self {
            Self::Real => "not be NaN".into(),
            Self::Positive => "be above 0".into(),
            Self::NotNegative => "be 0 or more".into(),
            Self::Between(low, high) => match low.number().zip(high.number()) {
                Some((low, high)) => format!("lie between {} and {}", low.to_f64(), high.to_f64()),
                None => "lie between `low` and `high`".into(),
            },
            Self::Above(_) => "be above `low`".into(),
            Self::Choice(count) => format!("be a whole number from 0 up to but without {count}"),
            Self::Simplex => "be 0 or more, and add up to 1 along the last dimension".into(),
            Self::Symmetric => "equal its mirror image across the diagonal".into(),
            Self::CholeskyFactor => "be 0 above the diagonal, and above 0 on it".into(),
        }
    }
}
