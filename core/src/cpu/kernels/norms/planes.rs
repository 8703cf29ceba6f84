//! Norms in which whole planes share a weight: one pass takes each cell's sums, and one applies a line to each cell.
//!
//! A cell is a channel of the batch, or of one sample. A group is as many adjacent cells as share statistics.

use super::cells::{Cells, Line};
use super::fused::{Gradients, Problem, Saved};
use super::sums::{Float, Sums};
use crate::base::Result;
use crate::ops::structs::Statistics;

/// How many elements the first guess at a group's mean is taken from.
const PROBES: usize = 8;
/// How often a poor guess is replaced by the mean that it led to.
const RETRIES: usize = 2;
/// A guess is poor if its squared distance from the mean is more than this many variances.
const TOLERATED_DISTANCE: f64 = 4.0;

struct Groups {
    cells: Cells,
    /// The cells in each group.
    members: usize,
}

/// A group's mean is `centre + residue`.
#[derive(Clone, Copy)]
struct Moments<T> {
    centre: T,
    residue: f64,
    variance: f64,
}

impl Groups {
    fn of<T>(problem: &Problem<'_, T>) -> Self {
        let [samples, groups, members, plane] = problem.partition.sizes;
        let (outer, rows) = if problem.partition.spans_samples() { (samples, 1) } else { (1, samples) };
        Self { cells: Cells { outer, count: rows * groups * members, plane }, members }
    }

    fn elements(&self) -> f64 {
        (self.cells.outer * self.members * self.cells.plane) as f64
    }

    fn per_cell<T: Copy>(&self, per_group: &[T]) -> Vec<T> {
        per_group.iter().flat_map(|&value| std::iter::repeat_n(value, self.members)).collect()
    }

    /// The mean of a few elements, spread along the diagonal of a group's `[outer, run]`.
    fn guess_mean<T: Float>(&self, input: &[T], group: usize) -> T {
        let (Cells { outer, count, plane }, run) = (self.cells, self.members * self.cells.plane);
        let share = |size: usize, probe: usize| size / PROBES * probe + size % PROBES * probe / PROBES;
        let probe = |probe| input[share(outer, probe) * count * plane + group * run + share(run, probe)].wide();
        T::rounded((0..PROBES).map(probe).sum::<f64>() / PROBES as f64)
    }

    /// Usually takes one pass, since sums about any centre within a few deviations of the mean are accurate.
    fn moments<T: Float>(&self, input: &[T]) -> Result<Vec<Moments<T>>> {
        let mut centres: Vec<T> = (0..self.cells.count / self.members).map(|at| self.guess_mean(input, at)).collect();
        let mut moments = Vec::new();
        for _ in 0..=RETRIES {
            let sums = self.cells.sums([input], &self.per_cell(&centres))?;
            let of_group = |(cells, &centre): (&[Sums], &T)| {
                let mut total = Sums::default();
                cells.iter().for_each(|cell| total.add(cell.terms()));
                let residue = total.deviations / self.elements();
                Moments { centre, residue, variance: total.variance(residue, self.elements()) }
            };
            moments = sums.chunks_exact(self.members).zip(&centres).map(of_group).collect();
            let mut moved = false;
            for (centre, moments) in centres.iter_mut().zip(&moments) {
                let mean = T::rounded(centre.wide() + moments.residue);
                if moments.residue.powi(2) > TOLERATED_DISTANCE * moments.variance && mean != *centre {
                    (*centre, moved) = (mean, true);
                }
            }
            if !moved {
                break;
            }
        }
        Ok(moments)
    }
}

/// For [`Statistics::Given`], the means and spreads are filled already.
pub(super) fn forward<T: Float>(
    problem: &Problem<'_, T>,
    bias: &[T],
    [output, means, spreads]: [&mut [T]; 3],
) -> Result<()> {
    let groups = Groups::of(problem);
    let given = |(&centre, variance): (&T, &T)| Moments { centre, residue: 0.0, variance: variance.wide() };
    let moments = match problem.partition.statistics {
        Statistics::Given => means.iter().zip(&*spreads).map(given).collect(),
        _ => groups.moments(problem.input)?,
    };
    let mut lines = Vec::with_capacity(groups.cells.count);
    for (group, Moments { centre, residue, variance }) in moments.into_iter().enumerate() {
        let inverse = problem.inverse_deviation(variance);
        means[group] = T::rounded(centre.wide() + residue);
        spreads[group] = T::rounded(if problem.partition.spans_samples() { variance } else { inverse });
        let first = group * groups.members % bias.len();
        for (weight, shift) in problem.weight.iter().zip(bias).skip(first).take(groups.members) {
            let slope = inverse * weight.wide();
            let offset = T::rounded(shift.wide() - residue * slope);
            lines.push(Line { centre, slope: T::rounded(slope), offset, gain: T::ZERO });
        }
    }
    groups.cells.apply([problem.input], &lines, output)
}

pub(super) fn backward<T: Float>(problem: &Problem<'_, T>, saved: Saved<'_, T>, out: Gradients<'_, T>) -> Result<()> {
    let (groups, channels) = (Groups::of(problem), problem.weight.len());
    let (given, count) = (problem.partition.statistics == Statistics::Given, groups.elements());
    let sums = match given && out.weight.is_empty() && out.bias.is_empty() {
        true => vec![Sums::default(); groups.cells.count],
        false => groups.cells.sums([problem.input, saved.grad], &groups.per_cell(saved.means))?,
    };
    let (mut weight_sums, mut bias_sums) = (vec![0.0; channels], vec![0.0; channels]);
    let mut lines = Vec::with_capacity(groups.cells.count);
    for (group, sums) in sums.chunks_exact(groups.members).enumerate() {
        let (first, spread) = (group * groups.members % channels, saved.spreads[group].wide());
        let inverse = if problem.partition.spans_samples() { problem.inverse_deviation(spread) } else { spread };
        let residue = if given { 0.0 } else { sums.iter().map(|cell| cell.deviations).sum::<f64>() / count };
        // The group's means of the weighted gradient, and of that times the standardised input.
        let (mut shift, mut tilt) = (0.0, 0.0);
        for (channel, cell) in (first..).zip(sums) {
            let (weight, products) = (problem.weight[channel].wide(), cell.products_about(residue) * inverse);
            weight_sums[channel] += products;
            bias_sums[channel] += cell.factors;
            (shift, tilt) = (shift + weight * cell.factors / count, tilt + weight * products / count);
        }
        let slope = -tilt * inverse * inverse;
        let (slope, offset) = (T::rounded(slope), T::rounded(-shift * inverse - residue * slope));
        lines.extend(problem.weight[first..][..groups.members].iter().map(|weight| {
            let gain = T::rounded(weight.wide() * inverse);
            match given {
                true => Line { centre: T::ZERO, slope: gain, offset: T::ZERO, gain: T::ZERO },
                false => Line { centre: saved.means[group], slope, offset, gain },
            }
        }));
    }
    for (output, sums) in [(out.weight, weight_sums), (out.bias, bias_sums)] {
        output.iter_mut().zip(sums).for_each(|(output, sum)| *output = T::rounded(sum));
    }
    match (out.input.is_empty(), given) {
        (true, _) => Ok(()),
        (false, true) => groups.cells.apply([saved.grad], &lines, out.input),
        (false, false) => groups.cells.apply([problem.input, saved.grad], &lines, out.input),
    }
}
