//! A scene as SVG.

use base64::Engine;
use mindtorch::{Result, Tensor};

use super::scene::{Anchor, Ink, Scene, Shape};

const STYLE: &str = "svg{--paper:#fff;--strong:#30363f;--faint:#e4e7ec;font:11.6px ui-monospace,Menlo,Consolas,monospace}\
    @media(prefers-color-scheme:dark){svg{--paper:#171b22;--strong:#d4d9e1;--faint:#2e3541}}\
    .paper{color:var(--paper)}.strong{color:var(--strong)}.faint{color:var(--faint)}";

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The attribute gives viewers without style sheets the light scheme.
fn colour(ink: Ink) -> String {
    match ink {
        Ink::Strong => r##"class="strong" color="#30363f""##.into(),
        Ink::Faint => r##"class="faint" color="#e4e7ec""##.into(),
        Ink::Fixed([red, green, blue]) => format!(r##"color="#{red:02x}{green:02x}{blue:02x}""##),
    }
}

fn element(shape: &Shape) -> Result<String> {
    Ok(match shape {
        Shape::Line { points, ink, width } => {
            let points: Vec<String> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
            let stroke = format!(r#"fill="none" stroke="currentColor" stroke-width="{width}" stroke-linejoin="round""#);
            format!(r#"<polyline points="{}" {stroke} {}/>"#, points.join(" "), colour(*ink))
        }
        Shape::Rectangle { corner: (x, y), size: (width, height), ink } => {
            let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
            format!(r#"<rect {place} fill="currentColor" {}/>"#, colour(*ink))
        }
        Shape::Dot { centre: (x, y), ink } => {
            format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3" fill="currentColor" {}/>"#, colour(*ink))
        }
        Shape::Text { at: (x, y), text, anchor, ink } => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let place = format!(r#"x="{x:.1}" y="{:.1}" text-anchor="{anchor}""#, y + 4.0);
            format!(r#"<text {place} fill="currentColor" {}>{}</text>"#, colour(*ink), escaped(text))
        }
        Shape::Image { corner: (x, y), size: (width, height), image } => {
            let pixels = Tensor::from_slice(image.pixels.as_flattened(), [image.height, image.width, 3])?;
            let png =
                base64::prelude::BASE64_STANDARD.encode(mindtorch::internal::encode_png(&pixels.permute([2, 0, 1])?)?);
            let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
            let fit = r#"preserveAspectRatio="none" style="image-rendering:pixelated""#;
            format!(r#"<image {place} {fit} href="data:image/png;base64,{png}"/>"#)
        }
    })
}

/// Dots of one colour as one path: a browser takes seconds over an element for each of a large cloud.
fn cloud(dots: &[Shape], ink: Ink) -> String {
    let step = |dot: &Shape| match dot {
        Shape::Dot { centre: (x, y), .. } => Some(format!("M{x:.1} {y:.1}h.01")),
        _ => None,
    };
    let path: String = dots.iter().filter_map(step).collect();
    format!(r#"<path d="{path}" stroke="currentColor" stroke-width="6" stroke-linecap="round" {}/>"#, colour(ink))
}

pub(super) fn draw(Scene { size: (width, height), shapes }: &Scene) -> Result<String> {
    let runs =
        shapes.chunk_by(|a, b| matches!((a, b), (Shape::Dot { ink: a, .. }, Shape::Dot { ink: b, .. }) if a == b));
    let elements = runs.map(|run| match run {
        [Shape::Dot { ink, .. }, _, ..] => Ok(cloud(run, *ink)),
        _ => element(&run[0]),
    });
    let elements = elements.collect::<Result<Vec<_>>>()?.join("\n");
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<style>{STYLE}</style>
<rect width="100%" height="100%" fill="currentColor" class="paper" color="#fff"/>
{elements}
</svg>
"##
    ))
}
