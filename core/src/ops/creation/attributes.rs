//! Rows for what a tensor is: its shape, dtype and device, and conversions of those.

use crate::base::{DType, Device, DeviceType, MemoryFormat, Result, ensure, error};
use crate::dispatch::ToOptions;
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::Value;

/// A script's `to(...)`, whose first argument may be a device, a dtype or a tensor to match.
pub(crate) fn target_of(first: &Value, dtype: Option<DType>, non_blocking: bool) -> Result<ToOptions> {
    use crate::signature::FromValue;
    let options = ToOptions::default().dtype(dtype).non_blocking(non_blocking);
    match first {
        Value::DType(_) | Value::Tensor(_) if dtype.is_some() => Err(error!(Argument, "the dtype is given twice")),
        Value::DType(dtype) => Ok(options.dtype(*dtype)),
        Value::Tensor(other) => Ok(options.device(other.device()).dtype(other.dtype())),
        _ => match Option::<Device>::from_value(first)? {
            Some(device) => Ok(options.device(device)),
            None => Err(error!(Argument, "expected a device, a dtype or a Tensor, not this {}", first.type_name())),
        },
    }
}

fn numpy(input: &Tensor) -> Result<Tensor> {
    let device = input.device();
    ensure!(device.device_type() == DeviceType::Cpu, Device, "the tensor is on {device}; call cpu() first");
    let tracked = input.requires_grad() && crate::tensor::is_grad_enabled();
    ensure!(!tracked, Autograd, "the tensor requires grad; call detach() first");
    ensure!(input.dtype() != DType::BFloat16, DType, "NumPy has no bfloat16; call float() first");
    Ok(input.detach())
}

fn device_with_index(device: Device, index: Option<i64>) -> Result<Device> {
    let Some(index) = index else { return Ok(device) };
    ensure!(device.index().is_none(), Device, "{device} has an index already");
    format!("{device}:{index}").parse()
}

impl Tensor {
    /// This tensor as [`DType::Bool`].
    pub fn bool(&self) -> Result<Self> {
        self.to_dtype(DType::Bool)
    }

    /// This tensor as [`DType::UInt8`].
    pub fn byte(&self) -> Result<Self> {
        self.to_dtype(DType::UInt8)
    }

    /// This tensor as [`DType::Int8`].
    pub fn char(&self) -> Result<Self> {
        self.to_dtype(DType::Int8)
    }

    /// This tensor as [`DType::Int16`].
    pub fn short(&self) -> Result<Self> {
        self.to_dtype(DType::Int16)
    }

    /// This tensor as [`DType::Int32`].
    pub fn int(&self) -> Result<Self> {
        self.to_dtype(DType::Int32)
    }

    /// This tensor as [`DType::Int64`].
    pub fn long(&self) -> Result<Self> {
        self.to_dtype(DType::Int64)
    }

    /// This tensor as [`DType::Float16`].
    pub fn half(&self) -> Result<Self> {
        self.to_dtype(DType::Float16)
    }

    /// This tensor as [`DType::BFloat16`].
    pub fn bfloat16(&self) -> Result<Self> {
        self.to_dtype(DType::BFloat16)
    }

    /// This tensor as [`DType::Float32`].
    pub fn float(&self) -> Result<Self> {
        self.to_dtype(DType::Float32)
    }

    /// This tensor as [`DType::Float64`].
    pub fn double(&self) -> Result<Self> {
        self.to_dtype(DType::Float64)
    }
}

