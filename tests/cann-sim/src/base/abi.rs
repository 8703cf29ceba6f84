//! The C types of CANN's interface, each of which knows its C name.
//!
//! Only a C caller can make the pointer wrappers, and CANN's contract makes it vouch for them. So their methods are
//! safe, and the exported functions need no `unsafe`.
#![allow(non_camel_case_types)]

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;

use super::status::{Failure, Result, code, require};

/// A type that crosses the C boundary.
pub trait CType {
    /// How a header spells the type, without `const`.
    fn c_name() -> String;

    /// How the trace shows a value. Addresses and handles would differ from run to run, and are left out.
    fn shown(&self) -> Option<String> {
        None
    }
}

macro_rules! named {
    ($($rust:ty = $c:expr $(=> $show:expr)?),*) => {
        $(impl CType for $rust {
            fn c_name() -> String {
                $c.into()
            }
            $(fn shown(&self) -> Option<String> {
                let show: fn(&Self) -> Option<String> = $show;
                show(self)
            })?
        })*
    };
}
named!(() = "void", Address = "void*", Text = "char*" => |text| Some(text.read().unwrap_or_else(|_| "null".into())));
named!(bool = "bool" => plain, f32 = "float" => plain, f64 = "double" => plain, usize = "size_t" => plain);
named!(i8 = "int8_t" => plain, i32 = "int32_t" => plain, i64 = "int64_t" => plain);
named!(u8 = "uint8_t" => plain, u32 = "uint32_t" => plain, u64 = "uint64_t" => plain);

fn plain(value: &impl std::fmt::Debug) -> Option<String> {
    Some(format!("{value:?}"))
}

macro_rules! typedefs {
    ($inner:ty: $($name:ident),*) => {
        $(#[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(pub $inner);
        // The wider ones are handles.
        named!($name = stringify!($name) => |value| plain(&value.0).filter(|_| size_of::<$inner>() == 4));)*
    };
}
typedefs!(i32: aclError, aclnnStatus, aclDataType, aclFormat, aclMemType, aclCannAttr, aclSysParamOpt, aclrtRunMode);
typedefs!(i32: aclrtMemcpyKind, aclrtMemMallocPolicy, aclrtMemAttr, aclrtStreamStatus, aclrtEventRecordedStatus);
typedefs!(i32: aclrtFloatOverflowMode, aclopEngineType, aclopCompileType, aclCompileOpt);
typedefs!(i32: aclCANNPackageName, aclrtLastErrLevel, aclDeviceInfo, aclmdlRICaptureMode, aclmdlRICaptureStatus);
typedefs!(i32: HcclResult, HcclDataType, HcclReduceOp);
typedefs!(usize: HcclComm, aclrtContext, aclrtStream, aclrtEvent, aclmdlRI);

macro_rules! opaque {
    ($($name:ident),*) => {
        $(#[derive(Clone, Copy)]
        pub enum $name {}
        named!(Handle<$name> = concat!(stringify!($name), "*"));)*
    };
}
opaque!(aclTensor, aclScalar, aclIntArray, aclFloatArray, aclBoolArray, aclTensorList, aclOpExecutor);
opaque!(aclScalarList, aclTensorDesc, aclDataBuffer, aclopAttr, HcclCommConfig);

/// A pointer to one of CANN's opaque structs. Here it is a serial number, so that a stale one is recognised.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle<T>(pub usize, PhantomData<T>);

impl<T> Handle<T> {
    pub fn new(id: usize) -> Self {
        Self(id, PhantomData)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct HcclRootInfo(pub [u8; 4108]);
named!(HcclRootInfo = "HcclRootInfo");

/// Six strings of fixed sizes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct aclCANNPackageVersion(pub [u8; 512]);
named!(aclCANNPackageVersion = "aclCANNPackageVersion");

/// A `void*`: a device address, or host memory.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(pub usize);

/// Host memory of a type that another argument gives.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bytes(*mut c_void);
named!(Bytes = "void*");

impl Bytes {
    pub fn read(self, count: usize) -> Result<Vec<u8>> {
        Ptr(self.0.cast::<u8>()).read(count)
    }
}

/// A pointer to an array, or to a place for a result.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Ptr<T>(*mut T);

impl<T: CType> CType for Ptr<T> {
    fn c_name() -> String {
        T::c_name() + "*"
    }
}

impl<T: Copy> Ptr<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn read(self, count: usize) -> Result<Vec<T>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        // SAFETY: the C caller passed this pointer together with the count.
        Ok(unsafe { std::slice::from_raw_parts(non_null(self.0)?, count) }.to_vec())
    }

