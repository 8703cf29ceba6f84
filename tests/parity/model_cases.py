"""Tiny random models of every architecture, as transformers and peft save them, and what those libraries compute."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

Settings = dict[str, Any]
Tensors = dict[str, torch.Tensor]

CAUSAL, TEXTS, TOKENS = "ForCausalLM", "ForSequenceClassification", "ForTokenClassification"
IMAGES, BASE = "ForImageClassification", ""
VOCABULARY = 19


@dataclass
class Case:
    """A model's settings beyond its sizes, and how it is run."""

    model_type: str
    head: str
    settings: Settings = field(default_factory=dict)
    padding: str = "right"  # or left, none or packed
    generation: Settings = field(default_factory=dict)
    lora: Settings | None = None
    old_form: Settings | None = None  # what transformers 4 wrote in place of rope_parameters and dtype
    shard_size: int = 10**9

    def all_settings(self, scale: int) -> Settings:
        return sizes(self.model_type, scale) | self.settings

    def all_generation(self) -> Settings:
        return {"max_new_tokens": 8, "use_cache": True, **self.generation}


def rope(kind: str, **settings: float) -> Settings:
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 100.0, **settings}, "head_dim": 8}


LLAMA3 = {"factor": 4.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}
WINDOW = {"use_sliding_window": True, "sliding_window": 3}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 4}
SAMPLED = {"do_sample": True, "temperature": 1.7, "top_k": 9, "top_p": 0.85, "repetition_penalty": 1.2}
OLD_YARN = {"type": "yarn", "factor": 2.0, "original_max_position_embeddings": 24}

