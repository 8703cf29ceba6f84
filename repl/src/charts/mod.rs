//! Plots, images and graphs. A `Figure` is drawn as text, or laid out as a `Scene` that becomes SVG or PNG.

mod axis;
mod colour;
mod figure;
mod layout;
mod png;
mod scene;
mod svg;
mod text;

pub(crate) use colour::{ColourMap, PALETTE, Rgb};
pub(crate) use figure::{Axes, Content, Figure, GraphBox, Grid, Image, Mark, Series, printable};

/// Something that a script has drawn.
pub struct Picture(pub(crate) Figure);

impl Picture {
    /// The picture in characters, for a terminal of this width, with or without ANSI colours. It ends in a line break.
    pub fn to_text(&self, columns: usize, colours: bool) -> String {
        text::draw(&self.0, columns, colours)
    }

    /// A whole SVG document, which follows the viewer's light or dark scheme. Labels in it are escaped.
    pub fn to_svg(&self) -> mindtorch::Result<String> {
        svg::draw(&layout::lay_out(&self.0))
    }

    /// A sentence for those who cannot see the picture.
    pub fn description(&self) -> String {
        self.0.description()
    }

    /// The same for a newer version of one picture, which may replace the older: one with the same title, or an
    /// untitled curve with the same start.
    pub fn identity(&self) -> Option<String> {
        self.0.identity()
    }

    /// The pixels, and the letters that could not be drawn in them.
    pub(crate) fn to_pixels(&self) -> mindtorch::Result<(mindtorch::Tensor, String)> {
        let scene = layout::lay_out(&self.0);
        Ok((png::draw(&scene)?, png::missing_letters(&scene).into_iter().collect()))
    }
}
