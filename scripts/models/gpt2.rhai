// GPT-2, with the names of Hugging Face's checkpoints.

// A linear layer whose weight is stored as [inputs, outputs].
class Projection(nn.Module) {
    fn __init__(self, inputs, outputs) {
        self.weight = nn.Parameter(torch.empty(inputs, outputs, device="meta"));
        self.bias = nn.Parameter(torch.empty(outputs, device="meta"));
    }
    fn forward(self, x) { F.linear(x, self.weight.T, self.bias) }
}

class Attention(nn.Module) {
    fn __init__(self, config) {
        self.heads = config.n_head;
        self.c_attn = Projection(config.n_embd, 3 * config.n_embd);
        self.c_proj = Projection(config.n_embd, config.n_embd);
    }
    fn forward(self, x, cache) {
        let (batch, length, width) = x.shape;
        let (q, k, v) = self.c_attn(x).view(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4).unbind(0);
        let attended = if cache == None { F.scaled_dot_product_attention(q, k, v, is_causal=True) } else { cache(q, k, v) };
        self.c_proj(attended.transpose(1, 2).reshape(batch, length, width))
    }
}

class Block(nn.Module) {
    fn __init__(self, config) {
        let width = config.n_embd;
        self.ln_1 = nn.LayerNorm(width, eps=config.layer_norm_epsilon, device="meta");
        self.attn = Attention(config);
        self.ln_2 = nn.LayerNorm(width, eps=config.layer_norm_epsilon, device="meta");
        self.mlp = nn.Sequential(dict(
            c_fc=Projection(width, 4 * width), act=nn.GELU("tanh"), c_proj=Projection(4 * width, width)
        ));
    }
    fn forward(self, x, cache) {
        x = x + self.attn(self.ln_1(x), cache);
        x + self.mlp(self.ln_2(x))
    }
}

// It is built on the meta device, and gets its memory with its weights.
class GPT2(nn.Module) {
    fn __init__(self, config) {
        self.context = config.n_positions;
        self.wte = nn.Embedding(config.vocab_size, config.n_embd, device="meta");
        self.wpe = nn.Embedding(config.n_positions, config.n_embd, device="meta");
        self.h = nn.ModuleList([Block(config) for _ in 0..config.n_layer]);
        self.ln_f = nn.LayerNorm(config.n_embd, eps=config.layer_norm_epsilon, device="meta");
    }
    // The logits of every position; or, with a cache per layer, those of the last.
    fn forward(self, ids, caches=None) {
        let start = if caches == None { 0 } else { caches[0].length };
        let x = self.wte(ids) + self.wpe.weight[start:start + ids.shape[1]];
        for layer, block in enumerate(self.h) {
            x = block(x, caches?[layer]);
        }
        F.linear(self.ln_f(if caches == None { x } else { x[:, -1:] }), self.wte.weight)
    }
    fn depth(self) { len(self.h) }
    // Checkpoints also hold each layer's causal mask.
    fn name_of(self, stored) {
        if stored.endswith(".attn.bias") || stored.endswith(".masked_bias") { None } else { stored.replace("transformer.", "") }
    }
}
