//! What an editor is offered.

use mindtorch_repl::internal::{complete, signatures};

use crate::Session;

#[test]
fn completion_follows_indices_without_running_the_script() {
    let mut session = Session::new();
    let setup = "let layers = [nn.Linear(2, 3), nn.Conv2d(1, 1, 1)]; let net = nn.Sequential(*layers); let at = 1;
        let named = dict([(\"a.b\", layers)]); let x = torch.ones(2, 2);
        class Loud { fn __getitem__(self, i) { print(\"ran\"); } } let loud = Loud();";
    session.enter(setup).unwrap();
    for (text, length, word) in [
        ("layers[0].in_f", 4, "in_features"),
        ("print(layers[-1].kernel_s", 8, "kernel_size"),
        ("net[at].kernel_s", 8, "kernel_size"),
        ("named['a.b'][0].weight.requires_grad_", 14, "requires_grad_"),
        ("0..x[:, 0].nume", 4, "numel"),
        ("x[layers[0].in_f", 4, "in_features"),
        ("loud[0].nume", 4, "numel"),
    ] {
        assert_eq!(complete(&session.interpreter, text), (length, vec![word.to_owned()]), "{text}");
    }
    assert!(complete(&session.interpreter, "layers[0].").1.contains(&"weight".to_owned()));
    assert_eq!(complete(&session.interpreter, "layers[0]"), (0, Vec::new()));
    assert!(signatures(&session.interpreter, "layers[0].weight.softmax(")[0].contains("dim"));
    assert_eq!(session.take_output(), "");
}
