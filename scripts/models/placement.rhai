// The device and the dtype that a pretrained model runs in.

fn device() { if torch.npu.is_available() { "npu" } else { "cpu" } }

// "auto" is bfloat16 on a card that has it. The CPU is faster in float32.
fn dtype(name, device) {
    if name == "auto" {
        let is_fast = torch.device(device).type == "npu" && torch.npu.is_bf16_supported();
        return if is_fast { torch.bfloat16 } else { torch.float32 };
    }
    assert(name in ["float32", "bfloat16", "float16"], `--dtype is auto, float32, bfloat16 or float16, not ${name}`);
    getattr(torch, name)
}
