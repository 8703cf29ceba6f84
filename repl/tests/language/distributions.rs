//! `torch.distributions`. The expected numbers are PyTorch's.

use crate::{prints, refuses};

fn with(rest: &str) -> String {
    format!(
        "const D = torch.distributions; torch.manual_seed(0);
         let a = torch.tensor([0.5, 3.0], requires_grad=True); {rest}"
    )
}

#[test]
fn draws_follow_pytorchs_stream() {
    prints(&[
        (&with("D.Normal(a, 2).sample()"), "tensor([3.5820, 2.4131])"),
        (&with("D.Uniform(0, a).sample()"), "tensor([0.2481, 2.3047])"),
        (&with("D.Gamma(a, 2).sample()"), "tensor([3.9468e-04, 6.3642e-01])"),
        (&with("D.Beta(a, 0.5).sample()"), "tensor([0.0176, 0.7415])"),
        (&with("D.Dirichlet(a).sample()"), "tensor([6.1977e-04, 9.9938e-01])"),
        (&with("D.Categorical(a).sample([8])"), "tensor([1, 1, 1, 1, 1, 1, 1, 1])"),
        (&with("D.Bernoulli(logits=a).sample([2]).flatten()"), "tensor([1., 1., 1., 1.])"),
        (&with("D.LogNormal(a, 0.5).sample()"), "tensor([ 3.5626, 17.3447])"),
    ]);
}

#[test]
fn scores_and_divergences_are_pytorchs() {
    prints(&[
        (&with("D.Beta(a, 2).log_prob(torch.tensor(0.3)).detach()"), "tensor([-0.0424, -0.2797])"),
        (&with("D.Independent(D.Gamma(a, 2), 1).entropy().detach()"), "tensor(0.5519)"),
        (
            &with(
                "D.TransformedDistribution(D.Normal(a, 1), [D.TanhTransform(), D.AffineTransform(1, -2)]).log_prob(a.detach() / 2).detach()",
            ),
            "tensor([-1.4661, -6.8464])",
        ),
        (&with("D.kl_divergence(D.Beta(a, 2), D.Gamma(2, a)).detach()"), "tensor([4.9182, 0.4210])"),
        (&with("D.kl_divergence(D.Uniform(0, a), D.Beta(2, 2)).detach()"), "tensor([0.9014,    inf])"),
        (&with("D.kl_divergence(D.Categorical(a), D.Categorical(logits=a)).detach()"), "tensor(0.0259)"),
        (&with("D.Normal(a, 1)"), "Normal(loc: torch.Size([2]), scale: torch.Size([2]))"),
    ]);
}

#[test]
fn gradients_of_draws_average_to_those_of_the_mean() {
    let averaged = |make: &str| {
        with(&format!(
            "let d = {make}; let got = torch.autograd.grad(d.rsample([20000])[..., 0].mean(), a, retain_graph=True)[0];
             torch.allclose(got, torch.autograd.grad(d.mean[0], a)[0], rtol=0.03)"
        ))
    };
    prints(
        &["D.Gamma(a, a.flip(0))", "D.Beta(a, a.flip(0))", "D.Dirichlet(a)"]
            .map(averaged)
            .each_ref()
            .map(|input| (&input[..], "True")),
    );
}

#[test]
fn masks_and_saturation_stay_finite() {
    prints(&[
        (
            &with(
                "let p = D.Categorical(logits=torch.cat([a, torch.tensor([-torch.inf])])); p.sample();
                 (p.entropy() + D.kl_divergence(p, D.Categorical(torch.ones(3)))).backward(); a.grad.abs().max() < 1e-6",
            ),
            "tensor(True)",
        ),
        (
            &with(
                "let d = D.TransformedDistribution(D.Normal(a * 30, 1), D.TanhTransform(cache_size=1));
                 d.log_prob(d.rsample()).isfinite()",
            ),
            "tensor([True, True])",
        ),
        (&with("D.Gamma(torch.tensor([torch.nan, -1.0]), 1, validate_args=False).sample()"), "tensor([nan, nan])"),
        (&with(r#"D.Beta(a.to("meta"), 1).sample([3]).shape"#), "torch.Size([3, 2])"),
        (&with("let copied = copy.deepcopy(D.LogNormal(a, 1)); a.data.zero_(); copied.loc.tolist()"), "[0.5, 3.0]"),
    ]);
}

#[test]
fn what_has_no_answer_is_refused() {
    refuses(&[
        (&with("D.Normal(0, a - 1)"), "`scale` must be above 0"),
        (&with("D.Uniform(a, 1)"), "`high` must be above `low`"),
        (&with("D.Categorical(a - 1)"), "`probs` must be 0 or more"),
        (&with("D.Categorical(a, a)"), "either"),
        (&with("D.Bernoulli(0.5).log_prob(a)"), "whole number"),
        (&with("D.Dirichlet(a).log_prob(torch.ones(3) / 3)"), "event's shape"),
        (&with("D.Categorical(a).rsample()"), "no rsample"),
        (&with("D.Independent(D.Normal(a, 1), 2)"), "no 2 dimensions"),
        (&with("D.kl_divergence(D.Normal(a, 1), D.Bernoulli(0.5))"), "no formula"),
        (&with("D.kl_divergence(D.LogNormal(0, 1), D.TransformedDistribution(D.Normal(0, 1), []))"), "same transforms"),
        (
            &with("torch.autograd.grad(D.Gamma(a, 1).rsample().sum(), a, create_graph=True)[0].sum().backward()"),
            "no second derivative",
        ),
    ]);
}

#[test]
fn a_multivariate_normal_is_the_same_from_each_of_its_matrices() {
    let start = "let (m, c) = (torch.tensor([1.0, -1.0]), torch.tensor([[4.0, 2.0], [2.0, 5.0]]));
        let N = torch.distributions.MultivariateNormal; const D = torch.distributions;";
    for matrix in ["c", "precision_matrix=torch.linalg.inv(c)", "scale_tril=torch.linalg.cholesky(c)"] {
        let figures = "[d.log_prob(torch.zeros(2)), d.entropy(), D.kl_divergence(d, N(m * 0, torch.eye(2)))]";
        prints(&[(
            &format!("{start} let d = N(m, {matrix}); torch.stack({figures})"),
            "tensor([-3.6304,  4.2242,  3.1137])",
        )]);
    }
    refuses(&[
        (&format!("{start} N(m)"), "exactly one"),
        (&format!("{start} N(m, c.triu())"), "mirror image"),
        (&format!("{start} N(m, -c)"), "positive-definite"),
        (&format!("{start} N(m, scale_tril=c)"), "above the diagonal"),
    ]);
}
