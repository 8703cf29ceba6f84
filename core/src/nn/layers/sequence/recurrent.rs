//! Recurrent layers over whole sequences.

use super::cells::{
    bind, drawn, elman, first_state, given_state, keep_nonlinearity, recurrent_layers, returned_state, shown_unusual,
    weights,
};
use crate::base::{DType, Device, Result, ensure, options, warn_once};
use crate::nn::Module;
use crate::nn::layers::builtin::{Builtin, layer};
use crate::nn::utils::rnn::PackedSequence;
use crate::ops::activations::dropout::check_probability;
use crate::ops::sequence::recurrence::{Cell, Recurrence};
use crate::ops::{TensorOptions, cat, stack};
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::{Arguments, Value};

options! {
    /// The options of [`RNN`], [`LSTM`] and [`GRU`].
    pub struct RecurrentOptions {
        /// How many layers are stacked, each reading the hidden states of the one below.
        num_layers: usize = 1,
        /// `"tanh"` or, for an [`RNN`] only, `"relu"`.
        nonlinearity: String = "tanh".into(),
        /// Whether the layers have biases.
        bias: bool = true,
        /// Whether input and output are `(batch, steps, features)`. States have the layers first regardless.
        batch_first: bool = false,
        /// The probability of dropout between layers.
        dropout: f64 = 0.0,
        /// Whether each layer also reads the sequence backwards, and joins both results.
        bidirectional: bool = false,
        /// For an [`LSTM`] only: the size that hidden states are projected to, unless it is 0.
        proj_size: usize = 0,
        /// Where the parameters are.
        device: Device = Device::CPU,
        /// The parameters' dtype.
        dtype: DType = DType::Float32,
    }
}

/// How the names of a direction's parameters end.
fn suffix(level: usize, direction: usize) -> String {
    format!("_l{level}{}", if direction == 1 { "_reverse" } else { "" })
}

fn create(
    kind: &'static Builtin,
    cell: Cell,
    inputs: usize,
    size: usize,
    options: &RecurrentOptions,
) -> Result<Module> {
    let RecurrentOptions { num_layers, bias, batch_first, dropout, bidirectional, proj_size, .. } = *options;
    check_probability(dropout)?;
    super::check_depth(num_layers)?;
    ensure!(
        inputs > 0 && size > 0 && num_layers > 0,
        Argument,
        "input_size, hidden_size and num_layers must be above 0"
    );
    ensure!(proj_size == 0 || cell == Cell::Lstm, Argument, "only an LSTM takes a proj_size");
    ensure!(proj_size < size, Argument, "proj_size {proj_size} must be below hidden_size {size}");
    if dropout > 0.0 && num_layers == 1 {
        warn_once(format!("{}: dropout acts between layers, so it does nothing with num_layers=1", kind.name));
    }
    let layer = kind.create(&[
        ("input_size", inputs.into()),
        ("hidden_size", size.into()),
        ("num_layers", num_layers.into()),
        ("bias", bias.into()),
        ("batch_first", batch_first.into()),
        ("dropout", dropout.into()),
        ("bidirectional", bidirectional.into()),
        ("proj_size", proj_size.into()),
    ])?;
    keep_nonlinearity(&layer, cell, &options.nonlinearity)?;
    let (width, place) = (size.saturating_mul(cell.gates()), TensorOptions::from(options.device).dtype(options.dtype));
    let (directions, outputs) = (1 + usize::from(bidirectional), if proj_size > 0 { proj_size } else { size });
    for (level, direction) in (0..num_layers).flat_map(|level| (0..directions).map(move |direction| (level, direction)))
    {
        let parameters: [(&str, &[usize], bool); 5] = [
            ("weight_ih", &[width, if level == 0 { inputs } else { outputs * directions }], true),
            ("weight_hh", &[width, outputs], true),
            ("bias_ih", &[width], bias),
            ("bias_hh", &[width], bias),
            ("weight_hr", &[proj_size, size], proj_size > 0),
        ];
        for (name, shape, _) in parameters.into_iter().filter(|&(_, _, present)| present) {
            layer.register_parameter(&(name.to_owned() + &suffix(level, direction)), drawn(shape, size, &place)?)?;
        }
    }
    Ok(layer)
}

