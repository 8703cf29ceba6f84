//! `Tokenizer` in scripts: a `tokenizer.json` alone.

use std::path::Path;
use std::sync::Arc;

use mindtorch::internal::{FromValue, ensure, error, family, named};
use mindtorch::{Object, ObjectType, Result, Value};

use super::backend::{self, guarded};

struct Tokenizer(tokenizers::Tokenizer);

impl ObjectType for Tokenizer {
    fn type_name(&self) -> &'static str {
        "Tokenizer"
    }
}

impl Tokenizer {
    fn open(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join("tokenizer.json") } else { path.into() };
        Ok(Self(backend::read(&path)?.0))
    }

    fn encode(&self, text: &str, add_special_tokens: bool) -> Result<Vec<i64>> {
        Ok(guarded(|| self.0.encode(text, add_special_tokens))?.get_ids().iter().map(|&id| id.into()).collect())
    }

    /// The crate would pass over an id that it does not know.
    fn known(&self, id: i64) -> Result<(u32, String)> {
        let found = u32::try_from(id).ok().and_then(|id| Some((id, self.0.id_to_token(id)?)));
        found.ok_or_else(|| error!(Index, "the tokenizer has no token {id}"))
    }

    fn decode(&self, ids: &Value, skip_special_tokens: bool) -> Result<String> {
        let ids = match ids {
            Value::Tensor(ids) => {
                ensure!(
                    ids.dim() <= 1 && !ids.dtype().is_floating_point(),
                    Shape,
                    "decode takes one sequence of integers"
                );
                ids.to(mindtorch::DType::Int64)?.to_vec()?
            }
            other => Vec::<i64>::from_value(other)?
                .ok_or_else(|| error!(Argument, "decode takes a list or a tensor of ids"))?,
        };
        let ids = ids.into_iter().map(|id| Ok(self.known(id)?.0)).collect::<Result<Vec<_>>>()?;
        guarded(|| self.0.decode(&ids, skip_special_tokens))
    }
}

family! {
    /// Reads a tokenizer.json, or the one in a folder.
    /// >>> try { Tokenizer("my-model/tokenizer.json"); } catch (problem) { print(problem); }
    [builtins, hub] fn Tokenizer(path: String) => named("Tokenizer", || Tokenizer::open(path.as_ref())).map(Object::new);
    /// The ids of all of a text's tokens, with no padding.
    /// >>> try { Tokenizer("my-model").encode("Hello"); } catch (problem) { print(problem); }
    [Tokenizer] fn encode(tokenizer: Arc<Tokenizer>, text: String, add_special_tokens: bool = true)
        => tokenizer.encode(&text, add_special_tokens);
    /// The text of a list or tensor of ids.
    /// >>> try { Tokenizer("my-model").decode([15496]); } catch (problem) { print(problem); }
    [Tokenizer] fn decode(tokenizer: Arc<Tokenizer>, ids: Value, skip_special_tokens: bool = true)
        => tokenizer.decode(&ids, skip_special_tokens);
    /// A token's id, or None.
    /// >>> try { Tokenizer("my-model").token_to_id("<s>"); } catch (problem) { print(problem); }
    [Tokenizer] fn token_to_id(tokenizer: Arc<Tokenizer>, token: String) => tokenizer.0.token_to_id(&token).map(i64::from);
    /// An id's token.
    /// >>> try { Tokenizer("my-model").id_to_token(0); } catch (problem) { print(problem); }
    [Tokenizer] fn id_to_token(tokenizer: Arc<Tokenizer>, id: i64) => tokenizer.known(id)?.1;
    /// The number of tokens.
    /// >>> try { Tokenizer("my-model").vocab_size; } catch (problem) { print(problem); }
    [Tokenizer] get vocab_size(tokenizer: Arc<Tokenizer>) => tokenizer.0.get_vocab_size(true);
}
