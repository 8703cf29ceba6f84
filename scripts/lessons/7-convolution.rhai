// Convolution filters. A small grid of weights slides over an image, and
// answers strongly where the image resembles it.

let side = torch.linspace(-1, 1, 40);
let (x, y) = (side[None, :], side[:, None]);
let ring = ((x ** 2 + y ** 2).sqrt() - 0.7).abs() < 0.12;
let square = (x.abs() < 0.3) & (y.abs() < 0.3);
let image = (ring | square).float()[None, None];

let upright = torch.tensor([[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]]) / 4;
let filters = torch.stack([upright, upright.T, torch.ones(3, 3) / 9])[:, None];
let answers = F.conv2d(image, filters, padding=1);
imshow(torch.cat([image, answers.transpose(0, 1)]), cmap="heat", title="the image, upright edges, level edges, blur");

// A network is not given its filters: it learns them. Here it finds the
// first from its answers alone.
torch.manual_seed(0);
let layer = nn.Conv2d(1, 1, 3, padding=1, bias=False);
let optimizer = torch.optim.SGD(layer.parameters(), lr=0.2);
for step in 0..50 {
    let noise = torch.randn(1, 1, 16, 16);
    optimizer.zero_grad();
    F.mse_loss(layer(noise), F.conv2d(noise, filters[:1], padding=1)).backward();
    optimizer.step();
}
imshow(layer.weight[0, 0], values=True, cmap="signed", title="the filter that was learnt");
print(`largest difference from the true filter ${(layer.weight[0, 0] - upright).abs().max():.3f}`);

// Try: [[0.0, 1.0, 2.0], [-1.0, 0.0, 1.0], [-2.0, -1.0, 0.0]] as `upright`.
// It finds slanting edges, and the layer learns that filter instead.
