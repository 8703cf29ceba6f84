//! The project's scripts, built into the binary.

use std::path::{Path, PathBuf};

/// The folder that they seem to be in, so that their imports work and errors say where they are.
const FOLDER: &str = "<examples>";

macro_rules! scripts {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../scripts/", $name, ".rhai")))),*]
    };
}

#[cfg(feature = "cli")]
const SCRIPTS: &[(&str, &str)] = scripts!(
    "digits" "mnist" "cnn" "gpt" "lstm" "vae" "pinn" "resume" "distributed" "generate" "lora" "classify"
    "finetune" "chat" "embed" "finetune/checkpoint" "finetune/data" "finetune/graphs" "finetune/layouts"
    "finetune/sample"
    "lessons/1-tensors" "lessons/2-views" "lessons/3-autograd" "lessons/4-regression" "lessons/5-boundary"
    "lessons/6-digits" "lessons/7-convolution" "lessons/8-attention" "lessons/9-characters"
    "models/gpt2" "models/llama" "models/resnet" "models/language" "models/placement"
);
#[cfg(not(feature = "cli"))]
const SCRIPTS: &[(&str, &str)] = scripts!();

/// Each example's name, and the sentence that it starts with.
pub fn examples() -> impl Iterator<Item = (&'static str, String)> {
    SCRIPTS.iter().filter(|(name, _)| !name.contains('/') || name.starts_with("lessons/")).map(|&(name, text)| {
        let comment: Vec<&str> = text.lines().map_while(|line| line.strip_prefix("// ")).collect();
        (name, comment.join(" ").split_inclusive(". ").next().unwrap_or_default().trim().to_owned())
    })
}

/// The path by which an interpreter runs an example.
pub fn example_path(name: &str) -> Option<PathBuf> {
    let name = name.trim_end_matches(".rhai");
    examples().any(|(known, _)| known == name).then(|| Path::new(FOLDER).join(format!("{name}.rhai")))
}

pub(crate) fn text_at(path: &Path) -> Option<&'static str> {
    let name = path.strip_prefix(FOLDER).ok()?.with_extension("");
    SCRIPTS.iter().find(|(known, _)| Path::new(known) == name).map(|&(_, text)| text)
}