fn run(layer: &Module, cell: Cell, arguments: Arguments<'_>) -> Result<Value> {
    if let [Some(input), state] = arguments.bind(["input", "hx"])?
        && let Some(packed) = PackedSequence::from_value(input)?
    {
        return run_packed(layer, cell, packed, given_state(cell, state)?);
    }
    let (input, state) = bind(layer, cell, arguments, 3)?;
    let (batched, batch_first) = (input.dim() == 3, layer.get("batch_first")?);
    let sequence = match (batched, batch_first) {
        (false, _) => input.unsqueeze(1)?,
        (true, true) => input.transpose(0, 1)?,
        (true, false) => input,
    };
    ensure!(sequence.size(0)? > 0, Shape, "the sequence needs at least one step");
    let first = first_state(&sequence, state, &state_shapes(layer, cell, sequence.size(1)?)?, batched)?;
    let (sequence, last) = through_layers(layer, cell, sequence, &first, None)?;
    let output = match (batched, batch_first) {
        (false, _) => sequence.squeeze_dim(1)?,
        (true, true) => sequence.transpose(0, 1)?,
        (true, false) => sequence,
    };
    Ok((output, returned_state(last, batched)?).into())
}

/// The states that go in and come out are in the order in which the sequences were given.
fn run_packed(layer: &Module, cell: Cell, packed: PackedSequence, state: Option<Vec<Tensor>>) -> Result<Value> {
    let (batch_sizes, shape, features) = (packed.step_sizes()?, packed.data.shape(), layer.get::<usize>("input_size")?);
    let fits = shape.len() == 2 && shape[1] == features;
    ensure!(fits, Shape, "the packed data must have 2 dimensions, the last of size {features}, not {shape}");
    let reordered = |state: Vec<Tensor>, order: &Option<Tensor>| match order {
        Some(order) => state.iter().map(|part| part.index_select(1, order)).collect(),
        None => Ok(state),
    };
    let first = first_state(&packed.data, state, &state_shapes(layer, cell, batch_sizes[0])?, true)?;
    let first = reordered(first, &packed.sorted_indices)?;
    let (data, last) = through_layers(layer, cell, packed.data.clone(), &first, Some(&batch_sizes))?;
    let last = returned_state(reordered(last, &packed.unsorted_indices)?, true)?;
    Ok((PackedSequence { data, ..packed }, last).into())
}

fn levels_and_directions(layer: &Module) -> Result<(usize, usize)> {
    Ok((layer.get("num_layers")?, 1 + usize::from(layer.get::<bool>("bidirectional")?)))
}

fn state_shapes(layer: &Module, cell: Cell, batch: usize) -> Result<Vec<Vec<usize>>> {
    let ((levels, directions), size, projected) =
        (levels_and_directions(layer)?, layer.get("hidden_size")?, layer.get("proj_size")?);
    let widths = [if projected > 0 { projected } else { size }, size];
    let parts = if cell == Cell::Lstm { 2 } else { 1 };
    Ok(widths[..parts].iter().map(|&width| vec![levels * directions, batch, width]).collect())
}

/// The top layer's outputs, and the last state of all. With `batch_sizes`, the sequence is packed.
fn through_layers(
    layer: &Module,
    cell: Cell,
    mut sequence: Tensor,
    first: &[Tensor],
    batch_sizes: Option<&[usize]>,
) -> Result<(Tensor, Vec<Tensor>)> {
    let (levels, directions) = levels_and_directions(layer)?;
    let mut last = vec![Vec::new(); first.len()];
    for level in 0..levels {
        if level > 0 {
            sequence = sequence.dropout(layer.get("dropout")?, layer.training())?;
        }
        let mut outputs = Vec::new();
        for direction in 0..directions {
            let state = first.iter().map(|part| part.select(0, (level * directions + direction) as i64));
            let (state, weights) = (state.collect::<Result<Vec<_>>>()?, weights(layer, &suffix(level, direction))?);
            let recurrence = Recurrence { cell, reverse: direction == 1 };
            let (output, state) = match batch_sizes {
                Some(batch_sizes) => recurrence.run_packed(&sequence, batch_sizes, &state, &weights)?,
                None => recurrence.run(&sequence, &state, &weights)?,
            };
            outputs.push(output);
            last.iter_mut().zip(state).for_each(|(all, part)| all.push(part));
        }
        // Backward reads the op's output, so the caller gets a copy that it may overwrite.
        sequence = if directions == 1 && level + 1 < levels { outputs.remove(0) } else { cat(&outputs, -1)? };
    }
    Ok((sequence, last.iter().map(|parts| stack(parts, 0)).collect::<Result<_>>()?))
}

