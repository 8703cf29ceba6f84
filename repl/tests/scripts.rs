//! Runs the training scripts and the acceptance scripts through the binary, on the CPU.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use mindtorch::{DType, datasets};

fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(relative)
}

fn run(script: &str, options: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_mindtorch-repl")).arg(project_path(script)).args(options).output().unwrap()
}

fn printed_by(script: &str, options: &[&str]) -> String {
    let output = run(script, options);
    assert!(output.status.success(), "{script} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn accuracy_of(script: &str, options: &[&str]) -> f64 {
    let printed = printed_by(script, options);
    let figure = printed.lines().last().and_then(|line| line.strip_prefix("test accuracy "));
    figure.filter(|figure| figure.len() == "0.9750".len()).expect(&printed).parse().unwrap()
}

#[test]
fn digits_reaches_its_accuracy_with_no_options() {
    let accuracy = accuracy_of("scripts/digits.rhai", &[]);
    assert!(accuracy >= 0.96, "{accuracy}");
}

/// The built-in digits, written out under MNIST's names.
fn write_idx_folder(folder: &Path) -> mindtorch::Result<()> {
    let (images, labels) = datasets::digits()?;
    let images = images.squeeze_dim(1)?.mul(255)?;
    for (part, start, count) in [("train", 300, 1497), ("t10k", 0, 300)] {
        for (name, tensor) in [("images-idx3", &images), ("labels-idx1", &labels)] {
            let tensor = tensor.narrow(0, start, count)?.to(DType::UInt8)?;
            let mut bytes = vec![0, 0, 8, tensor.dim() as u8];
            bytes.extend(tensor.shape().iter().flat_map(|&size| (size as u32).to_be_bytes()));
            bytes.extend(tensor.to_vec::<u8>()?);
            std::fs::write(folder.join(format!("{part}-{name}-ubyte")), bytes).unwrap();
        }
    }
    Ok(())
}

#[test]
fn mnist_learns_from_a_folder_of_idx_files() {
    let folder = tempfile::tempdir().unwrap();
    write_idx_folder(folder.path()).unwrap();
    let options = ["--data", folder.path().to_str().unwrap(), "--batch-size", "32", "--hidden", "32"];
    let accuracy = accuracy_of("scripts/mnist.rhai", &options);
    assert!(accuracy >= 0.9, "{accuracy}");
}

#[test]
fn mnist_says_what_it_lacks() {
    for (options, advice) in [(&[][..], "--data DIR"), (&["--data", "no/such/folder"], "does not exist")] {
        let output = run("scripts/mnist.rhai", options);
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && complaint.contains(advice), "{complaint}");
    }
}

/// The figure that ends each line that holds `label`.
fn figures(printed: &str, label: &str) -> Vec<f64> {
    let lines = printed.lines().filter(|line| line.contains(label));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse().expect(line)).collect()
}

/// Runs a script with options written as on a command line, whose loss must fall to `share` of the first.
fn learns(script: &str, options: &str, share: f64) -> String {
    let printed = printed_by(script, &options.split(' ').collect::<Vec<_>>());
    let losses = figures(&printed, " loss ");
    assert!(losses[losses.len() - 1] < share * losses[0], "{printed}");
    printed
}

#[test]
fn the_cnn_learns_the_digits() {
    let printed = learns("scripts/cnn.rhai", "--epochs 2 --width 4 --batch-size 32 --lr 0.03", 0.7);
    assert!(figures(&printed, "test accuracy")[0] > 0.6, "{printed}");
}

#[test]
fn the_gpt_learns_and_samples() {
    let options = "--steps 40 --batch-size 8 --context 8 --width 16 --layers 1 --heads 2 --lr 0.02 --sample 30";
    let printed = learns("scripts/gpt.rhai", options, 0.7);
    let sample = printed.split_once("step   40").unwrap().1.split_once('\n').unwrap().1;
    assert_eq!(sample.chars().count(), 32, "{printed}");
}

#[test]
fn the_lstm_learns_waves() {
    learns("scripts/lstm.rhai", "--steps 60 --batch-size 8 --length 12 --hidden 8 --lr 0.05", 0.3);
}

