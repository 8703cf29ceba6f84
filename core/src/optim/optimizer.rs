//! What all optimizers share: parameter groups, per-parameter state and the step.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::UpdateRule;
use super::complex::{require_support, step_as_reals};
use super::group::{Parameters, Settings, Slot};
use crate::base::{Result, Tracer, bail, ensure, named};
use crate::dispatch::capture;
use crate::signature::{Callable, FromValue, family, setting};
use crate::tensor::{Tensor, enable_grad, no_grad};
use crate::value::{Dict, Object, ObjectType, Value};

/// Computes the loss and its gradients.
pub(super) type Objective<'a> = dyn FnMut() -> Result<Value> + 'a;

/// An optimizer's method.
pub(super) struct Algorithm {
    pub(super) name: &'static str,
    /// Refuses a group whose settings are out of range.
    pub(super) check: fn(&Settings) -> Result<()>,
    pub(super) update: Update,
}

/// How a step changes the parameters. Nothing is recorded while it runs.
pub(super) enum Update {
    /// From the gradients that a group's parameters have.
    Descent(fn(&Settings, &[Slot]) -> Result<()>),
    /// By evaluating the objective many times. It has one group and one state, and gives the first loss.
    Search(fn(&Settings, &Settings, &mut Objective<'_>) -> Result<Value>),
    /// As an [`UpdateRule`] or a script's class says.
    Open,
}

/// Gives `build` to a struct of settings that has a `step` for one slot.
macro_rules! algorithm {
    ($name:ident) => {
        impl $name {
            /// An optimizer for `parameters` with these settings.
            pub fn build(&self, parameters: impl Into<$crate::optim::Parameters>) -> Result<$crate::optim::Optimizer> {
                use $crate::optim::optimizer::{Algorithm, Optimizer, Update};
                static ALGORITHM: Algorithm = Algorithm {
                    name: stringify!($name),
                    check: |group| $name::read(group).map(drop),
                    update: Update::Descent(|group, slots| {
                        let settings = $name::read(group)?;
                        slots.iter().try_for_each(|slot| settings.step(slot))
                    }),
                };
                Optimizer::new(&ALGORITHM, parameters.into(), self.defaults())
            }
        }
    };
}

pub(super) use algorithm;

/// Updates parameters from their gradients. It is a handle: clones share everything.
#[derive(Clone)]
pub struct Optimizer(
    Arc<Cell>,
    /// The script's object, if its class extends this optimizer.
    Option<Object>,
);

struct Cell {
    algorithm: &'static Algorithm,
    rule: Option<Box<dyn UpdateRule>>,
    defaults: Dict,
    groups: Mutex<Vec<Dict>>,
    /// By the parameter's id. Holding the parameter keeps that id from being reused.
    state: Mutex<HashMap<usize, (Tensor, Dict)>>,
}

impl Optimizer {
    pub(super) fn new(algorithm: &'static Algorithm, parameters: Parameters, defaults: Dict) -> Result<Self> {
        Self::assemble(algorithm, None, parameters, defaults)
    }

    pub(super) fn assemble(
        algorithm: &'static Algorithm,
        rule: Option<Box<dyn UpdateRule>>,
        Parameters(groups): Parameters,
        defaults: Dict,
    ) -> Result<Self> {
        let cell = Cell { algorithm, rule, defaults, groups: Mutex::default(), state: Mutex::default() };
        let optimizer = Self(Arc::new(cell), None);
        named(optimizer.0.name(), || {
            groups.into_iter().try_for_each(|group| optimizer.add_param_group(&group))?;
            ensure!(!optimizer.parameters()?.is_empty(), Argument, "there are no parameters to train");
            Ok(optimizer.clone())
        })
    }

    /// Adds a dict with `params` and any settings that differ from the optimizer's.
    pub fn add_param_group(&self, settings: &Dict) -> Result<()> {
        let parameters = match settings.field("params") {
            Some(Value::Tensor(single)) => vec![single],
            other => setting::<Vec<Tensor>>("params", other)?,
        };
        let is_first = self.0.groups.lock().is_empty();
        ensure!(is_first || !self.searches(), Argument, "{} takes only one parameter group", self.0.algorithm.name);
        let mut seen: HashSet<usize> = self.parameters()?.iter().map(Tensor::id).collect();
        for parameter in &parameters {
            ensure!(parameter.is_leaf(), Argument, "only a leaf can be trained; make it after any to() or arithmetic");
            self.check_whole(parameter)?;
            if !seen.insert(parameter.id()) {
                bail!(Argument, "a parameter of shape {} is listed twice", parameter.shape());
            }
        }
        let group = Dict::from_iter([("params", parameters)]);
        for (key, value) in settings.items().into_iter().chain(self.0.defaults.items()) {
            if group.get(key.clone()).is_none() {
                group.insert(key, value);
            }
        }
        self.check(&group)?;
        self.0.groups.lock().push(group);
        Ok(())
    }

    /// Refuses a shard if the method treats a parameter as a whole.
    fn check_whole(&self, parameter: &Tensor) -> Result<()> {
        let is_fit = !matches!(self.0.algorithm.name, "Adafactor" | "LBFGS" | "Muon") || parameter.shard().is_none();
        ensure!(is_fit, Unsupported, "it needs whole parameters; train a sharded model with AdamW, SGD or their like");
        Ok(())
    }

    /// The groups themselves: a change such as `group.insert("lr", 0.01)` takes effect at the next step.
    pub fn param_groups(&self) -> Vec<Dict> {
        self.0.groups.lock().clone()
    }

    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn parameters(&self) -> Result<Vec<Tensor>> {
        let groups = self.param_groups().into_iter().map(|group| Settings(group).get::<Vec<Tensor>>("params"));
        Ok(groups.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Drops every parameter's gradient.
    pub fn zero_grad(&self) -> Result<()> {
        self.clear_grads(true)
    }

    fn clear_grads(&self, set_to_none: bool) -> Result<()> {
        Tensor::clear_grads(&self.parameters()?, set_to_none)
    }

    /// Updates every parameter that has a gradient.
    pub fn step(&self) -> Result<()> {
        match &self.1 {
            Some(extension) => extension.call_own_method("step", &[]).map(drop),
            None => self.descend(),
        }
    }

    fn descend(&self) -> Result<()> {
        let _untracked = no_grad();
        if capture::is_capturing() {
            named(self.0.name(), || {
                super::replay::admit(self, self.0.rule.is_none().then_some(self.0.algorithm.name))
            })?;
        }
        let update = |group: Settings| match (&self.0.algorithm.update, &self.0.rule) {
            (Update::Descent(update), _) => {
                let mut slots = self.slots(&group)?;
                let complex: Vec<Slot> = slots.extract_if(.., |slot| slot.parameter.is_complex()).collect();
                require_support(self.0.name(), !complex.is_empty())?;
                update(&group, &slots)?;
                complex.iter().try_for_each(|slot| step_as_reals(slot, |slot| update(&group, &[slot])))
            }
            (_, Some(rule)) => rule.update(&group, &self.slots(&group)?),
            (Update::Open, None) => bail!(Argument, "it has no `step`; define one in a class that derives from it"),
            (Update::Search(_), None) => {
                bail!(Argument, "a step needs a closure that clears the gradients, calls backward and gives the loss")
            }
        };
        named(self.0.name(), || self.param_groups().into_iter().map(Settings).try_for_each(update))
    }

    /// Takes a step with a `closure` that clears the gradients, computes them and gives the loss.
    ///
    /// [`LBFGS`](super::LBFGS) calls it many times, the others once. The result is the first loss.
    pub fn step_with(&self, mut closure: impl FnMut() -> Result<Tensor>) -> Result<Tensor> {
        self.minimize(&mut || closure().map(Value::from))?.into_tensor()
    }

    fn minimize(&self, closure: &mut Objective<'_>) -> Result<Value> {
        let mut objective = || {
            let _tracked = enable_grad();
            closure()
        };
        let Update::Search(search) = self.0.algorithm.update else {
            let loss = objective()?;
            return self.descend().map(|()| loss);
        };
        let _untracked = no_grad();
        named(self.0.algorithm.name, || {
            capture::refuse_in_capture("this optimizer's step")?;
            let (Some(group), Some(first)) = (self.param_groups().pop(), self.parameters()?.into_iter().next()) else {
                bail!(Argument, "there are no parameters to train");
            };
            require_support(self.0.name(), self.parameters()?.iter().any(Tensor::is_complex))?;
            self.check_whole(&first)?;
            search(&Settings(group), &Settings(self.state_of(&first)), &mut objective)
        })
    }

    fn slots(&self, group: &Settings) -> Result<Vec<Slot>> {
        let slot =
            |parameter: Tensor| Some(Slot { grad: parameter.grad()?, state: self.state_of(&parameter), parameter });
        let parameters = group.get::<Vec<Tensor>>("params")?;
        parameters.iter().try_for_each(|parameter| self.check_whole(parameter))?;
        Ok(parameters.into_iter().filter_map(slot).collect())
    }

    /// What the optimizer keeps for a parameter, under PyTorch's keys. It is empty before the first step.
    pub fn state_of(&self, parameter: &Tensor) -> Dict {
        self.0.state.lock().entry(parameter.id()).or_insert_with(|| (parameter.clone(), Dict::new())).1.clone()
    }

    pub(super) fn set_state(&self, parameter: &Tensor, state: Dict) {
        let previous = self.0.state.lock().insert(parameter.id(), (parameter.clone(), state));
        drop(previous);
    }

    /// Whether others than the library decide what the state holds.
    pub(super) fn is_open(&self) -> bool {
        self.1.is_some() || matches!(self.0.algorithm.update, Update::Open)
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        self.1.iter().for_each(|extension| extension.trace(tracer));
    }

    pub(super) fn defaults(&self) -> &Dict {
        &self.0.defaults
    }

    pub(super) fn searches(&self) -> bool {
        matches!(self.0.algorithm.update, Update::Search(_))
    }

    pub(super) fn check(&self, group: &Dict) -> Result<()> {
        let group = Settings(group.clone());
        self.0.rule.as_ref().map_or_else(|| (self.0.algorithm.check)(&group), |rule| rule.check(&group))
    }
}

impl Cell {
    fn name(&self) -> &'static str {
        self.rule.as_ref().map_or(self.algorithm.name, |rule| rule.name())
    }
}

impl fmt::Display for Optimizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (", self.0.name())?;
        for (position, group) in self.param_groups().iter().enumerate() {
            writeln!(f, "\nParameter Group {position}")?;
            let line = |(key, value): (crate::Key, Value)| match key.value() {
                Value::Str(name) if name != "params" => Some(format!("    {name}: {value}")),
                _ => None,
            };
            let mut lines: Vec<String> = group.items().into_iter().filter_map(line).collect();
            lines.sort();
            lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        }
        f.write_str(")")
    }
}

impl fmt::Debug for Optimizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl ObjectType for Cell {
    fn type_name(&self) -> &'static str {
        "Optimizer"
    }

    fn class_name(&self) -> &str {
        self.name()
    }

    fn repr(&self, this: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        this.downcast().map_or(Ok(()), |cell| write!(f, "{}", Optimizer(cell, None)))
    }
}

impl From<Optimizer> for Value {
    fn from(optimizer: Optimizer) -> Self {
        Self::Object(optimizer.1.unwrap_or_else(|| optimizer.0.into()))
    }
}

impl FromValue for Optimizer {
    fn expected() -> String {
        "an Optimizer".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let Value::Object(object) = value else { return Ok(None) };
        Ok(object.downcast_extended().map(|(cell, extension)| Self(cell, extension)))
    }
}

family! {
    /// Updates every parameter that has a gradient. A `closure` computes the gradients, and its loss is returned.
    /// >>> torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1).step()
    [Optimizer] fn step(optimizer: Optimizer, closure: Option<Callable> = None)
        => match closure {
            Some(Callable(closure)) => optimizer.minimize(&mut || closure.call(&[])),
            None => optimizer.descend().map(Value::from),
        };
    /// Drops every parameter's gradient, or sets it to zero.
    /// >>> torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1).zero_grad()
    [Optimizer] fn zero_grad(optimizer: Optimizer, set_to_none: bool = true) => optimizer.clear_grads(set_to_none);
    /// The parameter groups. They are dicts, and a change to one takes effect at the next step.
    /// >>> torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1).param_groups[0]["lr"]
    [Optimizer] get param_groups(optimizer: Optimizer) => {
        capture::refuse_in_capture("using an optimizer's settings, which replays would never read again,")?;
        optimizer.param_groups()
    };
    /// Replaces the parameter groups, so that an optimizer can share those of one that it wraps.
    /// >>> let (a, b) = [torch.optim.SGD([torch.ones(1)]) for _ in 0..2]; a.param_groups = b.param_groups;
    [Optimizer] set param_groups(optimizer: Optimizer, value: Vec<Dict>) => {
        let previous = std::mem::replace(&mut *optimizer.0.groups.lock(), value);
        drop(previous);
    };
    /// The settings that a group gets unless it has its own.
    /// >>> torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1).defaults
    [Optimizer] get defaults(optimizer: Optimizer) => optimizer.0.defaults.clone();
    /// Adds a dict with `params` and any settings that differ from the optimizer's.
    /// >>> let sgd = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1);
    /// >>> sgd.add_param_group(dict(params=nn.Linear(1, 1).parameters(), lr=0.5))
    [Optimizer] fn add_param_group(optimizer: Optimizer, param_group: Dict) => optimizer.add_param_group(&param_group);
}
