//! Layers that change an image's resolution or cut it into patches.

use super::settings::{as_given, shown_tuples};
use crate::base::{Ints, Result};
use crate::nn::Module;
use crate::nn::layers::builtin::{Builtin, layer, script_layer, shown};
use crate::nn::layers::spelled::{Spelled, as_spelled};
use crate::ops::image::interpolate::Factors;
use crate::ops::image::shuffle::channel_shuffle;
use crate::ops::{FoldOptions, InterpolateOptions, fold, interpolate, pixel_shuffle, pixel_unshuffle, unfold};
use crate::signature::family;

layer! {
    /// [`interpolate`] as a module.
    pub struct Upsample;
    forward: |layer, input| interpolate(input, InterpolateOptions {
        size: layer.get::<Option<Ints>>("size")?.unwrap_or_default(),
        scale_factor: layer.get::<Option<Factors>>("scale_factor")?.map_or(Vec::new(), |factors| factors.0),
        mode: layer.get::<String>("mode")?.parse()?,
        align_corners: layer.get("align_corners")?,
        recompute_scale_factor: layer.get("recompute_scale_factor")?,
        antialias: layer.get("antialias")?,
    });
    extra_repr: |layer| {
        let target = if layer.get::<Factors>("scale_factor").is_ok() { "scale_factor" } else { "size" };
        format!("{}, mode='{}'", shown_tuples(layer, &[target]), layer.get::<String>("mode").unwrap_or_default())
    };
}

static NEAREST: Builtin = Builtin { name: "UpsamplingNearest2d", ..*Upsample::KIND };
static BILINEAR: Builtin = Builtin { name: "UpsamplingBilinear2d", ..*Upsample::KIND };

/// An [`Upsample`] of one mode, under its older name.
fn upsampling(is_bilinear: bool, size: Option<Ints>, factors: Option<Factors>) -> Result<Upsample> {
    let (kind, mode) = if is_bilinear { (&BILINEAR, "bilinear") } else { (&NEAREST, "nearest") };
    let options =
        InterpolateOptions { mode: mode.parse()?, align_corners: is_bilinear.then_some(true), ..Default::default() };
    let options = options.size(size.unwrap_or_default()).scale_factor(factors.map_or(Vec::new(), |factors| factors.0));
    Upsample::of_kind(kind, options)
}

impl Upsample {
    /// A layer with the given options, which need either a size or a scale factor.
    pub fn new(options: InterpolateOptions) -> Result<Self> {
        Self::of_kind(Self::KIND, options)
    }

    fn of_kind(kind: &'static Builtin, options: InterpolateOptions) -> Result<Self> {
        Ok(Self(kind.create(&[
            ("size", as_given(&options.size)),
            ("scale_factor", as_given(&options.scale_factor)),
            ("mode", options.mode.name().into()),
            ("align_corners", options.align_corners.into()),
            ("recompute_scale_factor", options.recompute_scale_factor.into()),
            ("antialias", options.antialias.into()),
        ])?))
    }
}

layer! {
    /// [`pixel_shuffle`] as a module.
    pub struct PixelShuffle;
    forward: |layer, input| pixel_shuffle(input, layer.get("upscale_factor")?);
    extra_repr: |layer| shown(layer, &["upscale_factor"]);
}

impl PixelShuffle {
    /// A layer that multiplies the height and the width by `upscale_factor`.
    pub fn new(upscale_factor: usize) -> Result<Self> {
        Self::KIND.create(&[("upscale_factor", upscale_factor.into())]).map(Self)
    }
}

layer! {
    /// [`pixel_unshuffle`] as a module.
    pub struct PixelUnshuffle;
    forward: |layer, input| pixel_unshuffle(input, layer.get("downscale_factor")?);
    extra_repr: |layer| shown(layer, &["downscale_factor"]);
}

impl PixelUnshuffle {
    /// A layer that divides the height and the width by `downscale_factor`.
    pub fn new(downscale_factor: usize) -> Result<Self> {
        Self::KIND.create(&[("downscale_factor", downscale_factor.into())]).map(Self)
    }
}

const PATCH_SETTINGS: [&str; 4] = ["kernel_size", "dilation", "padding", "stride"];

fn patch_layer(kind: &'static Builtin, kernel_size: Ints, options: FoldOptions) -> Result<Module> {
    let values = [kernel_size, options.dilation, options.padding, options.stride].map(|ints| as_given(&ints));
    kind.create(&PATCH_SETTINGS.into_iter().zip(values).collect::<Vec<_>>())
}

fn patch_options(layer: &Module) -> Result<FoldOptions> {
    Ok(FoldOptions { dilation: layer.get("dilation")?, padding: layer.get("padding")?, stride: layer.get("stride")? })
}

layer! {
    /// [`unfold`] as a module.
    pub struct Unfold;
    forward: |layer, input| unfold(input, layer.get::<Ints>("kernel_size")?, patch_options(layer)?);
    extra_repr: |layer| shown_tuples(layer, &PATCH_SETTINGS);
}

