//! Sequences that rows take and give.

use std::sync::Arc;

use mindtorch::internal::{FromValue, error, family};
use mindtorch::{Object, ObjectType, Result, Value};
use parking_lot::Mutex;

/// The one index of `object[index]`, which a row receives as a list.
pub(super) fn only<T>(indices: Vec<T>) -> Result<T> {
    let [index] = indices.try_into().map_err(|_| error!(Index, "this takes one index"))?;
    Ok(index)
}

/// A parameter that takes the items of anything that can be looped over.
pub(super) struct Items(pub Vec<Value>);

impl FromValue for Items {
    fn expected() -> String {
        "a sequence".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(match value {
            Value::Str(text) => Some(text.chars().map(|character| character.to_string().into()).collect()),
            Value::Dict(dict) => Some(dict.items().into_iter().map(|(key, _)| key.into()).collect()),
            Value::Tensor(tensor) => Some(tensor.unbind(0)?.into_iter().map(Value::from).collect()),
            Value::Object(object) => object
                .downcast_ref::<Stepper>()
                .map(|stepper| std::iter::from_fn(|| stepper.next().transpose()).collect())
                .transpose()?,
            _ => Vec::from_value(value)?,
        }
        .map(Self))
    }
}

type Step = Box<dyn FnMut() -> Result<Option<Value>> + Send>;

/// An iterator that makes its items as they are asked for.
pub(super) struct Stepper(Mutex<Step>);

impl Stepper {
    pub fn new(step: impl FnMut() -> Result<Option<Value>> + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(step)))
    }

    pub fn next(&self) -> Result<Option<Value>> {
        self.0.try_lock().ok_or_else(|| error!(Argument, "this iterator is advancing itself"))?()
    }
}

impl ObjectType for Stepper {
    fn type_name(&self) -> &'static str {
        "iterator"
    }
}

impl From<Stepper> for Value {
    fn from(stepper: Stepper) -> Self {
        Object::new(stepper).into()
    }
}

family! {
    /// The next item, or None at the end.
    /// >>> next(re.finditer("a", "banana"))
    [iterator] fn __next__(iterator: Arc<Stepper>) => iterator.next();
}
