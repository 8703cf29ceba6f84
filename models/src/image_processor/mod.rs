//! Photos as the tensors that a vision model was trained on.

use std::path::Path;
use std::sync::Arc;

use mindtorch::datasets::{ImageMode, ImageOptions, read_image_with};
use mindtorch::internal::{bail, ensure, error, family, resize_picture};
use mindtorch::transforms::InterpolationMode;
use mindtorch::{DType, Dict, Object, ObjectType, Result, Tensor, Value};
use serde_json::{Value as Json, json};

use crate::hub::Repo;
use crate::hub::rows::open;
use crate::json::{read_json, to_value, write_json};

const FILE: &str = "preprocessor_config.json";
const LONGEST_SIDE: u64 = 1 << 14;

#[derive(Clone, Copy)]
enum Size {
    Exact([usize; 2]),
    ShortestEdge(usize),
}

impl Size {
    fn parse(json: &Json) -> Option<Self> {
        let side =
            |json: &Json| json.as_u64().filter(|side| (1..=LONGEST_SIDE).contains(side)).map(|side| side as usize);
        let pair = |height, width| Some(Self::Exact([side(height)?, side(width)?]));
        let is_alone = json.as_object().is_some_and(|sides| sides.values().filter(|side| !side.is_null()).count() == 1);
        let shortest = side(&json["shortest_edge"]).filter(|_| is_alone).map(Self::ShortestEdge);
        pair(json, json).or(pair(&json["height"], &json["width"])).or(pair(&json[0], &json[1])).or(shortest)
    }

    fn of(self, height: usize, width: usize) -> [usize; 2] {
        match self {
            Self::Exact(sides) => sides,
            Self::ShortestEdge(edge) => [height, width].map(|side| side * edge / height.min(width)),
        }
    }
}

/// Resizes, crops and normalizes images as a ViT's or DeiT's `preprocessor_config.json` says.
pub struct AutoImageProcessor {
    config: Json,
    resize: Option<(Size, InterpolationMode)>,
    crop: Option<Size>,
    scale: f64,
    mean_and_std: Option<[Vec<f32>; 2]>,
}

impl ObjectType for AutoImageProcessor {
    fn type_name(&self) -> &'static str {
        "ImageProcessor"
    }
}

/// The file's settings, over the defaults of the class that it names.
fn settings(repo: &Repo) -> Result<Json> {
    let written = read_json(&repo.file(FILE)?)?;
    let class = match written["image_processor_type"].as_str().or(written["feature_extractor_type"].as_str()) {
        Some(class) => class.to_owned(),
        None => read_json(&repo.file("config.json")?)?["model_type"].as_str().unwrap_or_default().to_owned(),
    };
    let family = class.split("ImageProcessor").next().unwrap_or_default().trim_end_matches("FeatureExtractor");
    let mut config = match family.to_lowercase().as_str() {
        "vit" => json!({"image_processor_type": "ViTImageProcessor", "size": 224, "resample": 2}),
        "deit" => {
            json!({"image_processor_type": "DeiTImageProcessor", "size": 256, "resample": 3, "do_center_crop": true, "crop_size": 224})
        }
        _ => bail!(
            Unsupported,
            "the image processor {class:?} of {} is not implemented; those of ViT and DeiT are",
            repo.name()
        ),
    };
    let common = json!({
        "do_resize": true, "do_rescale": true, "rescale_factor": 1.0 / 255.0, "do_normalize": true,
        "image_mean": [0.5, 0.5, 0.5], "image_std": [0.5, 0.5, 0.5],
    });
    for (key, value) in
        [common, written].iter().filter_map(Json::as_object).flatten().filter(|(_, value)| !value.is_null())
    {
        config[key] = value.clone();
    }
    Ok(config)
}

impl AutoImageProcessor {
    /// Reads a model's settings.
    pub fn from_pretrained(repo: &Repo) -> Result<Self> {
        let config = settings(repo)?;
        let refused =
            |key: &str| error!(Unsupported, "{key}={} in {FILE} of {} is not implemented", config[key], repo.name());
        let size = |key| Size::parse(&config[key]).ok_or_else(|| refused(key));
        let filter = || match config["resample"].as_u64() {
            Some(2) => Ok(InterpolationMode::Bilinear),
            Some(3) => Ok(InterpolationMode::Bicubic),
            _ => Err(refused("resample")),
        };
        let per_channel = |key| {
            let numbers = config[key].as_array().map_or(std::slice::from_ref(&config[key]), Vec::as_slice);
            numbers
                .iter()
                .map(|number| Some(number.as_f64()? as f32))
                .collect::<Option<Vec<_>>>()
                .ok_or_else(|| refused(key))
        };
        let is_on = |key| config[key] == true;
        if is_on("do_pad") {
            return Err(refused("do_pad"));
        }
        Ok(Self {
            resize: if is_on("do_resize") { Some((size("size")?, filter()?)) } else { None },
            crop: if is_on("do_center_crop") { Some(size("crop_size")?) } else { None },
            scale: if is_on("do_rescale") {
                config["rescale_factor"].as_f64().ok_or_else(|| refused("rescale_factor"))?
            } else {
                1.0
            },
            mean_and_std: if is_on("do_normalize") {
                Some([per_channel("image_mean")?, per_channel("image_std")?])
            } else {
                None
            },
            config,
        })
    }

