//! `imshow`.

use mindtorch::internal::{bail, ensure, error, family, named};
use mindtorch::nn::functional::adaptive_avg_pool2d;
use mindtorch::{DType, Device, Result, Tensor, Value};

use super::plots::{numbers, present};
use crate::charts::{ColourMap, Content, Grid, Image, Rgb, printable};

const IMAGES_PER_ROW: usize = 8;
const GUTTER: Rgb = [128, 136, 148];
/// More numbers than this could not be read.
const MOST_CELLS: usize = 2500;
/// About what a picture covers on a dense screen.
const MOST_PIXELS: usize = 600_000;

/// A matrix with some elements, in the colours of a map.
pub(super) fn shaded(matrix: &Tensor, map: ColourMap, (low, high): (f64, f64)) -> Result<Image> {
    let span = if high > low { high - low } else { 1.0 };
    let pixels = matrix.to_vec::<f64>()?.into_iter().map(|value| map.at((value - low) / span)).collect();
    Ok(Image { width: matrix.size(1)?, height: matrix.size(0)?, pixels })
}

fn coloured(channels: &Tensor, full: f64) -> Result<Image> {
    let levels = channels.narrow(0, 0, 3)?.permute([1, 2, 0])?.to_vec::<f64>()?;
    let pixels = levels.as_chunks::<3>().0.iter().map(|pixel| pixel.map(|level| (level / full * 255.0).round() as u8));
    Ok(Image { width: channels.size(2)?, height: channels.size(1)?, pixels: pixels.collect() })
}

/// Images of one size in rows, a pixel apart.
fn tiled(images: &[Image]) -> Image {
    let (across, step) = (images.len().min(IMAGES_PER_ROW), (images[0].width + 1, images[0].height + 1));
    let (width, height) = (across * step.0 - 1, images.len().div_ceil(across) * step.1 - 1);
    let pixel = |position: usize| {
        let (x, y) = (position % width, position / width);
        let image = images.get(y / step.1 * across + x / step.0).filter(|image| x % step.0 < image.width);
        image.and_then(|image| image.pixels.get(y % step.1 * image.width + x % step.0)).copied().unwrap_or(GUTTER)
    };
    Image { width, height, pixels: (0..width * height).map(pixel).collect() }
}

/// An image, or a batch, as [`numbers`]. If it has more pixels than can be seen, neighbours are averaged.
fn scaled_to_fit(given: &Value) -> Result<Tensor> {
    let Value::Tensor(tensor) = given else { return numbers(given) };
    let (count, height, width) = match tensor.shape()[..] {
        [height, width] | [1 | 3 | 4, height, width] => (1, height, width),
        [count, 1 | 3 | 4, height, width] => (count, height, width),
        _ => return numbers(given),
    };
    let pixels = count as f64 * height as f64 * width as f64;
    if pixels <= MOST_PIXELS as f64 {
        return numbers(given);
    }
    let size = [height, width].map(|side| ((side as f64 * (MOST_PIXELS as f64 / pixels).sqrt()) as usize).max(1));
    let dtype = if tensor.dtype() == DType::Float64 { DType::Float64 } else { DType::Float32 };
    let planes = tensor.detach().to(Device::CPU)?.to(dtype)?;
    let scaled = match tensor.dim() {
        2 => adaptive_avg_pool2d(&planes.unsqueeze(0)?, size)?.select(0, 0)?,
        _ => adaptive_avg_pool2d(&planes, size)?,
    };
    numbers(&Value::Tensor(scaled))
}

fn grid(given: &Value, map: Option<String>, shows_values: bool, labels: Option<Vec<Value>>) -> Result<Grid> {
    let tensor = scaled_to_fit(given)?;
    let batch = match tensor.shape()[..] {
        _ if tensor.numel() == 0 => bail!(Shape, "the image is empty"),
        [_, _] => tensor.unsqueeze(0)?.unsqueeze(0)?,
        [1 | 3 | 4, _, _] => tensor.unsqueeze(0)?,
        [_, 1 | 3 | 4, _, _] => tensor.clone(),
        _ => bail!(
            Shape,
            "expected [height, width], [1, 3 or 4 channels, height, width] or a batch of those, not {}",
            tensor.shape()
        ),
    };
    let default = if shows_values || labels.is_some() { "heat" } else { "gray" };
    let map = ColourMap::named(map.as_deref().unwrap_or(default));
    let map = map.ok_or_else(|| error!(Argument, "`cmap` is \"gray\", \"heat\" or \"signed\""))?;
    let all = tensor.to_vec::<f64>()?;
    let finite = all.iter().filter(|value| value.is_finite());
    let range = finite.map(|&value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let full = if matches!(given, Value::Tensor(bytes) if bytes.dtype() == DType::UInt8) { 255.0 } else { 1.0 };
    let draw = |image: &Tensor| {
        if image.size(0)? == 1 { shaded(&image.select(0, 0)?, map, range) } else { coloured(image, full) }
    };
    let image = tiled(&batch.unbind(0)?.iter().map(draw).collect::<Result<Vec<_>>>()?);

    let is_table = tensor.dim() == 2 && all.len() <= MOST_CELLS;
    ensure!(
        is_table || (!shows_values && labels.is_none()),
        Shape,
        "values and labels need a matrix of at most {MOST_CELLS} cells"
    );
    let digits = if all.iter().all(|value| value.fract() == 0.0) { 0 } else { 2 };
    let values = all.iter().filter(|_| shows_values).map(|value| format!("{value:.digits$}")).collect();
    let fits = labels.as_ref().is_none_or(|labels| tensor.shape() == [labels.len(); 2]);
    ensure!(fits, Shape, "labels name both the rows and the columns, so they need a square matrix of their number");
    let name =
        |label: Value| if let Value::Str(text) = label { printable(&text) } else { printable(&label.to_string()) };
    Ok(Grid { image, values, labels: labels.into_iter().flatten().map(name).collect() })
}

family! {
    /// Draws a matrix, an image of shape [channels, height, width] or a batch of images. One channel is shaded from its
    /// lowest to its highest value by `cmap`: "gray", "heat" or "signed". Colours go from 0 to 1, or are uint8. `values`
    /// writes a matrix's numbers in it, and `labels` names a square one's rows and columns. A large image is
    /// scaled down.
    /// >>> imshow(datasets.digits()[0][:4], title="four digits")
    [builtins] fn imshow(
        image: Value; title: String = "", cmap: Option<String> = None, values: bool = false,
        labels: Option<Vec<Value>> = None, file: Option<String> = None,
    ) => named("imshow", || present(&title, Content::Grid(grid(&image, cmap, values, labels)?), file));
}
