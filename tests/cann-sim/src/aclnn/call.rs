//! The two phases of an operator call, and the checks that every operator's tensors get.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::describe::describe;
use super::descriptors::{self, FoundShape, TensorDescriptor};
use crate::base::abi::*;
use crate::base::faults::Effect;
use crate::base::number::DType;
use crate::base::settings::is_910b;
use crate::base::shape::{self, Dims};
use crate::base::status::{Result, code, require};
use crate::card::entry::enter;
use crate::card::memory::{Memory, overlap};
use crate::card::objects::Object;
use crate::card::queue::{Access, Kernel};
use crate::card::state::Sim;
use crate::card::tensor::{Tensor, format};

/// A tensor argument that has elements.
#[derive(Clone)]
struct Operand {
    view: Tensor,
    storage: Range<usize>,
    written: bool,
}

impl Operand {
    /// Kernels work in blocks of 32 bytes, and may touch one block more.
    fn padded_end(&self) -> usize {
        self.storage.end.next_multiple_of(32) + 32
    }
}

#[derive(Clone)]
pub struct Executor {
    pub operator: &'static str,
    card: usize,
    descriptors: Vec<usize>,
    operands: Vec<Operand>,
    workspace: u64,
    /// An error is one that the first phase did not notice.
    kernel: Result<Kernel>,
    pub repeatable: bool,
}

impl Object for Executor {
    const KIND: &'static str = "executor";
}

/// A first phase in progress.
pub struct Call<'a> {
    sim: &'a mut Sim,
    descriptors: Vec<usize>,
    operands: Vec<Operand>,
}

/// What the trace shows of an argument.
pub enum Shown {
    Object(usize),
    Plain(Option<String>),
}

impl Call<'_> {
    pub fn note(&mut self, name: &str, shown: impl FnOnce() -> Shown) {
        if self.sim.trace.is_on() {
            let text = match shown() {
                Shown::Object(handle) => Some(describe(&mut self.sim.objects, handle)),
                Shown::Plain(text) => text,
            };
            self.sim.trace.note(name, text);
        }
    }

    pub fn resized(&mut self, handle: usize, name: &'static str) -> Result<(Tensor, FoundShape)> {
        let (view, found) = (self.tensor(handle, name, true)?, FoundShape::default());
        self.sim.objects.get::<TensorDescriptor>(handle)?.found = (!view.is_empty()).then(|| found.clone());
        Ok((view, found))
    }

    pub fn object<T: Object>(&mut self, handle: usize, name: &str) -> Result<&T> {
        require!(handle != 0, NULL_ARGUMENT, "{name} is null");
        self.descriptors.push(handle);
        Ok(self.sim.objects.get(handle)?)
    }

    pub fn tensor(&mut self, handle: usize, name: &'static str, written: bool) -> Result<Tensor> {
        let given = self.object::<TensorDescriptor>(handle, name)?;
        require!(!given.used, misuse INVALID_ARGUMENT, "the descriptor of {name} served an earlier call");
        let (dtype, shape) = (descriptors::dtype(given.dtype)?, Dims::from_c(&given.shape, name)?);
        require!(dtype != DType::Bfloat16 || is_910b(), "{name} cannot be Bfloat16 on this chip");
        // Most documents list only ND, but the vendor's own client passes the format of the rank.
        let plain = [format::ND, format::of_rank(shape.len())].contains(&given.format);
        require!(plain, "{name} of rank {} cannot have format {}", shape.len(), given.format);
        require!(given.offset >= 0, "{name} has a negative offset");
        let strides = given.strides.as_ref().map_or(Ok(shape::dense_strides(&shape)), |s| Dims::from_c(s, name))?;
        let start = given.data + given.offset as usize * dtype.size();
        let view = Tensor { name, dtype, format: given.format, shape, strides, start };
        if view.is_empty() {
            return Ok(view);
        }
        require!(given.data.is_multiple_of(32), misuse INVALID_ARGUMENT, "{name}'s data is not aligned to 32 bytes");
        let storage = given.data..given.data + shape::count(&Dims::from_c(&given.storage, name)?) * dtype.size();
        if view.span().end > storage.end {
            require!(view.is_contiguous(), INNER_NULL, "the view {name} reaches beyond its storage dims");
            require!(false, misuse INNER_NULL, "the contiguous view {name} reaches beyond its storage dims");
        }
        let repeats = shape.iter().zip(&*strides).any(|(&size, &stride)| size > 1 && stride == 0);
        require!(!(written && repeats), misuse INVALID_ARGUMENT, "the output {name} overlaps itself");
        self.operands.push(Operand { view, storage, written });
        Ok(view)
    }
}

