//! Making a module a unit.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::forward::unit_of;
use super::options::ShardOptions;
use super::shards::shard_parameter;
use super::unit::{Member, Unit};
use crate::base::{Device, Result, bail, ensure, named};
use crate::distributed::world::world_for;
use crate::nn::Module;
use crate::tensor::Tensor;

/// The parameters that something in `module` holds outside every inner unit that has them. One may come twice.
///
/// So a weight that is tied across units is in each, and its gradients add up.
fn unclaimed(module: &Module) -> Vec<Tensor> {
    let mut found: Vec<Tensor> = module.own_parameters();
    for child in module.children() {
        let unit = unit_of(&child);
        let claimed: HashSet<_> = unit.iter().flat_map(|unit| &unit.members).map(|one| one.parameter.id()).collect();
        found.extend(unclaimed(&child).into_iter().filter(|parameter| !claimed.contains(&parameter.id())));
    }
    found
}

/// Splits the module's parameters over all ranks, and moves this rank's rows and the buffers to its device.
///
/// Those that an inner sharded module has stay with that one, so call it on each block and last on the model. Every rank
/// must make the same calls, before it makes an optimizer. Calling it again takes in new parameters and options.
pub fn fully_shard(module: &Module, options: &ShardOptions) -> Result<()> {
    static UNITS: AtomicUsize = AtomicUsize::new(0);
    let world = world_for("fully_shard")?;
    named("fully_shard", || {
        let (class, policy) = (module.class_name(), &options.mp_policy);
        ensure!(!matches!(class, "ModuleList" | "ModuleDict"), Argument, "a {class} is never called; shard its items");
        for dtype in [policy.param_dtype, policy.reduce_dtype, policy.output_dtype].into_iter().flatten() {
            ensure!(dtype.is_floating_point(), DType, "a policy's dtypes must be floating point, not {dtype}");
        }
        if let Some((name, _)) = module.named_parameters().iter().find(|(_, parameter)| parameter.dim() == 0) {
            bail!(Shape, "`{name}` has no dimension to be split along; give it the shape [1]");
        }
        let (mut parameters, mut seen) = (unclaimed(module), HashSet::new());
        parameters.retain(|parameter| seen.insert(parameter.id()));
        let name = format!("{class} #{}", UNITS.fetch_add(1, Relaxed));
        let shapes: Vec<String> = parameters.iter().map(|parameter| parameter.whole_shape().to_string()).collect();
        world.agreed(&format!("sharding {name}, shaped {}", shapes.join(" ")), true, |_| Ok(()))?;

        let member = |parameter: Tensor| Member::new(parameter.clone(), shard_parameter(&parameter)?);
        let members = parameters.into_iter().map(member).collect::<Result<_>>()?;
        if [module.parameters(), module.buffers()].concat().iter().all(|tensor| tensor.device() != Device::META) {
            module.to(world.device())?;
        }
        module.set_wrapper(Arc::new(Unit::new(name, world.clone(), members, options.clone())));
        Ok(())
    })
}

/// Sets whether backward averages the gradients of this sharded module, and with `recurse` of those inside it.
///
/// While it does not, each rank adds up whole gradients, which saves traffic and costs their memory. They reach the
/// parameters with the next backward pass that does.
pub fn set_requires_gradient_sync(module: &Module, requires_gradient_sync: bool, recurse: bool) -> Result<()> {
    let modules = if recurse { module.modules() } else { vec![module.clone()] };
    let units: Vec<_> = modules.iter().filter_map(unit_of).collect();
    ensure!(!units.is_empty(), Argument, "set_requires_gradient_sync: this {} is not sharded", module.class_name());
    units.iter().for_each(|unit| unit.is_synced.store(requires_gradient_sync, Relaxed));
    Ok(())
}
