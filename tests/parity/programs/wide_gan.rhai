// A GAN on small images, with weight normalization in the generator and both spectral normalizations in the critic.
const U = nn.utils;
const SIZE = 1;
torch.manual_seed(4);
let generator = nn.Sequential(
    U.parametrizations.weight_norm(nn.Linear(4, 16 * SIZE)), nn.Tanh(), nn.Unflatten(1, (4 * SIZE, 2, 2)),
    U.weight_norm(nn.ConvTranspose2d(4 * SIZE, 1, 2, stride=2)),
).to(DEV);
let critic = nn.Sequential(
    U.spectral_norm(nn.Conv2d(1, 4 * SIZE, 3)), nn.SiLU(), nn.Flatten(),
    U.parametrizations.spectral_norm(nn.Linear(16 * SIZE, 1)),
).to(DEV);
print(critic);
print(list(generator.state_dict().keys()), list(critic.state_dict().keys()));
let (forging, judging) = [torch.optim.SGD(net.parameters(), 0.05, momentum=0.5) for net in [generator, critic]];
for step in range(6 * SIZE) {
    let real = (torch.randn(8 * SIZE, 1, 4, 1) * torch.linspace(-1, 1, 4) + 0.5).to(DEV);
    let fake = generator(torch.randn(8 * SIZE, 4).to(DEV));
    let misjudged = F.softplus(-critic(real)).mean() + F.softplus(critic(fake.detach())).mean();
    judging.zero_grad();
    misjudged.backward();
    judging.step();
    let caught = F.softplus(-critic(fake)).mean();
    forging.zero_grad();
    caught.backward();
    forging.step();
    if step % SIZE == 0 { print(misjudged.item(), caught.item()); }
}
