//! Fourier transforms, and the windows that go with them.

#[cfg(feature = "fft")]
mod fourier;
#[cfg(feature = "fft")]
mod short_time;
#[cfg(feature = "fft")]
mod spectra;
mod windows;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    #[cfg(feature = "fft")]
    &fourier::FAMILY,
    #[cfg(feature = "fft")]
    &short_time::FAMILY,
    #[cfg(feature = "fft")]
    &spectra::FAMILY,
    &windows::FAMILY,
];

pub(super) mod public {
    #[cfg(feature = "fft")]
    pub use super::short_time::{IstftOptions, StftOptions};
    pub use super::windows::{bartlett_window, blackman_window, hamming_window, hann_window, kaiser_window};

    /// Discrete Fourier transforms. They run on the host: a card's tensors need `MINDTORCH_NPU_FALLBACK=cpu`.
    #[cfg(feature = "fft")]
    pub mod fft {
        pub use super::super::spectra::{FftNorm, FftOptions, FftnOptions, fftfreq, fftshift, ifftshift, rfftfreq};
        pub use super::super::spectra::{
            fft, fftn, hfft, hfftn, ifft, ifftn, ihfft, ihfftn, irfft, irfftn, rfft, rfftn,
        };
    }
}

#[cfg(feature = "fft")]
pub(super) mod structs {
    pub use super::fourier::{Fourier, Transform};
}