CASES = {
    "llama": Case("llama", CAUSAL, padding="none"),
    "llama_tied": Case(
        "llama",
        CAUSAL,
        {"tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True, **rope("linear", factor=3.0)},
        "left",
        {"eos_token_id": [2, 5, 11, 14], "min_new_tokens": 3, "repetition_penalty": 1.5},
    ),
    "llama3": Case(
        "llama",
        CAUSAL,
        {"head_dim": 8},
        generation=SAMPLED,
        old_form={"rope_theta": 50.0, "rope_scaling": {"rope_type": "llama3", **LLAMA3}},
        shard_size=4000,
    ),
    "llama_yarn": Case("llama", CAUSAL, rope("yarn", factor=4.0, original_max_position_embeddings=12), "left"),
    "llama_packed": Case("llama", CAUSAL, {"use_cache": False, "hidden_act": "gelu"}, "packed"),
    # A penalty below 1 favours what a row has, which shows whether its padding counts.
    "llama_repeating": Case("llama", CAUSAL, {"mlp_bias": True}, generation={"repetition_penalty": 0.02}),
    "llama_classes": Case("llama", TEXTS, {"num_labels": 3}),
    "mistral": Case("mistral", CAUSAL, {"sliding_window": 3}, "left"),
    "mistral_tokens": Case("mistral", TOKENS, {"sliding_window": None, "num_key_value_heads": 2}),
    "qwen2": Case(
        "qwen2",
        CAUSAL,
        {**WINDOW, "max_window_layers": 1},
        "none",
        {"do_sample": True, "min_p": 0.2, "num_return_sequences": 2},
        old_form={"rope_theta": 30.0, "rope_scaling": OLD_YARN},
    ),
    "qwen3": Case("qwen3", CAUSAL, {"head_dim": 16, "tie_word_embeddings": True}),
    "qwen3_score": Case("qwen3", TEXTS, {"head_dim": 4, "num_labels": 1, "attention_bias": True}, "left"),
    "qwen3_moe": Case("qwen3_moe", CAUSAL, {**EXPERTS, "norm_topk_prob": True}, "left"),
    "qwen3_moe_mixed": Case("qwen3_moe", CAUSAL, {**EXPERTS, **WINDOW, "decoder_sparse_step": 2}),
    "gpt2": Case("gpt2", CAUSAL, padding="left"),
    "gpt2_classes": Case("gpt2", TEXTS, {"scale_attn_by_inverse_layer_idx": True, "activation_function": "relu"}),
    "gpt2_tokens": Case("gpt2", TOKENS, {"scale_attn_weights": False}),
    "bert": Case("bert", BASE),
    "bert_classes": Case("bert", TEXTS, {"num_labels": 3, "hidden_act": "gelu_new"}, "left"),
    "bert_tokens": Case("bert", TOKENS, {"num_labels": 4, "layer_norm_eps": 1e-2}),
    "roberta": Case("roberta", BASE, padding="left"),
    "roberta_labels": Case("roberta", TEXTS, {"num_labels": 3, "problem_type": "multi_label_classification"}),
    "xlm_roberta_tokens": Case("xlm-roberta", TOKENS),
    "distilbert_classes": Case("distilbert", TEXTS, {"sinusoidal_pos_embds": True}),
    "distilbert_tokens": Case("distilbert", TOKENS, {"activation": "relu"}, "left"),
    "vit": Case("vit", BASE, {"qkv_bias": False, "image_size": [4, 6], "num_channels": 1}),
    "vit_classes": Case("vit", IMAGES, {"num_labels": 5}),
    "lora_llama": Case(
        "llama",
        CAUSAL,
        lora={"r": 2, "task_type": "CAUSAL_LM", "target_modules": "all-linear", "rank_pattern": {"v_proj": 3}},
    ),
    "lora_gpt2": Case(
        "gpt2",
        CAUSAL,
        lora={"use_rslora": True, "bias": "lora_only", "layers_to_transform": [1], "modules_to_save": ["ln_f"]},
    ),
    "lora_distilbert": Case("distilbert", TEXTS, lora={"task_type": "SEQ_CLS", "target_modules": r".*\.(q|v)_lin"}),
    "lora_vit": Case(
        "vit",
        IMAGES,
        lora={"r": 1, "lora_alpha": 3, "target_modules": ["q_proj", "fc2"], "bias": "all"},
    ),
}


def auto_class(case: Case) -> Any:
    return getattr(transformers, f"AutoModel{case.head}")


def sizes(model_type: str, scale: int) -> Settings:
    inner = {"gpt2": "n_inner", "distilbert": "hidden_dim"}.get(model_type, "intermediate_size")
    common = {"hidden_size": 8 * scale, inner: 12 * scale, "num_hidden_layers": 2, "num_attention_heads": 2 * scale}
    if model_type == "vit":
        return {**common, "image_size": 4, "patch_size": 2}
    text = {"vocab_size": VOCABULARY, "max_position_embeddings": 48 * scale}
    shared_heads = {"num_key_value_heads": scale} if model_type.startswith(("llama", "mistral", "qwen")) else {}
    return {**common, **text, **shared_heads, "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}


def scramble(model: torch.nn.Module, scale: int) -> None:
    """Make every trained parameter matter: the usual initial values hide biases, norms and adapters."""
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            is_gain = parameter.dim() == 1 and name.endswith("weight")
            parameter.data.normal_(1.0 if is_gain else 0.0, 0.35 / scale**0.5)


def save(case: Case, folder: Path, scale: int) -> None:
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(case.model_type, **case.all_settings(scale))
    model = auto_class(case).from_config(config)
    scramble(model, scale)
    if case.head == CAUSAL:
        model.generation_config.update(**case.all_generation())
    model.save_pretrained(folder, max_shard_size=case.shard_size * scale**2)
    if case.old_form:
        stored = json.loads((folder / "config.json").read_text())
        kept = {key: value for key, value in stored.items() if key not in {"rope_parameters", "dtype", "layer_types"}}
        (folder / "config.json").write_text(json.dumps({**kept, **case.old_form, "torch_dtype": "float32"}, indent=2))
    if case.lora:
        adapted = peft.get_peft_model(model, peft.LoraConfig(**case.lora))
        scramble(adapted, scale)
        adapted.save_pretrained(folder / "adapter")
        (folder / "adapter/README.md").unlink()


def load(case: Case, folder: Path) -> Any:
    model, info = auto_class(case).from_pretrained(folder, output_loading_info=True)
    if any(info.values()):
        raise SystemExit(f"{folder} does not fit: {info}")
    return (peft.PeftModel.from_pretrained(model, folder / "adapter", is_trainable=True) if case.lora else model).eval()


def padded_text(length: int, side: str) -> tuple[torch.Tensor, torch.Tensor]:
    lengths = torch.tensor([length] * 3 if side in {"none", "packed"} else [length, length - 2, length // 2])
    mask = (torch.arange(length) < lengths[:, None]).long()
    mask = mask.flip(1) if side == "left" else mask
    return torch.randint(3, VOCABULARY, (3, length)).masked_fill(mask == 0, 1), mask


def make_inputs(case: Case, config: Any, scale: int) -> Tensors:
    torch.manual_seed(1)
    ids, mask = padded_text(7 * scale, case.padding)
    inputs = {"input_ids": ids, "attention_mask": mask}
    if case.model_type == "vit":
        sides = config.image_size if isinstance(config.image_size, list) else [config.image_size] * 2
        inputs = {"pixel_values": torch.randn(3, config.num_channels, *sides)}
    elif case.padding == "packed":
        inputs = {"input_ids": ids, "position_ids": torch.arange(7 * scale) % torch.tensor([[3], [4], [99]])}
    elif case.model_type == "bert":
        inputs["token_type_ids"] = torch.randint(0, 2, ids.shape)
    if case.head in {CAUSAL, TOKENS}:
        inputs["labels"] = (ids if case.head == CAUSAL else ids % config.num_labels).masked_fill(mask == 0, -100)
    elif case.head != BASE:
        is_class = config.num_labels > 1 and config.problem_type is None
        inputs["labels"] = torch.randint(0, config.num_labels, (3,)) if is_class else torch.rand(3, config.num_labels)
    return inputs


def make_prompts(case: Case) -> Tensors:
    torch.manual_seed(2)
    prompts, mask = padded_text(5, "none" if case.padding == "none" else "left")
    return {"input_ids": prompts, "attention_mask": mask} if case.head == CAUSAL else {}


def results(case: Case, model: Any, inputs: Tensors) -> Tensors:
    """The outputs, the gradients, and what the model writes after some prompts."""
    output = model(**inputs, output_hidden_states=True)
    found = {name: value.detach() for name, value in output.items() if isinstance(value, torch.Tensor)}
    found["hidden_states"] = torch.stack(output.hidden_states).detach()
    (output.last_hidden_state.sin().mean() if case.head == BASE else output.loss).backward()
    found |= {f"grad.{name}": tensor.grad for name, tensor in model.named_parameters() if tensor.grad is not None}
    if prompts := make_prompts(case):
        torch.manual_seed(0)
        found["generated"] = model.generate(**prompts)
    return found
