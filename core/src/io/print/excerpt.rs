//! The elements of a tensor that are shown, and their arrangement in nested brackets.

use super::PrintOptions;
use super::numbers::NumberStyle;
use crate::base::{Layout, Representation, Result, Scalar, error, with_element};
use crate::tensor::{Tensor, TensorData};

/// What is shown of one dimension.
#[derive(Clone, Copy)]
struct Axis {
    shown: usize,
    /// Whether positions are left out between the two halves of those shown.
    has_gap: bool,
}

pub(super) struct Excerpt {
    axes: Vec<Axis>,
    /// In row-major order. A complex number takes up two.
    values: Vec<Scalar>,
    style: NumberStyle,
    /// That of the imaginary parts, if there are any.
    imaginary_style: Option<NumberStyle>,
    linewidth: usize,
}

impl Excerpt {
    /// Reads the shown elements of a tensor that has some, and no others.
    pub(super) fn read(data: &TensorData, options: &PrintOptions) -> Result<Self> {
        let (layout, edge) = (data.layout(), options.edgeitems);
        let summarise = layout.numel() > options.threshold;
        let (mut axes, mut dims) = (Vec::new(), Vec::new());
        for (size, stride) in layout.dims() {
            let has_gap = summarise && size > edge.saturating_mul(2);
            axes.push(Axis { shown: if has_gap { 2 * edge } else { size }, has_gap });
            if has_gap {
                // Both ends of the dimension, as two runs a fixed distance apart.
                dims.extend([(2, (size - edge) * stride), (edge, stride)]);
            } else {
                dims.push((size, stride));
            }
        }
        dims.retain(|&(size, _)| size != 1);
        let shown = Layout::from_dims(dims, layout.offset);
        let values = if shown.numel() == 0 {
            Vec::new()
        } else {
            scalars(&Tensor::new(data.with_layout(shown), None).as_reals()?)?
        };
        let style_of_part =
            |part: usize| NumberStyle::new(&values.iter().copied().skip(part).step_by(2).collect::<Vec<_>>(), options);
        let (style, imaginary_style) = match data.dtype.is_complex() {
            true => (style_of_part(0), Some(style_of_part(1))),
            false => (NumberStyle::new(&values, options), None),
        };
        Ok(Self { axes, values, style, imaginary_style, linewidth: options.linewidth })
    }

    /// Appends the brackets, of which the outermost stands in column `indent`.
    pub(super) fn write(&self, indent: usize, text: &mut String) {
        self.write_block(&self.axes, &self.values, indent, text);
    }

    fn write_block(&self, axes: &[Axis], values: &[Scalar], indent: usize, text: &mut String) {
        let Some((&Axis { shown, has_gap }, inner)) = axes.split_first() else {
            self.style.write(values[0], text);
            return self.imaginary_style.iter().for_each(|style| style.write_imaginary(values[1], text));
        };
        let is_row = inner.is_empty();
        let width = self.style.width + self.imaginary_style.as_ref().map_or(0, |style| style.width + 1);
        let per_line = if is_row { (self.linewidth.saturating_sub(indent) / (width + 2)).max(1) } else { 1 };
        let line_break = format!(",{}{}", "\n".repeat(inner.len().max(1)), " ".repeat(indent + 1));
        let mut blocks = values.chunks((values.len() / shown.max(1)).max(1));
        text.push('[');
        for item in 0..shown + usize::from(has_gap) {
            if item > 0 {
                text.push_str(if item % per_line == 0 { &line_break } else { ", " });
            }
            if has_gap && item == shown / 2 {
                text.push_str(if is_row && shown > 0 { " ..." } else { "..." });
            } else if let Some(block) = blocks.next() {
                self.write_block(inner, block, indent + 1, text);
            }
        }
        text.push(']');
    }
}

fn scalars(tensor: &Tensor) -> Result<Vec<Scalar>> {
    let (mut values, count) = (Vec::new(), tensor.numel());
    values.try_reserve_exact(count).map_err(|_| error!(OutOfMemory, "{count} elements are too many to print"))?;
    with_element!(tensor.dtype(), T => tensor.read::<T, _>(|stored| {
        values.extend(stored.iter().map(|&stored| Scalar::from(T::from_stored(stored))));
        Ok(())
    }))?;
    Ok(values)
}
