// Products with 16-bit and 8-bit weights against float64, whichever instructions the processor has for them.
//
//     mindtorch-repl tests/acceptance/narrow_products.rhai --folder EMPTY_FOLDER

const ROUNDING = [(torch.float32, 1e-6), (torch.float16, 2.0 ** -11), (torch.bfloat16, 2.0 ** -8)];

// Each element may be off by its own rounding, and by a little of the largest.
fn check(what, got, x, weight, rounding) {
    let want = x.double() @ weight.T;
    let allowed = want.abs() * rounding + want.abs().max() * max(1e-6, rounding / 8);
    assert(((got.double() - want).abs() <= allowed).all().item(), `${what} of ${x.shape} in ${x.dtype}`);
}

torch.manual_seed(0);
torch.set_grad_enabled(False);
let config = transformers.AutoConfig.for_model("llama", vocab_size=203, hidden_size=96, intermediate_size=32,
    num_hidden_layers=0, num_attention_heads=2);
transformers.AutoModelForCausalLM.from_config(config).save_pretrained(arg("folder"));

for dtype, rounding in ROUNDING {
    let layer = transformers.AutoModelForCausalLM.from_pretrained(arg("folder"), dtype=dtype, quantize="int8").lm_head;
    let rounded = layer.qweight.double() * layer.scales.double().repeat_interleave(32, dim=1);
    let weight = torch.randn(301, 229).to(dtype);
    for rows in [1, 3, 7, 45] {
        let x = (torch.randn(rows, 96) * torch.logspace(-2, 1, 96)).to(dtype);
        check("int8", layer(x), x, rounded, rounding);
        x = torch.randn(rows, 229).to(dtype);
        check("by rows", F.linear(x, weight), x, weight.double(), rounding);
        check("by columns", x @ weight.T.contiguous(), x, weight.double(), rounding);
    }
    assert(layer(torch.full([1, 96], math.nan, dtype=dtype)).isnan().all().item(), "NaN stays NaN");
}
print("ok");
