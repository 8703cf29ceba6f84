//! Plots, images, summaries and help.

use std::sync::Arc;

use mindtorch::internal::{MemoryFiles, set_file_system};

use crate::{Session, prints, refuses};

fn printed(input: &str) -> String {
    Session::new().enter(input).unwrap()
}

#[test]
fn a_curve_runs_between_its_ticks() {
    let drawn = printed("plot([0, 10], [100, 300], title=\"rise\")");
    let lines: Vec<&str> = drawn.lines().collect();
    let first_dot = |line: &str| line.chars().position(|mark| ('\u{2801}'..='\u{28ff}').contains(&mark)).unwrap();
    assert!(lines[0] == "rise" && lines[1].starts_with("300 ┤") && lines[14].starts_with("100 ┤"), "{drawn}");
    assert!(first_dot(lines[1]) > 70 && first_dot(lines[14]) < 8 && lines[16].ends_with("10"), "{drawn}");
}

#[test]
fn awkward_values_are_drawn_or_left_out() {
    set_file_system(Arc::new(MemoryFiles::default()));
    let values =
        ["[]", "[5]", "[2, 2]", "[math.nan, 1, math.inf]", "[1e308, -1e308]", "[1e-320, 0]", "[1e15, 1e15 + 1]"];
    for (values, file) in values.iter().flat_map(|values| ["None", "\"a.svg\"", "\"a.png\""].map(|file| (values, file)))
    {
        let calls = ["plot(v", "plot(v, log=True", "scatter(v, v", "hist(v", "imshow([v + [0]], values=True"];
        printed(&format!("let v = {values}; {}", calls.map(|call| format!("{call}, file={file});")).concat()));
    }
}

#[test]
fn labels_stay_text() {
    set_file_system(Arc::new(MemoryFiles::default()));
    let svg = printed(r#"plot([1, 2], title="<script>&\x1b[2J", file="a.svg"); print(read_text("a.svg"))"#);
    assert!(svg.contains(">&lt;script&gt;&amp; [2J</text>") && !svg.contains("<script"), "{svg}");
    assert!(!printed(r#"plot(dict([("\x1b[2J", [1, 2])]), xlabel="\x1b[2J")"#).contains('\x1b'));
}

#[test]
fn a_png_has_the_images_colours() {
    set_file_system(Arc::new(MemoryFiles::default()));
    prints(&[(
        r#"imshow(torch.tensor([1.0, 0, 0]).view(3, 1, 1), file="a.png"); read_image("a.png")[:, 20, 20]"#,
        "tensor([1., 0., 0.])",
    )]);
}

#[test]
fn a_large_image_is_averaged_down() {
    set_file_system(Arc::new(MemoryFiles::default()));
    // Columns of red and black, 2400 x 1000, become 1200 x 500.
    prints(&[(
        r#"let photo = torch.zeros(3, 1000, 2400, dtype=torch.uint8); photo[0, :, ::2] = 102;
           imshow(photo, file="a.png"); read_image("a.png")[:, 20, 20]"#,
        "tensor([0.2000, 0.0000, 0.0000])",
    )]);
}

#[test]
fn a_png_warns_of_letters_that_it_lacks() {
    set_file_system(Arc::new(MemoryFiles::default()));
    let mut session = Session::new();
    session.enter(r#"plot([1, 2], title="café", file="a.png"); plot([1, 2], title="损失", file="a.svg");"#).unwrap();
    assert!(session.recorder.warnings.lock().is_empty());
    session.enter(r#"plot([1, 2], xlabel="损", file="a.png");"#).unwrap();
    assert!(session.recorder.warnings.lock()[0].starts_with("a.png shows ? for \"损\""));
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    refuses(&[
        ("plot([1, 2], [1])", "2 values of x, but 1 of y"),
        ("plot([1], file=\"a.pdf\")", ".svg or .png"),
        ("imshow(torch.ones(8, 8, 3))", "channels"),
        ("scatter([1], [1], background=torch.ones(2, 2))", "extent"),
        ("hist([1], bins=0)", "bins"),
        ("show_graph(torch.ones(1))", "does not require grad"),
    ]);
}

#[test]
fn a_summary_computes_nothing_and_changes_nothing() {
    let shown = printed(
        "let model = nn.Sequential(nn.Embedding(1000, 4), nn.Flatten(), nn.BatchNorm1d(8)); summary(model, [1_000_000_000, 2]);
         print(model.training, model[0].weight.device, model[2].num_batches_tracked.item())",
    );
    let rows: Vec<String> = shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[1], "0 Embedding [1000000000, 2, 4] 4,000 15.6 KiB 29.8 GiB");
    assert_eq!(rows[2], "1 Flatten [1000000000, 8] 0 0 B 29.8 GiB");
    assert!(rows[4].starts_with("Total 4,016") && rows[6] == "True cpu 0", "{shown}");
}

#[test]
fn a_graph_shows_a_shared_step_once() {
    prints(&[(
        "let w = torch.ones(2, requires_grad=True); let y = w.exp(); show_graph(y * y, dict(w=w))",
        "MulBackward0 [2]\n├ ExpBackward0 [2]\n│ └ w [2]\n└ ExpBackward0 [2] (as above)",
    )]);
}

#[test]
fn help_gives_an_example_that_runs() {
    for topic in ["torch.sum", "nn.Linear", "torch.ones(1).view", "plot", "progress"] {
        let text = printed(&format!("help({topic})"));
        printed(text.rsplit_once("Example:\n").expect(&text).1);
    }
    assert!(printed("help(datasets)").contains("digits"));
}
