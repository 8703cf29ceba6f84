//! Parametrized and normalized weights, buffers, and packed sequences.

use crate::{prints, refuses};

fn with(rest: &str) -> String {
    format!(
        "const U = nn.utils; const P = U.parametrize; torch.manual_seed(0); let m = nn.Linear(2, 2); let w = m.weight;
         class Double(nn.Module) {{
             fn __init__(self) {{ self.calls = 0; }}
             fn forward(self, x) {{ self.calls += 1; x * 2 }}
             fn right_inverse(self, x) {{ x / 2 }}
         }}
         let double = Double(); {rest}"
    )
}

#[test]
fn a_parametrized_tensor_is_computed_at_each_use() {
    let doubled = |rest: &str| with(&format!(r#"P.register_parametrization(m, "weight", double); {rest}"#));
    prints(&[
        (&doubled("list(m.state_dict().keys())"), "['bias', 'parametrizations.weight.original']"),
        (&doubled("m.weight = torch.ones(2, 2); w.tolist()"), "[[0.5, 0.5], [0.5, 0.5]]"),
        (&doubled("m(torch.ones(2)).sum().backward(); w.grad.tolist()"), "[[2.0, 2.0], [2.0, 2.0]]"),
        (&doubled("double.calls = 0; m(torch.ones(2)); m.weight.t(); m.weight[0]; double.calls"), "3"),
        (&doubled("double.calls = 0; with P.cached() { m.weight; m(w); } m.weight; double.calls"), "2"),
        (
            &doubled("let c = copy.deepcopy(m); w.data.zero_(); (m.weight.any().item(), c.weight.all().item())"),
            "(False, True)",
        ),
        (
            &doubled(
                r#"P.register_parametrization(m, "weight", nn.ReLU()); w.data.copy_(torch.tensor([-1.0, 1.0]));
                   P.remove_parametrizations(m, "weight"); (w[0].tolist(), P.is_parametrized(m), len(m.children()))"#,
            ),
            "([0.0, 2.0], False, 0)",
        ),
        (
            &with(
                r#"let (gru, x) = (nn.GRU(2, 2), torch.ones(3, 2)); let before = gru(x)[0];
                   P.register_parametrization(gru, "bias_hh_l0", double)(x)[0].equal(before)"#,
            ),
            "True",
        ),
    ]);
    refuses(&[
        (&with(r#"P.register_parametrization(m, "weight", nn.Flatten(0))"#), "unsafe=True"),
        (&with(r#"P.register_parametrization(m, "scale", double)"#), "no parameter or buffer"),
        (&with(r#"P.register_parametrization(m, "bias", nn.Linear(3, 3), unsafe=True).bias"#), "does not fit"),
        (&with(r#"P.register_parametrization(m, "bias", nn.ReLU()); m.bias = torch.ones(2);"#), "right_inverse"),
        (&doubled("m.weight = nn.Parameter(w);"), "is parametrized"),
    ]);
}

#[test]
fn normalized_weights_have_their_norm() {
    prints(&[
        (
            &with("U.weight_norm(m).weight_g.data.fill_(3); m(w); m.weight.norm(dim=1).allclose(torch.tensor(3.0))"),
            "True",
        ),
        (
            &with(
                "w.data.copy_(torch.tensor([[4.0, 0.0], [0.0, 1.0]])); let c = copy.deepcopy(m);
                 U.spectral_norm(c, n_power_iterations=20)(w);
                 [n.weight.diag().tolist() for n in [c, U.parametrizations.spectral_norm(m)]]",
            ),
            "[[1.0, 0.25], [1.0, 0.25]]",
        ),
        (
            &with(
                "let newer = U.parametrizations.weight_norm(nn.Linear(2, 2));
                 newer.load_state_dict(U.weight_norm(m).state_dict()); newer.weight.equal(m.weight)",
            ),
            "True",
        ),
        (
            &with(
                "let c = U.remove_spectral_norm(copy.deepcopy(U.spectral_norm(m))); c(w); m(w);
                 [list(n.state_dict().keys()) for n in [c, m]]",
            ),
            "[['bias', 'weight'], ['bias', 'weight_orig', 'weight_u', 'weight_v']]",
        ),
    ]);
    refuses(&[
        (&with("U.weight_norm(U.weight_norm(m))"), "normalized already"),
        (&with("U.remove_weight_norm(U.spectral_norm(m))"), "has no weight_norm"),
    ]);
}

#[test]
fn buffers_register_and_modules_leave_meta() {
    prints(&[
        (
            &with(
                "m.a = nn.Buffer(torch.ones(1)); m.b = nn.Buffer(torch.ones(1), persistent=False); m.double();
                 (list(m.state_dict().keys()), m.b.dtype, isinstance(w, nn.Buffer))",
            ),
            "(['weight', 'bias', 'a'], torch.float64, False)",
        ),
        (
            r#"let m = nn.Sequential(nn.BatchNorm1d(2, device="meta")); m.to_empty(device="cpu", recurse=False);
               let was = m[0].weight.is_meta; m.to_empty(device="cpu")[0].reset_parameters(); (was, m[0].running_var)"#,
            "(True, tensor([1., 1.]))",
        ),
    ]);
}

#[test]
fn a_packed_batch_gives_what_each_sequence_gives_alone() {
    let compared = |layer: &str| {
        format!(
            "const R = nn.utils.rnn; let m = nn.{layer}(2, 3, 2, bidirectional=True).double();
             let xs = [torch.randn(n, 2).double() for n in [2, 5, 1, 5, 3]];
             let last = |state| if torch.is_tensor(state) {{ state }} else {{ torch.cat(state, -1) }};
             let (packed, state) = m(R.pack_sequence(xs, enforce_sorted=False));
             all([y.allclose(m(x)[0]) && h.allclose(last(m(x)[1]))
                  for x, y, h in zip(xs, R.unpack_sequence(packed), last(state).unbind(1))])"
        )
    };
    prints(&["RNN", "GRU", "LSTM"].map(compared).each_ref().map(|input| (&input[..], "True")));
    refuses(&[
        ("nn.utils.rnn.pack_padded_sequence(torch.ones(3, 2), [1, 3])", "enforce_sorted=False"),
        ("nn.utils.rnn.pack_padded_sequence(torch.ones(3, 2), [4, 1])", "from 1 to 3"),
        ("nn.utils.rnn.pack_padded_sequence(torch.ones(3, 2), [3])", "1 lengths for 2"),
        ("nn.GRU(1, 1)(nn.utils.rnn.PackedSequence(torch.ones(3, 1), torch.tensor([1, 2])))", "never rise"),
        ("nn.utils.rnn.pad_sequence([])", "no sequences"),
    ]);
}
