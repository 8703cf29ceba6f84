//! A scene as pixels. Its font has the letters of Western Europe; SVG has all.

use std::collections::BTreeSet;
use std::convert::Infallible;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_7X13;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, Line, PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Alignment, Baseline, Text, TextStyleBuilder};
use mindtorch::internal::ensure;
use mindtorch::{Result, Tensor};

use super::Rgb;
use super::scene::{Anchor, Ink, Scene, Shape};

const MOST_PIXELS: f64 = 1e8;

struct Canvas {
    size: Size,
    pixels: Vec<Rgb>,
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> std::result::Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(at, colour) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.pixels[at.y as usize * self.size.width as usize + at.x as usize] =
                [colour.r(), colour.g(), colour.b()];
        }
        Ok(())
    }
}

fn colour(ink: Ink) -> Rgb888 {
    let [red, green, blue] = match ink {
        Ink::Strong => [48, 54, 63],
        Ink::Faint => [228, 231, 236],
        Ink::Fixed(colour) => colour,
    };
    Rgb888::new(red, green, blue)
}

fn point((x, y): (f64, f64)) -> Point {
    Point::new(x.round() as i32, y.round() as i32)
}

fn area(corner: (f64, f64), (width, height): (f64, f64)) -> Rectangle {
    Rectangle::new(point(corner), Size::new(width.round().max(1.0) as u32, height.round() as u32))
}

fn paint(shape: &Shape, canvas: &mut Canvas) -> std::result::Result<(), Infallible> {
    match shape {
        Shape::Line { points, ink, width } => points.windows(2).try_for_each(|ends| {
            Line::new(point(ends[0]), point(ends[1]))
                .into_styled(PrimitiveStyle::with_stroke(colour(*ink), *width))
                .draw(canvas)
        }),
        Shape::Rectangle { corner, size, ink } => canvas.fill_solid(&area(*corner, *size), colour(*ink)),
        Shape::Dot { centre, ink } => {
            Circle::with_center(point(*centre), 6).into_styled(PrimitiveStyle::with_fill(colour(*ink))).draw(canvas)
        }
        Shape::Text { at, text, anchor, ink } => {
            let alignment = match anchor {
                Anchor::Start => Alignment::Left,
                Anchor::Middle => Alignment::Center,
                Anchor::End => Alignment::Right,
            };
            let style = TextStyleBuilder::new().alignment(alignment).baseline(Baseline::Middle).build();
            Text::with_text_style(text, point(*at), MonoTextStyle::new(&FONT_7X13, colour(*ink)), style)
                .draw(canvas)
                .map(drop)
        }
        Shape::Image { corner, size, image } => {
            let area = area(*corner, *size);
            let share = |offset: i32, length: f64| (f64::from(offset) + 0.5) / length;
            let offsets = area.points().map(|at| at - area.top_left);
            canvas.fill_contiguous(
                &area,
                offsets.map(|at| colour(Ink::Fixed(image.at(share(at.x, size.0), share(at.y, size.1))))),
            )
        }
    }
}

/// The letters of a scene that the font lacks, and draws as question marks.
pub(super) fn missing_letters(scene: &Scene) -> BTreeSet<char> {
    let texts =
        scene.shapes.iter().filter_map(|shape| if let Shape::Text { text, .. } = shape { Some(text) } else { None });
    texts.flat_map(|text| text.chars()).filter(|&letter| letter > '\u{ff}').collect()
}

/// uint8 of shape `[3, height, width]`.
pub(super) fn draw(Scene { size: (width, height), shapes }: &Scene) -> Result<Tensor> {
    ensure!(width * height <= MOST_PIXELS, Argument, "the picture is too large for pixels; save it as .svg");
    let mut canvas =
        Canvas { size: Size::new(*width as u32, *height as u32), pixels: vec![[255; 3]; (width * height) as usize] };
    shapes.iter().try_for_each(|shape| paint(shape, &mut canvas))?;
    Tensor::from_slice(canvas.pixels.as_flattened(), [*height as usize, *width as usize, 3])?.permute([2, 0, 1])
}
