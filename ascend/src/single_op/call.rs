//! One call of the single-op interface: from a loaded model, or compiled on demand.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::Once;

use mindtorch::DType;
use mindtorch::internal::warn_once;

use super::models;
use crate::cann::function::Binding;
use crate::cann::sys;
use crate::cann::types::{
    CompileOption, CompileType, DataBuffer, DataType, EngineType, Format, OpAttributes, Stream, TensorDesc, c_text,
};
use crate::codes;
use crate::error::{Error, Result};
use crate::launch::{Launcher, View};

/// The compilers' default may lower float32 to float16, and for matrix products so does the mode for older chips.
fn precision_mode(on: &Launcher) -> &'static CStr {
    if on.card.chip.float32_cube { c"must_keep_origin_dtype" } else { c"allow_fp32_to_fp16" }
}

fn configure_compiler(on: &Launcher) {
    static CONFIGURED: Once = Once::new();
    CONFIGURED.call_once(|| {
        // SAFETY: the value is a C string.
        if let Err(error) = unsafe { sys::aclSetCompileopt(CompileOption::PRECISION_MODE, c_text(precision_mode(on))) }
        {
            warn_once(format!("compiled ops may compute float32 in float16: {error}"));
        }
    });
}

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub op: &'static CStr,
    pub flags: &'static [(&'static CStr, bool)],
    /// A last input whose value is part of the model: on the card, and on the host.
    pub constant: Option<(&'a View, &'a [i64])>,
}

