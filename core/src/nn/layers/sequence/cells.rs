//! Recurrent layers that take one step, and what they share with those that take a sequence.

use super::{optional, required};
use crate::base::{DType, Device, Result, Shape, bail, ensure, options};
use crate::nn::layers::builtin::{Builtin, layer};
use crate::nn::{Module, parameter};
use crate::ops::sequence::recurrence::{Cell, Weights};
use crate::ops::{TensorOptions, zeros};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::{Arguments, Value};

pub(super) fn elman(nonlinearity: &str) -> Result<Cell> {
    match nonlinearity {
        "tanh" => Ok(Cell::Tanh),
        "relu" => Ok(Cell::Relu),
        _ => bail!(Argument, "nonlinearity is \"tanh\" or \"relu\", not {nonlinearity:?}"),
    }
}

/// A parameter with the initial values of a recurrent layer.
pub(super) fn drawn(size: &[usize], hidden_size: usize, place: &TensorOptions) -> Result<Tensor> {
    let bound = if hidden_size > 0 { (hidden_size as f64).sqrt().recip() } else { 0.0 };
    parameter(&zeros(size, place.clone())?.uniform_(-bound, bound)?)
}

/// The parameters whose names end in `suffix`.
pub(super) fn weights(layer: &Module, suffix: &str) -> Result<Weights> {
    let if_present = |name: &str| optional(name, layer.stored_or_computed(&format!("{name}{suffix}"))?.as_ref());
    Ok(Weights {
        input: layer.tensor(&format!("weight_ih{suffix}"))?,
        hidden: layer.tensor(&format!("weight_hh{suffix}"))?,
        input_bias: if_present("bias_ih")?,
        hidden_bias: if_present("bias_hh")?,
        projection: if_present("weight_hr")?,
    })
}

/// The input, which has `rank` dimensions or lacks the batch among them, and the state if one is given.
pub(super) fn bind(
    layer: &Module,
    cell: Cell,
    arguments: Arguments<'_>,
    rank: usize,
) -> Result<(Tensor, Option<Vec<Tensor>>)> {
    let [input, state] = arguments.bind(["input", "hx"])?;
    let (input, features): (Tensor, usize) = (required("input", input)?, layer.get("input_size")?);
    let (shape, unbatched) = (input.shape(), rank - 1);
    let fits = (unbatched..=rank).contains(&shape.len()) && shape.last() == Some(&features);
    ensure!(
        fits,
        Shape,
        "the input must have {unbatched} or {rank} dimensions, the last of size {features}, not {shape}"
    );
    Ok((input, given_state(cell, state)?))
}

pub(super) fn given_state(cell: Cell, state: Option<&Value>) -> Result<Option<Vec<Tensor>>> {
    match cell {
        Cell::Lstm => optional("hx", state),
        _ => Ok(optional("hx", state)?.map(|hidden: Tensor| vec![hidden])),
    }
}

/// The given state, or else zeros, with a part of each of these `shapes`. They have the batch second from the end.
pub(super) fn first_state(
    input: &Tensor,
    given: Option<Vec<Tensor>>,
    shapes: &[Vec<usize>],
    batched: bool,
) -> Result<Vec<Tensor>> {
    let Some(given) = given else { return shapes.iter().map(|shape| input.new_zeros(&shape[..])).collect() };
    ensure!(given.len() == shapes.len(), Argument, "hx must be a pair: the hidden and the cell state");
    let checked = |(part, shape): (Tensor, &Vec<usize>)| {
        let mut wanted = shape.clone();
        if !batched {
            wanted.remove(shape.len() - 2);
        }
        let wanted = Shape::from(&wanted[..]);
        ensure!(*part.shape() == *wanted, Shape, "for this input, hx must have shape {wanted}, not {}", part.shape());
        if batched { Ok(part) } else { part.unsqueeze(-2) }
    };
    given.into_iter().zip(shapes).map(checked).collect()
}

/// A state as `forward` returns it: a tensor, or a pair of them.
pub(super) fn returned_state(state: Vec<Tensor>, batched: bool) -> Result<Value> {
    let shaped = |part: Tensor| if batched { Ok(part) } else { part.squeeze_dim(-2) };
    let mut state = state.into_iter().map(shaped).collect::<Result<Vec<_>>>()?;
    Ok(if state.len() == 1 { state.remove(0).into() } else { Value::tuple(state) })
}

/// The two sizes, and each setting that does not print as one of its `usual` values.
pub(super) fn shown_unusual(layer: &Module, settings: &[(&str, &[&str])]) -> String {
    let text = |name: &str| layer.get::<String>(name).ok().or(layer.attribute(name).map(|value| value.to_string()));
    let unusual = settings.iter().filter_map(|(name, usual)| {
        text(name).filter(|value| !usual.contains(&value.as_str())).map(|value| format!("{name}={value}"))
    });
    ["input_size", "hidden_size"].into_iter().filter_map(text).chain(unusual).collect::<Vec<_>>().join(", ")
}

fn step(layer: &Module, cell: Cell, arguments: Arguments<'_>) -> Result<Value> {
    let (input, state) = bind(layer, cell, arguments, 2)?;
    let batched = input.dim() == 2;
    let input = if batched { input } else { input.unsqueeze(0)? };
    let shapes = vec![vec![input.size(0)?, layer.get("hidden_size")?]; if cell == Cell::Lstm { 2 } else { 1 }];
    let state = first_state(&input, state, &shapes, batched)?;
    returned_state(cell.step(&input, &state, &weights(layer, "")?)?, batched)
}

