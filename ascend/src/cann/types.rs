//! CANN's C types. Each knows how C spells it, so a binding's prototype is derived from its Rust type.

use std::ffi::{CStr, c_void};

use mindtorch::DType;

/// A Rust type with the layout of a C type.
pub(crate) trait CType: Copy {
    fn spelling() -> String;
}

/// What a C pointer may point at.
pub(crate) trait Pointee {
    fn name() -> String;
}

impl<T: CType> Pointee for T {
    fn name() -> String {
        T::spelling()
    }
}

impl<T: Pointee> CType for *mut T {
    fn spelling() -> String {
        format!("{}*", T::name())
    }
}

impl<T: Pointee> CType for *const T {
    fn spelling() -> String {
        let target = T::name();
        if target.ends_with('*') { format!("{target} const*") } else { format!("const {target}*") }
    }
}

impl Pointee for c_void {
    fn name() -> String {
        "void".into()
    }
}

macro_rules! spelt {
    ($($rust:ty = $c:literal),* $(,)?) => {$(
        impl CType for $rust {
            fn spelling() -> String {
                $c.into()
            }
        }
    )*};
}

spelt!(() = "void", bool = "bool", f32 = "float", f64 = "double", usize = "size_t");
spelt!(i8 = "int8_t", u8 = "uint8_t", i32 = "int", u32 = "uint32_t", i64 = "int64_t", u64 = "uint64_t");

/// Enums and typedefs, as wrappers that cannot be mixed up.
macro_rules! wrappers {
    ($($name:ident($inner:ty) = $c:literal { $($constant:ident = $value:expr),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub(crate) struct $name(pub $inner);

        impl $name {
            $(pub const $constant: Self = Self($value);)*
        }

        spelt!($name = $c);
    )*};
}

wrappers! {
    Char(u8) = "char" {}
    Status(i32) = "aclError" { SUCCESS = 0 }
    Context(*mut c_void) = "aclrtContext" { NULL = std::ptr::null_mut() }
    Stream(*mut c_void) = "aclrtStream" { NULL = std::ptr::null_mut() }
    RawEvent(*mut c_void) = "aclrtEvent" { NULL = std::ptr::null_mut() }
    RawModel(*mut c_void) = "aclmdlRI" { NULL = std::ptr::null_mut() }
    CaptureMode(i32) = "aclmdlRICaptureMode" { RELAXED = 2 }
    StreamStatus(i32) = "aclrtStreamStatus" { COMPLETE = 0, NOT_READY = 1 }
    DataType(i32) = "aclDataType" {
        UNDEFINED = -1, FLOAT = 0, FLOAT16 = 1, INT8 = 2, INT32 = 3, UINT8 = 4, INT16 = 6, INT64 = 9, DOUBLE = 11,
        BOOL = 12, BF16 = 27
    }
    Format(i32) = "aclFormat" { NCHW = 0, ND = 2, NCDHW = 30, NCL = 47 }
    CopyKind(i32) = "aclrtMemcpyKind" { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 }
    MallocPolicy(i32) = "aclrtMemMallocPolicy" { HUGE_FIRST = 0 }
    MemoryKind(i32) = "aclrtMemAttr" { DDR = 0, HBM = 1 }
    DeviceInfo(i32) = "aclDeviceInfo" { CUBE_CORES = 0, VECTOR_CORES = 1, L2_SIZE = 2 }
    EventStatus(i32) = "aclrtEventRecordedStatus" { NOT_READY = 0, COMPLETE = 1 }
    EngineType(i32) = "aclopEngineType" { SYSTEM = 0 }
    CompileType(i32) = "aclopCompileType" { SYSTEM = 0 }
    CompileOption(i32) = "aclCompileOpt" { PRECISION_MODE = 0 }
    HcclResult(i32) = "HcclResult" {}
    Comm(*mut c_void) = "HcclComm" { NULL = std::ptr::null_mut() }
    HcclDataType(i32) = "HcclDataType" { INT8 = 0, INT32 = 2, FP16 = 3, FP32 = 4, INT64 = 5, BFP16 = 11 }
    HcclReduceOp(i32) = "HcclReduceOp" { SUM = 0, PROD = 1, MAX = 2, MIN = 3 }
}

/// What rank 0 tells the others so that HCCL can connect them.
#[repr(C)]
pub(crate) struct RootInfo(pub [u8; 4108]);

impl Default for RootInfo {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Pointee for RootInfo {
    fn name() -> String {
        "HcclRootInfo".into()
    }
}

impl DataType {
    pub fn of(dtype: DType) -> Self {
        match dtype {
            DType::Bool => Self::BOOL,
            DType::UInt8 => Self::UINT8,
            DType::Int8 => Self::INT8,
            DType::Int16 => Self::INT16,
            DType::Int32 => Self::INT32,
            DType::Int64 => Self::INT64,
            DType::Float16 => Self::FLOAT16,
            DType::BFloat16 => Self::BF16,
            DType::Float32 => Self::FLOAT,
            DType::Float64 => Self::DOUBLE,
            _ => Self::UNDEFINED,
        }
    }
}

impl Format {
    /// What the vendor's own client passes. Convolution and pooling refuse plain `ND`.
    pub fn of_rank(rank: u64) -> Self {
        match rank {
            3 => Self::NCL,
            4 => Self::NCHW,
            5 => Self::NCDHW,
            _ => Self::ND,
        }
    }
}

/// Handles and device addresses, which the host passes on and never dereferences.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shared<T>(pub T);

macro_rules! shareable {
    ($($handle:ty),*) => {$(
        // SAFETY: CANN lets any thread use these once it has bound their context, which `Card::bind` does.
        unsafe impl Send for Shared<$handle> {}
        // SAFETY: as above; the value itself is an immutable word.
        unsafe impl Sync for Shared<$handle> {}
    )*};
}

shareable!(Comm, Context, Stream, RawEvent, RawModel, *mut c_void);

macro_rules! opaque {
    ($($name:ident = $c:literal),* $(,)?) => {$(
        #[repr(C)]
        pub(crate) struct $name([u8; 0]);

        impl Pointee for $name {
            fn name() -> String {
                $c.into()
            }
        }
    )*};
}

opaque! {
    AclTensor = "aclTensor",
    AclScalar = "aclScalar",
    AclIntArray = "aclIntArray",
    AclBoolArray = "aclBoolArray",
    AclTensorList = "aclTensorList",
    Executor = "aclOpExecutor",
    TensorDesc = "aclTensorDesc",
    DataBuffer = "aclDataBuffer",
    OpAttributes = "aclopAttr",
}

pub(crate) fn c_text(text: &CStr) -> *const Char {
    text.as_ptr().cast()
}

/// Copies a C string; null reads as empty.
///
/// # Safety
/// `text` is null or ends in a zero byte.
pub(crate) unsafe fn copy_text(text: *const Char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().trim().to_owned()
}
