//! A conversation as the text that its model was trained on.

use std::ops::Range;

use mindtorch::internal::{bail, ensure, error};
use mindtorch::{Result, Value};
use serde_json::{Value as Json, json};

use super::AutoTokenizer;
use super::settings::ROLES;
use super::template::{ANSWER_MARKS, Template};
use crate::hub::setters;
use crate::json::to_json;

/// Put after a message that is to be continued, to find its end in the template's output.
const CONTINUE_HERE: &str = "CONTINUE_FINAL_MESSAGE_TAG ";

/// The arguments of transformers' `apply_chat_template`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ChatOptions {
    /// Whether to end with the opening of an answer.
    pub add_generation_prompt: bool,
    /// Whether to leave the last message open.
    pub continue_final_message: bool,
    /// A template, or the name of one of the model's, in place of its default.
    pub chat_template: Option<String>,
    /// Further variables of the template, such as `tools` and `enable_thinking`.
    pub variables: Vec<(String, Value)>,
}

impl ChatOptions {
    setters! {
        add_generation_prompt: bool => add_generation_prompt;
        continue_final_message: bool => continue_final_message;
        chat_template: impl Into<String> => Some(chat_template.into());
    }

    /// Gives the template another variable.
    #[must_use]
    pub fn variable(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }
}

pub(super) struct Rendered {
    pub text: String,
    /// The characters inside `{% generation %}` blocks, if the template has any.
    pub answers: Option<Vec<Range<usize>>>,
}

fn without_marks(marked: &str) -> Rendered {
    let (mut text, mut length, mut start, mut answers) = (String::new(), 0, 0, Vec::new());
    for character in marked.chars() {
        if character == ANSWER_MARKS[0] {
            start = length;
        } else if character == ANSWER_MARKS[1] {
            answers.push(start..length);
        } else {
            text.push(character);
            length += 1;
        }
    }
    Rendered { text, answers: Some(answers) }
}

/// Templates and data sets have three names for an answer's reasoning.
fn with_reasoning_under_each_name(message: &mut Json) {
    let given = ["reasoning_content", "thinking", "reasoning"]
        .into_iter()
        .map(|name| &message[name])
        .find(|text| !text.is_null());
    if let (Some(reasoning), Some(entries)) = (given.cloned(), message.as_object_mut()) {
        entries.entry("thinking").or_insert(reasoning.clone());
        entries.insert("reasoning_content".into(), reasoning);
    }
}

impl AutoTokenizer {
    /// The text of a conversation, which is a list of dicts with a `role` and a `content`. It has its special tokens
    /// already, so encode it without adding any.
    pub fn apply_chat_template(&self, messages: &[Value], options: &ChatOptions) -> Result<String> {
        Ok(self.render(messages, options)?.text)
    }

    fn template_source(&self, chosen: Option<&str>, has_tools: bool) -> Result<String> {
        let config = self.config.read();
        let stored = &config["chat_template"];
        let named = |name: &str| stored.as_array()?.iter().find(|entry| entry["name"] == name)?["template"].as_str();
        let source = match chosen {
            Some(source) if source.contains('{') => Some(source),
            Some(name) => {
                Some(named(name).ok_or_else(|| error!(Argument, "there is no chat template named {name:?}"))?)
            }
            None => stored.as_str().or(named("tool_use").filter(|_| has_tools)).or(named("default")),
        };
        let lacking = || {
            error!(
                Argument,
                "{} has no chat template; take a model that was trained to chat, or set `chat_template`", self.name
            )
        };
        source.map(String::from).ok_or_else(lacking)
    }

    pub(super) fn render(&self, messages: &[Value], options: &ChatOptions) -> Result<Rendered> {
        let mut messages = messages.iter().map(to_json).collect::<Result<Vec<_>>>()?;
        let is_conversation = !messages.is_empty() && messages.iter().all(Json::is_object);
        ensure!(
            is_conversation,
            Argument,
            "a conversation is a list of messages, each a dict with a role and a content"
        );
        messages.iter_mut().for_each(with_reasoning_under_each_name);
        if options.continue_final_message {
            ensure!(
                !options.add_generation_prompt,
                Argument,
                "continue_final_message and add_generation_prompt exclude each other"
            );
            let Some(Json::String(content)) = messages.last_mut().and_then(|last| last.get_mut("content")) else {
                bail!(Argument, "continue_final_message needs a last message whose content is text");
            };
            content.push_str(CONTINUE_HERE);
        }

        let mut variables =
            json!({"tools": null, "documents": null, "add_generation_prompt": options.add_generation_prompt});
        variables["messages"] = messages.into();
        for role in ROLES {
            self.special_token(role).into_iter().for_each(|token| variables[role] = token.into());
        }
        for (name, value) in &options.variables {
            variables[name] = to_json(value)?;
        }
        let template = Template::compiled(
            &self.template_source(options.chat_template.as_deref(), !variables["tools"].is_null())?,
        )?;
        let mut text = template.render(&variables)?;

        if options.continue_final_message {
            let end = text
                .rfind(CONTINUE_HERE.trim())
                .ok_or_else(|| error!(Argument, "the chat template drops the last message"))?;
            // A template that trims the message has taken the tag's space too.
            let kept = if text[end..].starts_with(CONTINUE_HERE) { end } else { text[..end].trim_end().len() };
            text.truncate(kept);
        }
        Ok(if template.has_generation_blocks { without_marks(&text) } else { Rendered { text, answers: None } })
    }
}
