//! `AutoImageProcessor`. `tests/parity/preprocessing.py` compares it with transformers on whole photos.

use tempfile::TempDir;

use crate::{assert_fails, finish, offline_in};

fn with_processor(config: &str, code: &str) -> Result<String, String> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("config.json"), r#"{"model_type": "vit"}"#).unwrap();
    std::fs::write(folder.path().join("preprocessor_config.json"), config).unwrap();
    let load = r#"transformers.AutoImageProcessor.from_pretrained(".").save_pretrained("copy");
        let processor = transformers.AutoImageProcessor.from_pretrained("copy");
        let image = (torch.arange(20) * 47 % 256).view(1, 4, 5).to(torch.uint8);"#;
    finish(&mut offline_in(folder.path(), &["-e", &format!("{load} {code}")]))
}

#[test]
fn a_path_bytes_and_floats_are_resized_as_pillow_does() {
    let code = r#"write_image(image, "image.png");
        let pixels = processor(["image.png", image, image / 255]).pixel_values;
        assert(pixels.shape == [3, 3, 2, 3] && (pixels == pixels[0, 0]).all());
        print((pixels[0, 0] * 127.5 + 127.5).round().long().tolist());"#;
    assert_eq!(
        with_processor(r#"{"size": {"height": 2, "width": 3}}"#, code).unwrap(),
        "[[88, 79, 153], [165, 70, 120]]\n"
    );
}

#[test]
fn what_is_not_implemented_or_not_an_image_is_refused() {
    for (config, code, cause) in [
        (r#"{"image_processor_type": "CLIPImageProcessor"}"#, "", "CLIPImageProcessor"),
        (r#"{"resample": 1}"#, "", "resample=1"),
        (r#"{"size": {"shortest_edge": 4, "longest_edge": 9}}"#, "", "longest_edge"),
        ("{}", "processor(image.float())", "from 0 to 1"),
        ("{}", "processor(image[0])", "[channels, height, width]"),
    ] {
        assert_fails(with_processor(config, code), cause);
    }
}
