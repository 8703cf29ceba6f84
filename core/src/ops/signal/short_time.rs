//! The short-time Fourier transform and its inverse.

use super::spectra::{FftNorm, FftOptions, fft, ifft, irfft, resized, rfft};
use crate::base::{Result, Scalar, Shape, bail, ensure, named, options, warn_once};
use crate::ops::arrange::split::add_windows;
use crate::ops::composite::holds_anywhere;
use crate::ops::{PadMode, ones, pad};
use crate::signature::family;
use crate::tensor::Tensor;

options! {
    /// The options of [`Tensor::stft`].
    pub struct StftOptions {
        /// The distance between frames; by default a quarter of `n_fft`.
        hop_length: Option<usize> = None,
        /// The window's length; by default `n_fft`. A shorter window stands in the middle of its frame.
        win_length: Option<usize> = None,
        /// Multiplies each frame; by default it is all ones.
        window: Option<Tensor> = None,
        /// Pads the signal, so that frame `t` has its middle at `t * hop_length`.
        center: bool = true,
        /// How it is padded.
        pad_mode: PadMode = PadMode::Reflect,
        /// Divides by the root of `n_fft`.
        normalized: bool = false,
        /// Keeps only `n_fft / 2 + 1` frequencies; by default if the signal and the window are real.
        onesided: Option<bool> = None,
    }
}

options! {
    /// The options of [`Tensor::istft`]. The first five must be those that [`Tensor::stft`] had.
    pub struct IstftOptions {
        /// See [`StftOptions`].
        hop_length: Option<usize> = None,
        /// See [`StftOptions`].
        win_length: Option<usize> = None,
        /// See [`StftOptions`].
        window: Option<Tensor> = None,
        /// See [`StftOptions`].
        center: bool = true,
        /// See [`StftOptions`].
        normalized: bool = false,
        /// Whether the input has only `n_fft / 2 + 1` frequencies; by default its shape tells.
        onesided: Option<bool> = None,
        /// The length to which the result is cut or padded with zeros.
        length: Option<usize> = None,
        /// Gives a complex signal, which needs all the frequencies.
        return_complex: bool = false,
    }
}

/// The hop, and the window at the length of a frame.
fn framing(
    input: &Tensor,
    n_fft: usize,
    hop_length: Option<usize>,
    win_length: Option<usize>,
    window: Option<Tensor>,
) -> Result<(usize, Tensor)> {
    let (hop, width) = (hop_length.unwrap_or(n_fft / 4), win_length.unwrap_or(n_fft));
    ensure!(hop > 0, Argument, "hop_length must be at least 1");
    ensure!((1..=n_fft).contains(&width), Argument, "win_length must be from 1 to n_fft, {n_fft}, not {width}");
    let window = window.map_or_else(|| ones(width, input.options().dtype(input.dtype().to_real())), Ok)?;
    ensure!(window.shape() == [width], Shape, "the window must have shape [{width}], not {}", window.shape());
    let before = (n_fft - width) / 2;
    Ok((hop, pad(&window, [before, n_fft - width - before], PadMode::Constant(Scalar::Int(0)))?))
}

fn scaling(normalized: bool) -> FftOptions {
    FftOptions::default().norm(if normalized { FftNorm::Ortho } else { FftNorm::Backward })
}

