//! Low-rank adapters, in peft's format.
//!
//! ```
//! use mindtorch_models::peft::{LoraConfig, get_peft_model};
//! use mindtorch_models::{AutoModelForCausalLM, Config};
//!
//! let mut config = Config::for_model("llama")?.with("num_hidden_layers", 1)?.with("num_attention_heads", 2)?;
//! for size in ["vocab_size", "hidden_size", "intermediate_size"] {
//!     config = config.with(size, 16)?;
//! }
//! let model = AutoModelForCausalLM::from_config(&config)?;
//! let adapted = get_peft_model(&model, &LoraConfig::default().with("r", 2)?)?;
//! assert_eq!(adapted.get_nb_trainable_parameters().0, 128);
//! # Ok::<(), mindtorch::Error>(())
//! ```

mod config;
mod files;
mod layers;
mod model;
mod targets;

pub use config::LoraConfig;
pub use model::{PeftModel, get_peft_model};
