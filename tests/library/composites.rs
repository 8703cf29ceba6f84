//! Functions and layers that only scripts reach. Expected values are PyTorch 2.14.1's.

use mindtorch_repl::{Interpreter, Settings};

#[track_caller]
fn run(script: &str) {
    Interpreter::new(Settings::default()).run_script("test", script).unwrap();
}

#[test]
fn quantile_ranks_keep_their_fraction() {
    run(r#"
        let x = torch.arange(1000000.0) - 700000;
        assert((x.quantile(0.7) + 0.711921).abs().item() < 1e-5, "the fraction of a high rank");
        assert(torch.arange(11.0).quantile(0.7, interpolation="lower").item() == 6.0, "lower");
        assert(torch.arange(11.0).nanquantile(0.3, interpolation="higher").item() == 4.0, "higher");
    "#);
}

#[test]
fn ties_share_the_gradient_of_fmax_and_fmin() {
    run(r#"
        let a = torch.tensor([2.0, 1.0, torch.nan, 5.0], requires_grad=True);
        let b = torch.tensor([2.0, 3.0, 4.0, torch.nan]);
        assert(a.fmax(b).tolist() == [2.0, 3.0, 4.0, 5.0], "fmax");
        assert(a.fmin(b).tolist() == [2.0, 1.0, 4.0, 5.0], "fmin");
        (a.fmax(b) + a.fmin(b) * 10).sum().backward();
        assert(a.grad[:2].tolist() == [5.5, 10.0], "the gradient");
    "#);
}

#[test]
fn an_embedding_bag_shows_its_changed_settings() {
    run(r#"
        let shown = str(nn.EmbeddingBag(5, 2, max_norm=1.0, scale_grad_by_freq=True, padding_idx=-1));
        assert(shown == "EmbeddingBag(5, 2, max_norm=1.0, scale_grad_by_freq=True, mode='mean', padding_idx=4)", shown);
    "#);
}
