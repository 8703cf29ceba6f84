//! The default dtype and device, tensor types, and subnormal numbers.

use crate::{prints, refuses};

#[test]
fn the_default_dtype_reaches_factories_layers_and_promotion() {
    prints(&[(
        "torch.set_default_dtype(torch.float64); let n = torch.arange(1, 3);
         let all = [torch.rand(1), torch.tensor(0.1), torch.Tensor(1), nn.GRU(1, 1).bias_ih_l0, n / 3, n * 0.5, n.exp()];
         print(set([t.dtype for t in all]), (n / 3)[0].item(), n * 0.5, n.float());
         torch.set_default_dtype(torch.float32);",
        "{torch.float64} 0.3333333333333333 tensor([0.5000, 1.0000]) tensor([1., 2.], dtype=torch.float32)",
    )]);
    refuses(&[("torch.set_default_dtype(torch.int64)", "floating point")]);
}

#[test]
fn the_default_device_is_for_what_a_script_makes() {
    prints(&[
        (
            r#"let x = torch.ones(2, requires_grad=True); let optimizer = torch.optim.Adam([x], lr=1.0);
               with torch.device("meta") {
                   x.sum().backward(); optimizer.step();
                   print([t.is_meta for t in [torch.eye(2), nn.Linear(1, 1).bias, x.new_ones(1), torch.LongTensor(1)]]);
               }
               (x.round().abs().tolist(), torch.ones(1).is_meta)"#,
            "[True, True, False, False]\n([0.0, 0.0], False)",
        ),
        (r#"try { with torch.device("meta") { throw "out"; } } catch {} torch.get_default_device().type"#, "'cpu'"),
        (
            r#"with torch.device("cpu") { torch.set_default_device("meta"); print(torch.ones(1).is_meta); }
               print(torch.ones(1).is_meta); torch.set_default_device(None);"#,
            "False\nTrue",
        ),
    ]);
}

#[test]
fn tensor_types_make_convert_and_recognize() {
    prints(&[
        ("(torch.LongTensor([2, 1]), torch.LongTensor(2, 1).shape)", "(tensor([2, 1]), torch.Size([2, 1]))"),
        (
            "(torch.Tensor([2]), torch.Tensor(), torch.Tensor(torch.Size([2])))",
            "(tensor([2.]), tensor([]), tensor([0., 0.]))",
        ),
        ("let x = torch.ones(1); x.type(torch.BoolTensor).type(x.type()).type()", "'torch.FloatTensor'"),
        ("[isinstance(x, torch.LongTensor) for x in [torch.arange(2), torch.ones(1), 1]]", "[True, False, False]"),
    ]);
    refuses(&[("torch.FloatTensor(0.5)", "torch.tensor"), (r#"torch.ones(1).type("torch.Tensors")"#, "dtype")]);
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[test]
fn flushing_spares_float16_whose_subnormals_are_normal_in_float32() {
    prints(&[(
        "let (x, w) = (torch.full([100000], 1e-30), torch.full([256, 512], 1e-6, dtype=torch.float16));
         let product = || w.new_ones(1, 256) @ w + w.new_ones(1, 256) @ w.view(512, 256).t();
         let before = product(); print(torch.set_flush_denormal(True));
         let (flushed, after) = (x * 1e-10, product()); torch.set_flush_denormal(False);
         (flushed.any().item(), (x * 1e-10).all().item(), after.equal(before))",
        "True\n(False, True, True)",
    )]);
}
