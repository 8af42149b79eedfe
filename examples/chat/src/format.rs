//! How a model writes a conversation, read from the files that the model builder leaves beside it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Error, Result};
use minijinja::{Environment, context, syntax::SyntaxConfig};
use serde_json::Value;
use tokenizers::Tokenizer;

pub struct Message {
    pub role: &'static str,
    pub content: String,
}

pub struct Format {
    pub tokenizer: Tokenizer,
    /// The tokens that end a reply.
    pub stops: Vec<u32>,
    templates: Environment<'static>,
}

fn read<T>(folder: &Path, name: &str, parse: impl FnOnce(String) -> Result<T>) -> Result<T> {
    let path = folder.join(name);
    let parsed = fs::read_to_string(&path).map_err(Error::from).and_then(parse);
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

impl Format {
    pub fn load(folder: &Path) -> Result<Self> {
        let tokenizer = read(folder, "tokenizer.json", |text| tokenizers::from_str(&text).map_err(Error::from_boxed))?;
        let stops = read(folder, "genai_config.json", |text| {
            let stops = &serde_json::from_str::<Value>(&text)?["model"]["eos_token_id"];
            let list = if stops.is_array() { stops.clone() } else { [stops.clone()].into() };
            serde_json::from_value(list).context("its `eos_token_id` names no token")
        })?;
        let settings: Value = read(folder, "tokenizer_config.json", |text| Ok(serde_json::from_str(&text)?))?;

        // Templates are written for Python's Jinja, as transformers sets it up.
        let mut templates = Environment::new();
        templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        templates.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        for name in ["bos_token", "eos_token"] {
            templates.add_global(name, settings[name].as_str().unwrap_or_default().to_owned());
        }
        read(folder, "chat_template.jinja", |text| Ok(templates.add_template_owned("chat", text)?))?;
        Ok(Self { tokenizer, stops, templates })
    }

    /// The whole conversation, up to where the next reply starts.
    pub fn prompt(&self, messages: &[Message]) -> Result<String> {
        let messages: Vec<_> = messages
            .iter()
            .map(|message| context! { role => message.role, content => message.content.clone() })
            .collect();
        Ok(self.templates.get_template("chat")?.render(context! { messages, add_generation_prompt => true })?)
    }
}
