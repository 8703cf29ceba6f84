//! One row of the table, and how it is run.

use std::sync::LazyLock;

use super::argument::{Argument, Input};
use super::{Results, weights_like};
use crate::autograd::BackwardOptions;
use crate::base::{DType, Device, Result, Scalar, error};
use crate::signature::{Kind, call_overloads};
use crate::table::{Overloads, Table};
use crate::tensor::Tensor;
use crate::value::{Arguments, Value};

/// A call with made-up arguments.
pub struct Sample {
    pub(super) text: &'static str,
    pub(super) file: &'static str,
    pub(super) owner: &'static str,
    pub(super) name: &'static str,
    pub(super) positional: Vec<Argument>,
    pub(super) keywords: Vec<(&'static str, Argument)>,
    pub(super) quirks: &'static [Quirk],
}

/// A way in which a row rightly differs from most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    /// Its result, or whether it has one, depends on the strides of its inputs.
    ReadsStrides,
    /// It needs values that meta tensors lack.
    ReadsValues,
    /// Its result changes with its inputs, but gives them no gradient.
    StopsGradient,
    /// Its gradients are small differences of terms near 1, which in 16 bits are rounded on the way.
    CancelsRoundedTerms,
    /// It has a step that only the CPU can take, so a card needs the CPU fallback.
    RunsOnHost,
}

/// Which of an operation's two spellings is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The one that the row names.
    AsWritten,
    /// The method of that name with `_` after it.
    InPlace,
}

/// Declares `rows()`. A row is `owner.name(arguments; keyword = argument) quirks;`.
macro_rules! samples {
    ($($owner:ident.$name:ident ($($argument:expr),* $(; $($keyword:ident = $value:expr),+)?) $($quirk:ident)*;)+) => {
        pub(super) fn rows() -> Vec<$crate::samples::Sample> {
            vec![$($crate::samples::Sample {
                text: stringify!($owner.$name($($argument),* $(; $($keyword = $value),+)?)),
                file: file!(),
                owner: $crate::__family_part!(owner $owner),
                name: stringify!($name),
                positional: vec![$($argument.into()),*],
                keywords: vec![$($((stringify!($keyword), $value.into())),+)?],
                quirks: &[$($crate::samples::Quirk::$quirk),*],
            }),+]
        }
    };
}

pub(super) use samples;

impl Sample {
    /// The row as it is written, on one line.
    pub fn text(&self) -> String {
        self.text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The source file that holds the row.
    pub fn file(&self) -> &'static str {
        self.file
    }

    /// The name of the function, method or property.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether the row is marked with a quirk.
    pub fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    /// The signature rows that a form of the call goes to, if there is such a form.
    pub fn overloads(&self, form: Form) -> Option<Overloads> {
        static TABLE: LazyLock<Table> = LazyLock::new(|| Table::with(super::rows::CALLS));
        let table = &*TABLE;
        match form {
            Form::AsWritten => [Kind::Function, Kind::Getter]
                .iter()
                .find_map(|&kind| table.lookup(self.owner, self.name, kind))
                .cloned(),
            // `torch.normal` and `F.relu` have namesakes among the methods that take other arguments.
            Form::InPlace if self.owner != "Tensor" => None,
            Form::InPlace => table.lookup(self.owner, &format!("{}_", self.name), Kind::Function).cloned(),
        }
    }

    fn specs(&self) -> Vec<&Input> {
        let mut specs = Vec::new();
        self.positional.iter().for_each(|argument| argument.collect_inputs(&mut specs));
        self.keywords.iter().for_each(|(_, argument)| argument.collect_inputs(&mut specs));
        specs
    }

    /// Fresh leaves for the tensor arguments, in order. The values do not depend on the device.
    pub fn inputs(&self, device: Device, dtype: DType) -> Result<Vec<Tensor>> {
        let mut used = 0;
        let build = |spec: &Input| {
            let tensor = spec.build(used, dtype)?.to(device)?;
            used += tensor.numel();
            tensor.requires_grad_(spec.differentiable && tensor.dtype().is_inexact())
        };
        self.specs().into_iter().map(build).collect()
    }

    /// Makes the call on `operands`, which stand for [`Sample::inputs`], and flattens its result.
    ///
    /// A call that writes in place gives its destination, so that a write that went elsewhere shows.
    pub fn call(&self, form: Form, operands: &[Tensor], device: Device, dtype: DType) -> Result<Vec<Tensor>> {
        let overloads = self.overloads(form).ok_or_else(|| error!(Argument, "there is no {}", self.name))?;
        let structured = self.specs().into_iter().zip(operands).map(|(spec, operand)| spec.structured(operand));
        let operands = structured.collect::<Result<Vec<_>>>()?;
        let mut tensors = operands.iter();
        let mut to_value = |argument: &Argument| argument.to_value(&mut tensors, device, dtype);
        let positional: Vec<Value> = self.positional.iter().map(&mut to_value).collect();
        let keywords: Vec<_> = self.keywords.iter().map(|(name, value)| (name.to_string(), to_value(value))).collect();
        // Past the table's refusal of complex tensors, which Rust programs do not meet.
        let result = call_overloads(overloads.rows(), Arguments { positional: &positional, keywords: &keywords })?;
        let writes = form == Form::InPlace || self.name == "__setitem__";
        let mut outputs = Vec::new();
        flatten(if writes { &positional[0] } else { &result }, &mut outputs)?;
        Ok(outputs)
    }

    /// The outputs, and the gradients that they give the inputs.
    pub fn run(&self, device: Device, dtype: DType) -> Result<Results> {
        self.run_arranged(Form::AsWritten, device, dtype, Tensor::copy)
    }

    /// As [`Sample::run`], on the differentiable copy that `arrange` makes of each input.
    pub fn run_arranged(
        &self,
        form: Form,
        device: Device,
        dtype: DType,
        arrange: impl Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<Results> {
        let inputs = self.inputs(device, dtype)?;
        let outputs = self.call(form, &inputs.iter().map(arrange).collect::<Result<Vec<_>>>()?, device, dtype)?;
        for output in outputs.iter().filter(|output| output.requires_grad()) {
            output.backward_with(BackwardOptions::default().gradient(weights_like(output)?).retain_graph(true))?;
        }
        let outputs = outputs.iter().map(Tensor::detach).collect();
        let cancels = self.has(Quirk::CancelsRoundedTerms);
        Ok(Results { dtype, cancels, outputs, gradients: inputs.iter().map(Tensor::grad).collect() })
    }
}

/// Numbers become 0-dim CPU tensors.
fn flatten(value: &Value, tensors: &mut Vec<Tensor>) -> Result<()> {
    match value {
        Value::List(items) | Value::Tuple(items) => return items.iter().try_for_each(|item| flatten(item, tensors)),
        Value::Named(named) => return named.fields.iter().try_for_each(|(_, item)| flatten(item, tensors)),
        other => tensors.push(match other.as_scalar() {
            Some(number @ Scalar::Float(_)) => crate::ops::full((), number, DType::Float64)?,
            Some(number) => crate::ops::full((), number, ())?,
            None => match other.as_complex() {
                Some(number) => Tensor::from_complex(&[number], ())?,
                None => other.clone().into_tensor()?,
            },
        }),
    }
    Ok(())
}