impl Tensor {
    /// The complex spectra of overlapping frames of a signal, or of a batch of signals: `[.., frequencies, frames]`.
    ///
    /// ```
    /// use mindtorch::{IstftOptions, StftOptions, hann_window, randn};
    ///
    /// let (signal, window) = (randn(1000, ())?, hann_window(64, true, ())?);
    /// let spectra = signal.stft(64, StftOptions::default().window(window.clone()))?;
    /// assert_eq!(spectra.shape(), [33, 63]);
    /// let again = spectra.istft(64, IstftOptions::default().window(window).length(1000))?;
    /// assert!(again.sub(&signal)?.abs()?.lt(1e-5)?.all()?.item::<bool>()?);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn stft(&self, n_fft: usize, options: StftOptions) -> Result<Self> {
        let StftOptions { hop_length, win_length, window, center, pad_mode, normalized, onesided } = options;
        named("stft", || {
            let (shape, dtype) = (self.shape(), self.dtype());
            ensure!(dtype.is_inexact(), DType, "it needs a floating-point or complex tensor, not {dtype}");
            ensure!(matches!(shape.len(), 1 | 2), Shape, "it takes a signal or a batch of them, not shape {shape}");
            let signal = match center {
                true => pad(&self.unsqueeze(0)?, [n_fft / 2; 2], pad_mode)?.squeeze_dim(0)?,
                false => self.clone(),
            };
            let length = signal.size(-1)?;
            ensure!((1..=length).contains(&n_fft), Argument, "n_fft must be from 1 to {length}, not {n_fft}");
            let (hop, window) = framing(self, n_fft, hop_length, win_length, window)?;
            let frames = signal.unfold(-1, n_fft, hop)?.mul(window)?;
            let spectra = match (onesided.unwrap_or(!frames.is_complex()), frames.is_complex()) {
                (true, true) => bail!(Argument, "a complex signal or window has no onesided spectrum"),
                (true, false) => rfft(&frames, scaling(normalized))?,
                (false, _) => fft(&frames, scaling(normalized))?,
            };
            spectra.transpose(-2, -1)
        })
    }

    /// The signal whose [`Tensor::stft`] is nearest to these spectra. It waits for a card, to check the window.
    pub fn istft(&self, n_fft: usize, options: IstftOptions) -> Result<Self> {
        let IstftOptions { hop_length, win_length, window, center, normalized, onesided, length, return_complex } =
            options;
        named("istft", || {
            let (shape, dtype) = (self.shape(), self.dtype());
            ensure!(dtype.is_complex(), DType, "it needs the complex tensor that stft gives, not {dtype}");
            let fits = matches!(shape.len(), 2 | 3) && shape.numel() > 0;
            ensure!(fits, Shape, "it takes [frequencies, frames] or a batch of those, not shape {shape}");
            let (terms, count) = (self.size(-2)?, self.size(-1)?);
            let onesided = onesided.unwrap_or(terms != n_fft);
            let wanted = if onesided { n_fft / 2 + 1 } else { n_fft };
            ensure!(terms == wanted, Shape, "an n_fft of {n_fft} needs {wanted} frequencies, not {terms}");
            let (hop, window) = framing(self, n_fft, hop_length, win_length, window)?;
            ensure!(hop <= win_length.unwrap_or(n_fft), Argument, "a hop of {hop} leaves gaps between the windows");
            let (spectra, scaling) = (self.transpose(-2, -1)?, scaling(normalized).n(n_fft));
            let frames = match return_complex {
                true if onesided => bail!(Argument, "a onesided spectrum is that of a real signal, not a complex one"),
                true => ifft(&spectra, scaling)?,
                false if window.is_complex() => bail!(Argument, "a complex window needs return_complex=True"),
                false => irfft(&spectra, scaling)?,
            };
            let total = hop.saturating_mul(count - 1).saturating_add(n_fft);
            let start = if center { n_fft / 2 } else { 0 };
            let kept = length.map_or(total - 2 * start, |length| length.min(total - start));
            let overlap_add = |frames: Self| {
                let whole: Shape = frames.shape()[..frames.dim() - 2].iter().copied().chain([total]).collect();
                add_windows(&frames, &whole, whole.len() as i64 - 1, n_fft, hop)?.narrow(-1, start as i64, kept)
            };
            let envelope = overlap_add(window.square()?.expand([count, n_fft])?)?;
            let has_hole = holds_anywhere(&envelope.detach().abs()?.lt(1e-11)?)?;
            ensure!(!has_hole, Argument, "some sample lies where every window is zero, so it cannot be recovered");
            if length.is_some_and(|length| length > kept) {
                warn_once("istft: the frames end before `length`, so the signal is padded with zeros".into());
            }
            resized(&overlap_add(frames.mul(&window)?)?.div(envelope)?, length.unwrap_or(kept))
        })
    }
}

fn stft(input: &Tensor, n_fft: usize, options: StftOptions, return_complex: Option<bool>) -> Result<Tensor> {
    let is_complex = input.is_complex() || options.window.as_ref().is_some_and(Tensor::is_complex);
    ensure!(return_complex.is_some() || is_complex, Argument, "a real signal needs return_complex=True");
    let spectra = input.stft(n_fft, options)?;
    if return_complex == Some(false) { spectra.view_as_real() } else { Ok(spectra) }
}

family! {
    /// The spectra of overlapping frames of a signal, or of a batch of signals: `[..., frequencies, frames]`.
    /// >>> torch.stft(torch.randn(1000), 64, window=torch.hann_window(64), return_complex=True).shape
    [torch, Tensor] fn stft(
        input: Tensor, n_fft: usize, hop_length: Option<usize> = None, win_length: Option<usize> = None,
        window: Option<Tensor> = None, center: bool = true, pad_mode: String = "reflect", normalized: bool = false,
        onesided: Option<bool> = None, return_complex: Option<bool> = None
    ) => {
        let pad_mode = PadMode::from_name(&pad_mode, None)?;
        let options = StftOptions { hop_length, win_length, window, center, pad_mode, normalized, onesided };
        stft(&input, n_fft, options, return_complex)
    };
    /// The inverse of `stft`, given the same arguments.
    /// >>> torch.istft(torch.stft(torch.arange(8.0), 4, return_complex=True), 4)
    [torch, Tensor] fn istft(
        input: Tensor, n_fft: usize, hop_length: Option<usize> = None, win_length: Option<usize> = None,
        window: Option<Tensor> = None, center: bool = true, normalized: bool = false, onesided: Option<bool> = None,
        length: Option<usize> = None, return_complex: bool = false
    ) => input.istft(
        n_fft, IstftOptions { hop_length, win_length, window, center, normalized, onesided, length, return_complex }
    );
}
