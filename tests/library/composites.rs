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

#[test]
fn histograms_and_variances_hold_at_extreme_magnitudes() {
    run(r#"
        for value in [1e10, -1e30, 5.0] {
            assert(torch.full([3], value).histc(4).tolist() == [0.0, 0.0, 3.0, 0.0], `a constant ${value}`);
        }
        assert(torch.tensor([-3e38, 1e38, 3e38]).histc(4).tolist() == [1.0, 0.0, 1.0, 1.0], "a range beyond float32");
        let near = |got, want| ((got.double() / want - 1).abs() < 1e-5).all().item();
        assert(near(torch.tensor([1e19, -1e19]).repeat(50).var(), 1.010101e38), "a sum of squares beyond float32");
        let (variance, mean) = torch.var_mean(torch.tensor([3e38, 3e38]));
        assert(variance.item() == 0.0 && near(mean, 3e38), "a sum beyond float32");
        for size in [1e30, 1e-30] {
            let x = torch.tensor([size, -size], requires_grad=True);
            x.var().backward();
            assert(near(x.grad * x.sign(), 2 * size), `the gradient at ${size}`);
        }
    "#);
}

#[test]
fn grid_sample_puts_what_is_not_finite_where_pytorch_does() {
    run(r#"
        let (image, points) = (torch.arange(1.0, 7.0).view(1, 1, 2, 3), torch.zeros(1, 1, 3, 3));
        points[..., 0] = torch.tensor([torch.nan, torch.inf, -torch.inf]);
        let plane = |mode, padding| F.grid_sample(image, points[..., :2], mode, padding, False).flatten();
        let volume = |padding| F.grid_sample(image[None], points[None], "bilinear", padding, False).flatten().tolist();
        assert(plane("bilinear", "zeros").isnan().all().item(), "zeros");
        assert(plane("bicubic", "border").isnan().all().item(), "bicubic");
        assert(plane("nearest", "zeros").tolist() == [0.0, 0.0, 0.0], "nearest");
        assert(plane("bilinear", "border").tolist() == [2.5, 4.5, 2.5], "border");
        assert(plane("bilinear", "reflection").tolist() == [2.5, 2.5, 2.5], "reflection");
        assert(volume("zeros") == [0.0, 0.0, 0.0] && volume("border") == [4.5, 4.5, 2.5], "a volume");
        let far = F.grid_sample(image, torch.tensor([[[[1e30, 0.0]]]]), "bicubic", "border", False);
        assert(far.item() == 4.5, "a coordinate too large to have a fraction");
    "#);
}

#[test]
fn integer_trapezoids_wrap_and_sizes_of_zero_are_taken_as_pytorch_does() {
    run(r#"
        let y = torch.tensor([200, 200, 100], dtype=torch.uint8);
        assert(torch.trapezoid(y, dx=2).item() == 956.0, "trapezoid");
        assert(torch.cumulative_trapezoid(y).tolist() == [72.0, 94.0], "cumulative_trapezoid");
        let (values, indices) = F.adaptive_max_pool3d(torch.ones(1, 2, 3, 3, 3), (2, 0, 1), True);
        assert(values.shape == [1, 2, 2, 0, 1] && indices.shape == values.shape, "adaptive_max_pool3d");
        assert(F.adaptive_avg_pool3d(torch.ones(2, 3, 3, 3), 0).shape == [2, 0, 0, 0], "adaptive_avg_pool3d");
        let refused = false;
        try { nn.Bilinear(0, 2, 3); } catch { refused = true; }
        assert(refused, "Bilinear without inputs");
        let bag = nn.EmbeddingBag.from_pretrained(torch.eye(3), mode="sum");
        assert(bag(torch.tensor([[0, 2]])).tolist() == [[1.0, 0.0, 1.0]] && !bag.weight.requires_grad, "from_pretrained");
        let (values, indices) = torch.tensor([[3, 1, 3, 1, 2], [5, 5, 5, 0, 0]]).mode();
        assert(values.tolist() == [1, 5] && indices.tolist() == [3, 2], "mode");
    "#);
}

#[test]
fn ctc_counts_alignments_and_marks_impossible_targets() {
    run(r#"
        let x = torch.zeros(3, 2, 2).log_softmax(2).requires_grad_();
        let losses = |zero_infinity| F.ctc_loss(x, torch.tensor([1, 1, 1]), [3, 2], [1, 2], 0, "none", zero_infinity);
        assert((losses(False)[0].neg().exp() - 6.0 / 8.0).abs().item() < 1e-6, "six of eight paths read as one label");
        assert(losses(False)[1].item() == torch.inf && losses(True)[1].item() == 0.0, "a repeat needs a blank between");
        let grad = |zero_infinity| torch.autograd.grad(losses(zero_infinity).sum(), x)[0][:, 1];
        assert(grad(False)[:2].isnan().all().item() && !grad(False)[2].any().item(), "its gradient");
        assert(!grad(True).any().item(), "its gradient with zero_infinity");
    "#);
}

#[test]
fn results_go_into_out() {
    run(r#"
        let (a, whole) = (torch.tensor([[2.0, 1.0], [1.0, 3.0]]), torch.zeros(3, 2));
        torch.mm(a, a, out=whole[1:]).add_(1);
        assert(whole.tolist() == [[0.0, 0.0], [6.0, 6.0], [6.0, 11.0]], "a view, which is also the result");
        let (values, indices) = (torch.zeros(0), torch.zeros(0, dtype=torch.int64));
        let both = torch.max(a, 0, out=(values, indices));
        assert(values.tolist() == [2.0, 3.0] && both.indices.tolist() == indices.tolist(), "several, resized");
        assert(torch.ones(2, out=indices).tolist() == [1, 1], "a factory takes its dtype");
        assert(torch.add(a, a.t(), out=a).tolist() == [[4.0, 2.0], [2.0, 6.0]], "an input");
        assert(torch.neg(values, out=None).tolist() == [-2.0, -3.0], "None");
        let tracked = torch.ones(2, requires_grad=True);
        for call in [|| torch.exp(values, out=indices), || torch.exp(tracked, out=values), || torch.sort(a, out=values)] {
            let refused = false;
            try { call(); } catch { refused = true; }
            assert(refused && values.tolist() == [2.0, 3.0], "a refusal writes nothing");
        }
    "#);
}
