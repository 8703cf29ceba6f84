// The Llama architecture, which SmolLM2 has, with the names of Hugging Face's checkpoints.

private fn linear(inputs, outputs) { nn.Linear(inputs, outputs, bias=False, device="meta") }

private fn norm(config) { nn.RMSNorm(config.hidden_size, eps=config.rms_norm_eps, device="meta") }

// Turns feature i and feature i + half as a pair, by an angle that grows with the position.
private fn rotate(x, cos, signed_sin) { torch.addcmul(x * cos, x.roll(floor_div(x.shape[-1], 2), -1), signed_sin) }

class Attention(nn.Module) {
    fn __init__(self, config) {
        let width = config.hidden_size;
        self.head_width = floor_div(width, config.num_attention_heads);
        self.q_proj = linear(width, width);
        self.k_proj = linear(width, config.num_key_value_heads * self.head_width);
        self.v_proj = linear(width, config.num_key_value_heads * self.head_width);
        self.o_proj = linear(width, width);
    }
    fn heads(self, x) { x.unflatten(-1, [-1, self.head_width]).transpose(1, 2) }
    fn forward(self, x, cos, signed_sin, cache) {
        let q = rotate(self.heads(self.q_proj(x)), cos, signed_sin);
        let k = rotate(self.heads(self.k_proj(x)), cos, signed_sin);
        let v = self.heads(self.v_proj(x));
        let attended = if cache == None {
            F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        } else {
            cache(q, k, v)
        };
        self.o_proj(attended.transpose(1, 2).flatten(2))
    }
}

class Gated(nn.Module) {
    fn __init__(self, config) {
        self.gate_proj = linear(config.hidden_size, config.intermediate_size);
        self.up_proj = linear(config.hidden_size, config.intermediate_size);
        self.down_proj = linear(config.intermediate_size, config.hidden_size);
    }
    fn forward(self, x) { self.down_proj(F.silu(self.gate_proj(x)) * self.up_proj(x)) }
}

class Block(nn.Module) {
    fn __init__(self, config) {
        self.input_layernorm = norm(config);
        self.self_attn = Attention(config);
        self.post_attention_layernorm = norm(config);
        self.mlp = Gated(config);
    }
    fn forward(self, x, cos, signed_sin, cache) {
        x = x + self.self_attn(self.input_layernorm(x), cos, signed_sin, cache);
        x + self.mlp(self.post_attention_layernorm(x))
    }
}

// It is built on the meta device, and gets its memory with its weights.
class Llama(nn.Module) {
    fn __init__(self, config) {
        assert(config.tie_word_embeddings, "only models whose output layer is their embedding are supported");
        assert(config.get("rope_scaling") == None, "scaled rotary positions are not supported");
        self.context = config.max_position_embeddings;
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size, device="meta");
        self.layers = nn.ModuleList([Block(config) for _ in 0..config.num_hidden_layers]);
        self.norm = norm(config);
        let head_width = floor_div(config.hidden_size, config.num_attention_heads);
        let speeds = 1 / config.rope_theta ** (torch.arange(0, head_width, 2) / head_width);
        self.register_buffer("speeds", speeds, persistent=False);
    }
    // The logits of every position; or, with a cache per layer, those of the last.
    fn forward(self, ids, caches=None) {
        let start = if caches == None { 0 } else { caches[0].length };
        let angles = torch.arange(start, start + ids.shape[1], device=ids.device)[:, None] * self.speeds;
        let (cos, signed_sin) = (angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], 1));
        let x = self.embed_tokens(ids);
        for layer, block in enumerate(self.layers) {
            x = block(x, cos, signed_sin, caches?[layer]);
        }
        F.linear(self.norm(if caches == None { x } else { x[:, -1:] }), self.embed_tokens.weight)
    }
    fn depth(self) { len(self.layers) }
    fn name_of(self, stored) { stored.replace("model.", "") }
}
