// A Fourier neural operator's layer, with complex weights, trained by each optimizer that takes those.
class Spectral(nn.Module) {
    fn __init__(self, width, modes) {
        self.modes = modes;
        self.weight = nn.Parameter(torch.randn(width, width, modes, modes, dtype=torch.cfloat) / width);
        self.skip = nn.Conv2d(width, width, 1);
    }

    fn forward(self, x) {
        let spectrum = torch.fft.rfft2(x);
        let kept = torch.zeros_like(spectrum);
        kept[:, :, :self.modes, :self.modes] = torch.einsum("bixy,ioxy->boxy", spectrum[:, :, :self.modes, :self.modes], self.weight);
        F.gelu(torch.fft.irfft2(kept, s=x.shape[-2:]) + self.skip(x))
    }
}

for method in [torch.optim.SGD, torch.optim.Adam, torch.optim.AdamW, torch.optim.NAdam, torch.optim.RAdam, torch.optim.RMSprop, torch.optim.Adagrad, torch.optim.Adadelta] {
    torch.manual_seed(5);
    let model = Spectral(3, 3).to(DEV);
    let x = torch.randn(4, 3, 8, 7).to(DEV);
    let optimizer = method(model.parameters(), lr=0.02);
    let (loss, norm) = (None, None);
    for _ in range(4) {
        optimizer.zero_grad();
        loss = F.mse_loss(model(x), x.roll(1, -1));
        loss.backward();
        norm = nn.utils.clip_grad_norm_(model.parameters(), 0.5);
        optimizer.step();
        optimizer.load_state_dict(optimizer.state_dict());
    }
    print(loss.item(), norm.item(), torch.view_as_real(model.weight[0, 1, 1]).flatten().tolist());
}
