//! New tensors with known contents.

use crate::base::{DType, Device, Ints, Layout, Result, Scalar, Shape, ensure, named, options};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, call_in_place, first_grad};
use crate::ops::operand::Operand;
use crate::signature::{Many, family};
use crate::tensor::{Backward, Grads, Tensor, TensorData};

options! {
    /// How a new tensor is made. `()`, a [`DType`] or a [`Device`] converts into this.
    pub struct TensorOptions {
        /// The type of the elements; if absent, each function has its default, usually float32.
        dtype: Option<DType> = None,
        /// Where the tensor is.
        device: Device = Device::CPU,
        /// Whether gradients are computed for it.
        requires_grad: bool = false,
    }
}

impl From<()> for TensorOptions {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl From<DType> for TensorOptions {
    fn from(dtype: DType) -> Self {
        Self::default().dtype(dtype)
    }
}

impl From<Device> for TensorOptions {
    fn from(device: Device) -> Self {
        Self::default().device(device)
    }
}

impl TensorOptions {
    /// These options with a script's keyword arguments laid over them.
    pub(crate) fn updated(self, dtype: Option<DType>, device: Option<Device>, requires_grad: bool) -> Self {
        Self { dtype: dtype.or(self.dtype), device: device.unwrap_or(self.device), requires_grad }
    }

    /// A new tensor whose elements `initialise` writes.
    pub(crate) fn create(
        &self,
        layout: Layout,
        default_dtype: DType,
        initialise: impl FnOnce(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let tensor = initialise(&Tensor::allocate(layout, self.dtype.unwrap_or(default_dtype), self.device)?)?;
        if self.requires_grad { tensor.requires_grad_(true) } else { Ok(tensor) }
    }

    fn filled(&self, layout: Layout, value: Scalar) -> Result<Tensor> {
        self.create(layout, value.dtype(), |tensor| tensor.fill_(value))
    }
}

/// A script's `dtype=`, `device=` and `requires_grad=`. Only these know the default device.
pub(crate) fn keywords(dtype: Option<DType>, device: Option<Device>, requires_grad: bool) -> TensorOptions {
    TensorOptions::from(Device::default()).updated(dtype, device, requires_grad)
}

/// Overwrites its input, which may be strided, with one value of its dtype.
#[derive(Clone)]
pub struct Fill(pub Scalar);

impl Op for Fill {
    const READS_DESTINATION: bool = false;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        if step.needs(0) { first_grad(step.grad()?.zeros_like()?) } else { Ok(Grads::new()) }
    }
}

/// Overwrites a fresh 1-D tensor with `start + position * step`. Both are ints for an integer dtype, else floats.
#[derive(Clone)]
pub struct Arange {
    /// The first element.
    pub start: Scalar,
    /// The difference between neighbours.
    pub step: Scalar,
}

impl Op for Arange {
    const READS_DESTINATION: bool = false;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        ensure!(inputs[0].dtype != DType::Bool, DType, "a range cannot be bool");
        Ok(Output::like(&inputs[0]).into())
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let range = inputs[0];
        let on_host = Tensor::allocate(range.layout(), range.dtype(), Device::CPU)?;
        range.copy_(&call_in_place(self, &[&on_host])?).map(|_| true)
    }
}

/// A tensor filled with `value`, whose kind (bool, integer or float) gives the default dtype.
pub fn full(size: impl Into<Ints>, value: impl Into<Scalar>, options: impl Into<TensorOptions>) -> Result<Tensor> {
    options.into().filled(Layout::contiguous(size.into().to_shape()?), value.into())
}

/// A tensor of zeros.
///
/// ```
/// use mindtorch::{DType, Device, TensorOptions, zeros};
///
/// assert_eq!(zeros([2, 3], ())?.dtype(), DType::Float32);
/// assert_eq!(zeros(4, DType::Int64)?.to_vec::<i64>()?, [0; 4]);
/// assert!(zeros([2, 3], TensorOptions::from(Device::META).requires_grad(true))?.requires_grad());
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn zeros(size: impl Into<Ints>, options: impl Into<TensorOptions>) -> Result<Tensor> {
    full(size, 0.0, options)
}

