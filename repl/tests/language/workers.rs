//! Loaders with workers, and samplers without an end.

use std::sync::Arc;

use mindtorch::internal::{MemoryFiles, set_file_system};

use crate::{Session, prints, refuses};

fn with_photos(root: &str, rest: &str) -> String {
    format!(
        r#"const T = transforms; const data = torch.utils.data; const root = {root:?};
        torch.manual_seed(0);
        for i in 0..7 {{
            os.makedirs(`${{root}}/${{i % 2}}`, exist_ok=True);
            write_image(torch.rand(3, 6, 6 + i), `${{root}}/${{i % 2}}/${{i}}.png`);
        }}
        {rest}"#
    )
}

#[test]
fn workers_draw_what_pytorchs_draw() {
    let script = "class Noise(torch.utils.data.Dataset) {
            fn __len__(self) { 4 }
            fn __getitem__(self, i) { torch.randint(0, 100, [1]).item() * 100 + random.randint(0, 99) }
        }
        torch.manual_seed(0);
        let loader = torch.utils.data.DataLoader(Noise(), num_workers=2);
        [[batch.item() for batch in loader] for _ in 0..2]";
    prints(&[(script, "[[627, 2498, 1035, 220], [2696, 3201, 8327, 1451]]")]);
}

#[test]
fn a_batch_is_the_same_wherever_it_is_made() {
    let epochs = |root: &str, own_step: &str| {
        let script = format!(
            "let steps = T.Compose([T.Resize(5), T.RandomCrop(3), {own_step} T.ColorJitter(0.5), T.ToTensor()]);
             let photos = datasets.ImageFolder(root, steps);
             let loader = data.DataLoader(photos, 2, True, num_workers=2, persistent_workers=True);
             [next(iter(loader))[0].tolist(), [[x.tolist(), y.tolist()] for x, y in loader], torch.rand(1)]"
        );
        Session::new().enter(&with_photos(root, &script)).unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().to_str().unwrap();
    let (wholly_ahead, partly_ahead) = (epochs(root, ""), epochs(root, "|image| image,"));
    // No other thread sees these files.
    set_file_system(Arc::new(MemoryFiles::default()));
    assert_eq!([&wholly_ahead, &partly_ahead], [&epochs("photos", ""); 2]);
}

#[test]
fn a_workers_error_comes_in_its_turn_and_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let with = |rest: &str| with_photos(folder.path().to_str().unwrap(), rest);
    let load =
        |steps: &str| format!("let loader = data.DataLoader(datasets.ImageFolder(root, {steps}), num_workers=3);");
    refuses(&[
        (&with(&format!("{} list(loader)", load("T.RandomCrop(7)"))), "0.png\": RandomCrop: an image of 6 x 6"),
        (&with(&format!("{} list(loader)", load(r#"|image| { throw "mine"; }"#))), "mine"),
    ]);
    for steps in ["None", "|image| image"] {
        let script = format!(
            r#"write_text(root + "/0/4.png", "no image"); {} let count = 0;
            try {{ for batch in loader {{ count += 1; }} }} catch (e) {{ print(count, "4.png" in str(e)); }}"#,
            load(steps)
        );
        prints(&[(&with(&script), "2 True")]);
    }
}

#[test]
fn each_worker_has_its_own_pass_over_a_stream() {
    let script = "const data = torch.utils.data;
        class Counting(data.IterableDataset) {
            fn __iter__(self) { self.n = 0; self }
            fn __next__(self) {
                let id = data.get_worker_info().id;
                self.n += 1;
                if self.n <= 1 + 2 * id { 10 * id + self.n } else { None }
            }
        }
        (list(data.DataLoader(Counting(), batch_size=None, num_workers=2)), data.get_worker_info())";
    prints(&[(script, "([1, 11, 12, 13], None)")]);
}

#[test]
fn samplers_are_asked_only_for_what_is_needed() {
    let with = |rest: &str| {
        format!(
            "const data = torch.utils.data;
            class Endless(data.Sampler) {{
                fn __iter__(self) {{ self.n = 0; self }}
                fn __next__(self) {{ self.n += 1; self.n % 3 }}
                fn set_epoch(self, epoch) {{ print(epoch); }}
            }}
            {rest}"
        )
    };
    prints(&[
        (&with("next(iter(data.DataLoader([5, 6, 7], 4, sampler=Endless(), num_workers=1)))"), "tensor([6, 7, 5, 6])"),
        (&with("next(iter(data.BatchSampler(Endless(), 2, False)))"), "[1, 2]"),
        (&with("next(iter(data.RandomSampler([5], True, 1 << 60)))"), "0"),
        (&with("data.DataLoader([5], sampler=Endless()).sampler.set_epoch(4);"), "4"),
    ]);
}
