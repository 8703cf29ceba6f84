//! `torch.LongTensor` and its kin: the older way to name a dtype, and to make a tensor on the CPU.

use std::fmt;

use super::create::{TensorOptions, zeros};
use super::nested::tensor_from_value;
use crate::base::{DType, Device, DeviceType, Result, bail, ensure};
use crate::dispatch::ToOptions;
use crate::signature::{FromValue, Rest, family};
use crate::tensor::Tensor;
use crate::value::{Arguments, Object, ObjectType, Value};

#[derive(Clone, Copy, PartialEq)]
struct TensorType(DType, DeviceType);

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.0.name() {
            "bool" => "Bool",
            "uint8" => "Byte",
            "int8" => "Char",
            "int16" => "Short",
            "int32" => "Int",
            "int64" => "Long",
            "float16" => "Half",
            "bfloat16" => "BFloat16",
            "float32" => "Float",
            "float64" => "Double",
            "complex64" => "ComplexFloat",
            "complex128" => "ComplexDouble",
            other => other,
        };
        if self.1 == DeviceType::Cpu {
            write!(f, "torch.{kind}Tensor")
        } else {
            write!(f, "torch.{}.{kind}Tensor", self.1)
        }
    }
}

impl TensorType {
    fn of(tensor: &Tensor) -> Self {
        Self(tensor.dtype(), tensor.device().device_type())
    }

    /// Converts a tensor, which stays on its card if this is a type of cards.
    fn convert(self, tensor: &Tensor) -> Result<Tensor> {
        let moved = (Self::of(tensor).1 != self.1).then(|| Device::new(self.1));
        tensor.to(ToOptions::from(self.0).device(moved))
    }
}

/// Ints and a `Size` are a shape, and anything else is data.
fn construct(given: &[Value], options: TensorOptions) -> Result<Tensor> {
    match given {
        [] => zeros(0, options),
        [Value::Size(shape)] => zeros(shape, options),
        [Value::Tensor(tensor)] => tensor.to(ToOptions::from(options.device).dtype(options.dtype)),
        [data @ (Value::List(_) | Value::Tuple(_))] => tensor_from_value(data, &options),
        sizes => match Vec::<i64>::from_value(&Value::List(sizes.to_vec()))? {
            Some(sizes) => zeros(sizes, options),
            None => bail!(Argument, "give sizes or a list of values; for a single number, use torch.tensor"),
        },
    }
}

impl ObjectType for TensorType {
    fn type_name(&self) -> &'static str {
        "tensortype"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<class '{self}'>")
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, _: &Object, arguments: Arguments<'_>) -> Result<Value> {
        ensure!(arguments.keywords.is_empty(), Argument, "{self} takes no keywords; torch.tensor does");
        construct(arguments.positional, TensorOptions::from(Device::new(self.1)).dtype(self.0)).map(Value::from)
    }
}

impl FromValue for TensorType {
    fn expected() -> String {
        "a type such as torch.LongTensor, or its name".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let all = || DType::ALL.iter().flat_map(|&dtype| DeviceType::ALL.map(|place| Self(dtype, place)));
        Ok(match value {
            Value::Object(object) => object.downcast_ref().copied(),
            Value::Str(name) => all().find(|kind| kind.to_string() == *name),
            _ => None,
        })
    }
}

/// The same object each time, so that it equals itself.
fn on_cpu(dtype: DType) -> Option<Object> {
    static TYPES: std::sync::LazyLock<Vec<Object>> = std::sync::LazyLock::new(|| {
        DType::ALL.iter().map(|&dtype| Object::new(TensorType(dtype, DeviceType::Cpu))).collect()
    });
    TYPES.get(DType::ALL.iter().position(|&known| known == dtype)?).cloned()
}

macro_rules! tensor_types {
    ($($name:ident: $dtype:ident,)+) => {
        family! {
            $(
                /// Makes a CPU tensor of this dtype from a list, or zeros from sizes. `type` and `isinstance` take it too.
                #[doc = concat!(">>> torch.", stringify!($name), "([1, 0])")]
                [torch] get $name() => on_cpu(DType::$dtype);
            )+
            /// `torch.Tensor(...)`: a CPU tensor of the default dtype from a list, or zeros from sizes.
            /// >>> torch.Tensor(2, 3)
            [Tensor] fn __new__(given: Rest = []) => match &given.0[..] {
                [Value::Tensor(tensor)] => tensor.view(tensor.shape()),
                given => construct(given, DType::default().into()),
            };
            /// The name of the tensor's type, such as "torch.FloatTensor".
            /// >>> torch.ones(2).type()
            [Tensor] fn type(input: Tensor) => TensorType::of(&input).to_string();
            /// This tensor as a type such as `torch.LongTensor`, which is on the CPU.
            /// >>> torch.ones(2).type(torch.LongTensor)
            [Tensor] fn type(input: Tensor, dtype: TensorType) => dtype.convert(&input);
            /// The dtype of the type's tensors.
            /// >>> torch.LongTensor.dtype
            [tensortype] get dtype(kind: TensorType) => kind.0;
            /// Whether a value is a tensor of this type.
            /// >>> isinstance(torch.ones(2), torch.FloatTensor)
            [tensortype] fn __instancecheck__(kind: TensorType, value: Value)
                => matches!(value, Value::Tensor(tensor) if TensorType::of(&tensor) == kind);
        }
    };
}

tensor_types! {
    BoolTensor: Bool,
    ByteTensor: UInt8,
    IntTensor: Int32,
    LongTensor: Int64,
    HalfTensor: Float16,
    BFloat16Tensor: BFloat16,
    FloatTensor: Float32,
    DoubleTensor: Float64,
}