/// A tensor of ones.
pub fn ones(size: impl Into<Ints>, options: impl Into<TensorOptions>) -> Result<Tensor> {
    full(size, 1.0, options)
}

/// `start`, `start + step` and so on, up to but without `end`. It is int64 by default if all three are integers.
pub fn arange(
    start: impl Into<Scalar>,
    end: impl Into<Scalar>,
    step: impl Into<Scalar>,
    options: impl Into<TensorOptions>,
) -> Result<Tensor> {
    let (bounds, options) = ([start.into(), end.into(), step.into()], options.into());
    let integral = bounds.iter().all(|bound| !matches!(bound, Scalar::Float(_)));
    let dtype = options.dtype.unwrap_or(if integral { DType::Int64 } else { DType::default() });
    let wide = if dtype.is_floating_point() { DType::Float64 } else { DType::Int64 };
    let op = Arange { start: bounds[0].cast(wide), step: bounds[2].cast(wide) };
    named("arange", || {
        let layout = Layout::contiguous(Shape::from([range_length(bounds, integral)?]));
        options.create(layout, dtype, |range| call_in_place(&op, &[range]))
    })
}

fn range_length(bounds: [Scalar; 3], integral: bool) -> Result<usize> {
    let [start, end, step] = bounds.map(Scalar::to_f64);
    ensure!(start.is_finite() && end.is_finite(), Argument, "the range from {start} to {end} is not finite");
    let reaches_end = (step > 0.0 && end >= start) || (step < 0.0 && end <= start);
    ensure!(reaches_end, Argument, "a step of {step} never leads from {start} to {end}");
    let [first, last, stride] = bounds.map(Scalar::to_i64);
    let length = match integral {
        true => last.abs_diff(first).div_ceil(stride.unsigned_abs()),
        false => ((end - start) / step).ceil() as u64,
    };
    Ok(usize::try_from(length).unwrap_or(usize::MAX))
}

impl Tensor {
    /// This tensor's dtype and device, for making another like it.
    pub fn options(&self) -> TensorOptions {
        let data = &self.state().data;
        TensorOptions::from(data.device()).dtype(data.dtype)
    }

    /// Sets every element to `value`, a number or a 0-dim tensor.
    pub fn fill_<'a>(&self, value: impl Into<Operand<'a>>) -> Result<Self> {
        let value = value.into();
        named("fill", || {
            // Repeated elements all get the same value, so writing each once is enough.
            let (layout, mut distinct) = (self.layout(), self.clone());
            for (dim, _) in layout.dims().enumerate().filter(|&(_, (size, stride))| size > 1 && stride == 0) {
                distinct = distinct.narrow(dim as i64, 0, 1)?;
            }
            if let Some(number) = value.number() {
                call_in_place(&Fill(number.checked_cast(self.dtype())?), &[&distinct])?;
            } else if let Some(value) = value.tensor() {
                ensure!(value.dim() == 0, Shape, "the value must be a number or a 0-dim tensor, not {}", value.shape());
                distinct.copy_(&value.copy()?)?;
            }
            Ok(self.clone())
        })
    }

    /// Sets every element to zero.
    pub fn zero_(&self) -> Result<Self> {
        self.fill_(0)
    }

    /// A tensor of this shape, dtype and device, filled with `value`.
    pub fn full_like(&self, value: impl Into<Scalar>) -> Result<Self> {
        self.options().filled(self.layout().compacted(), value.into())
    }

    /// Zeros of this shape, dtype and device.
    pub fn zeros_like(&self) -> Result<Self> {
        self.full_like(0)
    }

    /// Ones of this shape, dtype and device.
    pub fn ones_like(&self) -> Result<Self> {
        self.full_like(1)
    }

    /// Zeros of another shape, with this dtype and device.
    pub fn new_zeros(&self, size: impl Into<Ints>) -> Result<Self> {
        zeros(size, self.options())
    }

    /// One value in another shape, with this dtype and device.
    pub fn new_full(&self, size: impl Into<Ints>, value: impl Into<Scalar>) -> Result<Self> {
        full(size, value, self.options())
    }

    /// Ones of another shape, with this dtype and device.
    pub fn new_ones(&self, size: impl Into<Ints>) -> Result<Self> {
        ones(size, self.options())
    }
}

