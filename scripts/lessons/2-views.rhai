// Views and strides. A tensor's numbers lie in one flat storage, and its
// strides say how far to step along each dimension.

let flat = torch.arange(12);
let grid = flat.view(3, 4);
print(grid);
print("strides:", grid.stride());

// Transposing and slicing copy nothing. They only change the strides, and
// where to start.
let turned = grid.T;
let corner = grid[1:, ::2];
print("transposed:", turned.shape, "strides", turned.stride());
print("sliced:", corner.shape, "strides", corner.stride(), "from element", corner.storage_offset());

// So writing through one view shows in all the others.
corner.fill_(-1);
print(flat);
imshow(grid, values=True, title="the grid, after filling the corner with -1");

// A stride of 0 repeats numbers without using memory. That is how
// broadcasting works.
print("expanded strides:", torch.arange(3).expand(1000, 3).stride());

// No stride walks the transposed grid row by row, so view() refuses.
// reshape() copies when it must.
try {
    turned.view(12);
} catch (problem) {
    print(`an error, on purpose:\n${problem}`);
}
print(turned.reshape(12));

// Try: take grid[1:, ::2].clone() as the corner. It is then a copy, so no -1
// reaches the grid.
