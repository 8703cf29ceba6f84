//! `optimizer.state`: a mapping from parameters, which cannot be the keys of a dict, to what is kept for them.

use std::sync::Arc;

use super::Optimizer;
use crate::base::{Result, ensure};
use crate::signature::{family, setting};
use crate::tensor::Tensor;
use crate::value::{Dict, Object, ObjectType, Value};

struct OptimizerState(Optimizer);

impl OptimizerState {
    /// The parameters for which something is kept, in the groups' order.
    fn entries(&self) -> Result<Vec<(Tensor, Dict)>> {
        let entry = |parameter: Tensor| {
            let state = self.kept_for(&parameter)?;
            Some((parameter, state))
        };
        Ok(self.0.parameters()?.into_iter().filter_map(entry).collect())
    }

    fn kept_for(&self, parameter: &Tensor) -> Option<Dict> {
        Some(self.0.state_of(parameter)).filter(|state| !state.is_empty())
    }
}

impl ObjectType for OptimizerState {
    fn type_name(&self) -> &'static str {
        "OptimizerState"
    }

    fn repr(&self, _: &Object, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let entries = self.entries().unwrap_or_default().into_iter();
        let shown = entries.map(|(parameter, state)| format!("{}: {state:?}", Value::from(parameter)));
        write!(f, "{{{}}}", shown.collect::<Vec<_>>().join(", "))
    }
}

fn indexed(mut indices: Vec<Value>) -> Result<Tensor> {
    ensure!(indices.len() == 1, Index, "an optimizer's state takes one parameter as its index");
    setting("the key of an optimizer's state", indices.pop())
}

type State = Arc<OptimizerState>;

family! {
    /// What is kept for each parameter, as a mapping from the parameter to a dict.
    /// >>> let w = torch.ones(1); torch.optim.Adam([w]).state[w]
    [Optimizer] get state(optimizer: Optimizer) => Object::new(OptimizerState(optimizer));
    /// A parameter's dict itself, which is empty before its first step.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; state[w]["count"] = 1;
    [OptimizerState] fn __getitem__(state: State, items: Vec<Value>) => state.0.state_of(&indexed(items)?);
    /// Replaces a parameter's dict.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; state[w] = dict(count=1);
    [OptimizerState] fn __setitem__(state: State, items: Vec<Value>, value: Dict)
        => state.0.set_state(&indexed(items)?, value);
    /// Whether anything is kept for a parameter.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; w in state
    [OptimizerState] fn __contains__(state: State, key: Tensor) => state.kept_for(&key).is_some();
    /// For how many parameters something is kept.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; len(state)
    [OptimizerState] fn __len__(state: State) => state.entries()?.len();
    /// The parameters for which something is kept.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; state.keys()
    [OptimizerState] fn keys | __iter__(state: State)
        => state.entries()?.into_iter().map(|entry| entry.0).collect::<Vec<_>>();
    /// Their dicts.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; state.values()
    [OptimizerState] fn values(state: State) => state.entries()?.into_iter().map(|entry| entry.1).collect::<Vec<_>>();
    /// Each of them with its dict.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; state.items()
    [OptimizerState] fn items(state: State) => state.entries();
    /// A parameter's dict, or the default if nothing is kept for it.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; state.get(w)
    [OptimizerState] fn get(state: State, key: Tensor, default: Value = None)
        => state.kept_for(&key).map_or(default, Value::from);
    /// As `get`, but the parameter starts afresh.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; state.pop(w)
    [OptimizerState] fn pop(state: State, key: Tensor, default: Value = None)
        => state.kept_for(&key).inspect(|_| state.0.set_state(&key, Dict::new())).map_or(default, Value::from);
    /// Every parameter starts afresh.
    /// >>> let w = torch.ones(1); let state = torch.optim.Adam([w]).state; state.clear()
    [OptimizerState] fn clear(state: State)
        => state.0.parameters()?.iter().for_each(|parameter| state.0.set_state(parameter, Dict::new()));
}
