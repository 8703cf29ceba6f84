//! Tensors from nested lists of numbers, and back.

use super::create::{TensorOptions, keywords};
use crate::base::{DEFAULT_DEVICE, bail, ensure, error, with_element};
use crate::base::{DType, Device, Dims, Element, MAX_RANK, Representation, Result, Scalar, Shape};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::{Complex, Value};

/// A number, or arrays, slices and `Vec`s of numbers nested to any depth: what [`tensor`] accepts.
pub trait Nested {
    /// The type of the numbers.
    type Element: Element;

    #[doc(hidden)]
    fn flatten_into(&self, depth: usize, flat: &mut Flattened<Self::Element>) -> Result<()>;
}

/// Numbers in row-major order, with the shape that their nesting has shown so far.
#[doc(hidden)]
pub struct Flattened<T> {
    shape: Dims,
    /// The depth of the numbers, once one has been seen.
    rank: Option<usize>,
    numbers: Vec<T>,
}

impl<T> Flattened<T> {
    fn new() -> Self {
        Self { shape: Dims::new(), rank: None, numbers: Vec::new() }
    }

    fn number(&mut self, depth: usize, number: T) -> Result<()> {
        ensure!(self.shape.len() == depth, Shape, "the lists are uneven: a number stands where others have a list");
        self.rank = Some(depth);
        self.numbers.push(number);
        Ok(())
    }

    fn list(&mut self, depth: usize, length: usize) -> Result<()> {
        ensure!(depth < MAX_RANK, Shape, "the lists are nested more than {MAX_RANK} deep");
        ensure!(self.rank != Some(depth), Shape, "the lists are uneven: a list stands where others have a number");
        if self.shape.len() == depth {
            self.shape.push(length);
        }
        let first = self.shape[depth];
        ensure!(first == length, Shape, "the lists are uneven: lengths {first} and {length} at dimension {depth}");
        Ok(())
    }
}

macro_rules! nested_numbers {
    ($($number:ty),+) => {$(
        impl Nested for $number {
            type Element = Self;

            fn flatten_into(&self, depth: usize, flat: &mut Flattened<Self>) -> Result<()> {
                flat.number(depth, *self)
            }
        }
    )+};
}

nested_numbers!(bool, u8, i8, i16, i32, i64, half::f16, half::bf16, f32, f64);

macro_rules! nested_lists {
    ($([$($generics:tt)*] $list:ty),+) => {$(
        impl<T: Nested, $($generics)*> Nested for $list {
            type Element = T::Element;

            fn flatten_into(&self, depth: usize, flat: &mut Flattened<T::Element>) -> Result<()> {
                flat.list(depth, self.len())?;
                self.iter().try_for_each(|item| item.flatten_into(depth + 1, flat))
            }
        }
    )+};
}

nested_lists!([] &[T], [] Vec<T>, [] &Vec<T>, [const N: usize] [T; N]);

/// A CPU tensor that holds a copy of `data`. Its dtype is the Rust type's, so write `1.0_f32` for float32.
///
/// ```
/// let matrix = mindtorch::tensor([[1.0_f32, 2.0], [3.0, 4.0]])?;
/// assert_eq!(matrix.shape(), [2, 2]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn tensor(data: impl Nested) -> Result<Tensor> {
    let mut flat = Flattened::new();
    data.flatten_into(0, &mut flat)?;
    Tensor::from_slice(&flat.numbers, &flat.shape[..])
}

/// A script's numbers, as far as they have been read.
struct Numbers {
    reals: Flattened<Scalar>,
    /// The complex ones among them, each with its position.
    complex: Vec<(usize, Complex)>,
    dtype: Option<DType>,
}

fn flatten_value(value: &Value, depth: usize, found: &mut Numbers) -> Result<()> {
    let mut note = |number: Option<Complex>| {
        found.complex.extend(number.map(|number| (found.reals.numbers.len(), number)));
        Scalar::Int(0)
    };
    let (number, own_dtype) = match (value, value.as_scalar()) {
        (_, Some(number)) => (number, number.dtype()),
        _ if value.as_complex().is_some() => (note(value.as_complex()), Scalar::Float(0.0).dtype().to_complex()),
        (Value::Tensor(tensor), _) if tensor.numel() == 1 => {
            let number = tensor.to_number()?;
            (number.as_scalar().unwrap_or_else(|| note(number.as_complex())), tensor.dtype())
        }
        (Value::Tensor(_), _) => bail!(Argument, "the list holds tensors of several elements; join them with stack()"),
        (Value::Size(shape), _) => return flatten_value(&shape.to_vec().into(), depth, found),
        (Value::List(items) | Value::Tuple(items), _) => {
            found.reals.list(depth, items.len())?;
            return items.iter().try_for_each(|item| flatten_value(item, depth + 1, found));
        }
        _ => bail!(Argument, "a tensor holds numbers, not this {}", value.type_name()),
    };
    found.dtype = Some(found.dtype.map_or(own_dtype, |seen| seen.promote(own_dtype)));
    found.reals.number(depth, number)
}

