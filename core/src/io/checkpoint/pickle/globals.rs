//! What the names in a pickle stand for.

use std::fmt;

use crate::io::checkpoint::elements::Stored;

#[derive(Debug)]
pub(in crate::io::checkpoint) struct Name {
    pub(super) module: String,
    pub(super) name: String,
    pub(super) meaning: Global,
    /// Whether `weights_only` lets it through.
    pub(super) is_for_weights: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Global {
    /// A dict, which may start from its argument.
    Mapping,
    DefaultDict,
    /// An object that is nothing but its attributes.
    Namespace,
    /// A set or a queue, which may start from its argument.
    Collection,
    Bytes,
    ByteArray,
    Complex,
    Path,
    Size,
    Device,
    DType(&'static Stored),
    /// A storage class, with its type of element.
    Storage(&'static Stored),
    /// A storage of bytes, or of elements of so many bytes that no dtype matches.
    RawStorage(usize),
    Rebuild(Rebuild),
    NumPy(NumPy),
    /// `copyreg._reconstructor`
    Reconstructor,
    /// Anything that stays a placeholder.
    Other,
}

/// The ways in which PyTorch describes a tensor, by their leading arguments.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rebuild {
    /// `(storage, offset, size, stride, requires_grad, hooks, flags)`
    View,
    /// `(storage, offset, size, stride, requires_grad, hooks, dtype, flags)`
    ViewOfBytes,
    /// `(storage, offset, size, stride, requires_grad, hooks, npu_format)`
    ViewFromNpu,
    /// `(dtype, size, stride, requires_grad)`
    Meta,
    /// `(tensor, requires_grad)`
    Parameter,
    /// `(tensor or array, dtype, device, requires_grad)`
    FromHost,
    /// `(rebuild, class, arguments, attributes)`
    WithAttributes,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum NumPy {
    /// `(code, ..)`, and then the state `(version, byte order, ..)`
    DType,
    /// `(dtype, bytes)`
    Scalar,
    /// `(class, ..)`, and then the state `(version, shape, dtype, is_fortran, bytes or list)`
    Array,
    /// `(bytes, dtype, shape, order)`
    FromBuffer,
}

const RAW_STORAGES: [(&str, usize); 5] =
    [("QInt8Storage", 1), ("QUInt8Storage", 1), ("QInt32Storage", 4), ("QUInt4x2Storage", 1), ("QUInt2x4Storage", 1)];

/// How the names start of PyTorch's other dtypes and of its schemes of quantization.
const OTHER_CONSTANTS: [&str; 9] = ["complex", "bcomplex", "float", "qint", "quint", "int", "uint", "bits", "per_"];

impl Name {
    pub(super) fn new(module: String, name: String) -> Self {
        let known = for_weights(&module, &name);
        let meaning = known.unwrap_or_else(|| for_others(&module, &name));
        Self { module, name, meaning, is_for_weights: known.is_some() }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let module = if self.module == "__builtin__" { "builtins" } else { &self.module };
        write!(f, "{}.{}", module.escape_debug(), self.name.escape_debug())
    }
}

/// What PyTorch loads with `weights_only=True`.
fn for_weights(module: &str, name: &str) -> Option<Global> {
    Some(match (module, name) {
        ("collections", "OrderedDict" | "Counter") => Global::Mapping,
        ("builtins" | "__builtin__", "set" | "frozenset") => Global::Collection,
        ("builtins" | "__builtin__", "bytes") | ("_codecs", "encode") => Global::Bytes,
        ("builtins" | "__builtin__", "bytearray") => Global::ByteArray,
        ("builtins" | "__builtin__", "complex") => Global::Complex,
        ("torch", "Size") => Global::Size,
        ("torch", "device") => Global::Device,
        ("torch.storage", "UntypedStorage") => Global::RawStorage(1),
        ("torch" | "torch.cuda" | "torch_npu.npu" | "torch.sparse" | "torch.cuda.sparse", _) => in_torch(name)?,
        ("torch.nn.parameter", "Parameter") => Global::Rebuild(Rebuild::Parameter),
        ("torch._tensor", "_rebuild_from_type_v2") => Global::Rebuild(Rebuild::WithAttributes),
        ("torch_npu.utils.storage", "_rebuild_npu_tensor") => Global::Rebuild(Rebuild::ViewFromNpu),
        ("torch._utils", _) => rebuild(name.strip_prefix("_rebuild_")?).map_or(Global::Other, Global::Rebuild),
        ("torch.serialization", "_get_layout")
        | ("torch.storage", "TypedStorage")
        | ("torch_npu.npu._format", "Format")
        | ("torch.nested._internal.nested_tensor", "NestedTensor" | "_rebuild_njt")
        | ("torch._dynamo.decorators", "_DimRange") => Global::Other,
        _ => return None,
    })
}

fn in_torch(name: &str) -> Option<Global> {
    let is_other = name.ends_with("Tensor") || OTHER_CONSTANTS.iter().any(|start| name.starts_with(start));
    let raw = RAW_STORAGES.iter().find(|(class, _)| *class == name).map(|&(_, size)| Global::RawStorage(size));
    let storage = Stored::find(|stored| stored.storage == Some(name)).map(Global::Storage);
    let dtype = Stored::find(|stored| stored.torch == name).map(Global::DType);
    storage.or(raw).or(dtype).or(is_other.then_some(Global::Other))
}

fn rebuild(name: &str) -> Option<Rebuild> {
    Some(match name {
        "tensor" | "tensor_v2" => Rebuild::View,
        "tensor_v3" => Rebuild::ViewOfBytes,
        "meta_tensor_no_storage" => Rebuild::Meta,
        "parameter" | "parameter_with_state" => Rebuild::Parameter,
        "device_tensor_from_cpu_tensor" | "device_tensor_from_numpy" => Rebuild::FromHost,
        _ => return None,
    })
}

fn for_others(module: &str, name: &str) -> Global {
    match (module, name) {
        ("collections", "defaultdict") => Global::DefaultDict,
        ("collections", "deque") => Global::Collection,
        ("argparse", "Namespace") | ("types", "SimpleNamespace") => Global::Namespace,
        (_, "AttributeDict") if module.contains("lightning") => Global::Mapping,
        ("pathlib" | "pathlib._local", _) if name.ends_with("Path") => Global::Path,
        ("copyreg" | "copy_reg", "_reconstructor") => Global::Reconstructor,
        ("numpy", "dtype") => Global::NumPy(NumPy::DType),
        ("numpy.core.multiarray" | "numpy._core.multiarray", "scalar") => Global::NumPy(NumPy::Scalar),
        ("numpy.core.multiarray" | "numpy._core.multiarray", "_reconstruct") => Global::NumPy(NumPy::Array),
        ("numpy.core.numeric" | "numpy._core.numeric", "_frombuffer") => Global::NumPy(NumPy::FromBuffer),
        _ => Global::Other,
    }
}
