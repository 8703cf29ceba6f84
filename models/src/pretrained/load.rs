//! Streaming a checkpoint into a model.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use mindtorch::distributed::fsdp::ShardOptions;
use mindtorch::distributed::{get_device, world};
use mindtorch::internal::{StoredTensor, bail, ensure, for_each_stored, named, resolve_device, shard_parameter, warn};
use mindtorch::{DType, Device, Result, Shape, Tensor, Value};

use super::PreTrainedModel;
use super::quantize::{Quantization, Quantizer};
use crate::architectures::Task;
use crate::config::Config;
use crate::hub::{Repo, RepoOptions};
use crate::interrupt::check_interrupt;

/// How a model is loaded.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Which version is fetched, and how.
    pub repo: RepoOptions,
    /// Settings in place of the model's own.
    pub config: Option<Config>,
    /// The parameters' dtype, if not the checkpoint's.
    pub dtype: Option<DType>,
    /// Where the parameters go.
    pub device: Device,
    /// Whether a weight of another shape, such as an old classifier's, is passed over rather than refused.
    pub ignore_mismatched_sizes: bool,
    /// Has each rank read only its shards, onto its own device in place of `device`, and shards the model so.
    pub sharding: Option<ShardOptions>,
    /// How the linear layers are stored, if not in the dtype.
    pub quantize: Option<Quantization>,
}

impl LoadOptions {
    /// Sets the config.
    #[must_use]
    pub fn config(self, config: Config) -> Self {
        Self { config: Some(config), ..self }
    }

    /// Sets the dtype.
    #[must_use]
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Sets the device.
    #[must_use]
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Sets how the linear layers are stored.
    #[must_use]
    pub fn quantize(self, quantize: Quantization) -> Self {
        Self { quantize: Some(quantize), ..self }
    }

    /// Sets how the model is sharded.
    #[must_use]
    pub fn sharding(self, sharding: ShardOptions) -> Self {
        Self { sharding: Some(sharding), ..self }
    }
}

/// Where a checkpoint and a model differ.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadingInfo {
    /// Parameters that the checkpoint lacks, and that have random values.
    pub missing_keys: Vec<String>,
    /// Weights that the model has no place for.
    pub unexpected_keys: Vec<String>,
    /// Parameters that the checkpoint has in another shape, and that have random values.
    pub mismatched_keys: Vec<String>,
}

impl LoadingInfo {
    pub(crate) fn warn(&self, name: &str, class: &str) {
        let reports = [
            (&self.missing_keys, format!("{name} lacks weights of {class}, which are random until you train them")),
            (
                &self.mismatched_keys,
                format!("{name} has weights in other shapes, which are random until you train them"),
            ),
            (&self.unexpected_keys, format!("{name} has weights that {class} does not use")),
        ];
        for (keys, what) in reports.iter().filter(|(keys, _)| !keys.is_empty()) {
            let more = if keys.len() > 8 { format!(" and {} more", keys.len() - 8) } else { String::new() };
            warn(&format!("{what}: {}{more}", keys[..keys.len().min(8)].join(", ")));
        }
    }
}

/// What older checkpoints hold, although it follows from the config.
const CONSTANTS: [&str; 4] = ["rotary_emb.inv_freq", "embeddings.position_ids", ".attn.bias", ".attn.masked_bias"];

/// Shows `visit` each part of a stored tensor, converted, with the place that it has in `target`.
///
/// It begins at element `first` of the whole parameter. Of a shard, only what this rank has is read.
fn zip_parts(
    stored: &StoredTensor<'_>,
    (target, first): (&Tensor, usize),
    mut visit: impl FnMut(Tensor, Tensor) -> Result<()>,
) -> Result<()> {
    let own = target.shard().map_or(0..target.numel(), |shard| shard.elements());
    let flat = target.detach().view([own.len()])?;
    stored.parts_in(own.start.saturating_sub(first)..own.end.saturating_sub(first)).try_for_each(|part| {
        let (start, part) = check_interrupt().and(part)?;
        visit(flat.narrow(0, (first + start - own.start) as i64, part.numel())?, part.to(flat.dtype())?)
    })
}

fn copy_stored(stored: &StoredTensor<'_>, target: (&Tensor, usize)) -> Result<()> {
    zip_parts(stored, target, |place, part| place.copy_(&part).map(drop))
}

/// The whole parameter, without memory.
fn outline(parameter: &Tensor) -> Result<Tensor> {
    mindtorch::zeros(parameter.whole_shape(), Device::META)
}

