//! The result of a model.

use std::fmt;
use std::sync::Arc;

use mindtorch::internal::FromValue;
use mindtorch::{Object, ObjectType, Result, Tensor, Value};

use super::Cache;

/// What a model gives. Which parts are there depends on its head and on its arguments.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ModelOutput {
    /// If there were labels.
    pub loss: Option<Tensor>,
    /// From a model with a head.
    pub logits: Option<Tensor>,
    /// From a model without a head.
    pub last_hidden_state: Option<Tensor>,
    /// The first token after the pooler, from a model without a head that has one.
    pub pooler_output: Option<Tensor>,
    /// If one was given or asked for.
    pub cache: Option<Cache>,
    /// If they were asked for.
    pub hidden_states: Option<Vec<Tensor>>,
}

impl ModelOutput {
    /// The parts that are there, in transformers' order.
    pub(crate) fn parts(&self) -> Vec<(&'static str, Value)> {
        let Self { loss, logits, last_hidden_state, pooler_output, cache, hidden_states } = self.clone();
        let all: [(_, Value); 6] = [
            ("loss", loss.into()),
            ("logits", logits.into()),
            ("last_hidden_state", last_hidden_state.into()),
            ("pooler_output", pooler_output.into()),
            ("cache", cache.into()),
            ("hidden_states", hidden_states.into()),
        ];
        all.into_iter().filter(|(_, part)| !matches!(part, Value::None)).collect()
    }

    /// The result of a head on top of this one.
    pub(crate) fn with_head(self, logits: Tensor, loss: Option<Tensor>) -> Value {
        Self { loss, logits: Some(logits), last_hidden_state: None, pooler_output: None, ..self }.into()
    }
}

impl ObjectType for ModelOutput {
    fn type_name(&self) -> &'static str {
        "ModelOutput"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.parts().iter().map(|(name, part)| format!("{name}={part}")).collect();
        write!(f, "ModelOutput({})", parts.join(", "))
    }
}

impl From<ModelOutput> for Value {
    fn from(output: ModelOutput) -> Self {
        Object::new(output).into()
    }
}

impl FromValue for ModelOutput {
    fn expected() -> String {
        "a ModelOutput".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Arc::<Self>::from_value(value)?.map(Arc::unwrap_or_clone))
    }
}
