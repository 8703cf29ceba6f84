"""Principal components, least squares and a Gaussian process, each with its gradient."""
torch.manual_seed(0)
n, d = (60, 8)
x = (torch.randn(n, d) * torch.linspace(0.5, 3.0, d)).to(DEV).requires_grad_()
y = x.detach()[:, 0].sin() + 0.1 * torch.randn(n).to(DEV)

centred = x - x.mean(0)
u, s, vh = torch.linalg.svd(centred, full_matrices=False)
variances, axes = torch.linalg.eigh(centred.mT @ centred / (n - 1))
lost = (centred - centred @ vh[:3].mT @ vh[:3]).abs().mean() + (centred @ axes[:, -1]).abs().mean()
print(s[:3].tolist())
print(variances[-3:].tolist())
print(torch.autograd.grad(lost, x)[0].norm().item())

fit = torch.linalg.lstsq(x, y).solution
q, r = torch.linalg.qr(x)
print(fit[:3].tolist())
print(r.diagonal()[:3].tolist())
print(torch.autograd.grad(fit.square().sum() + q[0].sum(), x)[0].norm().item())

logs = torch.zeros(3, device=DEV, requires_grad=True)
optimizer = torch.optim.Adam([logs], lr=0.1)
distances = (x.detach()[:, :1] - x.detach()[:, 0]).square()
for step in range(10):
    kernel = (logs[0] - distances * logs[1].exp()).exp() + logs[2].exp() * torch.eye(n, device=DEV)
    factor = torch.linalg.cholesky(kernel)
    loss = 0.5 * y @ torch.cholesky_solve(y[:, None], factor)[:, 0] + factor.diagonal().log().sum()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
print(logs.tolist())
