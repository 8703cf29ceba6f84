//! Transforms, grids and logs. The numbers are torchvision's; `tests/parity/vision.py` compares far more.

use std::sync::Arc;

use mindtorch::internal::{MemoryFiles, set_file_system};

use crate::{prints, refuses};

const START: &str = "const T = transforms; let x = (torch.arange(72) * 37 % 256).byte().view(3, 4, 6);";

#[test]
fn steps_before_to_tensor_give_pillows_bytes() {
    for (steps, expected) in [
        ("T.Resize(2)", "[80, 73, 135, 168, 84, 81, 122, 175, 113, 68, 135, 186, 164, 85, 119, 183, 155, 81]"),
        ("T.Resize((1, 3), T.InterpolationMode.BICUBIC)", "[129, 72, 110, 90, 160, 149, 179, 117, 97]"),
        ("T.RandomResizedCrop((1, 2))", "[157, 74, 78, 137, 188, 147]"),
        (r#"T.RandomCrop((1, 2), padding=2, padding_mode="reflect")"#, "[6, 225, 126, 89, 246, 209]"),
        ("|image| image, T.Compose([T.CenterCrop((1, 3))])", "[6, 43, 80, 126, 163, 200, 246, 27, 64]"),
        ("T.ColorJitter(0.4, 0.4, 0.4, 0.2), T.CenterCrop((1, 2))", "[9, 36, 94, 113, 167, 23]"),
    ] {
        for image in ["x", "x / 255"] {
            let levels = format!("(T.Compose([{steps}, T.ToTensor()])({image}) * 255).round().long().flatten()");
            prints(&[(&format!("{START} torch.manual_seed(0); {levels}.tolist()"), expected)]);
        }
    }
}

#[test]
fn other_steps_compute_on_the_tensor() {
    let with = |rest: &str| format!("{START} torch.manual_seed(0); {rest}");
    prints(&[
        (&with("T.ColorJitter(0.4, 0.4, 0.4, 0.2)(x / 255)[:, 0, 0]"), "tensor([0.0269, 0.3527, 0.6489])"),
        (&with("T.Resize(2)(torch.ones(5, 3, 4, 6, device=\"meta\")).shape"), "torch.Size([5, 3, 2, 3])"),
        (
            &with(
                "let y = torch.ones(2, 1, 1, requires_grad=True); T.Normalize(1, [2, 4])(y).sum().backward(); y.grad.flatten()",
            ),
            "tensor([0.5000, 0.2500])",
        ),
        (
            &with("T.Compose([T.RandomResizedCrop(3), T.ToTensor()])"),
            "Compose(\n    RandomResizedCrop(size=(3, 3), scale=(0.08, 1.0), ratio=(0.75, 1.3333), \
             interpolation=bilinear, antialias=True)\n    ToTensor()\n)",
        ),
        (
            "make_grid(torch.arange(3).view(3, 1, 1, 1), nrow=2, padding=1, pad_value=9)[2, 1::2].tolist()",
            "[[9, 0, 9, 1, 9], [9, 2, 9, 9, 9]]",
        ),
    ]);
    refuses(&[
        (&with("T.ToTensor()(torch.rand(8, 8, 3))"), "permute(2, 0, 1)"),
        (&with("T.Compose([T.Resize(2), T.ToTensor()])(x.float())"), "from 0 to 1"),
        (&with("T.Compose([T.Normalize(0, 1), T.ToTensor()])(x)"), "after ToTensor"),
        (&with("T.Normalize([0, 0], 1)(x / 255)"), "2 numbers for 3 channels"),
        (&with("T.RandomCrop(5)(x)"), "pad_if_needed"),
        (&with("T.ColorJitter(hue=0.6)"), "`hue`"),
        (&with("T.Resize(2, interpolation=1)"), "BILINEAR"),
        (&with("save_image(x, \"x.png\")"), "write_image takes uint8"),
    ]);
}

#[test]
fn a_log_has_the_record_that_pytorch_writes() {
    set_file_system(Arc::new(MemoryFiles::default()));
    let script = r#"with SummaryWriter("logs") as writer { writer.add_scalar("a", 0.5, 300, walltime=2.0); }
        open(glob.glob("logs/events.out.tfevents.*")[0], "rb").read()[-40:].hex()"#;
    prints(&[(script, "'1800000000000000a37f4b2209000000000000004010ac022a0a0a080a0161150000003fd150deb2'")]);
    refuses(&[
        (r#"SummaryWriter("logs").add_scalar("a", torch.ones(2))"#, "one element"),
        (r#"SummaryWriter("logs").add_image("a", torch.ones(8, 8, 3))"#, "8 channels"),
        (r#"SummaryWriter("logs").add_image("a", torch.ones(2, 3, 8, 8))"#, "dataformats"),
        (r#"SummaryWriter("logs").add_histogram("a", torch.ones(2), bins="auto")"#, "`bins`"),
        (r#"SummaryWriter("logs").add_histogram("a", torch.zeros(2) / 0)"#, "no element is in any bin"),
    ]);
}
