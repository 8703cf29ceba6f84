//! Attributes, and running an op whose model is loaded.

use std::collections::BTreeMap;

use super::descriptions::{Buffer, Description};
use super::kernels;
use super::model::{self, Model};
use crate::base::abi::*;
use crate::base::number::DType;
use crate::base::settings::is_910b;
use crate::base::shape::{self, Dims};
use crate::base::status::{Failure, Result, code, require};
use crate::card::entry::exports;
use crate::card::memory::is_device;
use crate::card::objects::Object;
use crate::card::queue::Access;
use crate::card::state::Sim;
use crate::card::tensor::{Tensor, format};

#[derive(Clone)]
pub enum Attribute {
    Bool(bool),
    Ints(Vec<i64>),
    /// Of a type that no simulated op takes.
    Other,
}

#[derive(Clone, Default)]
pub struct Attributes(pub BTreeMap<String, Attribute>);

impl Object for Attributes {
    const KIND: &'static str = "attributes";
}

pub type Descriptions = Ptr<Handle<aclTensorDesc>>;
pub type Buffers = Ptr<Handle<aclDataBuffer>>;

exports! { Executor, sim;
    fn aclopSetModelDir(folder: Text) -> aclError {
        sim.initialised()?;
        require!(!sim.has_model_dir, REPEATED_INIT, "the model directory was set before");
        sim.models.extend(model::load_folder(folder.read()?.as_ref(), 3)?);
        sim.has_model_dir = true;
        Ok(())
    }
    fn aclopLoad(bytes: Bytes, size: usize) -> aclError {
        sim.initialised()?;
        sim.models.push(model::decode(bytes.read(size)?)?);
        Ok(())
    }
    fn aclopCreateAttr() -> Handle<aclopAttr> {
        Ok(sim.objects.add(Attributes::default()))
    }
    fn aclopDestroyAttr(attributes: Handle<aclopAttr>) -> () {
        sim.objects.destroy::<Attributes>(attributes.0)
    }
    fn aclopSetAttrBool(attributes: Handle<aclopAttr>, name: Text, value: u8) -> aclError {
        set(sim, attributes, name, Attribute::Bool(value != 0))
    }
    fn aclopSetAttrInt(attributes: Handle<aclopAttr>, name: Text, _value: i64) -> aclError {
        set(sim, attributes, name, Attribute::Other)
    }
    fn aclopSetAttrFloat(attributes: Handle<aclopAttr>, name: Text, _value: f32) -> aclError {
        set(sim, attributes, name, Attribute::Other)
    }
    fn aclopSetAttrString(attributes: Handle<aclopAttr>, name: Text, _value: Text) -> aclError {
        set(sim, attributes, name, Attribute::Other)
    }
    fn aclopSetAttrListInt(attributes: Handle<aclopAttr>, name: Text, count: i32, values: Ptr<i64>) -> aclError {
        set(sim, attributes, name, Attribute::Ints(values.read(length(count)?)?))
    }
    fn aclopExecuteV2(
        op: Text, input_count: i32, inputs: Descriptions, input_data: Buffers, output_count: i32, outputs: Descriptions,
        output_data: Buffers, attributes: Handle<aclopAttr>, stream: aclrtStream
    ) -> aclError {
        let request = Request::new(sim, op, [(input_count, inputs), (output_count, outputs)], attributes)?;
        request.execute(sim, [input_data, output_data], stream, false)
    }
}

fn set(sim: &mut Sim, attributes: Handle<aclopAttr>, name: Text, value: Attribute) -> Result<()> {
    sim.objects.get::<Attributes>(attributes.0)?.0.insert(name.read()?, value);
    Ok(())
}

fn length(count: i32) -> Result<usize> {
    count.try_into().map_err(|_| Failure::new(code::BAD_PARAMETER, "a count is negative"))
}

/// An op with its descriptions, inputs first.
pub struct Request {
    op: String,
    tensors: Vec<Description>,
    inputs: usize,
    attributes: Attributes,
}

