//! Putting a model's linear layers into 8 bits while it loads, so that it is never whole in floating point.

use mindtorch::internal::{INT8_BLOCK, ensure, quantize_int8, warn};
use mindtorch::nn::{Compute, Field, Module};
use mindtorch::{DType, Device, Result, Tensor, TensorOptions};

use super::PreTrainedModel;
use crate::interrupt::check_interrupt;
use crate::layers::int8::{Int8Embedding, Int8Linear};
use crate::layers::linear::{is_linear, is_transposed, replace};

/// How a model's weights are stored in fewer bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantization {
    /// Each block of 32 weights is bytes, times a scale of its own.
    Int8,
}

/// The elements that are converted at once, which stay in the cache.
const PART: usize = 1 << 18;

/// The weights that are still to be converted. Each is on the meta device, or on the CPU while it is being filled.
pub(super) struct Quantizer<'a> {
    model: &'a PreTrainedModel,
    dtype: DType,
    device: Device,
    /// The layers that own them, with their paths.
    layers: Vec<(String, Module)>,
}

fn weight_of(layer: &Module) -> Option<Tensor> {
    layer.tensor("weight").ok()
}

impl<'a> Quantizer<'a> {
    /// It takes the linear layers of the base model and of a language model's head. Other heads are there to be trained.
    pub fn new(model: &'a PreTrainedModel, how: Option<Quantization>, dtype: DType, device: Device) -> Result<Self> {
        let Some(Quantization::Int8) = how else { return Ok(Self { model, dtype, device, layers: Vec::new() }) };
        let (base, mut layers) = (model.base_model()?.modules(), model.named_modules());
        if layers.iter().any(|(_, layer)| layer.class_name().ends_with("Experts")) {
            warn("quantize leaves the experts as they are, and they are most of this model");
        }
        layers.retain(|(path, layer)| {
            let inputs = || weight_of(layer).map_or(1, |weight| weight.shape()[usize::from(!is_transposed(layer))]);
            let is_meant = path == "lm_head" || base.iter().any(|inner| inner.is_same(layer));
            is_linear(layer) && is_meant && inputs().is_multiple_of(INT8_BLOCK)
        });
        ensure!(
            !layers.is_empty(),
            Unsupported,
            "quantize needs linear layers whose inputs are a multiple of {INT8_BLOCK}"
        );
        Ok(Self { model, dtype, device, layers })
    }

    pub fn takes(&self, parameter: &Tensor) -> bool {
        self.layers.iter().any(|(_, layer)| weight_of(layer).is_some_and(|weight| weight.is_same(parameter)))
    }

    /// Gives a weight that it takes the memory to be filled in.
    pub fn make_room(&self, parameter: &Tensor) -> Result<()> {
        if parameter.device() != Device::META || self.device == Device::META || !self.takes(parameter) {
            return Ok(());
        }
        parameter.set_data(&mindtorch::zeros(parameter.shape(), TensorOptions::from(Device::CPU).dtype(self.dtype))?)
    }

    /// Converts a weight that is now whole, if it takes it. The head's waits, since a checkpoint may yet untie it.
    pub fn accept(&mut self, parameter: &Tensor) -> Result<()> {
        let owns = |(path, layer): &(String, Module)| {
            path != "lm_head" && weight_of(layer).is_some_and(|own| own.is_same(parameter))
        };
        let Some(position) = self.layers.iter().position(owns) else { return Ok(()) };
        let (path, layer) = self.layers.swap_remove(position);
        self.convert(&path, &layer)
    }

    /// Converts all that remain.
    pub fn finish(self) -> Result<()> {
        self.layers.iter().try_for_each(|(path, layer)| self.convert(path, layer))?;
        // A table that was untied while it loaded is still on the CPU.
        let table = weight_of(&self.model.get_input_embeddings()?).filter(|table| table.device() != self.device);
        table.map_or(Ok(()), |table| table.set_data(&table.detach().to(self.device)?))
    }

    fn convert(&self, path: &str, layer: &Module) -> Result<()> {
        let weight = layer.tensor("weight")?;
        let rows = if is_transposed(layer) { weight.detach().t()? } else { weight.detach() };
        let (outputs, inputs, place) = (rows.size(0)?, rows.size(1)?, TensorOptions::from(self.device));
        let qweight = mindtorch::zeros([outputs, inputs], place.clone().dtype(DType::Int8))?;
        let scales = mindtorch::zeros([outputs, inputs / INT8_BLOCK], place.dtype(self.dtype))?;
        let height = PART.div_ceil(inputs.max(1));
        for first in (0..outputs).step_by(height) {
            let part = |all: &Tensor| all.narrow(0, first as i64, height.min(outputs - first));
            let [values, factors] = check_interrupt().and(quantize_int8(&part(&rows)?, self.dtype))?;
            part(&qweight)?.copy_(&values).and(part(&scales)?.copy_(&factors))?;
        }
        if weight_of(&self.model.get_input_embeddings()?).is_some_and(|table| table.is_same(&weight)) {
            let table = Int8Embedding { qweight: qweight.clone(), scales: scales.clone() };
            self.model.set_input_embeddings(&table.into_module()?)?;
        }
        replace(self.model, path, &Int8Linear { qweight, scales, bias: Field::load(layer, "bias")? }.into_module()?)?;
        // The loader still holds the parameter, so its memory is taken from it.
        weight.set_data(&mindtorch::zeros(weight.shape(), Device::META)?)
    }
}
