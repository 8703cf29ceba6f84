//! `peft`.

use mindtorch::internal::{Kind, Table, ensure, family};
use mindtorch::nn::Module;
use mindtorch::{Dict, Object, ObjectType, Result, Value};

use super::keywords::with_keywords;
use super::methods::{extend, member};
use crate::peft::{LoraConfig, PeftModel, get_peft_model};

/// An attribute of the module that is wrapped, whether stored or computed.
fn delegated(wrapper: &Module, child: &str, name: &str) -> Option<Result<Value>> {
    let lookup = Table::core().lookup("Module", "__getattr__", Kind::Function)?;
    Some(lookup.call(&[wrapper.attribute(child)?, name.into()]))
}

fn exposed(model: &PeftModel) -> Result<Module> {
    extend(model, |model, name| {
        member(&FAMILY, "PeftModel", model, name).or_else(|| delegated(model, "base_model", name))
    })?;
    extend(&model.child("base_model")?, |model, name| delegated(model, "model", name))?;
    for layer in model.modules().iter().filter(|layer| layer.class_name() == "lora.Linear") {
        extend(layer, |layer, name| delegated(layer, "base_layer", name))?;
    }
    Ok(model.clone().into())
}

fn with_commas(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", with_commas(number / 1000), number % 1000) }
}

/// What `with model.disable_adapter()` enters.
struct AdapterPause(PeftModel);

impl ObjectType for AdapterPause {
    fn type_name(&self) -> &'static str {
        "AdapterPause"
    }
}

family! {
    /// `LoraConfig(r=8, lora_alpha=8, lora_dropout=0.0, target_modules=None, **settings)`: the settings of an adapter.
    /// >>> peft.LoraConfig(r=16, target_modules="all-linear")
    [peft] get LoraConfig() => with_keywords("LoraConfig", &[], |given| {
        let config = LoraConfig::default();
        given.apply(|name, value| config.set(name, value)).map(|()| config)
    });
    /// `from_pretrained(name)`: the settings of an adapter on the Hub or in a folder.
    /// >>> try { peft.PeftConfig.from_pretrained("./adapter").base_model_name_or_path; } catch (problem) { print(problem); }
    ["peft.PeftConfig"] get from_pretrained() => with_keywords("from_pretrained", &["name"], |mut given| {
        let (name, options): (String, _) = (given.take("name")?, given.repo_options()?);
        given.finish().and_then(|()| LoraConfig::from_pretrained(&name, &options))
    });
    /// The kinds of head, for `task_type`: `CAUSAL_LM`, `SEQ_CLS`, `TOKEN_CLS` and `FEATURE_EXTRACTION`.
    /// >>> peft.TaskType.CAUSAL_LM
    [peft] get TaskType() => Dict::from_iter(["CAUSAL_LM", "SEQ_CLS", "TOKEN_CLS", "FEATURE_EXTRACTION"].map(|name| (name, name)));
    /// Freezes a module, and puts an adapter into its linear layers.
    /// >>> peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"]))
    [peft] fn get_peft_model(model: Module, peft_config: LoraConfig) => exposed(&get_peft_model(&model, &peft_config)?);
    /// `from_pretrained(model, name, is_trainable=False)`: the model with an adapter from the Hub or a folder.
    /// >>> try { peft.PeftModel.from_pretrained(nn.Linear(2, 2), "./adapter"); } catch (problem) { print(problem); }
    ["peft.PeftModel"] get from_pretrained() => with_keywords("from_pretrained", &["model", "model_id"], |mut given| {
        let (model, name): (Module, String) = (given.take("model")?, given.take("model_id")?);
        let (is_trainable, options) = (given.flag("is_trainable")?, given.repo_options()?);
        given.finish()?;
        exposed(&PeftModel::from_pretrained(&model, &name, is_trainable, &options)?)
    });
    /// The adapter's weights, under the names that they have in its file.
    /// >>> let model = peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"]));
    /// >>> peft.get_peft_model_state_dict(model).keys()
    [peft] fn get_peft_model_state_dict(model: PeftModel) => model.adapter_state_dict();
    /// Copies in what `get_peft_model_state_dict` gave.
    /// >>> let model = peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"]));
    /// >>> peft.set_peft_model_state_dict(model, peft.get_peft_model_state_dict(model))
    [peft] fn set_peft_model_state_dict(model: PeftModel, peft_model_state_dict: Dict)
        => model.load_adapter_state_dict(&peft_model_state_dict);

    /// Writes the adapter alone into a folder, as peft reads it.
    /// >>> let save = peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"])).save_pretrained;
    [PeftModel] fn save_pretrained(model: PeftModel, save_directory: String, safe_serialization: bool = true) => {
        ensure!(safe_serialization, Unsupported, "only safetensors is written");
        model.save_pretrained(save_directory)
    };
    /// The model that was adapted, with the adapter added to its weights.
    /// >>> peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"])).merge_and_unload()
    [PeftModel] fn merge_and_unload(model: PeftModel) => model.merge_and_unload();
    /// The model that was adapted, without the adapter.
    /// >>> peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"])).unload()
    [PeftModel] fn unload(model: PeftModel) => model.unload();
    /// The model that was adapted, with the adapter in it.
    /// >>> peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"])).get_base_model()
    [PeftModel] fn get_base_model(model: PeftModel) => model.get_base_model();
    /// The number of elements in the parameters that are trained, and in all.
    /// >>> peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"])).get_nb_trainable_parameters()
    [PeftModel] fn get_nb_trainable_parameters(model: PeftModel) => model.get_nb_trainable_parameters();
    /// Prints how much of the model is trained.
    /// >>> peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"])).print_trainable_parameters()
    [PeftModel] fn print_trainable_parameters(model: PeftModel) => {
        let (trained, all) = model.get_nb_trainable_parameters();
        let (share, [trained, all]) = (100.0 * trained as f64 / all as f64, [trained, all].map(with_commas));
        crate::output::print(&format!("trainable params: {trained} || all params: {all} || trainable%: {share:.4}\n"))
    };
    /// A context in which the model computes as it did without the adapter.
    /// >>> let model = peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"]));
    /// >>> with model.disable_adapter() { model(torch.ones(4)) }
    [PeftModel] fn disable_adapter(model: PeftModel) => Object::new(AdapterPause(model));
    /// Switches the adapter off.
    /// >>> with peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"])).disable_adapter() { 1 }
    [AdapterPause] fn __enter__(pause: std::sync::Arc<AdapterPause>) => pause.0.set_adapter_enabled(false);
    /// Switches the adapter on.
    /// >>> with peft.get_peft_model(nn.Sequential(nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"])).disable_adapter() { 1 }
    [AdapterPause] fn __exit__(pause: std::sync::Arc<AdapterPause>, _problem: mindtorch::internal::Rest = [])
        => pause.0.set_adapter_enabled(true);
}
