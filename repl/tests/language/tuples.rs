//! What is a tuple in Python comes back from the library as one, and a list as a list.

use mindtorch::Value;

use crate::habits::warnings;
use crate::prints;

/// Ways to send `x` through the library.
const JOURNEYS: &[&str] = &[
    "nn.Identity()(x)",
    "nn.Sequential(Same(), nn.Identity(), Same())(x)",
    "Same()([torch.ones(1), x])[1]",
    "{ let m = nn.Identity(); m.register_forward_hook(|_, inputs, output| inputs[0]); m(x) }",
    "{ let m = nn.Identity(); m.register_forward_hook(|_, inputs, output| x); m(0) }",
    "{ let m = Same(); m.register_forward_pre_hook(|_, inputs| (x,)); m(0) }",
    "torch.utils.checkpoint.checkpoint(|given| given, x)",
    "torch.utils.data.Subset([x], [0])[0]",
    "torch.utils.data.ConcatDataset([Constant(x)])[0]",
    "next(iter(torch.utils.data.DataLoader(Constant(x), collate_fn=|batch| batch[0])))",
    "torch.optim.SGD([dict(params=nn.Linear(1, 1).parameters(), at=x)]).state_dict().param_groups[0].at",
    "copy.deepcopy(dict(k=[x])).k[0]",
    "{ torch.save(x, PATH); torch.load(PATH) }",
    "{ torch.save(dict(k=[(x,)]), PATH); torch.load(PATH).k[0][0] }",
];

#[test]
fn the_library_gives_back_the_kind_that_it_was_given() {
    let folder = tempfile::tempdir().unwrap();
    let prelude = format!(
        "const PATH = {:?}; class Same(nn.Module) {{ fn forward(self, x) {{ x }} }} \
         class Constant {{ fn __init__(self, x) {{ self.x = x; }} fn __len__(self) {{ 1 }} \
         fn __getitem__(self, i) {{ self.x }} }}",
        folder.path().join("tuple.pt")
    );
    for journey in JOURNEYS {
        for (given, picked) in [("(0, 1)", "1"), ("[0, 1]", "[[0, 1], [2, 3]]")] {
            let script =
                format!("{prelude} let x = {given}; let at = {journey}; torch.arange(4).view(2, 2)[at].tolist()");
            prints(&[(&script, picked)]);
        }
    }
}

#[test]
fn what_pytorch_makes_as_a_tuple_is_one() {
    for made in [
        "x.unbind()",
        "x.split(1)",
        "torch.split(x, [1, 1])",
        "x.chunk(2)",
        "x.tensor_split(2)",
        "x.nonzero(as_tuple=True)",
        "torch.where(x > 0)",
        "x.unique(return_counts=True)",
        "torch.meshgrid(x[0], x[0], indexing='ij')",
        "torch.broadcast_tensors(x, x)",
        "torch.atleast_1d(x, x)",
        "torch.autograd.grad(x.requires_grad_().sum(), x)",
        "nn.LSTM(2, 2)(x)",
        "nn.LSTM(2, 2)(x)[1]",
        "nn.MultiheadAttention(2, 1)(x, x, x)",
        "nn.Conv2d(1, 1, 3).kernel_size",
        "nn.LayerNorm(2).normalized_shape",
        "nn.Linear(1, 1).named_parameters()[0]",
        "torch.optim.Adam(nn.Linear(1, 1).parameters()).param_groups[0]['betas']",
        "torch.utils.data.TensorDataset(x, x)[0]",
        "torch.utils.data.Subset(torch.utils.data.TensorDataset(x, x), [1])[0]",
        "torch.utils.data.default_collate([(1, 'a'), (2, 'b')])[1]",
        "{ let m = nn.Identity(); m.register_forward_hook(|_, inputs, output| inputs); m(x) }",
    ] {
        prints(&[(&format!("let x = torch.ones(2, 2); repr({made})[0]"), "'('")]);
    }
    prints(&[
        ("torch.utils.data.default_collate([(1, 2), (3, 4)])", "[tensor([1, 3]), tensor([2, 4])]"),
        ("torch.arange(4).view(2, 2)[torch.tensor([1, 0]).unbind()]", "tensor(2)"),
    ]);
}

#[test]
fn a_rust_program_reads_a_scripts_tuple_as_a_list() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuple.pt");
    prints(&[(&format!("torch.save((tuple(), (1,), [2]), {path:?}); torch.load({path:?})"), "((), (1,), [2])")]);
    let loaded = mindtorch::load(&path).unwrap();
    assert!(matches!(&loaded, Value::List(parts) if parts.iter().all(|part| matches!(part, Value::List(_)))));
    assert_eq!(loaded.to_string(), "[[], [1], [2]]");
}

#[test]
fn isinstance_warns_where_python_would_tell_a_list_from_a_tuple() {
    for test in ["isinstance([1], tuple)", "isinstance((1,), list)", "isinstance([1], (int, tuple))"] {
        let found = warnings(&format!("for _ in 0..2 {{ assert({test}); }}"));
        assert!(matches!(&found[..], [only] if only.contains("Python's is False")), "{test}: {found:?}");
    }
    prints(&[(
        "[isinstance([1], list), isinstance((1,), (list, tuple)), isinstance((1,), type((2,))), isinstance([1], int)]",
        "[True, True, True, False]",
    )]);
}
