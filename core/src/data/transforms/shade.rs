//! Changes to the colours of a picture, with the rounding of Pillow 13.

use super::picture::redraw;
use crate::base::Result;
use crate::tensor::Tensor;

fn luma(pixel: &[u8]) -> u8 {
    let &[red, green, blue] = pixel else { return pixel[0] };
    ((u32::from(red) * 19595 + u32::from(green) * 38470 + u32::from(blue) * 7471 + 0x8000) >> 16) as u8
}

/// `level`, moved to `factor` times its distance from `base`.
fn blend(base: u8, level: u8, factor: f64) -> u8 {
    (f32::from(base) + factor as f32 * (f32::from(level) - f32::from(base))) as u8
}

fn shape(picture: &Tensor) -> Result<[usize; 3]> {
    Ok([picture.size(0)?, picture.size(1)?, picture.size(2)?])
}

fn from_base(picture: &Tensor, base: u8, factor: f64) -> Result<Tensor> {
    let table: [u8; 256] = std::array::from_fn(|level| blend(base, level as u8, factor));
    redraw(picture, shape(picture)?, &|old, new| {
        new.iter_mut().zip(old).for_each(|(new, &old)| *new = table[usize::from(old)]);
    })
}

fn recolour(picture: &Tensor, change: impl Fn([u8; 3]) -> [u8; 3]) -> Result<Tensor> {
    redraw(picture, shape(picture)?, &|old, new| {
        new.as_chunks_mut().0.iter_mut().zip(old.as_chunks().0).for_each(|(new, &old)| *new = change(old));
    })
}

pub(super) fn grey(picture: &Tensor) -> Result<Tensor> {
    let [channels, height, width] = shape(picture)?;
    redraw(picture, [1, height, width], &|old, new| {
        new.iter_mut().zip(old.chunks(channels)).for_each(|(new, pixel)| *new = luma(pixel));
    })
}

pub(super) fn brightness(picture: &Tensor, factor: f64) -> Result<Tensor> {
    from_base(picture, 0, factor)
}

pub(super) fn contrast(picture: &Tensor, factor: f64) -> Result<Tensor> {
    let mean =
        |levels: &[u8]| Ok(levels.iter().map(|&level| u64::from(level)).sum::<u64>() as f64 / levels.len() as f64);
    from_base(picture, (grey(picture)?.read::<u8, _>(mean)? + 0.5) as u8, factor)
}

/// For three channels.
pub(super) fn saturation(picture: &Tensor, factor: f64) -> Result<Tensor> {
    recolour(picture, |pixel| {
        let base = luma(&pixel);
        pixel.map(|level| blend(base, level, factor))
    })
}

/// For three channels. `turn` is a share of the colour circle.
pub(super) fn hue(picture: &Tensor, turn: f64) -> Result<Tensor> {
    let steps = (turn * 255.0) as i32 as u8;
    recolour(picture, |pixel| {
        let [hue, saturation, value] = to_hsv(pixel);
        from_hsv([hue.wrapping_add(steps), saturation, value])
    })
}

fn to_hsv([red, green, blue]: [u8; 3]) -> [u8; 3] {
    let (high, low) = (red.max(green).max(blue), red.min(green).min(blue));
    if high == low {
        return [0, 0, high];
    }
    let range = f32::from(high - low);
    let lack = |level: u8| f64::from(f32::from(high - level) / range);
    let sixths = match high {
        _ if high == red => lack(blue) - lack(green),
        _ if high == green => 2.0 + lack(red) - lack(blue),
        _ => 4.0 + lack(green) - lack(red),
    };
    let turn = (f64::from(sixths as f32) / 6.0 + 1.0).fract() as f32;
    let [hue, saturation] = [turn, range / f32::from(high)].map(|share| (f64::from(share) * 255.0) as u8);
    [hue, saturation, high]
}

fn from_hsv([hue, saturation, value]: [u8; 3]) -> [u8; 3] {
    let sixths = f64::from(hue) * 6.0 / 255.0;
    let (within, saturation) = (sixths.fract() as f32, (f64::from(saturation) / 255.0) as f32);
    let dimmed = |share: f64| (f64::from(value) * (1.0 - share) + 0.5) as u8;
    let (low, falling) = (dimmed(saturation.into()), dimmed((saturation * within).into()));
    let rising = dimmed(f64::from(saturation) * (1.0 - f64::from(within)));
    match sixths as u8 % 6 {
        0 => [value, rising, low],
        1 => [falling, value, low],
        2 => [low, value, rising],
        3 => [low, falling, value],
        4 => [rising, low, value],
        _ => [value, low, falling],
    }
}