impl Unfold {
    /// A layer that cuts patches of `kernel_size`.
    pub fn new(kernel_size: impl Into<Ints>, options: FoldOptions) -> Result<Self> {
        patch_layer(Self::KIND, kernel_size.into(), options).map(Self)
    }
}

layer! {
    /// [`fold`] as a module.
    pub struct Fold;
    forward: |layer, input| {
        fold(input, layer.get::<Ints>("output_size")?, layer.get::<Ints>("kernel_size")?, patch_options(layer)?)
    };
    extra_repr: |layer| shown_tuples(layer, &[&["output_size"], &PATCH_SETTINGS[..]].concat());
}

impl Fold {
    /// A layer that adds patches of `kernel_size` into images of `output_size`.
    pub fn new(output_size: impl Into<Ints>, kernel_size: impl Into<Ints>, options: FoldOptions) -> Result<Self> {
        let layer = patch_layer(Self::KIND, kernel_size.into(), options)?;
        layer.set_attribute("output_size", as_given(&output_size.into()))?;
        Ok(Self(layer))
    }
}

family! {
    /// Resizes the dimensions after the first two, as `F.interpolate` does.
    /// >>> nn.Upsample(scale_factor=2)(torch.arange(2.0).view(1, 1, 1, 2))
    [nn] fn Upsample(
        size: Spelled<Option<Ints>> = None, scale_factor: Option<Factors> = None, mode: String = "nearest",
        align_corners: Option<bool> = None, recompute_scale_factor: Option<bool> = None,
    ) => as_spelled!(size => {
        let options = InterpolateOptions { mode: mode.parse()?, align_corners, ..Default::default() };
        let options = options.size(size.unwrap_or_default()).recompute_scale_factor(recompute_scale_factor == Some(true));
        Upsample::new(options.scale_factor(scale_factor.map_or(Vec::new(), |factors| factors.0)))
    });
    /// `nn.Upsample` in the mode "nearest".
    /// >>> nn.UpsamplingNearest2d(scale_factor=2)(torch.arange(2.0).view(1, 1, 1, 2))
    [nn] fn UpsamplingNearest2d(size: Spelled<Option<Ints>> = None, scale_factor: Option<Factors> = None)
        => as_spelled!(size => upsampling(false, size, scale_factor));
    /// `nn.Upsample` in the mode "bilinear", with aligned corners.
    /// >>> nn.UpsamplingBilinear2d(scale_factor=2)(torch.arange(2.0).view(1, 1, 1, 2))
    [nn] fn UpsamplingBilinear2d(size: Spelled<Option<Ints>> = None, scale_factor: Option<Factors> = None)
        => as_spelled!(size => upsampling(true, size, scale_factor));
    /// Trades channels for resolution, as `F.pixel_shuffle` does.
    /// >>> nn.PixelShuffle(2)(torch.arange(8).view(4, 1, 2))
    [nn] fn PixelShuffle(upscale_factor: usize) => PixelShuffle::new(upscale_factor);
    /// Trades resolution for channels, as `F.pixel_unshuffle` does.
    /// >>> nn.PixelUnshuffle(2)(torch.arange(8).view(1, 2, 4))
    [nn] fn PixelUnshuffle(downscale_factor: usize) => PixelUnshuffle::new(downscale_factor);
    /// Cuts images into patches, as `F.unfold` does.
    /// >>> nn.Unfold(2)(torch.arange(6.0).view(1, 1, 2, 3))
    [nn] fn Unfold(
        kernel_size: Spelled<Ints>, dilation: Spelled<Ints> = 1, padding: Spelled<Ints> = 0, stride: Spelled<Ints> = 1,
    ) => as_spelled!(kernel_size, dilation, padding, stride => {
        Unfold::new(kernel_size, FoldOptions { dilation, padding, stride })
    });
    /// Adds patches into images, as `F.fold` does.
    /// >>> nn.Fold((2, 3), 2)(torch.ones(1, 4, 2))
    [nn] fn Fold(
        output_size: Spelled<Ints>, kernel_size: Spelled<Ints>, dilation: Spelled<Ints> = 1, padding: Spelled<Ints> = 0,
        stride: Spelled<Ints> = 1,
    ) => as_spelled!(output_size, kernel_size, dilation, padding, stride => {
        Fold::new(output_size, kernel_size, FoldOptions { dilation, padding, stride })
    });
    /// `F.channel_shuffle` as a module.
    /// >>> nn.ChannelShuffle(2)(torch.arange(4).view(1, 4, 1))
    [nn] fn ChannelShuffle(groups: usize) => script_layer!(
        ChannelShuffle(groups), |layer, input| channel_shuffle(input, layer.get("groups")?),
        |layer| shown_tuples(layer, &["groups"])
    );
}
