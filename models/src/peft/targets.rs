//! Which layers a config's names and patterns mean.

use fancy_regex::Regex;
use mindtorch::internal::{OneOrMany, bail, ensure, error, warn_once};
use mindtorch::nn::Module;
use mindtorch::{Dict, Result, Value};

use super::LoraConfig;
use crate::config::{convert, is_unset};
use crate::json::text_of;
use crate::layers::linear::is_linear;
use crate::pretrained::PreTrainedModel;

const CLASSIFIERS: [&str; 3] = ["classifier", "score", "pre_classifier"];

fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| error!(Argument, "{pattern:?} is no regular expression: {cause}"))
}

fn finds(pattern: &Regex, path: &str) -> bool {
    pattern.is_match(path).unwrap_or(false)
}

fn ends_in(path: &str, name: &str) -> bool {
    path.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

/// A text is a pattern for the whole path, and a list has the ends of paths.
enum Names {
    Pattern(Regex),
    Ends(Vec<String>),
}

impl Names {
    fn of(config: &LoraConfig, setting: &str) -> Result<Self> {
        match config.get(setting) {
            Some(Value::Str(pattern)) => regex(&format!("^(?:{pattern})$")).map(Self::Pattern),
            _ => Ok(Self::Ends(config.read::<Option<_>>(setting)?.unwrap_or_default())),
        }
    }

    fn has(&self, path: &str) -> bool {
        match self {
            Self::Pattern(pattern) => finds(pattern, path),
            Self::Ends(names) => names.iter().any(|name| ends_in(path, name)),
        }
    }
}

/// A setting that a dict of patterns overrides for some layers.
pub(super) struct PerLayer(Vec<(Regex, Value)>, Value, &'static str);

impl PerLayer {
    pub fn of(config: &LoraConfig, setting: &'static str, patterns: &str) -> Result<Self> {
        let patterns = config.read::<Option<Dict>>(patterns)?.unwrap_or_default().items().into_iter();
        let patterns =
            patterns.map(|(key, value)| Ok((regex(&format!(r"^(.*\.)?({})$", text_of(key.value())))?, value)));
        Ok(Self(patterns.collect::<Result<_>>()?, config.read(setting)?, setting))
    }

    pub fn at<T: mindtorch::internal::FromValue>(&self, path: &str) -> Result<T> {
        convert(self.2, self.0.iter().find(|(pattern, _)| finds(pattern, path)).map_or(&self.1, |(_, value)| value))
    }
}

/// The modules that are trained whole, with their paths. A classifier's head is added to the config's list.
pub(super) fn saved_modules(model: &Module, config: &LoraConfig) -> Result<Vec<(String, Module)>> {
    let mut names = config.read::<Option<Vec<String>>>("modules_to_save")?.unwrap_or_default();
    let modules = model.named_modules();
    for name in names.iter().filter(|name| !CLASSIFIERS.contains(&name.as_str())) {
        let exists = modules.iter().any(|(path, _)| path.ends_with(name));
        ensure!(exists, Argument, "the model has no `{name}`, which modules_to_save names");
    }
    match config.read::<Option<String>>("task_type")?.as_deref() {
        None | Some("CAUSAL_LM" | "FEATURE_EXTRACTION") => {}
        Some("SEQ_CLS" | "TOKEN_CLS") => {
            let added: Vec<_> =
                CLASSIFIERS.into_iter().map(String::from).filter(|head| !names.contains(head)).collect();
            names.extend(added);
            config.set("modules_to_save", names.clone())?;
        }
        Some(other) => bail!(Unsupported, "the `task_type` '{other}' is not implemented"),
    }
    let mut saved: Vec<(String, Module)> = Vec::new();
    for (path, module) in modules.into_iter().filter(|(path, _)| names.iter().any(|name| path.ends_with(name))) {
        if !is_within(&path, &saved) {
            saved.push((path, module));
        }
    }
    Ok(saved)
}

fn is_within(path: &str, modules: &[(String, Module)]) -> bool {
    modules
        .iter()
        .any(|(outer, _)| path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

/// Puts a list in place of `"all-linear"`, or of no targets at all.
fn settle_targets(model: &Module, config: &LoraConfig) -> Result<()> {
    let pretrained = PreTrainedModel::from_module(model);
    match config.read::<Value>("target_modules")? {
        Value::None => {
            let usual =
                pretrained.map(|model| model.architecture()).transpose()?.map_or(&[][..], |own| own.lora_targets);
            ensure!(
                !usual.is_empty(),
                Argument,
                "{} has no usual layers to adapt; give target_modules",
                model.class_name()
            );
            config.set("target_modules", usual.to_vec())
        }
        Value::Str(name) if name.eq_ignore_ascii_case("all-linear") => {
            let modules = model.named_modules();
            if modules.iter().any(|(path, _)| path.ends_with(".mlp.experts")) && pretrained.is_some() {
                warn_once("\"all-linear\" adapts attention and dense layers, but no expert and no router".into());
            }
            let is_target =
                |(path, module): &(String, Module)| is_linear(module) && !(pretrained.is_some() && path == "lm_head");
            config
                .set("target_modules", modules.into_iter().filter(is_target).map(|(path, _)| path).collect::<Vec<_>>())
        }
        _ => Ok(()),
    }
}

/// Whether a path is in one of `layers_to_transform`.
fn layer_filter(config: &LoraConfig) -> Result<impl Fn(&str) -> bool> {
    let wanted = config.read::<Option<OneOrMany<usize>>>("layers_to_transform")?.map_or(Vec::new(), |layers| layers.0);
    let lists = config.read::<Option<OneOrMany<String>>>("layers_pattern")?.map_or(Vec::new(), |lists| lists.0);
    let by_pattern = matches!(config.get("target_modules"), Some(Value::Str(_)));
    ensure!(wanted.is_empty() || !by_pattern, Argument, "layers_to_transform needs a list as target_modules");
    ensure!(lists.is_empty() || !wanted.is_empty(), Argument, "layers_pattern needs layers_to_transform");
    let start = if lists.is_empty() { r".*?\.[^.]*".into() } else { format!(r"(?:|.*?\.)(?:{})", lists.join("|")) };
    let pattern = regex(&format!(r"^{start}\.(?P<layer>\d+)\."))?;
    Ok(move |path: &str| {
        let layer = || pattern.captures(path).ok()??.name("layer")?.as_str().parse().ok();
        wanted.is_empty() || layer().is_some_and(|layer| wanted.contains(&layer))
    })
}

/// The layers that get an adapter, with their paths.
pub(super) fn adapted_modules(
    model: &Module,
    config: &LoraConfig,
    saved: &[(String, Module)],
) -> Result<Vec<(String, Module)>> {
    let is_in_layers = layer_filter(config)?;
    settle_targets(model, config)?;
    let (targets, excluded) = (Names::of(config, "target_modules")?, Names::of(config, "exclude_modules")?);
    let mut found = Vec::new();
    for (path, module) in model.named_modules().into_iter().filter(|(path, _)| !path.is_empty() && !excluded.has(path))
    {
        if module.class_name() == "Qwen3MoeExperts" {
            let names = ["0.gate_proj", "0.up_proj", "0.down_proj"];
            let is_meant = names.iter().any(|name| targets.has(&format!("{path}.{name}")));
            ensure!(!is_meant, Unsupported, "adapters on experts are not implemented; target the attention layers");
        }
        let is_named_whole = matches!(&targets, Names::Ends(names) if names.contains(&path));
        if targets.has(&path) && (is_named_whole || is_in_layers(&path)) && !is_within(&path, saved) {
            ensure!(
                is_linear(&module),
                Unsupported,
                "`{path}` is {}; only linear layers can be adapted",
                module.class_name()
            );
            found.push((path, module));
        }
    }
    let asked = config.read::<Value>("target_modules")?;
    ensure!(!found.is_empty() && !is_unset(&asked), Argument, "no layer of the model matches target_modules = {asked}");
    Ok(found)
}
