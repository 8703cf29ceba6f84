"""Complex literals, promotion, assignment and printing."""
z = torch.tensor([1 + 2j, -0.5j, 3]).to(DEV)
print(z.cpu(), z.tolist(), z[0].item(), z[0].item().conjugate(), abs(3 - 4j), (1 + 2j) / (3 - 4j), 1j * 1j == -1)
print(torch.tensor([[1.5, 2j]], dtype=torch.complex128), torch.zeros(0, dtype=torch.cfloat), torch.tensor(-1j))
print((z * 2j).cpu(), (1j - z).cpu(), (z == 3).cpu(), (z != -0.5j).cpu(), (z / 2).cpu(), (z ** 2).cpu())
print((torch.arange(2) * 1j).dtype, (torch.ones(2).double() * 1j).dtype, (torch.tensor(1.0) + 1j).dtype)
print((torch.ones(2) * torch.tensor(1j, dtype=torch.cdouble)).dtype, torch.promote_types(torch.float64, torch.cfloat))
part = z.imag
z *= 1j
z[1] = 2 - 1j
z[z.real > 1] = 7j
z.real = torch.ones(3)
print(part.cpu(), z.cpu(), z.masked_fill(part > 5, -1j).cpu(), torch.where(part > 5, z, 2j).cpu())
print(z.fill_(1j).cpu(), part.cpu())
w = torch.tensor([1 + 1j], requires_grad=True)
print(w, w * w, w.conj(), w.abs(), torch.view_as_real(w), w.real)
torch.manual_seed(0)
print(torch.rand(2, dtype=torch.cfloat), torch.randn(9, dtype=torch.cfloat), torch.randn(2, dtype=torch.cdouble))
