//! The rows of `ops::signal`.

#[cfg(feature = "fft")]
mod short_time;
#[cfg(feature = "fft")]
mod spectra;
mod windows;

pub(super) const FAMILIES: &[super::Rows] = &[
    #[cfg(feature = "fft")]
    short_time::rows,
    #[cfg(feature = "fft")]
    spectra::rows,
    windows::rows,
];