/// Declares rows that end in `dtype=`, `device=` and `requires_grad=`. Each body gets a function that lays those
/// keywords over default options. The rest of a `family!` follows.
macro_rules! factories {
    (
        ops: [$($ops:tt)*];
        $(
            $(#[doc = $doc:literal])+
            [$($owner:tt),+] fn $($name:ident)|+ ($($parameter:ident: $type:ty $(= $default:expr)?),*)
                => |$options:ident| $body:expr;
        )+
        @also $($rows:tt)*
    ) => {
        family! {
            ops: [$($ops)*];
            $(
                $(#[doc = $doc])+
                [$($owner),+] fn $($name)|+ (
                    $($parameter: $type $(= $default)?),*;
                    dtype: Option<DType> = None, device: Option<Device> = None, requires_grad: bool = false
                ) => {
                    let $options = |defaults: TensorOptions| defaults.updated(dtype, device, requires_grad);
                    $body
                };
            )+
            $($rows)*
        }
    };
}

pub(super) use factories;

fn like(input: &Tensor, value: Scalar, options: impl Fn(TensorOptions) -> TensorOptions) -> Result<Tensor> {
    options(input.options()).filled(input.layout().compacted(), value)
}

factories! {
    ops: [Fill = "fill", Arange = "arange", crate::dispatch::Assign = "copy"];

    /// A tensor of zeros. `empty` gives zeros too, so that no script depends on stale memory.
    /// >>> torch.zeros(2, 3)
    [torch] fn zeros | empty(size: Many<Ints>) => |options| zeros(size.0, options(Device::default().into()));
    /// A tensor of ones.
    /// >>> torch.ones(2, 3, dtype=torch.int64)
    [torch] fn ones(size: Many<Ints>) => |options| ones(size.0, options(Device::default().into()));
    /// A tensor filled with one value.
    /// >>> torch.full((2, 3), 7.0)
    [torch] fn full(size: Ints, fill_value: Scalar) => |options| full(size, fill_value, options(Device::default().into()));
    /// The numbers from `start` up to but without `end`.
    /// >>> torch.arange(0, 1, 0.25)
    [torch] fn arange(start: Scalar, end: Scalar, step: Scalar = 1)
        => |options| arange(start, end, step, options(Device::default().into()));
    /// The numbers from 0 up to but without `end`.
    /// >>> torch.arange(5)
    [torch] fn arange(end: Scalar, step: Scalar = 1) => |options| arange(0, end, step, options(Device::default().into()));
    /// Zeros of another tensor's shape, dtype and device.
    /// >>> torch.zeros_like(torch.arange(3))
    [torch] fn zeros_like | empty_like(input: Tensor) => |options| like(&input, 0.into(), options);
    /// Ones of another tensor's shape, dtype and device.
    /// >>> torch.ones_like(torch.arange(3))
    [torch] fn ones_like(input: Tensor) => |options| like(&input, 1.into(), options);
    /// One value in another tensor's shape, dtype and device.
    /// >>> torch.full_like(torch.arange(3), 7)
    [torch] fn full_like(input: Tensor, fill_value: Scalar) => |options| like(&input, fill_value, options);
    /// Zeros with this tensor's dtype and device.
    /// >>> torch.arange(3).new_zeros(2, 2)
    [Tensor] fn new_zeros | new_empty(input: Tensor, size: Many<Ints>)
        => |options| zeros(size.0, options(input.options()));
    /// Ones with this tensor's dtype and device.
    /// >>> torch.arange(3).new_ones(2, 2)
    [Tensor] fn new_ones(input: Tensor, size: Many<Ints>) => |options| ones(size.0, options(input.options()));
    /// One value, with this tensor's dtype and device.
    /// >>> torch.arange(3).new_full((2, 2), 7)
    [Tensor] fn new_full(input: Tensor, size: Ints, fill_value: Scalar)
        => |options| full(size, fill_value, options(input.options()));

    @also
    /// Sets every element to one value.
    /// >>> torch.zeros(3).fill_(2)
    [Tensor] fn fill_(input: Tensor, value: Operand) => input.fill_(value);
    /// Sets every element to zero.
    /// >>> torch.ones(3).zero_()
    [Tensor] fn zero_(input: Tensor) => input.zero_();
}