fn stored_dtype(files: &[PathBuf]) -> Result<DType> {
    let mut found = None;
    for file in files.iter().take(1) {
        for_each_stored(file, &mut |stored| {
            found = found.or(Some(stored.dtype).filter(|dtype| dtype.is_floating_point()));
            Ok(())
        })?;
    }
    Ok(found.unwrap_or_default())
}

/// A place in the model for a stored tensor.
struct Slot {
    /// The parameter's name, which for a tied one is its first.
    parameter: String,
    target: Tensor,
    /// The shape of the stored tensor, and where its elements begin among the parameter's.
    place: (Shape, usize),
    /// Which of the parameter's parts it is; all of them if absent.
    part: Option<usize>,
}

struct Loader<'a> {
    model: &'a PreTrainedModel,
    base_prefix: String,
    slots: HashMap<String, Slot>,
    /// The parts of each parameter that have not come yet.
    awaited: HashMap<String, BTreeSet<usize>>,
    quantizer: Quantizer<'a>,
    info: LoadingInfo,
    forgives_shapes: bool,
}

impl<'a> Loader<'a> {
    fn new(model: &'a PreTrainedModel, quantizer: Quantizer<'a>, forgives_shapes: bool) -> Result<Self> {
        let (mut slots, mut awaited, layout) = (HashMap::new(), HashMap::new(), model.architecture()?.stored);
        for (parameter, tensor) in model.named_parameters() {
            let parts = layout(&parameter, &outline(&tensor)?)?;
            awaited.insert(parameter.clone(), (0..parts.len()).collect());
            let is_head = model.get_output_embeddings().is_some_and(|head| head.parameters()[0].is_same(&tensor));
            let wholes = [parameter.clone()].into_iter().chain(is_head.then(|| "lm_head.weight".into()));
            let wholes = wholes.map(|name| (None, (name, (tensor.whole_shape(), 0))));
            let parts = parts.into_iter().map(|(name, part)| (name, (part.shape(), part.storage_offset())));
            for (part, (name, place)) in (0..).map(Some).zip(parts).chain(wholes) {
                slots.insert(name, Slot { parameter: parameter.clone(), target: tensor.clone(), place, part });
            }
        }
        let base_prefix = format!("{}.", model.config()?.kind()?.base_name);
        Ok(Self { model, base_prefix, slots, awaited, quantizer, info: LoadingInfo::default(), forgives_shapes })
    }

    fn take(&mut self, stored: &StoredTensor<'_>) -> Result<()> {
        let name =
            stored.name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias");
        // The checkpoint may be of a model with a head where this one has none, or the reverse.
        let with_prefix = format!("{}{name}", self.base_prefix);
        let names = [&name, &with_prefix, name.strip_prefix(&self.base_prefix).unwrap_or(&name)];
        let slot = names.into_iter().find_map(|name| self.slots.get(name));
        let Some(Slot { parameter, target, place: (shape, first), part }) = slot else {
            self.info.unexpected_keys.extend((!CONSTANTS.iter().any(|end| name.ends_with(end))).then_some(name));
            return Ok(());
        };
        if stored.shape != *shape {
            ensure!(
                self.forgives_shapes,
                Shape,
                "`{name}` has shape {}, but the config asks for {}; ignore_mismatched_sizes=True starts it afresh",
                stored.shape,
                shape
            );
            self.info.mismatched_keys.push(parameter.clone());
            return Ok(());
        }
        ensure!(
            stored.dtype.is_floating_point(),
            Unsupported,
            "`{name}` is {}; checkpoints that are already quantized are not implemented",
            stored.dtype
        );
        let awaited = self.awaited.entry(parameter.clone()).or_default();
        let is_new = match part {
            Some(part) => awaited.remove(part),
            None => !std::mem::take(awaited).is_empty(),
        };
        let is_whole = awaited.is_empty();
        is_new.then(|| self.quantizer.make_room(target)).transpose()?;
        match (target.device() == Device::META, is_new) {
            (true, _) => Ok(()),
            (false, true) if is_whole => {
                copy_stored(stored, (target, *first)).and_then(|()| self.quantizer.accept(target))
            }
            (false, true) => copy_stored(stored, (target, *first)),
            (false, false) => self.take_second(stored, target, *first),
        }
    }