#[test]
fn the_vae_learns() {
    learns("scripts/vae.rhai", "--epochs 3 --hidden 16 --latent 2", 0.85);
}

#[test]
fn the_pinn_solves_its_equation() {
    let printed = learns("scripts/pinn.rhai", "--steps 50 --polish 8 --points 24 --hidden 12", 0.9);
    assert!(figures(&printed, "largest error")[0] < 0.05, "{printed}");
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_bit_for_bit() {
    let folder = tempfile::tempdir().unwrap();
    let train = |name: &str, stop_after| {
        let path = folder.path().join(name);
        printed_by(
            "scripts/resume.rhai",
            &["--checkpoint", path.to_str().unwrap(), "--epochs", "3", "--stop-after", stop_after],
        );
        std::fs::read(path).unwrap()
    };
    let unbroken = train("unbroken.pt", "3");
    assert!(train("resumed.pt", "1") != unbroken && train("resumed.pt", "3") == unbroken);
}

#[test]
fn each_lesson_shows_what_it_teaches() {
    for (lesson, result) in [
        ("scripts/lessons/1-tensors.rhai", "6   6 12 18 24 30 36"),
        ("scripts/lessons/2-views.rhai", "strides [4, 2] from element 4"),
        ("scripts/lessons/3-autograd.rhai", "the gradient of w is 6.0, and by hand 6.0"),
        ("scripts/lessons/4-regression.rhai", "found y = 1.53 x -0.52"),
        ("scripts/lessons/5-boundary.rhai", "accuracy 1.00"),
        ("scripts/lessons/7-convolution.rhai", "true filter 0.000"),
        ("scripts/lessons/8-attention.rhai", "becomes [6, 2, 9, 5, 1, 4, 1, 3]"),
    ] {
        let printed = printed_by(lesson, &[]);
        assert!(printed.contains(result), "{lesson}:\n{printed}");
    }
    assert!(accuracy_of("scripts/lessons/6-digits.rhai", &[]) >= 0.96);
    let printed = printed_by("scripts/lessons/9-characters.rhai", &[]);
    let (before, after) = printed.split_once("after training").expect(&printed);
    assert!(!before.contains("ium") && after.matches("ium").count() >= 3, "{printed}");
}

#[test]
fn every_script_is_run_by_a_test_and_is_an_example() {
    let tests = [
        include_str!("scripts.rs"),
        include_str!("hub/released.rs"),
        include_str!("hub/commands.rs"),
        include_str!("distributed/main.rs"),
    ]
    .concat();
    for folder in ["", "lessons/"] {
        for entry in std::fs::read_dir(project_path("scripts").join(folder)).unwrap() {
            let name = format!("{folder}{}", entry.unwrap().file_name().display());
            let is_covered =
                tests.contains(&format!("scripts/{name}\"")) && mindtorch_repl::internal::example_path(&name).is_some();
            assert!(
                is_covered || !name.ends_with(".rhai"),
                "scripts/{name} lacks a test, or a place in repl/src/examples.rs"
            );
        }
    }
}

#[test]
fn the_files_of_every_release_open_and_train_on() {
    let folders = std::fs::read_dir(project_path("tests/released")).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mindtorch-repl"));
        let output = command.arg("stored.rhai").current_dir(&release).output().unwrap();
        assert!(output.status.success(), "{release:?}:\n{}", String::from_utf8_lossy(&output.stderr));
        let expected = std::fs::read_to_string(release.join("stored.out")).unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{release:?}");
    }
}

#[test]
fn devices_behave_as_promised() {
    assert_eq!(printed_by("tests/acceptance/devices.rhai", &[]), "ok\n");
}

#[test]
fn products_with_narrow_weights_agree_with_float64() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        printed_by("tests/acceptance/narrow_products.rhai", &["--folder", folder.path().to_str().unwrap()]),
        "ok\n"
    );
}

#[test]
fn the_language_behaves_as_promised() {
    assert_eq!(printed_by("tests/acceptance/language.rhai", &[]), "ok\n");
}