/// A new leaf from a script's number, nested list or tensor.
pub fn tensor_from_value(data: &Value, options: &TensorOptions) -> Result<Tensor> {
    if let Value::Tensor(source) = data {
        let target = crate::ToOptions::from(options.device).dtype(options.dtype).copy(true);
        return source.detach().to(target)?.requires_grad_(options.requires_grad);
    }
    let mut numbers = Numbers { reals: Flattened::new(), complex: Vec::new(), dtype: None };
    flatten_value(data, 0, &mut numbers)?;
    let Numbers { reals: flat, complex, dtype: found } = numbers;
    let (shape, dtype) = (Shape(flat.shape), options.dtype.or(found).unwrap_or_default());
    if dtype.is_complex() || !complex.is_empty() {
        let mut all: Vec<_> = flat.numbers.iter().map(|real| Complex { real: real.to_f64(), imag: 0.0 }).collect();
        complex.into_iter().for_each(|(position, number)| all[position] = number);
        let tensor = Tensor::from_complex(&all, shape)?.to_dtype(dtype)?;
        return tensor.to_device(options.device)?.requires_grad_(options.requires_grad);
    }
    if !dtype.is_floating_point() {
        flat.numbers.iter().try_for_each(|number| number.checked_cast(dtype).map(drop))?;
    }
    let tensor = with_element!(dtype, T => Tensor::from_fn::<T>(shape, |stored| {
        stored.iter_mut().zip(&flat.numbers).for_each(|(stored, &number)| *stored = T::from_scalar(number).to_stored());
    }))?;
    tensor.to_device(options.device)?.requires_grad_(options.requires_grad)
}

fn to_list(tensor: &Tensor) -> Result<Value> {
    fn nest(shape: &[usize], numbers: &mut dyn Iterator<Item = Value>) -> Result<Value> {
        let Some((&length, inner)) = shape.split_first() else { return Ok(numbers.next().into()) };
        let mut items = Vec::new();
        items.try_reserve_exact(length).map_err(|_| error!(OutOfMemory, "cannot list {length} elements"))?;
        for _ in 0..length {
            items.push(nest(inner, numbers)?);
        }
        Ok(Value::List(items))
    }
    let shape = tensor.shape();
    if tensor.dtype().is_complex() {
        return nest(&shape, &mut tensor.to_complex_vec()?.into_iter().map(Value::from));
    }
    with_element!(tensor.dtype(), T => tensor.read::<T, _>(|stored| {
        nest(&shape, &mut stored.iter().map(|&stored| Scalar::from(T::from_stored(stored)).into()))
    }))
}

fn device_of(data: &Value) -> Option<Device> {
    if let Value::Tensor(tensor) = data { Some(tensor.device()) } else { None }
}

family! {
    /// A tensor that holds a copy of a number or of nested lists.
    /// >>> torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    [torch] fn tensor(
        data: Value; dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => tensor_from_value(&data, &keywords(dtype, device.or(DEFAULT_DEVICE.get()).or(device_of(&data)), requires_grad));
    /// As `tensor`, but a tensor is converted with `to`, which keeps its history and copies only if it must.
    /// >>> torch.as_tensor([1, 2], dtype=torch.float32)
    [torch] fn as_tensor(data: Value, dtype: Option<DType> = None, device: Option<Device> = None) => match &data {
        Value::Tensor(tensor) => tensor.to(crate::ToOptions::default().device(device.or(DEFAULT_DEVICE.get())).dtype(dtype)),
        _ => tensor_from_value(&data, &keywords(dtype, device, false)),
    };
    /// As `torch.tensor`, with this tensor's dtype and device.
    /// >>> torch.ones(1).new_tensor([1, 2])
    [Tensor] fn new_tensor(
        input: Tensor, data: Value;
        dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
    ) => tensor_from_value(&data, &input.options().updated(dtype, device, requires_grad));
    /// The elements as nested lists.
    /// >>> torch.ones(2, 2).tolist()
    [Tensor] fn tolist(input: Tensor) => to_list(&input);
    /// The value of a tensor with one element.
    /// >>> torch.ones(3).sum().item()
    [Tensor] fn item(input: Tensor) => input.to_number();
}
