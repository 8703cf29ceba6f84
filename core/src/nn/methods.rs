//! The rows that every module has.

use super::layers::reset;
use super::{IncompatibleKeys, Module, subclass};
use crate::base::{DType, Device, Result, error};
use crate::dispatch::ToOptions;
use crate::ops::accelerator::require_npu;
use crate::ops::target_of;
use crate::signature::{Callable, family};
use crate::tensor::Tensor;
use crate::value::{Dict, Named, Object, Value};

fn tensors(module: &Module, parameters: bool, recurse: bool) -> Vec<Tensor> {
    module.named_tensors(parameters, recurse).into_iter().map(|(_, tensor)| tensor).collect()
}

fn prefixed<T>(prefix: &str, named: Vec<(String, T)>) -> Vec<(String, T)> {
    let with_prefix = |name: String| if name.is_empty() { prefix.to_owned() } else { super::tree::join(prefix, &name) };
    named.into_iter().map(|(name, item)| (with_prefix(name), item)).collect()
}

fn converted(module: Module, options: impl Into<ToOptions>) -> Result<Module> {
    module.to(options).cloned()
}

fn attribute(module: &Module, name: &str) -> Result<Value> {
    let method = || (name == "reset_parameters").then(|| reset::method(module))?.map(Value::from);
    let found = module.stored_or_computed(name)?.or_else(method);
    // How a pretrained model has methods that other modules lack.
    if let (None, Some(Value::Object(fallback))) = (&found, module.attribute("__getattr__")) {
        return fallback.call(&[module.into(), name.into()]);
    }
    found.ok_or_else(|| {
        let names = module.attribute_names();
        let near = names.iter().find(|known| strsim::damerau_levenshtein(known, name) <= name.len().div_ceil(3));
        let hint = near.map(|near| format!(" (did you mean `{near}`?)")).unwrap_or_default();
        error!(Argument, "{} has no attribute `{name}`{hint}", module.class_name())
    })
}

impl From<IncompatibleKeys> for Value {
    fn from(IncompatibleKeys { missing_keys, unexpected_keys }: IncompatibleKeys) -> Self {
        let fields = vec![("missing_keys", missing_keys.into()), ("unexpected_keys", unexpected_keys.into())];
        Named { type_name: "IncompatibleKeys", fields }.into()
    }
}

