//! Shapes in pixels, from the top left.

use super::{Image, Rgb};

/// The width of a character, which both SVG and PNG draw in a monospaced font.
pub(super) const LETTER: f64 = 7.0;

pub(super) type Point = (f64, f64);

pub(super) struct Scene {
    pub size: Point,
    pub shapes: Vec<Shape>,
}

pub(super) enum Shape {
    Line {
        points: Vec<Point>,
        ink: Ink,
        width: u32,
    },
    Rectangle {
        corner: Point,
        size: Point,
        ink: Ink,
    },
    Dot {
        centre: Point,
        ink: Ink,
    },
    /// `at` is halfway up the letters.
    Text {
        at: Point,
        text: String,
        anchor: Anchor,
        ink: Ink,
    },
    Image {
        corner: Point,
        size: Point,
        image: Image,
    },
}

/// The first two follow the viewer's scheme.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ink {
    Strong,
    Faint,
    Fixed(Rgb),
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

impl Scene {
    pub fn write(&mut self, at: Point, text: &str, anchor: Anchor) {
        if !text.is_empty() {
            self.shapes.push(Shape::Text { at, text: text.into(), anchor, ink: Ink::Strong });
        }
    }

    pub fn rule(&mut self, from: Point, to: Point, ink: Ink) {
        self.shapes.push(Shape::Line { points: vec![from, to], ink, width: 1 });
    }
}