    pub fn write(self, value: T) -> Result<()> {
        // SAFETY: the C caller passed this pointer as the place for one value.
        unsafe { non_null(self.0)?.write(value) };
        Ok(())
    }
}

/// A C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub const NULL: Self = Self(std::ptr::null());

    /// For a result: the string must live as long as the function's document promises.
    pub fn lend(text: &CStr) -> Self {
        Self(text.as_ptr())
    }

    pub fn read(self) -> Result<String> {
        // SAFETY: the C caller passed a string that ends in NUL.
        Ok(unsafe { CStr::from_ptr(non_null(self.0.cast_mut())?) }.to_string_lossy().into_owned())
    }
}

/// Room for a C string, of a size that another argument gives.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct TextRoom(*mut c_char);
named!(TextRoom = "char*");

impl TextRoom {
    pub fn write(self, text: &str, room: usize) -> Result<()> {
        require!(text.len() < room, BAD_PARAMETER, "{room} bytes do not hold the value");
        let ended = [text.as_bytes(), &[0]].concat();
        // SAFETY: the C caller passed this pointer together with the room, which is enough.
        unsafe { non_null(self.0)?.copy_from_nonoverlapping(ended.as_ptr().cast(), ended.len()) };
        Ok(())
    }
}

impl Ptr<Ptr<i64>> {
    /// Hands over an array that the caller frees with `delete[]`. That and Rust both allocate with `malloc`.
    pub fn give(self, values: &[i64]) -> Result<()> {
        // With one element more, it is a real allocation even if there are no values.
        self.write(Ptr([values, &[0]].concat().leak().as_mut_ptr()))
    }
}

fn non_null<T>(pointer: *mut T) -> Result<*mut T> {
    if pointer.is_null() { Err(Failure::new(code::BAD_PARAMETER, "a pointer argument is null")) } else { Ok(pointer) }
}

/// A return type, and how it tells of failure.
pub trait Outcome: CType {
    type Success;
    const CAN_FAIL: bool = true;
    fn new(result: Result<Self::Success, i32>) -> Self;
}

macro_rules! outcomes {
    ($($type:ty, $success:ty, $can_fail:expr, $convert:expr;)*) => {
        $(impl Outcome for $type {
            type Success = $success;
            const CAN_FAIL: bool = $can_fail;
            fn new(result: Result<$success, i32>) -> Self {
                $convert(result)
            }
        })*
    };
}
outcomes! {
    aclError, (), true, |result: Result<_, _>| Self(result.err().unwrap_or(0));
    aclnnStatus, (), true, |result: Result<_, _>| Self(result.err().unwrap_or(0));
    HcclResult, (), true, |result: Result<_, _>| Self(result.err().unwrap_or(0));
    Text, Text, true, |result: Result<_, _>| result.unwrap_or(Text::NULL);
    usize, usize, false, Result::unwrap_or_default;
    (), (), false, Result::unwrap_or_default;
}

impl<T> Outcome for Handle<T>
where
    Self: CType,
{
    type Success = usize;
    fn new(result: Result<usize, i32>) -> Self {
        Handle::new(result.unwrap_or(0))
    }
}

/// The part of CANN that a function belongs to, which decides its library.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Runtime,
    Descriptions,
    Executor,
    Compiler,
    OpBase,
    Math,
    Nn,
    Cv,
    Transformer,
    Collectives,
}

/// One exported function.
pub struct Export {
    pub name: &'static str,
    pub part: Part,
    pub result: fn() -> String,
    pub parameters: &'static [fn() -> String],
}

impl Export {
    /// Describes a function of four parameters, as every second phase is.
    pub const fn of_second_phase<A: CType, B: CType, C: CType, D: CType, R: CType>(
        name: &'static str,
        part: Part,
        _: extern "C" fn(A, B, C, D) -> R,
    ) -> Self {
        Self { name, part, result: R::c_name, parameters: &[A::c_name, B::c_name, C::c_name, D::c_name] }
    }
}

/// A function's C prototype.
#[derive(Debug)]
pub struct Prototype {
    /// The symbol.
    pub name: &'static str,
    /// The library that has it in the 8.x layout.
    pub library: &'static str,
    /// The return type.
    pub result: String,
    /// The parameter types.
    pub parameters: Vec<String>,
}
