//! Prints tensors character for character as PyTorch does.

mod excerpt;
mod numbers;
mod options;

use std::fmt;

use excerpt::Excerpt;
pub(super) use options::FAMILY;
pub use options::{PrintOptions, printoptions, set_printoptions};

use crate::base::{DType, DeviceType, Result, Shape, named};
use crate::tensor::Tensor;

const OPENING: &str = "tensor(";

impl Tensor {
    /// The text that `Display` writes, or the error that kept the values from being read, such as a card's.
    pub fn try_to_string(&self) -> Result<String> {
        named("print", || self.printed(&printoptions()))
    }

    fn printed(&self, options: &PrintOptions) -> Result<String> {
        let data = self.snapshot();
        let (shape, dtype, device) = (data.shape(), data.dtype(), data.device());
        let mut text = String::from(OPENING);
        // A suffix says what the values leave unclear.
        let (hides_shape, hides_dtype) = if device.device_type() == DeviceType::Meta {
            text.push_str("...");
            (true, dtype != DType::default())
        } else if shape.numel() == 0 {
            text.push_str("[]");
            (shape.len() != 1, dtype != DType::default())
        } else {
            Excerpt::read(&data, options)?.write(OPENING.len(), &mut text);
            (
                options.edgeitems == 0,
                ![DType::default(), DType::default().to_complex(), DType::Int64, DType::Bool].contains(&dtype),
            )
        };
        let suffixes = [
            match device.device_type() {
                DeviceType::Cpu => None,
                DeviceType::Meta => Some("device='meta'".to_owned()),
                DeviceType::Npu => Some(format!("device='{device}'")),
            },
            hides_shape.then(|| format!("size={}", tuple(shape))),
            hides_dtype.then(|| format!("dtype={dtype}")),
            match self.grad_fn() {
                Some(node) => Some(format!("grad_fn={node:?}")),
                None => self.requires_grad().then(|| "requires_grad=True".to_owned()),
            },
        ];
        close(&mut text, suffixes.into_iter().flatten(), options.linewidth);
        let is_parameter = self.state().is_parameter;
        Ok(if is_parameter { format!("Parameter containing:\n{text}") } else { text })
    }
}

/// Python's spelling: `()`, `(2,)`, `(2, 3)`.
fn tuple(shape: &Shape) -> String {
    let sizes: Vec<String> = shape.iter().map(ToString::to_string).collect();
    format!("({}{})", sizes.join(", "), if sizes.len() == 1 { "," } else { "" })
}

fn close(text: &mut String, suffixes: impl Iterator<Item = String>, linewidth: usize) {
    // PyTorch counts the last line of the values two columns too wide, which decides some line breaks.
    let mut column = text.lines().next_back().map_or(0, str::len) + 2;
    for suffix in suffixes {
        column += ", ".len() + suffix.len();
        if column > linewidth {
            text.push_str(",\n");
            text.push_str(&" ".repeat(OPENING.len()));
            column = OPENING.len() + suffix.len();
        } else {
            text.push_str(", ");
        }
        text.push_str(&suffix);
    }
    text.push(')');
}

/// PyTorch's `print`. A precision, as in `{:.2}`, overrides that of [`set_printoptions`].
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = printoptions();
        let precision = f.precision().unwrap_or(options.precision);
        // Returning an error from here would make `to_string` and `println!` panic.
        match self.printed(&options.precision(precision)) {
            Ok(text) => f.write_str(&text),
            Err(error) => write!(f, "{OPENING}<unreadable: {error}>, size={})", tuple(&self.shape())),
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