family! {
    /// The dtype that `bool()` converts to.
    /// >>> torch.ones(2, dtype=torch.bool)
    [torch] get bool() => DType::Bool;
    /// This tensor converted to bool.
    /// >>> torch.ones(2).bool()
    [Tensor] fn bool(input: Tensor) => input.bool();
    /// The dtype that `byte()` converts to.
    /// >>> torch.ones(2, dtype=torch.uint8)
    [torch] get uint8() => DType::UInt8;
    /// This tensor converted to uint8.
    /// >>> torch.ones(2).byte()
    [Tensor] fn byte(input: Tensor) => input.byte();
    /// The dtype that `char()` converts to.
    /// >>> torch.ones(2, dtype=torch.int8)
    [torch] get int8() => DType::Int8;
    /// This tensor converted to int8.
    /// >>> torch.ones(2).char()
    [Tensor] fn char(input: Tensor) => input.char();
    /// The dtype that `short()` converts to.
    /// >>> torch.ones(2, dtype=torch.int16)
    [torch] get int16 | short() => DType::Int16;
    /// This tensor converted to int16 or short.
    /// >>> torch.ones(2).short()
    [Tensor] fn short(input: Tensor) => input.short();
    /// The dtype that `int()` converts to.
    /// >>> torch.ones(2, dtype=torch.int32)
    [torch] get int32 | int() => DType::Int32;
    /// This tensor converted to int32 or int.
    /// >>> torch.ones(2).int()
    [Tensor] fn int(input: Tensor) => input.int();
    /// The dtype that `long()` converts to.
    /// >>> torch.ones(2, dtype=torch.int64)
    [torch] get int64 | long() => DType::Int64;
    /// This tensor converted to int64 or long.
    /// >>> torch.ones(2).long()
    [Tensor] fn long(input: Tensor) => input.long();
    /// The dtype that `half()` converts to.
    /// >>> torch.ones(2, dtype=torch.float16)
    [torch] get float16 | half() => DType::Float16;
    /// This tensor converted to float16 or half.
    /// >>> torch.ones(2).half()
    [Tensor] fn half(input: Tensor) => input.half();
    /// The dtype that `bfloat16()` converts to.
    /// >>> torch.ones(2, dtype=torch.bfloat16)
    [torch] get bfloat16() => DType::BFloat16;
    /// This tensor converted to bfloat16.
    /// >>> torch.ones(2).bfloat16()
    [Tensor] fn bfloat16(input: Tensor) => input.bfloat16();
    /// The dtype that `float()` converts to.
    /// >>> torch.ones(2, dtype=torch.float32)
    [torch] get float32 | float() => DType::Float32;
    /// This tensor converted to float32 or float.
    /// >>> torch.ones(2).float()
    [Tensor] fn float(input: Tensor) => input.float();
    /// The dtype that `double()` converts to.
    /// >>> torch.ones(2, dtype=torch.float64)
    [torch] get float64 | double() => DType::Float64;
    /// This tensor converted to float64 or double.
    /// >>> torch.ones(2).double()
    [Tensor] fn double(input: Tensor) => input.double();
    /// Positive infinity.
    /// >>> torch.inf
    [torch] get inf() => f64::INFINITY;
    /// Not a number.
    /// >>> torch.nan
    [torch] get nan() => f64::NAN;
    /// The ratio of a circle's circumference to its diameter.
    /// >>> torch.pi
    [torch] get pi() => std::f64::consts::PI;
    /// The base of natural logarithms.
    /// >>> torch.e
    [torch] get e() => std::f64::consts::E;
    /// Row-major order.
    /// >>> torch.ones(2, 3).t().clone(memory_format=torch.contiguous_format).stride()
    [torch] get contiguous_format() => MemoryFormat::Contiguous;
    /// The source's order of dimensions in memory.
    /// >>> torch.ones(2, 3).t().clone(memory_format=torch.preserve_format).stride()
    [torch] get preserve_format() => MemoryFormat::Preserve;

    /// A device from a string such as "npu:1", or from a type and an index.
    /// >>> torch.device("cpu", 1)
    [torch] fn device | Device(r#type: Device, index: Option<i64> = None) => device_with_index(r#type, index);
    /// "cpu", "meta" or "npu".
    /// >>> torch.device("npu:1").type
    [device] get type(device: Device) => device.device_type().name();
    /// The device's index, or None.
    /// >>> torch.device("npu:1").index
    [device] get index(device: Device) => device.index();
    /// Whether the dtype is a floating-point one.
    /// >>> torch.float16.is_floating_point
    [dtype] get is_floating_point(dtype: DType) => dtype.is_floating_point();
    /// Bytes per element.
    /// >>> torch.float16.itemsize
    [dtype] get itemsize(dtype: DType) => dtype.itemsize();
    /// The smallest dtype that holds both.
    /// >>> torch.promote_types(torch.int64, torch.float16)
    [torch] fn promote_types(type1: DType, type2: DType) => type1.promote(type2);
    /// Whether a value is a tensor.
    /// >>> torch.is_tensor([1, 2])
    [torch] fn is_tensor(obj: Value) => matches!(obj, Value::Tensor(_));
    /// A shape from a list of sizes.
    /// >>> torch.Size([2, 3])
    [torch] fn Size(sizes: crate::Ints = []) => sizes.to_shape();
    /// The number of elements that a tensor of this shape has.
    /// >>> torch.ones(2, 3).shape.numel()
    [Size] fn numel(shape: crate::Ints) => shape.to_shape().map(|shape| shape.numel());

    /// The size of each dimension.
    /// >>> torch.ones(2, 3).shape
    [Tensor] get shape(input: Tensor) => input.shape();
    /// The size of one dimension, or of all.
    /// >>> torch.ones(2, 3).size(-1)
    [Tensor] fn size(input: Tensor, dim: Option<i64> = None)
        => dim.map_or_else(|| Ok(input.shape().into()), |dim| input.size(dim).map(Value::from));
    /// The step in storage along one dimension, or along all.
    /// >>> torch.ones(2, 3).t().stride()
    [Tensor] fn stride(input: Tensor, dim: Option<i64> = None)
        => dim.map_or_else(|| Ok(input.strides().into()), |dim| input.stride(dim).map(Value::from));
    /// Where in its storage the first element is.
    /// >>> torch.ones(5)[2:].storage_offset()
    [Tensor] fn storage_offset(input: Tensor) => input.storage_offset();
    /// The number of dimensions.
    /// >>> torch.ones(2, 3).dim()
    [Tensor] fn dim | ndimension(input: Tensor) => input.dim();
    /// The number of dimensions.
    /// >>> torch.ones(2, 3).ndim
    [Tensor] get ndim(input: Tensor) => input.dim();
    /// The size of the first dimension.
    /// >>> len(torch.ones(2, 3))
    [Tensor] fn __len__(input: Tensor) => input.size(0).map_err(|error| error.in_op("len"));
    /// The number of elements.
    /// >>> torch.ones(2, 3).numel()
    [torch, Tensor] fn numel | nelement(input: Tensor) => input.numel();
    /// Bytes per element.
    /// >>> torch.ones(2).element_size()
    [Tensor] fn element_size(input: Tensor) => input.dtype().itemsize();
    /// The type of the elements.
    /// >>> torch.arange(3).dtype
    [Tensor] get dtype(input: Tensor) => input.dtype();
    /// Where the elements are.
    /// >>> torch.ones(2).device
    [Tensor] get device(input: Tensor) => input.device();
    /// Whether the tensor is on the meta device.
    /// >>> torch.ones(2, device="meta").is_meta
    [Tensor] get is_meta(input: Tensor) => input.device().device_type() == DeviceType::Meta;
    /// Whether the tensor is on an NPU.
    /// >>> torch.ones(2).is_npu
    [Tensor] get is_npu(input: Tensor) => input.device().device_type() == DeviceType::Npu;
    /// Whether the dtype is a floating-point one.
    /// >>> torch.ones(2).is_floating_point()
    [torch, Tensor] fn is_floating_point(input: Tensor) => input.dtype().is_floating_point();
    /// Whether the elements lie in row-major order without gaps.
    /// >>> torch.ones(2, 3).t().is_contiguous()
    [Tensor] fn is_contiguous(input: Tensor) => input.is_contiguous();

    /// This tensor if it is contiguous, or else a contiguous copy.
    /// >>> torch.ones(2, 3).t().contiguous().stride()
    [Tensor] fn contiguous(input: Tensor; memory_format: MemoryFormat = MemoryFormat::Contiguous) => {
        let possible = memory_format == MemoryFormat::Contiguous || input.is_contiguous();
        if possible { input.contiguous() } else { Err(error!(Argument, "it cannot preserve the format and change it")) }
    };
    /// A differentiable copy in fresh memory.
    /// >>> torch.ones(2).clone()
    [torch, Tensor] fn clone(input: Tensor; memory_format: MemoryFormat = MemoryFormat::Preserve)
        => input.copy_in(memory_format);
    /// Overwrites the elements with those of `src`, which is broadcast, converted and moved as needed.
    /// >>> torch.zeros(2, 3).copy_(torch.arange(3))
    [Tensor] fn copy_(input: Tensor, src: Tensor, non_blocking: bool = false) => input.copy_from(&src, non_blocking);
    /// This tensor on a device, in a dtype, or matching another tensor; the same tensor if nothing changes.
    /// >>> torch.ones(2).to("cpu", torch.float16)
    [Tensor] fn to(
        input: Tensor, device: Value = None, dtype: Option<DType> = None, non_blocking: bool = false, copy: bool = false
    ) => input.to(target_of(&device, dtype, non_blocking)?.copy(copy));
    /// This tensor in a dtype.
    /// >>> torch.ones(2).type(torch.int64)
    [Tensor] fn type(input: Tensor, dtype: DType) => input.to(dtype);
    /// This tensor with another's dtype and device.
    /// >>> torch.ones(2).type_as(torch.arange(3))
    [Tensor] fn type_as(input: Tensor, other: Tensor) => input.to(target_of(&other.into(), None, false)?);
    /// This tensor on the CPU.
    /// >>> torch.ones(2).cpu()
    [Tensor] fn cpu(input: Tensor) => input.to(Device::CPU);
    /// A detached view of a CPU tensor, so that `t.numpy().tolist()` works as in PyTorch.
    /// >>> torch.ones(2).numpy().tolist()
    [Tensor] fn numpy(input: Tensor) => numpy(&input);
    /// A tensor on the memory of what `numpy()` gave, or of what was loaded from a NumPy file.
    /// >>> torch.from_numpy(torch.ones(2).numpy())
    [torch] fn from_numpy(ndarray: Tensor) => numpy(&ndarray);
}
