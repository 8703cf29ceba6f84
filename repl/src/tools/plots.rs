//! `plot`, `scatter` and `hist`.

use mindtorch::internal::{bail, ensure, family, named, tensor_from_value, write_file};
use mindtorch::{DType, Device, Result, Tensor, TensorOptions, Value};

use super::images::shaded;
use crate::charts::{Axes, ColourMap, Content, Figure, Mark, PALETTE, Picture, Series, printable};
use crate::console::{User, warn_current_user};

const MOST_VALUES: usize = 1 << 24;
const MOST_SERIES: usize = 100;
const MOST_BINS: usize = 1000;

/// Shows a picture, or with a file saves it instead.
pub(super) fn present(title: &str, content: Content, file: Option<String>) -> Result<()> {
    let picture = Picture(Figure { title: printable(title), content });
    let Some(file) = file else { return Ok(User::current().show(&picture)?) };
    match file.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        "svg" => write_file(file.as_ref(), picture.to_svg()?.as_bytes()),
        "png" => {
            let (pixels, missing) = picture.to_pixels()?;
            if !missing.is_empty() {
                warn_current_user(&format!(
                    "{file} shows ? for {missing:?}, which a PNG's font lacks; an .svg has every letter"
                ));
            }
            mindtorch::datasets::write_image(&pixels, file)
        }
        _ => bail!(Argument, "{file:?} must end in .svg or .png"),
    }
}

/// A script's numbers, lists or tensors as float64 on the CPU, without a graph.
pub(super) fn numbers(value: &Value) -> Result<Tensor> {
    let _unrecorded = mindtorch::no_grad();
    let tensor = match value {
        Value::Tensor(tensor) => tensor.detach(),
        other => tensor_from_value(other, &TensorOptions::from(DType::Float64))?,
    };
    ensure!(tensor.numel() <= MOST_VALUES, Shape, "{} values are too many to draw; the limit is 2^24", tensor.numel());
    tensor.to(Device::CPU)?.to(DType::Float64)
}

/// A vector, or each column of a matrix.
fn columns(value: &Value) -> Result<Vec<Vec<f64>>> {
    let tensor = numbers(value)?;
    match tensor.shape()[..] {
        [] | [_] => Ok(vec![tensor.to_vec()?]),
        [_, ..=MOST_SERIES] => tensor.unbind(1)?.iter().map(Tensor::to_vec).collect(),
        _ => bail!(
            Shape,
            "expected a vector, or a matrix of at most {MOST_SERIES} columns, not shape {}",
            tensor.shape()
        ),
    }
}

fn vector(value: &Value) -> Result<Vec<f64>> {
    let Ok([only]) = <[_; 1]>::try_from(columns(value)?) else { bail!(Shape, "expected a vector, not a matrix") };
    Ok(only)
}

fn paired(x: &[f64], y: Vec<f64>) -> Result<Vec<(f64, f64)>> {
    ensure!(x.len() == y.len(), Shape, "there are {} values of x, but {} of y", x.len(), y.len());
    Ok(x.iter().copied().zip(y).collect())
}

fn labelled_axes(x_label: &str, y_label: &str) -> Axes {
    Axes { x_label: printable(x_label), y_label: printable(y_label), ..Axes::default() }
}

impl Axes {
    fn with(mut self, mark: Mark, label: String, points: Vec<(f64, f64)>) -> Self {
        self.series.push(Series { mark, label, colour: PALETTE[self.series.len() % PALETTE.len()], points });
        self
    }
}

fn lines(axes: Axes, first: &Value, second: &Value) -> Result<Axes> {
    let (x, y) = if matches!(second, Value::None) { (None, first) } else { (Some(vector(first)?), second) };
    let name = |key: Value| if let Value::Str(text) = key { printable(&text) } else { key.to_string() };
    let curves: Vec<(String, Vec<f64>)> = match y {
        Value::Dict(dict) => {
            dict.items().into_iter().map(|(key, y)| Ok((name(key.into()), vector(&y)?))).collect::<Result<_>>()?
        }
        other => columns(other)?.into_iter().map(|y| (String::new(), y)).collect(),
    };
    curves.into_iter().try_fold(axes, |axes, (label, y)| {
        let points = match &x {
            Some(x) => paired(x, y)?,
            None => (0..).map(f64::from).zip(y).collect(),
        };
        Ok(axes.with(Mark::Line, label, points))
    })
}

