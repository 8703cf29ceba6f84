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
