//! Telling the kinds of linear layer apart, and putting other modules in their place.

use mindtorch::Result;
use mindtorch::nn::Module;

/// GPT-2 stores its weights transposed.
pub(crate) fn is_transposed(layer: &Module) -> bool {
    layer.class_name() == "Conv1D"
}

pub(crate) fn is_linear(layer: &Module) -> bool {
    matches!(layer.class_name(), "Linear" | "Int8Linear") || is_transposed(layer)
}

pub(crate) fn replace(model: &Module, path: &str, with: &Module) -> Result<()> {
    let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
    model.get_submodule(parent)?.add_module(name, with)
}