pub fn first_phase(
    function: &'static str,
    size: Ptr<u64>,
    executor: Ptr<Handle<aclOpExecutor>>,
    plan: &mut dyn FnMut(&mut Call) -> Result<Kernel>,
) -> aclnnStatus {
    enter(function, |sim| {
        require!(finds_kernels(), INNER_NULL, "the environment variable ASCEND_OPP_PATH is not valid");
        let card = sim.card()?;
        require!(!size.is_null() && !executor.is_null(), NULL_ARGUMENT, "workspaceSize or executor is null");
        let mut call = Call { sim, descriptors: Vec::new(), operands: Vec::new() };
        let planned = plan(&mut call);
        let tensors: Vec<Tensor> = call.operands.iter().map(|operand| operand.view).collect();
        let kernel = match crate::chips::apply(function, &tensors, planned) {
            Err(failure) if failure.code != code::INNER => return Err(failure),
            planned => planned,
        };
        let Call { descriptors, operands, .. } = call;
        check_neighbours(&operands)?;
        for &handle in &descriptors {
            if let Some(tensor) = sim.objects.find::<TensorDescriptor>(handle) {
                tensor.used = true;
            }
        }
        let (operator, workspace) = (function.trim_end_matches("GetWorkspaceSize"), workspace_size(&operands));
        size.write(workspace)?;
        let planned = Executor { operator, card, descriptors, operands, workspace, kernel, repeatable: false };
        executor.write(Handle::new(sim.objects.add(planned)))
    })
}

/// OB aclnn_engine/kernel_utils.cpp looks only at these variables, wherever the libraries were loaded from.
fn finds_kernels() -> bool {
    static FOUND: LazyLock<bool> = LazyLock::new(|| {
        let folder = |name| std::env::var_os(name).map(PathBuf::from);
        let latest = folder("ASCEND_HOME_PATH").map(|home| home.join("opp_latest"));
        [latest, folder("ASCEND_OPP_PATH")].into_iter().flatten().any(|path| path.exists())
    });
    *FOUND
}

/// As on a card, plain element-wise work needs none, and anything else needs some.
fn workspace_size(operands: &[Operand]) -> u64 {
    let strided = operands.iter().map(|operand| operand.view).filter(|view| !view.is_contiguous());
    let copies: usize = strided.map(|view| (view.span().len() + 32).next_multiple_of(512)).sum();
    let alike = operands.windows(2).all(|pair| pair[0].view.shape == pair[1].view.shape);
    (copies + if alike { 0 } else { 1024 }) as u64
}

fn check_neighbours(operands: &[Operand]) -> Result<()> {
    for (first, second) in operands.iter().flat_map(|first| operands.iter().map(move |second| (first, second))) {
        let (a, b) = (first.view, second.view);
        let crowded = (first.storage.end..first.padded_end()).contains(&second.storage.start);
        require!(!crowded, misuse INVALID_ARGUMENT, "{} starts in the padding after {}", b.name, a.name);
        // A kernel reads a contiguous tensor in place, in no fixed order; any other is copied first.
        let clash = a.is_contiguous() && b.is_contiguous() && a.span() != b.span() && overlap(&a.span(), &b.span());
        require!(!(first.written && clash), misuse INVALID_ARGUMENT, "{} partly overlaps {}", a.name, b.name);
    }
    Ok(())
}