family! {
    /// A parameter, buffer, child or plain value, by name; or `reset_parameters`, if the layer has it in PyTorch.
    /// >>> nn.Linear(2, 1).weight.shape
    [Module] fn __getattr__(module: Module, name: String) => attribute(&module, &name);
    /// Sets an attribute. Parameters and modules are registered.
    /// >>> let layer = nn.Linear(2, 1); layer.bias = None;
    [Module] fn __setattr__(module: Module, name: String, value: Value) => module.set_attribute(&name, value);
    /// The module's computation, without its hooks. Calling the module itself is the usual way.
    /// >>> nn.ReLU().forward(torch.tensor([-1.0, 1.0]))
    [Module] get forward(module: Module) => Object::function(move |arguments| module.class_forward(arguments));

    /// Every parameter, for an optimizer.
    /// >>> len(nn.Linear(2, 1).parameters())
    [Module] fn parameters(module: Module, recurse: bool = true) => tensors(&module, true, recurse);
    /// Every parameter with its dotted name.
    /// >>> for name, p in nn.Linear(2, 1).named_parameters() { print(name, p.shape); }
    [Module] fn named_parameters(module: Module, prefix: String = "", recurse: bool = true)
        => prefixed(&prefix, module.named_tensors(true, recurse));
    /// Every buffer.
    /// >>> nn.Linear(2, 1).buffers()
    [Module] fn buffers(module: Module, recurse: bool = true) => tensors(&module, false, recurse);
    /// Every buffer with its dotted name.
    /// >>> nn.Linear(2, 1).named_buffers()
    [Module] fn named_buffers(module: Module, prefix: String = "", recurse: bool = true)
        => prefixed(&prefix, module.named_tensors(false, recurse));
    /// The direct children.
    /// >>> nn.Sequential(nn.ReLU()).children()
    [Module] fn children(module: Module) => module.children();
    /// The direct children with their names.
    /// >>> nn.Sequential(nn.ReLU()).named_children()
    [Module] fn named_children(module: Module) => module.named_children();
    /// This module and all inside it.
    /// >>> len(nn.Sequential(nn.ReLU()).modules())
    [Module] fn modules(module: Module) => module.modules();
    /// This module and all inside it, with dotted paths.
    /// >>> nn.Sequential(nn.ReLU()).named_modules()[1]
    [Module] fn named_modules(module: Module; prefix: String = "") => prefixed(&prefix, module.named_modules());
    /// Calls a function on every module inside this one, children first, then on this one, and returns it.
    /// >>> nn.Sequential(nn.ReLU()).apply(|m| print(type(m)))
    [Module] fn apply(module: Module, r#fn: Callable)
        => module.apply(|inner| r#fn.0.call(&[inner.into()]).map(drop)).cloned();
    /// The module at a dotted path.
    /// >>> nn.Sequential(nn.Sequential(nn.ReLU())).get_submodule("0.0")
    [Module] fn get_submodule(module: Module, target: String) => module.get_submodule(&target);
    /// The parameter or buffer with a dotted name.
    /// >>> nn.Sequential(nn.Linear(2, 1)).get_parameter("0.bias")
    [Module] fn get_parameter | get_buffer(module: Module, target: String) => {
        let (path, name) = target.rsplit_once('.').unwrap_or(("", &target));
        module.get_submodule(path)?.tensor(name)
    };

    /// Registers a child.
    /// >>> nn.Sequential().add_module("gate", nn.ReLU())
    [Module] fn add_module | register_module(parent: Module, name: String, module: Module)
        => parent.add_module(&name, module);
    /// Registers a parameter, or reserves its name with None.
    /// >>> nn.ReLU().register_parameter("scale", nn.Parameter(torch.ones(1)))
    [Module] fn register_parameter(module: Module, name: String, param: Option<Tensor>)
        => module.register_parameter(&name, param);
    /// Registers a tensor that moves with the module but is not trained.
    /// >>> nn.ReLU().register_buffer("count", torch.zeros(1))
    [Module] fn register_buffer(module: Module, name: String, tensor: Option<Tensor>, persistent: bool = true)
        => module.register_buffer(&name, tensor, persistent);

    /// Whether the module is in training mode.
    /// >>> nn.ReLU().training
    [Module] get training(module: Module) => module.training();
    /// Sets this module and all inside it to training mode, and returns it.
    /// >>> nn.ReLU().train(False).training
    [Module] fn train(module: Module, mode: bool = true) => subclass::train(&module, mode).map(|()| module.clone());
    /// Sets this module and all inside it to evaluation mode, and returns it.
    /// >>> nn.ReLU().eval().training
    [Module] fn eval(module: Module) => subclass::eval(&module).map(|()| module.clone());
    /// Freezes or unfreezes every parameter.
    /// >>> nn.Linear(2, 1).requires_grad_(False).weight.requires_grad
    [Module] fn requires_grad_(module: Module, requires_grad: bool = true)
        => module.requires_grad_(requires_grad).cloned();
    /// Drops every parameter's gradient, or sets it to zero.
    /// >>> nn.Linear(2, 1).zero_grad()
    [Module] fn zero_grad(module: Module, set_to_none: bool = true)
        => crate::Tensor::clear_grads(&module.parameters(), set_to_none);

    /// Moves the parameters and buffers, converts the floating-point ones, and returns the module.
    /// >>> nn.Linear(2, 1).to("meta").weight
    [Module] fn to(module: Module, device: Value = None, dtype: Option<DType> = None, non_blocking: bool = false)
        => converted(module, target_of(&device, dtype, non_blocking)?);
    /// Gives the parameters and buffers zeroed memory on a device, without their values, and returns the module.
    /// >>> nn.Linear(2, 1, device="meta").to_empty(device="cpu").weight
    [Module] fn to_empty(module: Module; device: Option<Device>, recurse: bool = true)
        => module.to_empty(device, recurse).cloned();
    /// Moves the module to the CPU.
    /// >>> nn.Linear(2, 1).cpu()
    [Module] fn cpu(module: Module) => converted(module, Device::CPU);
    /// Moves the module to a card: the current one, unless `device` names another.
    /// >>> if torch.npu.is_available() { nn.Linear(2, 1).npu() }
    [Module] fn npu(module: Module, device: Device = "npu") => converted(module, require_npu(device)?);
    /// Converts the module to float32.
    /// >>> nn.Linear(2, 1).float()
    [Module] fn float(module: Module) => converted(module, DType::Float32);
    /// Converts the module to float64.
    /// >>> nn.Linear(2, 1).double().weight.dtype
    [Module] fn double(module: Module) => converted(module, DType::Float64);
    /// Converts the module to float16.
    /// >>> nn.Linear(2, 1).half().weight.dtype
    [Module] fn half(module: Module) => converted(module, DType::Float16);
    /// Converts the module to bfloat16.
    /// >>> nn.Linear(2, 1).bfloat16().weight.dtype
    [Module] fn bfloat16(module: Module) => converted(module, DType::BFloat16);

    /// The parameters and persistent buffers by dotted name. They share the module's memory.
    /// >>> nn.Linear(2, 1).state_dict().keys()
    [Module] fn state_dict(module: Module) => module.state_dict();
    /// Copies in the tensors of a state dict. If they do not fit, nothing changes.
    /// >>> nn.Linear(2, 1).load_state_dict(nn.Linear(2, 1).state_dict())
    [Module] fn load_state_dict(module: Module, state_dict: Dict, strict: bool = true, assign: bool = false)
        => if assign { module.assign_state_dict(&state_dict, strict) } else { module.load_state_dict(&state_dict, strict) };
}