    /// Writes `preprocessor_config.json` into a folder.
    pub fn save_pretrained(&self, folder: impl AsRef<Path>) -> Result<()> {
        write_json(&folder.as_ref().join(FILE), &self.config)
    }

    /// The model's `pixel_values`. Each image is `[channels, height, width]`, in uint8 or from 0 to 1.
    pub fn preprocess(&self, images: &[Tensor]) -> Result<Tensor> {
        ensure!(!images.is_empty(), Argument, "there is no image");
        mindtorch::stack(&images.iter().map(|image| self.prepare(image)).collect::<Result<Vec<_>>>()?, 0)
    }

    fn prepare(&self, image: &Tensor) -> Result<Tensor> {
        let is_image = image.dim() == 3 && [1, 3].contains(&image.shape()[0]) && image.numel() > 0;
        ensure!(is_image, Shape, "an image is [channels, height, width] with 1 or 3 channels, not {}", image.shape());
        let mut image = image.detach().to(mindtorch::Device::CPU)?;
        if image.dtype() != DType::UInt8 {
            let is_unit = image.dtype().is_floating_point()
                && image.ge(0.0)?.logical_and(&image.le(1.0)?)?.all()?.item::<bool>()?;
            ensure!(is_unit, Argument, "an image is of uint8, or of floats from 0 to 1 as read_image gives");
            image = image.to(DType::Float32)?.mul(255.0)?.round()?.to(DType::UInt8)?;
        }
        if let Some((size, filter)) = self.resize {
            let sides = size.of(image.shape()[1], image.shape()[2]);
            let fits = sides.iter().all(|&side| side as u64 <= LONGEST_SIDE);
            ensure!(fits, Shape, "an image of {} would get a side of more than {LONGEST_SIDE}", image.shape());
            image = resize_picture(&image, sides, filter)?;
        }
        if let Some(size) = self.crop {
            for (dim, kept) in [1, 2].into_iter().zip(size.of(1, 1)) {
                let spare = image.shape()[dim].checked_sub(kept);
                let spare = spare
                    .ok_or_else(|| error!(Unsupported, "an image of {} is smaller than crop_size", image.shape()))?;
                image = image.narrow(dim as i64, spare as i64 / 2, kept)?;
            }
        }
        let image = image.to(DType::Float32)?.mul(self.scale)?;
        let Some([mean, std]) = &self.mean_and_std else { return Ok(image) };
        let column = |numbers: &Vec<f32>| mindtorch::tensor(numbers.clone())?.view([-1, 1, 1]);
        image.sub(&column(mean)?)?.div(&column(std)?)
    }
}

fn images_in(value: &Value) -> Result<Vec<Tensor>> {
    let one = |value: &Value| match value {
        Value::Str(path) => {
            read_image_with(path, &ImageOptions::default().mode(ImageMode::Rgb).apply_exif_orientation(true))
        }
        other => other.clone().into_tensor(),
    };
    match value {
        Value::List(items) | Value::Tuple(items) => items.iter().map(one).collect(),
        Value::Tensor(batch) if batch.dim() == 4 => batch.unbind(0),
        _ => Ok(vec![one(value)?]),
    }
}

family! {
    /// What prepares images for a ViT or DeiT, from the Hub or a folder.
    /// >>> try { transformers.AutoImageProcessor.from_pretrained("./my-model"); } catch (problem) { print(problem); }
    ["transformers.AutoImageProcessor"] fn from_pretrained(
        pretrained_model_name_or_path: String; revision: Option<String> = None, subfolder: Option<String> = None,
        token: Option<String> = None, cache_dir: Option<String> = None, local_files_only: bool = false,
        force_download: bool = false
    ) => {
        let repo = open(&pretrained_model_name_or_path, (revision, subfolder, token, cache_dir), (local_files_only, force_download))?;
        Object::new(AutoImageProcessor::from_pretrained(&repo)?)
    };
    /// A dict with the `pixel_values` of an image or a list of them. Each is a path, whose photo is turned upright, or a
    /// tensor of [channels, height, width] in uint8 or from 0 to 1.
    /// >>> try { transformers.AutoImageProcessor.from_pretrained("./my-model")("cat.jpg"); } catch (problem) { print(problem); }
    [ImageProcessor] fn __call__ | preprocess(processor: Arc<AutoImageProcessor>, images: Value; return_tensors: String = "pt") => {
        ensure!(return_tensors == "pt", Argument, "`return_tensors` is \"pt\"");
        Dict::from_iter([("pixel_values", processor.preprocess(&images_in(&images)?)?)])
    };
    /// Writes the settings into a folder, from which transformers loads them too.
    /// >>> try { transformers.AutoImageProcessor.from_pretrained("./my-model").save_pretrained("copy"); } catch (problem) { print(problem); }
    [ImageProcessor] fn save_pretrained(processor: Arc<AutoImageProcessor>, save_directory: String) => processor.save_pretrained(save_directory);
    /// A setting, such as `image_mean`.
    /// >>> try { transformers.AutoImageProcessor.from_pretrained("./my-model").image_mean; } catch (problem) { print(problem); }
    [ImageProcessor] fn __getattr__(processor: Arc<AutoImageProcessor>, name: String) => {
        let setting = processor.config.get(&name).ok_or_else(|| error!(Argument, "an image processor has no `{name}`"))?;
        match Size::parse(setting).filter(|_| name.ends_with("size")) {
            Some(Size::Exact([height, width])) => Dict::from_iter([("height", height), ("width", width)]).into(),
            _ => to_value(setting),
        }
    };
}