    /// A tied weight may be stored under both its names. If the two differ, they are kept apart, as in transformers.
    fn take_second(&self, stored: &StoredTensor<'_>, target: &Tensor, first: usize) -> Result<()> {
        let mut is_same = true;
        let compare = |place: Tensor, part| place.to(Device::CPU)?.equal(&part).map(|same| is_same &= same);
        zip_parts(stored, (target, first), compare)?;
        if target.shard().is_some() {
            is_same = world()?.all_gather_object(&is_same.into())?.iter().all(|same| matches!(same, Value::Bool(true)));
        }
        if is_same {
            return Ok(());
        }
        let tied = self.model.get_output_embeddings().filter(|head| head.parameters()[0].is_same(target));
        let Some(head) = tied else { bail!(Io, "holds `{}` a second time, with other values", stored.name) };
        warn("the config ties lm_head to the embeddings, but the checkpoint's differ; they are loaded untied");
        // A copy of a shard is one too.
        let own = Value::from(target).deep_copy()?.into_tensor()?;
        copy_stored(stored, (&own, first))?;
        let layer = if stored.name == "lm_head.weight" { head } else { self.model.get_input_embeddings()? };
        layer.register_parameter("weight", own)?;
        self.model.config()?.set("tie_word_embeddings", false)
    }

    /// Gives initial values to what has not come.
    fn finish(mut self) -> Result<LoadingInfo> {
        let lacking = |name: &String| self.awaited.get(name).is_some_and(|parts| !parts.is_empty());
        ensure!(
            !self.awaited.keys().all(lacking),
            Io,
            "none of the checkpoint's weights belongs to {}",
            self.model.class_name()
        );
        self.info.mismatched_keys.sort();
        self.info.mismatched_keys.dedup();
        for (name, tensor) in self.model.named_parameters().into_iter().filter(|(name, _)| lacking(name)) {
            let (parts, is_mismatched) = (
                (self.model.architecture()?.stored)(&name, &outline(&tensor)?)?,
                self.info.mismatched_keys.contains(&name),
            );
            let absent: Vec<_> = self.awaited[&name].iter().map(|&part| parts[part].0.as_str()).collect();
            ensure!(
                is_mismatched || absent.len() == parts.len(),
                Io,
                "the checkpoint has a part of `{name}`, but lacks `{}`",
                absent[0]
            );
            self.quantizer.make_room(&tensor)?;
            self.model.initialize(&name, &tensor)?;
            self.info.missing_keys.extend((!is_mismatched).then_some(name));
        }
        self.quantizer.finish().map(|()| self.info)
    }
}

impl PreTrainedModel {
    /// The model on the Hub or in a folder, in evaluation mode, with what did not fit. Nothing is warned of.
    pub fn from_pretrained(task: Task, name: &str, options: &LoadOptions) -> Result<(Self, LoadingInfo)> {
        named("from_pretrained", || {
            let is_one_way = options.sharding.is_none() || options.quantize.is_none();
            ensure!(is_one_way, Unsupported, "a quantized model cannot be loaded into shards");
            let device = if options.sharding.is_some() { get_device() } else { resolve_device(options.device) };
            let (repo, device) = (Repo::open(name, &options.repo)?, device?);
            let config =
                options.config.as_ref().map_or_else(|| Config::from_pretrained(name, &options.repo), Config::copy)?;
            config.set("_name_or_path", name)?;
            // Before the weights are fetched, so that what is not implemented is refused at once.
            let model = Self::on_meta(task, &config, Some(&repo))?;
            let files = repo.weights()?;
            if repo.optional_file("adapter_config.json")?.is_some() {
                warn(&format!(
                    "{name} also holds an adapter, which is left out; add it with peft.PeftModel.from_pretrained"
                ));
            }
            let dtype = options.dtype.map_or_else(|| config.read("dtype"), |dtype| Ok(Some(dtype)))?;
            if options.sharding.is_some() {
                model.parameters().iter().try_for_each(|parameter| shard_parameter(parameter).map(drop))?;
            }
            let dtype = dtype.map_or_else(|| stored_dtype(&files), Ok)?;
            let quantizer = Quantizer::new(&model, options.quantize, dtype, device)?;
            model.allocate(dtype, device, |parameter| quantizer.takes(parameter))?;
            let mut loader = Loader::new(&model, quantizer, options.ignore_mismatched_sizes)?;
            files.iter().try_for_each(|file| for_each_stored(file, &mut |stored| loader.take(stored)))?;
            let info = loader.finish()?;
            options.sharding.iter().try_for_each(|sharding| model.fully_shard(sharding))?;
            model.eval();
            Ok((model, info))
        })
    }
}