impl Call<'_> {
    pub fn new(op: &'static CStr) -> Self {
        Self { op, flags: &[], constant: None }
    }

    /// All views are contiguous and start their allocations.
    pub fn run(self, on: &Launcher, inputs: &[View], out: &View) -> Result<()> {
        // With no folder that works, a model may still be compiled.
        let _ = models::load(on)?;
        match self.execute(on, inputs, out) {
            Err(cause) if cause.code().is_some_and(codes::is_missing_model) => {
                if !sys::aclopCompileAndExecute::FUNCTION.is_present() {
                    return Err(self.missing_model(on, inputs, out, &cause));
                }
                configure_compiler(on);
                self.launch(on, inputs, out, Operands::compile_and_execute)
            }
            outcome => outcome,
        }
    }

    /// Runs a loaded model, and never compiles.
    pub fn execute(self, on: &Launcher, inputs: &[View], out: &View) -> Result<()> {
        self.launch(on, inputs, out, Operands::execute)
    }

    fn launch(
        self,
        on: &Launcher,
        inputs: &[View],
        out: &View,
        how: fn(&mut Operands, &CStr, Stream) -> Result<()>,
    ) -> Result<()> {
        on.card.refuse_in_capture("an op of the single-op engine")?;
        let queue = on.card.queue()?;
        let mut operands = Operands { descriptions: Vec::new(), buffers: Vec::new(), attributes: null_mut() };
        for input in inputs {
            operands.push(input)?;
        }
        if let Some((view, values)) = self.constant {
            let description = operands.push(view)?;
            // SAFETY: the description is alive, and CANN only copies the values.
            unsafe { sys::aclSetTensorConst(description, values.as_ptr().cast_mut().cast(), size_of_val(values)) }?;
        }
        operands.push(out)?;
        // SAFETY: the function takes nothing.
        operands.attributes = unsafe { sys::aclopCreateAttr() }?;
        for &(name, value) in self.flags {
            // SAFETY: the attributes are alive, and the name is a C string.
            unsafe { sys::aclopSetAttrBool(operands.attributes, c_text(name), value.into()) }?;
        }
        how(&mut operands, self.op, queue.stream)?;
        queue.launched()
    }

    /// Spells out the model as the description file that `atc` builds it from.
    fn missing_model(self, on: &Launcher, inputs: &[View], out: &View, cause: &Error) -> Error {
        let tensor = |view: &View, more: &str| {
            let dtype = if view.dtype == DType::Float64 { "double" } else { view.dtype.name() };
            format!(r#"{{"format": "ND", "shape": {:?}, "type": "{dtype}"{more}}}"#, dims(view))
        };
        let constant = |(view, values)| tensor(view, &format!(r#", "is_const": true, "const_value": {values:?}"#));
        let inputs: Vec<_> = inputs.iter().map(|view| tensor(view, "")).chain(self.constant.map(constant)).collect();
        let flag = |(name, value): &(&CStr, bool)| format!(r#"{{"name": {name:?}, "type": "bool", "value": {value}}}"#);
        let flags: Vec<_> = self.flags.iter().map(flag).collect();
        let op = self.op.to_string_lossy();
        Error::MissingModel(format!(
            "there is no op model for this {op}, and the toolkit has no aclopCompileAndExecute to build one ({cause}). \
             Put this in ops.json:\n  \
             [{{\"op\": \"{op}\", \"input_desc\": [{}], \"output_desc\": [{}], \"attr\": [{}]}}]\n\
             then run `atc --singleop=ops.json --output=acl_engine --soc_version={} --precision_mode={}`, and keep \
             acl_engine in the working folder or name it in MINDTORCH_NPU_MODEL_DIR",
            inputs.join(", "),
            tensor(out, ""),
            flags.join(", "),
            on.card.name.split(',').next().unwrap_or_default(),
            precision_mode(on).to_string_lossy(),
        ))
    }
}

/// A 0-dim tensor counts as one element in one dimension, so that one model serves both.
fn dims(view: &View) -> Vec<i64> {
    if view.rank() == 0 { vec![1] } else { view.shape().iter().map(|&size| size as i64).collect() }
}

/// The inputs, then the one output.
struct Operands {
    descriptions: Vec<*mut TensorDesc>,
    buffers: Vec<*mut DataBuffer>,
    attributes: *mut OpAttributes,
}

impl Operands {
    fn push(&mut self, view: &View) -> Result<*mut TensorDesc> {
        let (dims, dtype, (base, _)) = (dims(view), DataType::of(view.dtype), view.allocation()?);
        // SAFETY: the dimensions are copied.
        let description = unsafe { sys::aclCreateTensorDesc(dtype, dims.len() as i32, dims.as_ptr(), Format::ND) }?;
        self.descriptions.push(description);
        // SAFETY: the view is that many contiguous bytes at the start of its allocation.
        self.buffers.push(unsafe { sys::aclCreateDataBuffer(base, view.numel() * view.dtype.itemsize()) }?);
        Ok(description)
    }

    fn execute(&mut self, op: &CStr, stream: Stream) -> Result<()> {
        let (inputs, descriptions, buffers) = self.arrays();
        // SAFETY: both arrays hold the inputs and then the output, all alive.
        unsafe {
            let (description, buffer) = (descriptions.add(inputs), buffers.add(inputs));
            let inputs = inputs as i32;
            sys::aclopExecuteV2(
                c_text(op),
                inputs,
                descriptions,
                buffers,
                1,
                description,
                buffer,
                self.attributes,
                stream,
            )
        }
    }

    fn compile_and_execute(&mut self, op: &CStr, stream: Stream) -> Result<()> {
        let (inputs, descriptions, buffers) = self.arrays();
        // SAFETY: as in `execute`; built-in ops have no path.
        unsafe {
            sys::aclopCompileAndExecute(
                c_text(op),
                inputs as i32,
                descriptions.cast(),
                buffers.cast(),
                1,
                descriptions.add(inputs).cast(),
                buffers.add(inputs),
                self.attributes,
                EngineType::SYSTEM,
                CompileType::SYSTEM,
                null(),
                stream,
            )
        }
    }

    fn arrays(&mut self) -> (usize, *mut *mut TensorDesc, *mut *mut DataBuffer) {
        (self.buffers.len() - 1, self.descriptions.as_mut_ptr(), self.buffers.as_mut_ptr())
    }
}

impl Drop for Operands {
    fn drop(&mut self) {
        // SAFETY: each handle is ours and is destroyed once; queued work does not need them.
        unsafe {
            self.descriptions.iter().for_each(|&description| drop(sys::aclDestroyTensorDesc(description)));
            self.buffers.iter().for_each(|&buffer| drop(sys::aclDestroyDataBuffer(buffer)));
            if !self.attributes.is_null() {
                drop(sys::aclopDestroyAttr(self.attributes));
            }
        }
    }
}