const USUAL: &[(&str, &[&str])] = &[
    ("proj_size", &["0"]),
    ("num_layers", &["1"]),
    ("bias", &["True"]),
    ("batch_first", &["False"]),
    ("dropout", &["0", "0.0"]),
    ("bidirectional", &["False"]),
];

recurrent_layers! {
    RecurrentOptions, create, run, USUAL;
    /// Elman's recurrent network: from `(input, hx = None)` to `(output, h_n)`.
    pub struct RNN: Tanh;
    /// Long short-term memory: from `(input, hx = None)` to `(output, (h_n, c_n))`.
    ///
    /// ```
    /// use mindtorch::{Value, nn::LSTM};
    ///
    /// let Value::List(results) = LSTM::new(3, 4)?.call(&[mindtorch::ones([5, 2, 3], ())?.into()])? else { panic!() };
    /// assert_eq!(results[0].clone().into_tensor()?.shape(), [5, 2, 4]);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub struct LSTM: Lstm;
    /// Gated recurrent units: from `(input, hx = None)` to `(output, h_n)`.
    pub struct GRU: Gru;
}

fn keywords(
    num_layers: usize,
    flags: [bool; 3],
    dropout: f64,
    device: Option<Device>,
    dtype: Option<DType>,
) -> RecurrentOptions {
    let ([bias, batch_first, bidirectional], device, dtype) =
        (flags, device.unwrap_or_default(), dtype.unwrap_or_default());
    RecurrentOptions { num_layers, bias, batch_first, dropout, bidirectional, device, dtype, ..Default::default() }
}

family! {
    /// Elman's recurrent network: from `(input, hx=None)` to `(output, h_n)`. A packed input gives a packed output.
    /// >>> nn.RNN(3, 4)(torch.ones(5, 2, 3))[0].shape
    [nn] fn RNN(
        input_size: usize, hidden_size: usize, num_layers: usize = 1, nonlinearity: String = "tanh", bias: bool = true,
        batch_first: bool = false, dropout: f64 = 0.0, bidirectional: bool = false, device: Option<Device> = None,
        dtype: Option<DType> = None,
    ) => {
        let options = keywords(num_layers, [bias, batch_first, bidirectional], dropout, device, dtype);
        RNN::with_options(input_size, hidden_size, options.nonlinearity(nonlinearity))
    };
    /// Long short-term memory: from `(input, hx=None)` to `(output, (h_n, c_n))`.
    /// >>> nn.LSTM(3, 4, num_layers=2)(torch.ones(5, 2, 3))[0].shape
    [nn] fn LSTM(
        input_size: usize, hidden_size: usize, num_layers: usize = 1, bias: bool = true, batch_first: bool = false,
        dropout: f64 = 0.0, bidirectional: bool = false, proj_size: usize = 0, device: Option<Device> = None,
        dtype: Option<DType> = None,
    ) => {
        let options = keywords(num_layers, [bias, batch_first, bidirectional], dropout, device, dtype);
        LSTM::with_options(input_size, hidden_size, options.proj_size(proj_size))
    };
    /// Gated recurrent units: from `(input, hx=None)` to `(output, h_n)`.
    /// >>> nn.GRU(3, 4, bidirectional=True)(torch.ones(5, 2, 3))[0].shape
    [nn] fn GRU(
        input_size: usize, hidden_size: usize, num_layers: usize = 1, bias: bool = true, batch_first: bool = false,
        dropout: f64 = 0.0, bidirectional: bool = false, device: Option<Device> = None, dtype: Option<DType> = None,
    ) => {
        let options = keywords(num_layers, [bias, batch_first, bidirectional], dropout, device, dtype);
        GRU::with_options(input_size, hidden_size, options)
    };
    /// Does nothing: recurrent layers read their weights wherever those lie.
    /// >>> nn.LSTM(3, 4).flatten_parameters()
    [Module] fn flatten_parameters(module: Module) => drop(module);
}