options! {
    /// The options of [`RNNCell`], [`LSTMCell`] and [`GRUCell`].
    pub struct CellOptions {
        /// Whether the layer has biases.
        bias: bool = true,
        /// `"tanh"` or, for an [`RNNCell`] only, `"relu"`.
        nonlinearity: String = "tanh".into(),
        /// Where the parameters are.
        device: Device = Device::CPU,
        /// The parameters' dtype.
        dtype: DType = DType::Float32,
    }
}

/// Checks `nonlinearity`, and keeps it as an attribute if the layer has a choice.
pub(super) fn keep_nonlinearity(layer: &Module, cell: Cell, nonlinearity: &str) -> Result<()> {
    let usual = elman(nonlinearity)? == Cell::Tanh;
    ensure!(usual || !cell.is_gated(), Argument, "{} has no choice of nonlinearity", layer.class_name());
    if cell.is_gated() { Ok(()) } else { layer.set_attribute("nonlinearity", nonlinearity) }
}

fn create(kind: &'static Builtin, cell: Cell, inputs: usize, size: usize, options: &CellOptions) -> Result<Module> {
    let layer =
        kind.create(&[("input_size", inputs.into()), ("hidden_size", size.into()), ("bias", options.bias.into())])?;
    keep_nonlinearity(&layer, cell, &options.nonlinearity)?;
    let (width, place) = (size.saturating_mul(cell.gates()), TensorOptions::from(options.device).dtype(options.dtype));
    layer.register_parameter("weight_ih", drawn(&[width, inputs], size, &place)?)?;
    layer.register_parameter("weight_hh", drawn(&[width, size], size, &place)?)?;
    for name in ["bias_ih", "bias_hh"] {
        layer.register_parameter(name, options.bias.then(|| drawn(&[width], size, &place)).transpose()?)?;
    }
    Ok(layer)
}

/// Declares a layer for each kind of cell, around the given functions.
macro_rules! recurrent_layers {
    ($options:ident, $create:ident, $forward:ident, $shown:expr; $($(#[$doc:meta])* pub struct $name:ident: $cell:ident;)+) => {$(
        layer! {
            $(#[$doc])*
            pub struct $name;
            forward: |layer, ..arguments| match Cell::$cell {
                Cell::Tanh => $forward(layer, elman(&layer.get::<String>("nonlinearity")?)?, arguments),
                cell => $forward(layer, cell, arguments),
            };
            extra_repr: |layer| shown_unusual(layer, $shown);
        }

        impl $name {
            /// A float32 layer on the CPU, with biases.
            pub fn new(input_size: usize, hidden_size: usize) -> Result<Self> {
                Self::with_options(input_size, hidden_size, $options::default())
            }

            /// A layer with the given options.
            pub fn with_options(input_size: usize, hidden_size: usize, options: $options) -> Result<Self> {
                $create(Self::KIND, Cell::$cell, input_size, hidden_size, &options).map(Self)
            }
        }
    )+};
}

pub(super) use recurrent_layers;

recurrent_layers! {
    CellOptions, create, step, &[("bias", &["True"]), ("nonlinearity", &["tanh"])];
    /// One step of an [`RNN`](super::RNN): from `(input, hx = None)` to the next hidden state.
    pub struct RNNCell: Tanh;
    /// One step of an [`LSTM`](super::LSTM): from `(input, hx = None)` to the next pair of hidden and cell state.
    pub struct LSTMCell: Lstm;
    /// One step of a [`GRU`](super::GRU): from `(input, hx = None)` to the next hidden state.
    pub struct GRUCell: Gru;
}

fn keywords(bias: bool, device: Option<Device>, dtype: Option<DType>) -> CellOptions {
    CellOptions::default().bias(bias).device(device.unwrap_or_default()).dtype(dtype.unwrap_or_default())
}

family! {
    /// One step of an RNN: from `(input, hx=None)` to the next hidden state.
    /// >>> nn.RNNCell(3, 2)(torch.ones(4, 3)).shape
    [nn] fn RNNCell(
        input_size: usize, hidden_size: usize, bias: bool = true, nonlinearity: String = "tanh",
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => RNNCell::with_options(input_size, hidden_size, keywords(bias, device, dtype).nonlinearity(nonlinearity));
    /// One step of an LSTM: from `(input, hx=None)` to the next pair of hidden and cell state.
    /// >>> nn.LSTMCell(3, 2)(torch.ones(4, 3))[0].shape
    [nn] fn LSTMCell(
        input_size: usize, hidden_size: usize, bias: bool = true, device: Option<Device> = None,
        dtype: Option<DType> = None,
    ) => LSTMCell::with_options(input_size, hidden_size, keywords(bias, device, dtype));
    /// One step of a GRU: from `(input, hx=None)` to the next hidden state.
    /// >>> nn.GRUCell(3, 2)(torch.ones(4, 3)).shape
    [nn] fn GRUCell(
        input_size: usize, hidden_size: usize, bias: bool = true, device: Option<Device> = None,
        dtype: Option<DType> = None,
    ) => GRUCell::with_options(input_size, hidden_size, keywords(bias, device, dtype));
}
