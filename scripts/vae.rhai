// Trains a variational autoencoder on the built-in digits, or on a folder of MNIST-format files, and draws new ones.
//
//     mindtorch-repl scripts/vae.rhai [--data DIR] [--epochs 60] [--batch-size 64] [--hidden 128] [--latent 8]
//                                     [--lr 0.003] [--seed 0] [--device cpu]

let folder = arg("data", None);
let epochs = arg("epochs", 60);
let latent = arg("latent", 8);
let device = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });
torch.manual_seed(arg("seed", 0));

class VAE(nn.Module) {
    fn __init__(self, pixels, hidden, latent) {
        self.encoder = nn.Sequential(nn.Linear(pixels, hidden), nn.ReLU(), nn.Linear(hidden, 2 * latent));
        self.decoder = nn.Sequential(nn.Linear(latent, hidden), nn.ReLU(), nn.Linear(hidden, pixels));
    }
    // The negative evidence lower bound, summed over the batch.
    fn forward(self, x) {
        let (mean, log_variance) = self.encoder(x).chunk(2, dim=1);
        let code = mean + (0.5 * log_variance).exp() * torch.randn_like(mean);
        let misfit = F.binary_cross_entropy_with_logits(self.decoder(code), x, reduction="sum");
        misfit + 0.5 * (mean ** 2 + log_variance.exp() - log_variance - 1).sum()
    }
}

let (images, _) = if folder == None { datasets.digits() } else { datasets.mnist(folder) };
let loader = torch.utils.data.DataLoader(images.flatten(1), batch_size=arg("batch-size", 64), shuffle=True);
let model = VAE(images[0].numel(), arg("hidden", 128), latent).to(device);
let optimizer = torch.optim.Adam(model.parameters(), lr=arg("lr", 0.003));

for epoch in 1..=epochs {
    let total = torch.zeros(1, device=device);
    for batch in loader {
        optimizer.zero_grad();
        let loss = model(batch.to(device));
        loss.backward();
        optimizer.step();
        total += loss.detach();
    }
    if epoch == 1 || epoch % 10 == 0 || epoch == epochs {
        print(`epoch ${epoch:>2}  loss ${total.item() / len(images):.4f}`);
    }
}

// Four new images side by side, in shades of text.
const SHADES = " .:+#@";
let drawn = with torch.no_grad() { model.decoder(torch.randn(4, latent, device=device)).sigmoid() };
let picture = torch.cat(drawn.view(4, images.shape[2], -1).unbind(0), 1);
for row in (picture * (len(SHADES) - 1)).round().long().tolist() {
    print("".join(SHADES[shade] * 2 for shade in row));
}