pub fn second_phase(
    function: &'static str,
    workspace: Address,
    size: u64,
    handle: usize,
    stream: usize,
) -> aclnnStatus {
    enter(function, |sim| {
        require!(handle != 0, NULL_ARGUMENT, "the executor is null");
        // Whatever happens next, the executor is spent.
        let kept = sim.objects.get::<Executor>(handle)?;
        let executor = if kept.repeatable { kept.clone() } else { sim.objects.remove(handle)? };
        if matches!(sim.injected, Some(Effect::Code(_))) {
            return Ok(());
        }
        let (stream, card) = (sim.stream(stream)?, sim.card()?);
        let Executor { operator, workspace: needed, .. } = executor;
        require!(operator == function, misuse INVALID_ARGUMENT, "the executor is one of {operator}");
        require!(executor.card == card, misuse INVALID_ARGUMENT, "the executor was made for card {}", executor.card);
        let alive = executor.descriptors.iter().all(|&descriptor| sim.objects.has(descriptor));
        require!(alive, misuse INVALID_ARGUMENT, "a descriptor was destroyed before the second phase");
        require!(size == 0 || workspace.0 != 0, NULL_ARGUMENT, "the workspace is null");
        require!(size >= needed, misuse INVALID_ARGUMENT, "the workspace has {size} bytes of the {needed} needed");

        let scratch = workspace.0..workspace.0 + needed as usize;
        let mut accesses = vec![Access { span: scratch.clone(), writes: true }];
        if needed > 0 {
            require!(workspace.0.is_multiple_of(32), misuse INVALID_ARGUMENT, "the workspace is not aligned");
            sim.memory.find_on(card, &scratch, "the workspace")?;
        }
        for operand in &executor.operands {
            let name = operand.view.name;
            let padded = sim.memory.find_on(card, &operand.storage, name)?.padded_end >= operand.padded_end();
            require!(padded, misuse INVALID_ARGUMENT, "the storage of {name} lacks its 32 bytes of padding");
            require!(!overlap(&scratch, &operand.storage), misuse INVALID_ARGUMENT, "the workspace overlaps {name}");
            accesses.push(Access { span: operand.view.span(), writes: operand.written });
        }
        let kernel = executor.kernel?;
        let work = move |memory: &mut Memory| {
            memory.poison(scratch.clone());
            kernel(memory)
        };
        sim.launch_or_keep(stream, accesses, Arc::new(work));
        Ok(())
    })
}

/// Defines both phases of each operator, and `EXPORTS`, which describes them by the same types.
///
/// A row has the parameters that precede `workspaceSize`, and an expression that checks them and yields the kernel.
macro_rules! operators {
    ($($part:ident $name:ident($($parameter:ident: $type:ty),*) = $plan:expr;)*) => {
        pub const EXPORTS: &[$crate::base::abi::Export] = {
            use $crate::aclnn::{arguments::*, call};
            use $crate::base::abi::*;
            type Executor = Handle<aclOpExecutor>;
            &[$({
                const NAME: &str = concat!("aclnn", stringify!($name), "GetWorkspaceSize");
                #[unsafe(export_name = concat!("cannSim_aclnn", stringify!($name), "GetWorkspaceSize"))]
                extern "C" fn first($($parameter: $type,)* size: Ptr<u64>, executor: Ptr<Executor>) -> aclnnStatus {
                    call::first_phase(NAME, size, executor, &mut |call| {
                        $($parameter.note(call, stringify!($parameter));)*
                        $(let $parameter = $parameter.resolve(call, stringify!($parameter))?;)*
                        $plan
                    })
                }
                let parameters: &[fn() -> String] = &[$(<$type>::c_name,)* <Ptr<u64>>::c_name, <Ptr<Executor>>::c_name];
                Export { name: NAME, part: Part::$part, result: aclnnStatus::c_name, parameters }
            }, {
                const NAME: &str = concat!("aclnn", stringify!($name));
                #[unsafe(export_name = concat!("cannSim_aclnn", stringify!($name)))]
                extern "C" fn second(space: Address, size: u64, plan: Executor, stream: aclrtStream) -> aclnnStatus {
                    call::second_phase(NAME, space, size, plan.0, stream.0)
                }
                Export::of_second_phase(NAME, Part::$part, second)
            }),*]
        };
    };
}
pub(crate) use operators;
