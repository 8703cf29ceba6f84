// A log-mel spectrogram, its gradient by the waveform, and the way back by Griffin and Lim's method.
torch.manual_seed(3);
let (rate, n_fft, mels) = (8000, 200, 12);
let time = torch.arange(1200) / rate;
let wave = (torch.sin(2 * torch.pi * 440 * time) + 0.3 * torch.randn(2, 1200)).to(DEV).requires_grad_();
let window = torch.hann_window(n_fft, device=DEV);

let edges = 700 * (10 ** (torch.linspace(0, 2146, mels + 2) / 2595) - 1);
let gaps = edges[None] - torch.fft.rfftfreq(n_fft, 1 / rate)[:, None];
let bank = torch.minimum(-gaps[:, :-2] / edges.diff()[:-1], gaps[:, 2:] / edges.diff()[1:]).clamp(min=0).to(DEV);

let spectra = torch.stft(wave, n_fft, 50, window=window, return_complex=True);
let mel = (bank.T @ spectra.abs() ** 2 + 1e-6).log();
mel.mean().backward();
print(list(mel.shape), mel[0, :, 7].tolist());
print((wave.grad[1, 600:606] * 1000).tolist(), wave.grad.norm().item());

let size = spectra.detach().abs();
let guess = torch.polar(size, torch.rand(size.shape).to(DEV) * 6);
for _ in range(4) {
    let again = torch.stft(torch.istft(guess, n_fft, 50, window=window, length=1200), n_fft, 50, window=window, return_complex=True);
    guess = size * torch.exp(1j * again.angle());
    print((again.abs() - size).norm().item());
}
for make in [torch.hamming_window, torch.blackman_window, torch.bartlett_window, torch.kaiser_window] {
    print(make(5).tolist(), make(4, False).tolist(), make(1).tolist(), make(0).tolist());
}
print(torch.fft.fftfreq(5, 0.1).tolist(), torch.fft.fftfreq(4).tolist());
