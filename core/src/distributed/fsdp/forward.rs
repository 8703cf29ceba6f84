//! Running a sharded module: its weights are gathered, those of the next meanwhile, and freed after.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use super::backward::{hold, now};
use super::call::{Call, Visit, is_replay};
use super::lending::{Loan, innermost};
use super::unit::Unit;
use crate::base::{DType, Result, bail, ensure, named};
use crate::nn::{Module, Wrapper};
use crate::tensor::{Tensor, is_grad_enabled, with_saved_store};
use crate::value::{Arguments, Dict, Named, Value};

/// How deeply lists and dicts of tensors may nest in arguments and results.
const MAX_NESTING: usize = 16;

pub(super) fn unit_of(module: &Module) -> Option<Arc<Unit>> {
    (module.wrapper()? as Arc<dyn Any + Send + Sync>).downcast().ok()
}

/// One call of an outermost unit.
struct Pass {
    number: u64,
    /// The units in the order in which they are thought to run, and in which they have.
    expected: Vec<Weak<Unit>>,
    order: Vec<Weak<Unit>>,
    /// The unit whose weights have been sent for ahead of its call.
    awaited: Option<Arc<Unit>>,
    latest: Option<Visit>,
    /// For each trained shard, by id, how many holders its node can have if only units have used it.
    holders: HashMap<usize, usize>,
}

thread_local! {
    static PASS: RefCell<Option<Pass>> = const { RefCell::new(None) };
}

fn holders_of(parameter: &Tensor) -> usize {
    parameter.state().history.as_ref().map_or(0, |edge| Arc::strong_count(&edge.node))
}

impl Pass {
    fn begin(root: &Unit, module: &Module, parameters: &[(String, Tensor)]) -> Result<Self> {
        let units: Vec<_> = module.modules().iter().filter_map(unit_of).collect();
        let members = units.iter().flat_map(|unit| &unit.members);
        let known: HashSet<usize> = members.map(|member| member.parameter.id()).collect();
        if let Some((name, _)) = parameters.iter().find(|(_, one)| one.requires_grad() && !known.contains(&one.id())) {
            bail!(Argument, "`{name}` is newer than the sharding; call fully_shard again on a module that has it");
        }
        let expected = root.order.lock().clone().unwrap_or_else(|| units.iter().map(Arc::downgrade).collect());
        let holders = parameters.iter().map(|(_, parameter)| (parameter.id(), holders_of(parameter))).collect();
        Ok(Self { number: now(), expected, order: Vec::new(), awaited: None, latest: None, holders })
    }

    /// Notes that a unit runs, and sends for the weights of the one that came after it last time.
    fn enter(&mut self, unit: &Arc<Unit>) -> Result<()> {
        self.awaited.take().filter(|awaited| !Arc::ptr_eq(awaited, unit)).inspect(|mistaken| mistaken.free());
        for member in &unit.members {
            self.holders.entry(member.parameter.id()).and_modify(|holders| *holders += 1);
        }
        let (position, own) = (self.order.len(), Arc::downgrade(unit));
        let is_as_expected = self.expected.get(position).is_some_and(|expected| expected.ptr_eq(&own));
        self.order.push(own);
        if let Some(next) = self.expected.get(position + 1).filter(|_| is_as_expected).and_then(Weak::upgrade)
            && next.fetch(Some(self.number))?
        {
            self.awaited = Some(next);
        }
        Ok(())
    }

    fn end(self, root: &Unit, parameters: &[(String, Tensor)]) -> Result<()> {
        self.awaited.inspect(|mistaken| mistaken.free());
        *root.order.lock() = Some(self.order);
        for (name, parameter) in parameters {
            ensure!(
                holders_of(parameter) <= self.holders[&parameter.id()],
                Argument,
                "`{name}` was used outside the sharded module that has it, where it is only this rank's rows; \
                 shard a module around both instead"
            );
        }
        Ok(())
    }
}

