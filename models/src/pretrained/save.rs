//! Writing a model as transformers does.

use std::path::Path;

use mindtorch::internal::{ensure, error, named};
use mindtorch::{Dict, Result, SaveOptions, Tensor};

use super::PreTrainedModel;
use super::sharding::write_whole;
use crate::hub::{Repo, RepoOptions};
use crate::json::make_folder;
use crate::layers::int8;

const SINGLE: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

impl PreTrainedModel {
    /// Writes the config and the weights into a folder, in shards if they exceed 50 GB.
    ///
    /// Every rank of a sharded model must call this, and rank 0 writes.
    pub fn save_pretrained(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.save_sharded(folder, 50_000_000_000)
    }

    /// As [`Self::save_pretrained`], with at most so many bytes in a shard.
    pub fn save_sharded(&self, folder: impl AsRef<Path>, max_shard_size: u64) -> Result<()> {
        named("save_pretrained", || {
            let (parameters, marks) = (self.named_parameters(), [".base_layer.", ".original_module."]);
            let is_adapted = parameters.iter().any(|(name, _)| marks.iter().any(|mark| name.contains(mark)));
            ensure!(!is_adapted, Argument, "the model has an adapter; save the PeftModel, or merge_and_unload() first");
            let is_exact = int8::weights_in(self).is_empty();
            ensure!(
                is_exact,
                Unsupported,
                "transformers could not read a quantized model; save its adapter or its state_dict()"
            );
            write_whole(self, parameters, |whole| self.write(whole, folder.as_ref(), max_shard_size))
        })
    }

    fn write(&self, parameters: Vec<(String, Tensor)>, folder: &Path, max_shard_size: u64) -> Result<()> {
        let (weights, mut bytes) = (Dict::new(), 0);
        for (name, tensor) in parameters {
            bytes += tensor.numel() as u64 * tensor.dtype().itemsize() as u64;
            for (name, part) in (self.architecture()?.stored)(&name, &tensor.detach())? {
                weights.insert(name, part);
            }
        }
        let config =
            self.config()?.copy()?.with("architectures", vec![self.class_name()])?.with("dtype", self.dtype()?)?;
        self.is_tied().map(|is_tied| config.set("tie_word_embeddings", is_tied)).transpose()?;
        make_folder(folder)?;
        // An earlier save in the other form could be loaded in place of this one.
        let stale = if bytes <= max_shard_size {
            mindtorch::save(weights, folder.join(SINGLE))?;
            let shards = Repo::open(&folder.to_string_lossy(), &RepoOptions::default())?.shards(INDEX);
            let shards = shards.unwrap_or_default().into_iter().filter(|shard| !shard.ends_with(SINGLE));
            [folder.join(INDEX)].into_iter().chain(shards).collect()
        } else {
            let options = SaveOptions::default().max_shard_size(max_shard_size);
            mindtorch::save_with(weights, folder.join(INDEX), &options)?;
            vec![folder.join(SINGLE)]
        };
        for file in stale.iter().filter(|file| file.exists()) {
            std::fs::remove_file(file).map_err(|cause| error!(Io, "cannot remove the older {file:?}: {cause}"))?;
        }
        self.generation_config().ok().map(|settings| settings.save_pretrained(folder)).transpose()?;
        config.save_pretrained(folder)
    }
}
