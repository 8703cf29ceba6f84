//! `summary` and `show_graph`: how a model and a computation are built.

use std::sync::Arc;

use mindtorch::internal::{Copier, FromValue, GraphNode, OneOrMany, error, family, graph_of, named};
use mindtorch::nn::Module;
use mindtorch::{DType, Device, Dict, Ints, Result, Tensor, TensorOptions, Value};
use parking_lot::Mutex;
use unicode_width::UnicodeWidthStr;

use super::meter::in_bytes;
use super::plots::present;
use crate::charts::{Content, GraphBox, printable};
use crate::console::User;

const MOST_NODES: usize = 300;

fn tensors_in(value: &Value) -> Vec<Tensor> {
    match value {
        Value::Tensor(tensor) => vec![tensor.clone()],
        Value::List(items) | Value::Tuple(items) => items.iter().flat_map(tensors_in).collect(),
        _ => Vec::new(),
    }
}

fn count(tensors: &[Tensor]) -> String {
    let digits = tensors.iter().map(|tensor| tensor.numel() as u128).sum::<u128>().to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

fn memory(tensors: &[Tensor]) -> String {
    in_bytes(
        tensors
            .iter()
            .map(|tensor| tensor.numel() as f64 * tensor.dtype().itemsize() as f64)
            .fold(0.0, |sum, bytes| sum + bytes),
    )
}

/// The parameters that no child has.
fn own_parameters(module: &Module) -> Vec<Tensor> {
    module.named_parameters().into_iter().filter(|(name, _)| !name.contains('.')).map(|(_, tensor)| tensor).collect()
}

/// Text to the left in the first two columns, and numbers to the right in the others.
fn aligned(rows: &[[String; 5]]) -> String {
    let widths: [usize; 5] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let cell = |(column, text): (usize, &String)| {
        let padding = " ".repeat(widths[column] - text.width());
        if column < 2 { format!("{text}{padding}") } else { format!("{padding}{text}") }
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ") + "\n").collect()
}

fn summary(model: Module, shapes: Vec<Ints>, dtype: Option<DType>) -> Result<String> {
    let copy = Module::from_value(&Copier::onto_meta().copy(&model.into())?)?;
    let copy = copy.ok_or_else(|| error!(Argument, "the model cannot be copied"))?;
    let calls = Arc::new(Mutex::new(Vec::new()));
    let mut layers = copy.named_modules();
    layers.retain(|(_, layer)| layer.children().is_empty() || !own_parameters(layer).is_empty());
    for (position, (_, layer)) in layers.iter().enumerate() {
        let calls = Arc::clone(&calls);
        layer.register_forward_hook(move |_, _, output| {
            calls.lock().push((position, tensors_in(output)));
            Ok(None)
        });
    }
    let takes_ids = copy
        .modules()
        .iter()
        .find(|layer| layer.children().is_empty())
        .is_some_and(|first| first.class_name() == "Embedding");
    let usual = if takes_ids { DType::Int64 } else { copy.parameters().first().map_or(DType::Float32, Tensor::dtype) };
    let input = |shape| {
        mindtorch::zeros(shape, TensorOptions::from(Device::META).dtype(dtype.unwrap_or(usual))).map(Value::from)
    };
    let _unrecorded = mindtorch::no_grad();
    copy.eval().call(&shapes.into_iter().map(input).collect::<Result<Vec<_>>>()?[..])?;

    let calls = std::mem::take(&mut *calls.lock());
    let unused =
        (0..layers.len()).filter(|&layer| calls.iter().all(|call| call.0 != layer)).map(|layer| (layer, Vec::new()));
    let mut rows = vec![["Layer", "Output", "Parameters", "Their memory", "Output memory"].map(String::from)];
    for (position, outputs) in calls.iter().cloned().chain(unused) {
        let ((name, layer), shapes) = (&layers[position], outputs.iter().map(|output| output.shape().to_string()));
        let (title, own) = (printable(format!("{name} {}", layer.class_name()).trim()), own_parameters(layer));
        let shapes = if outputs.is_empty() { "-".into() } else { shapes.collect::<Vec<_>>().join(" ") };
        rows.push([title, shapes, count(&own), memory(&own), memory(&outputs)]);
    }
    let (all, outputs): (_, Vec<Tensor>) = (copy.parameters(), calls.into_iter().flat_map(|call| call.1).collect());
    rows.push(["Total".into(), String::new(), count(&all), memory(&all), memory(&outputs)]);
    let trained: Vec<Tensor> = all.into_iter().filter(Tensor::requires_grad).collect();
    Ok(format!(
        "{}{} parameters are trained; buffers take {}\n",
        aligned(&rows),
        count(&trained),
        memory(&copy.buffers())
    ))
}

fn boxes(tensor: &Tensor, names: &Value) -> Result<Vec<GraphBox>> {
    let names: Vec<(String, Tensor)> = match (Module::from_value(names)?, Option::<Dict>::from_value(names)?) {
        (Some(model), _) => model.named_parameters(),
        (_, Some(dict)) => {
            let name = |key: Value| if let Value::Str(text) = key { text } else { key.to_string() };
            let entries = dict.iter().flat_map(Dict::items);
            entries.map(|(key, tensor)| Ok((name(key.into()), tensor.into_tensor()?))).collect::<Result<_>>()?
        }
        _ => return Err(error!(Argument, "`names` is a module, or a dict of tensors")),
    };
    let describe = |GraphNode { name, shape, leaf, inputs }| {
        let name = leaf.map_or(name, |leaf| {
            names.iter().find(|named| named.1.is_same(&leaf)).map_or("leaf".into(), |named| named.0.clone())
        });
        GraphBox { name: printable(&name), detail: shape.to_string(), inputs }
    };
    Ok(graph_of(tensor, MOST_NODES)?.into_iter().map(describe).collect())
}

family! {
    /// Prints each layer's output shape, parameters and memory, for an input of this shape, batch included, or for a
    /// list of inputs. It runs a copy on the meta device, so nothing is computed or allocated.
    /// >>> summary(nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(288, 10)), [32, 1, 8, 8])
    [builtins] fn summary(model: Module, input_shape: Value; dtype: Option<DType> = None) => named("summary", || {
        let shapes = Ints::from_value(&input_shape)?.map(|only| vec![only]);
        let shapes = shapes.or(OneOrMany::<Ints>::from_value(&input_shape)?.map(|several| several.0));
        let shapes = shapes.ok_or_else(|| error!(Argument, "`input_shape` is a list of sizes, or a list of those"))?;
        Ok(User::current().print(&summary(model, shapes, dtype)?)?)
    });
    /// Draws the operations that autograd has recorded behind a tensor. A module or a dict `names` the leaves.
    /// >>> let w = torch.ones(3, requires_grad=True); show_graph((w * 2).sum(), dict(w=w))
    [builtins] fn show_graph(tensor: Tensor, names: Value = None; title: String = "", file: Option<String> = None)
        => named("show_graph", || present(&title, Content::Graph(boxes(&tensor, &names)?), file));
}