impl Request {
    pub fn new(
        sim: &mut Sim,
        op: Text,
        groups: [(i32, Descriptions); 2],
        attributes: Handle<aclopAttr>,
    ) -> Result<Self> {
        let mut tensors = Vec::new();
        for (count, handles) in groups {
            for handle in handles.read(length(count)?)? {
                tensors.push(sim.objects.get::<Description>(handle.0)?.clone());
            }
        }
        let attributes = if attributes.0 == 0 {
            Attributes::default()
        } else {
            sim.objects.get::<Attributes>(attributes.0)?.clone()
        };
        Ok(Self { op: op.read()?, tensors, inputs: length(groups[0].0)?, attributes })
    }

    pub fn execute(self, sim: &mut Sim, data: [Buffers; 2], stream: aclrtStream, compile: bool) -> Result<()> {
        let (stream, card, Self { op, tensors, inputs, attributes }) = (sim.stream(stream.0)?, sim.card()?, self);
        let buffers = [data[0].read(inputs)?, data[1].read(tensors.len() - inputs)?].concat();
        if tensors.len() > inputs && tensors[inputs..].iter().all(|output| output.shape.contains(&0)) {
            return Ok(());
        }
        let mut models = sim.models.iter().filter_map(|line| Model::parse(line));
        let found = compile || models.any(|model| model.matches(&op, &tensors, &attributes));
        require!(found, OP_NOT_FOUND, "no loaded model matches this call of {op}");

        let (mut views, mut accesses, mut constant) = (Vec::new(), Vec::new(), None);
        for (position, (description, buffer)) in tensors.iter().zip(buffers).enumerate() {
            let (buffer, writes) = (*sim.objects.get::<Buffer>(buffer.0)?, position >= inputs);
            let view = view(description, buffer, writes).map_err(|failure| refusal(failure, compile))?;
            let (name, span) = (view.name, view.span());
            require!(buffer.size >= span.len(), misuse BAD_PARAMETER, "the buffer of {name} is too small");
            if description.constant.is_some() || description.on_host {
                constant = Some(host_value(description, buffer, view)?);
                require!(op == "ReduceSum" && position == 1, UNSUPPORTED, "only ReduceSum's axes may be on the host");
            } else if !view.is_empty() {
                require!(span.start.is_multiple_of(32), misuse UNALIGNED, "{name} is not aligned to 32 bytes");
                sim.memory.find_on(card, &span, name)?;
                accesses.push(Access { span, writes });
            }
            views.push(view);
        }
        let kernel =
            kernels::plan(&op, &views[..inputs], &views[inputs..], attributes, constant, compile && !sim.keeps_dtypes);
        let kernel = kernel.map_err(|failure| refusal(failure, compile))?;
        sim.launch(stream, accesses, move |memory| kernel(memory));
        Ok(())
    }
}

/// No model can exist for a call outside the op's definition, and none can be compiled.
fn refusal(failure: Failure, compile: bool) -> Failure {
    Failure { code: if compile { code::COMPILE_FAILED } else { code::OP_NOT_FOUND }, ..failure }
}

fn view(description: &Description, buffer: Buffer, output: bool) -> Result<Tensor> {
    let (&Description { dtype, format, .. }, name) = (description, if output { "the output" } else { "an input" });
    let shape = Dims::from_c(&description.shape, name)?;
    require!([format::ND, format::of_rank(shape.len())].contains(&format), "{name} cannot have format {format}");
    require!(dtype != DType::Bfloat16 || is_910b(), "{name} cannot be Bfloat16 on this chip");
    Ok(Tensor { name, dtype, format, shape, strides: shape::dense_strides(&shape), start: buffer.address })
}

fn host_value(description: &Description, buffer: Buffer, view: Tensor) -> Result<Vec<i64>> {
    let size = view.span().len();
    let bytes = match &description.constant {
        Some(bytes) => bytes.clone(),
        None if size == 0 => Vec::new(),
        None => {
            require!(buffer.address != 0 && !is_device(buffer.address), misuse BAD_PARAMETER, "not host memory");
            // SAFETY: the caller declared this buffer to be host memory, and its size was checked.
            unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(buffer.address), size) }.to_vec()
        }
    };
    require!(bytes.len() == size, OP_INPUT_MISMATCH, "the constant has {} bytes, its description {size}", bytes.len());
    Ok(bytes.chunks(view.dtype.size()).map(|bytes| view.dtype.load(bytes).int()).collect())
}
