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

/// Ways to make `(0, 1)` that the first release gave as a list.
const GIVEN: &[&str] = &[
    "divmod(1, 2)",
    "nn.ZeroPad1d((0, 1)).padding",
    "nn.Identity()((0, 1))",
    "(0, 1, 2)[:2]",
    "(0, 1) * 1",
    "dict(k=(0, 1)).k",
    "dict([(0, 1)]).items()[0]",
    "copy.deepcopy((0, 1))",
];

/// What Python refuses of a tuple. Each leaves `at` with two positions below 2.
const CHANGES: &[&str] = &[
    "at.pop(); at.push(1)",
    "at.sort()",
    "at.sort(|a, b| a - b)",
    "at.reverse()",
    "at.insert(0, 0); at.truncate(2)",
    "at += []",
    "at = at + []",
    "at[0] = 1",
    "at[0] += 1",
    "at[1:] = [0]",
    "at.splice(0, 1, [1])",
    "fn bump() { this[0] += 1; } at.bump()",
];

fn picks(script: &str, dimensions: &str) {
    prints(&[(&format!("{script}; torch.ones(2, 2)[at].dim()"), dimensions)]);
}

#[test]
fn a_given_tuple_that_is_used_as_a_list_becomes_one() {
    for given in GIVEN {
        picks(&format!("let at = {given}"), "0");
        for change in CHANGES {
            picks(&format!("let at = {given}; {change}"), "2");
        }
        picks(&format!("let d = dict(at={given}); d.at.reverse(); let at = d.at"), "2");
        picks(&format!("let at = {given}; let other = at; other.reverse()"), "0");
        picks(&format!("let at = ({given})[:1] + (1,)"), "0");
        picks(&format!("let at = ({given})[:1]; at += (1,)"), "0");
    }
    picks("let at = torch.ones(1).shape + [0]", "2");
    prints(&[
        ("let parts = torch.arange(2).split(1); parts.push(0); parts", "[tensor([0]), tensor([1]), 0]"),
        ("let pair = dict(k=[]).items()[0]; pair[1].push(1); pair", "('k', [1])"),
    ]);
}

#[test]
fn a_scripts_own_tuple_stays_one_however_it_is_changed() {
    for own in ["(0, 1)", "(*[0, 1],)", "tuple([0, 1])", "next(enumerate([1]))", "next(zip([0], [1]))", "rest(0, 1)"] {
        for change in CHANGES {
            picks(&format!("fn rest(*all) {{ all }} let at = {own}; {change}"), "0");
        }
    }
}

#[test]
fn a_layer_keeps_its_sizes_as_they_were_given() {
    for read in [
        "nn.MaxPool2d($).kernel_size",
        "nn.MaxPool2d($).stride",
        "nn.MaxPool2d(5, padding=$).padding",
        "nn.MaxPool2d(5, dilation=$).dilation",
        "nn.AvgPool2d($).kernel_size",
        "nn.AvgPool2d(1, $).stride",
        "nn.AdaptiveAvgPool2d($).output_size",
        "nn.AdaptiveMaxPool2d($).output_size",
        "nn.Upsample($).size",
        "nn.Unfold($).kernel_size",
        "nn.Fold($, 1).output_size",
        "nn.Unflatten(0, $).unflattened_size",
    ] {
        for (given, kind) in [("[2, 2]", "list"), ("(2, 2)", "tuple")] {
            prints(&[(&format!("isinstance({}, {kind})", read.replace('$', given)), "True")]);
        }
    }
    prints(&[("isinstance(nn.Conv2d(1, 1, [2, 2]).kernel_size, tuple)", "True")]);
}