fn dots(axes: Axes, x: &Value, y: &Value, classes: &Value) -> Result<Axes> {
    let points = match (&columns(x)?[..], y) {
        ([x, y], Value::None) => paired(x, y.clone())?,
        ([x], y) if !matches!(y, Value::None) => paired(x, vector(y)?)?,
        _ => bail!(Shape, "give two vectors, or one matrix with two columns"),
    };
    if matches!(classes, Value::None) {
        return Ok(axes.with(Mark::Dots, String::new(), points));
    }
    let classes = vector(classes)?;
    ensure!(classes.len() == points.len(), Shape, "there are {} points, but {} classes", points.len(), classes.len());
    let mut kinds = classes.clone();
    kinds.sort_by(f64::total_cmp);
    kinds.dedup();
    ensure!(kinds.len() <= MOST_SERIES, Argument, "`c` holds classes, of which there can be at most {MOST_SERIES}");
    Ok(kinds.into_iter().fold(axes, |axes, kind| {
        let own = points.iter().zip(&classes).filter(|&(_, &class)| class == kind).map(|(&point, _)| point);
        axes.with(Mark::Dots, kind.to_string(), own.collect())
    }))
}

fn with_background(axes: Axes, background: &Value, extent: Option<Vec<f64>>) -> Result<Axes> {
    if matches!(background, Value::None) {
        return Ok(axes);
    }
    let is_range = |low: f64, high: f64| low < high && (high - low).is_normal();
    let extent = extent
        .and_then(|extent| <[f64; 4]>::try_from(extent).ok())
        .filter(|at| is_range(at[0], at[1]) && is_range(at[2], at[3]));
    let Some(extent) = extent else { bail!(Argument, "a background needs extent=[left, right, bottom, top]") };
    let field = numbers(background)?;
    ensure!(field.dim() == 2 && field.numel() > 0, Shape, "a background is a matrix, not of shape {}", field.shape());
    Ok(Axes { background: Some((shaded(&field.flip(0)?, ColourMap::SIGNED, (0.0, 1.0))?, extent)), ..axes })
}

fn bars(axes: Axes, values: &Value, bins: usize) -> Result<Axes> {
    ensure!((1..=MOST_BINS).contains(&bins), Argument, "there can be 1 to {MOST_BINS} bins, not {bins}");
    let mut values = numbers(values)?.to_vec::<f64>()?;
    let given = values.len();
    values.retain(|value| value.is_finite());
    if values.len() < given {
        User::current()
            .console
            .warn(&format!("hist leaves out {} values that are NaN or infinite", given - values.len()));
    }
    let (low, high) =
        values.iter().map(|&value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let (low, high) = if low == high { (low - 0.5, high + 0.5) } else { (low, high) };
    let width = high / bins as f64 - low / bins as f64;
    let mut points: Vec<_> = (0..bins).map(|bin| (low + (bin as f64 + 0.5) * width, 0.0)).collect();
    values.iter().for_each(|value| points[(((value - low) / width) as usize).min(bins - 1)].1 += 1.0);
    Ok(axes.with(Mark::Bars(width), String::new(), points))
}

family! {
    /// Draws `plot(y)` or `plot(x, y)` as a curve. `y` is a list or a vector, a matrix with a curve per column, or a
    /// dict of named curves. `log` makes its axis logarithmic. With `file`, it is saved as .svg or .png instead.
    /// >>> plot(dict(train=[0.9, 0.5, 0.3], test=[1.0, 0.7, 0.6]), title="loss", xlabel="epoch")
    [builtins] fn plot(
        x: Value, y: Value = None;
        title: String = "", xlabel: String = "", ylabel: String = "", log: bool = false, file: Option<String> = None,
    ) => named("plot", || {
        let axes = Axes { is_logarithmic: log, ..labelled_axes(&xlabel, &ylabel) };
        present(&title, Content::Axes(lines(axes, &x, &y)?), file)
    });
    /// Draws points, from two vectors or a matrix of two columns, coloured by their classes `c`. Behind them can be a
    /// matrix of values from 0 to 1, whose first row is the bottom of `extent`, which is [left, right, bottom, top].
    /// >>> let points = torch.randn(100, 2); scatter(points, c=points[:, 0] > 0)
    [builtins] fn scatter(
        x: Value, y: Value = None; c: Value = None, background: Value = None, extent: Option<Vec<f64>> = None,
        title: String = "", xlabel: String = "", ylabel: String = "", file: Option<String> = None,
    ) => named("scatter", || {
        let axes = with_background(labelled_axes(&xlabel, &ylabel), &background, extent)?;
        present(&title, Content::Axes(dots(axes, &x, &y, &c)?), file)
    });
    /// Draws how many values fall into each of some equal ranges.
    /// >>> hist(torch.randn(1000), bins=30)
    [builtins] fn hist(
        x: Value, bins: usize = 20; title: String = "", xlabel: String = "", ylabel: String = "", file: Option<String> = None,
    ) => named("hist", || present(&title, Content::Axes(bars(labelled_axes(&xlabel, &ylabel), &x, bins)?), file));
}
