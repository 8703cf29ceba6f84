//! The rows of `ops::signal::spectra`.

use crate::samples::argument::{DEVICE, DTYPE, NONE, x, z};
use crate::samples::sample::samples;

samples! {
    fft.fft(x([2, 5])) RunsOnHost;
    fft.fft(z([3, 2]), 4, 0, "ortho") RunsOnHost;
    fft.fft2(z([2, 3])) RunsOnHost;
    fft.fftn(x([2, 3, 2]), [2, 3]) RunsOnHost;
    fft.ifft(z([2, 5]), 3) RunsOnHost;
    fft.ifft2(z([2, 3]); norm = "forward") RunsOnHost;
    fft.ifftn(z([2, 3])) RunsOnHost;
    fft.rfft(x([2, 6])) RunsOnHost;
    fft.rfft(x([5, 2]), NONE, 0) RunsOnHost;
    fft.rfft(x([2, 1])) RunsOnHost;
    fft.rfft2(x([3, 4])) RunsOnHost;
    fft.rfftn(x([3, 2, 2]); dim = [2, 0]) RunsOnHost;
    fft.irfft(z([2, 4])) RunsOnHost;
    fft.irfft(z([3, 2]), 7, 0) RunsOnHost;
    fft.irfft(z([2]), 1) RunsOnHost;
    fft.irfft2(z([3, 3])) RunsOnHost;
    fft.irfftn(z([2, 3]), [3, 3]) RunsOnHost;
    fft.hfft(z([2, 3])) RunsOnHost;
    fft.hfft2(z([3, 3])) RunsOnHost;
    fft.hfftn(z([3, 2]), [3, 3]) RunsOnHost;
    fft.ihfft(x([2, 5])) RunsOnHost;
    fft.ihfft2(x([3, 4])) RunsOnHost;
    fft.ihfftn(x([3, 3]); norm = "ortho") RunsOnHost;
    fft.fftshift(x([3, 4]));
    fft.ifftshift(x([3, 4]), 0);
    fft.fftfreq(5; dtype = DTYPE, device = DEVICE);
    fft.rfftfreq(6, 0.5; dtype = DTYPE, device = DEVICE);
}
