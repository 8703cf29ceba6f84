//! A tensor's elements, counted into bins.

use super::message::Message;
use crate::base::{Result, bail, ensure, options};

const MOST_BINS: usize = 1 << 20;

/// The bins of a histogram. Each has its left edge, and the last its right one too.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Bins {
    /// TensorFlow's: from ±1e-12 to ±1e20, each a tenth wider than the last.
    #[default]
    Exponential,
    /// So many of one width, from the lowest element to the highest.
    Count(usize),
    /// Those between these edges, which ascend.
    Edges(Vec<f64>),
}

options! {
    /// How [`SummaryWriter::add_histogram`](super::SummaryWriter::add_histogram) counts.
    pub struct HistogramOptions {
        /// Where the bins are.
        bins: Bins = Bins::Exponential,
        /// Neighbours are merged until there are about this many.
        max_bins: Option<usize> = None,
    }
}

impl Bins {
    fn edges(&self, low: f64, high: f64) -> Result<Vec<f64>> {
        Ok(match self {
            Self::Exponential => {
                let growing = std::iter::successors(Some(1e-12), |edge| Some(edge * 1.1));
                let positive: Vec<f64> = growing.take_while(|&edge| edge < 1e20).collect();
                positive.iter().rev().map(|edge| -edge).chain([0.0]).chain(positive.iter().copied()).collect()
            }
            &Self::Count(count) => {
                ensure!((1..=MOST_BINS).contains(&count), Argument, "`bins` is from 1 to 2^20, not {count}");
                ensure!((high - low).is_finite(), Argument, "bins of one width need finite elements");
                let (low, high) = if low == high { (low - 0.5, high + 0.5) } else { (low, high) };
                (0..count).map(|bin| bin as f64 * ((high - low) / count as f64) + low).chain([high]).collect()
            }
            Self::Edges(edges) => {
                ensure!(edges.len() >= 2 && edges.is_sorted(), Argument, "`bins` needs two or more edges that ascend");
                edges.clone()
            }
        })
    }
}

/// TensorBoard's `HistogramProto`.
pub(super) fn histogram(values: &[f64], options: &HistogramOptions) -> Result<Message> {
    ensure!(!values.is_empty(), Shape, "the tensor has no elements");
    ensure!(options.max_bins != Some(0), Argument, "`max_bins` must be at least 1");
    let has_nan = values.iter().any(|value| value.is_nan());
    let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).filter(|_| !has_nan);
    let [low, high] = [f64::min, f64::max].map(|pick| extreme(pick).unwrap_or(f64::NAN));
    let edges = options.bins.edges(low, high)?;
    let bins = edges.len() - 1;
    let merged = options.max_bins.map_or(1, |most| (bins / most).max(1));
    let mut counts = vec![0.0; bins.div_ceil(merged)];
    for &value in values.iter().filter(|value| (edges[0]..=edges[bins]).contains(value)) {
        counts[(edges[..bins].partition_point(|&edge| edge <= value) - 1) / merged] += 1.0;
    }
    let edges: Vec<f64> = edges[..bins].iter().copied().step_by(merged).chain([edges[bins]]).collect();
    let is_used = |count: &f64| *count > 0.0;
    let (Some(first), Some(last)) = (counts.iter().position(is_used), counts.iter().rposition(is_used)) else {
        bail!(Argument, "no element is in any bin: they go from {low} to {high}");
    };
    // TensorBoard keeps only right edges, so an empty bin gives the first left one.
    let counts = [&[0.0], &counts[first..=last]].concat();
    let (sum, squares) = (values.iter().sum(), values.iter().map(|value| value * value).sum());
    let statistics = (1..).zip([low, high, values.len() as f64, sum, squares]);
    let message = statistics.fold(Message::default(), |message, (field, value)| message.double(field, value));
    Ok(message.doubles(6, &edges[first..=last + 1]).doubles(7, &counts))
}