/// The value with each tensor changed. A dict in which none changes stays the same dict.
fn map_tensors(value: &Value, depth: usize, change: &dyn Fn(&Tensor) -> Result<Tensor>) -> Result<Option<Value>> {
    let each = |items: &mut dyn Iterator<Item = &Value>| -> Result<Option<Vec<Value>>> {
        let pairs = items.map(|item| Ok((item, map_tensors(item, depth + 1, change)?))).collect::<Result<Vec<_>>>()?;
        let is_changed = pairs.iter().any(|(_, changed)| changed.is_some());
        Ok(is_changed.then(|| pairs.into_iter().map(|(item, new)| new.unwrap_or_else(|| item.clone())).collect()))
    };
    Ok(match value {
        _ if depth > MAX_NESTING => None,
        Value::Tensor(tensor) => Some(change(tensor)?).filter(|changed| !changed.is_same(tensor)).map(Value::from),
        Value::List(items) => each(&mut items.iter())?.map(Value::List),
        Value::Tuple(items) => each(&mut items.iter())?.map(Value::Tuple),
        Value::Named(Named { type_name, fields }) => each(&mut fields.iter().map(|field| &field.1))?
            .map(|items| Named { type_name, fields: fields.iter().map(|field| field.0).zip(items).collect() }.into()),
        Value::Dict(dict) => {
            let (keys, items): (Vec<_>, Vec<_>) = dict.items().into_iter().unzip();
            each(&mut items.iter())?.map(|items| keys.into_iter().zip(items).collect::<Dict>().into())
        }
        _ => None,
    })
}

fn mapped(value: &Value, change: &dyn Fn(&Tensor) -> Result<Tensor>) -> Result<Value> {
    Ok(map_tensors(&value.clone().into_plain(), 0, change)?.unwrap_or_else(|| value.clone()))
}

fn cast(tensor: &Tensor, dtype: Option<DType>) -> Result<Tensor> {
    tensor.to_dtype(dtype.filter(|_| tensor.dtype().is_floating_point()).unwrap_or(tensor.dtype()))
}

type Inner<'a> = &'a dyn Fn(Arguments<'_>) -> Result<Value>;

impl Unit {
    fn compute(&self, loan: &Loan, arguments: Arguments<'_>, inner: Inner<'_>) -> Result<Value> {
        let policy = &self.options.mp_policy;
        let output = match policy.param_dtype.filter(|_| policy.cast_forward_inputs) {
            None => inner(arguments)?,
            dtype => {
                let converted = |value: &Value| mapped(value, &|tensor| cast(tensor, dtype));
                let positional = &arguments.positional.iter().map(converted).collect::<Result<Vec<_>>>()?;
                let keywords = arguments.keywords.iter().map(|(name, value)| Ok((name.clone(), converted(value)?)));
                inner(Arguments { positional, keywords: &keywords.collect::<Result<Vec<_>>>()? })?
            }
        };
        loan.check_untouched()?;
        if let (Some(_), Value::Object(object)) = (policy.output_dtype, output.clone().into_plain()) {
            bail!(Unsupported, "`output_dtype` cannot reach the tensors in a {}", object.class_name());
        }
        mapped(&output, &|tensor| cast(&loan.lasting(tensor), policy.output_dtype))
    }

    fn call(self: &Arc<Self>, is_root: bool, arguments: Arguments<'_>, inner: Inner<'_>) -> Result<Value> {
        let pass = PASS.with_borrow(|pass| pass.as_ref().map(|pass| pass.number)).filter(|_| !is_replay());
        let in_pass = |act: &dyn Fn(&mut Pass) -> Result<()>| {
            PASS.with_borrow_mut(|current| current.as_mut().filter(|_| pass.is_some()).map_or(Ok(()), act))
        };
        let is_held_for_backward = pass.is_none() && !self.is_sharded();
        let whole = named("fully_shard", || self.whole(pass))?;
        named("fully_shard", || in_pass(&|pass| pass.enter(self)))?;
        let call = Arc::new(Call::new(self, &whole));
        let loan = Loan::new(self, whole, call.start)?;
        let compute = || self.compute(&loan, arguments, inner);
        let output = if is_grad_enabled() { with_saved_store(call.clone(), compute) } else { compute() };
        let reshards = self.options.reshard_after_forward.unwrap_or(!is_root) || !is_grad_enabled() || output.is_err();
        match (is_held_for_backward, reshards) {
            (true, _) => {}
            (false, true) => self.free(),
            (false, false) => hold(self, call.start),
        }
        in_pass(&|pass| {
            call.end(&mut pass.latest);
            Ok(())
        })?;
        output
    }
}

impl Wrapper for Unit {
    fn around(self: Arc<Self>, module: &Module, arguments: Arguments<'_>, inner: Inner<'_>) -> Result<Value> {
        match innermost() {
            Some(unit) if Arc::ptr_eq(&unit, &self) => return inner(arguments),
            None if !is_replay() => {}
            _ => return self.call(false, arguments, inner),
        }
        let parameters = module.named_parameters();
        PASS.set(Some(named("fully_shard", || Pass::begin(&self, module, &parameters))?));
        let output = self.call(true, arguments, inner);
        let ended = named("fully_shard", || PASS.take().map_or(Ok(()), |pass| pass.end(&self, &parameters)));
        output.and_then(|output| ended.map(|()| output))
    }
}
