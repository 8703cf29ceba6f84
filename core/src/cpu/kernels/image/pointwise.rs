//! Convolutions with a window of one pixel, which are matrix products on the planes as they lie.

use super::geometry::{Geometry, Operands};
use super::runs::copy_every;
use crate::base::Result;
use crate::cpu::gemm::direct::{by_columns, by_rows};
use crate::cpu::gemm::{Matrices, Product, gemm};
use crate::cpu::iterate::Scratch;
use crate::cpu::pool;
use crate::cpu::simd::{Real, with_simd};
use crate::ops::image::window::Window;

/// Smaller planes would leave too many lanes of the product empty.
const LEAST_AREA: usize = 24;

fn is_one_pixel(window: &Window) -> bool {
    window.size == [1, 1] && window.padding == [0, 0]
}

pub(super) fn is_a_product(geometry: &Geometry) -> bool {
    let Geometry { window, source, target, groups, .. } = *geometry;
    is_one_pixel(&window) && window.stride == [1, 1] && source == target && groups == 1 && geometry.area() >= LEAST_AREA
}

/// For a geometry that [`is_a_product`].
pub(super) fn multiply<T: Real>(geometry: Geometry, Operands { input, weight, bias }: Operands<T>, out: &mut [T]) {
    let (Geometry { batch, inputs, outputs, .. }, area) = (geometry, geometry.area());
    let a = if geometry.transposed { by_columns(weight, outputs) } else { by_rows(weight, inputs) };
    let b = Matrices { batch_stride: inputs * area, ..by_rows(input, area) };
    if !bias.is_empty() {
        for_each_plane(out, area, |index, plane| plane.fill(bias[index % outputs]));
    }
    let beta = if bias.is_empty() { T::ZERO } else { T::ONE };
    gemm(&Product { batch, m: outputs, n: area, k: inputs, a, b, alpha: T::ONE, beta, bias: None }, out);
}

/// The same convolution on just the pixels that it stops at, if it has a window of one pixel and skips some.
pub(super) fn without_stride(geometry: Geometry) -> Option<Geometry> {
    let stops = [1, if geometry.transposed { geometry.source_area() } else { geometry.area() }];
    let window = Window { stride: [1, 1], ..geometry.window };
    let skips = is_one_pixel(&window) && window != geometry.window && stops[1] > 0;
    skips.then_some(Geometry { window, source: stops, target: stops, ..geometry })
}

/// The pixels that a plain convolution stops at.
pub(super) fn sampled<T: Real>(geometry: Geometry, input: &[T]) -> Result<Scratch<T>> {
    let Geometry { batch, groups, inputs, window: Window { stride, .. }, source, target, .. } = geometry;
    let mut stops = Scratch::new(batch * groups * inputs * geometry.area())?;
    for_each_plane(&mut stops, geometry.area(), |index, plane| {
        with_simd!(simd => for (row, stops) in plane.chunks_exact_mut(target[1]).enumerate() {
            copy_every(simd, &input[(index * source[0] + row * stride[0]) * source[1]..], stride[1], stops);
        });
    });
    Ok(stops)
}

/// Runs `compact`, the convolution [`without_stride`], and skips or fills in the other pixels.
pub(super) fn convolve_strided<T: Real>(
    geometry: Geometry,
    operands: Operands<T>,
    out: &mut [T],
    compact: impl FnOnce(Operands<T>, &mut [T]) -> Result<()>,
) -> Result<()> {
    if !geometry.transposed {
        return compact(Operands { input: &sampled(geometry, operands.input)?, ..operands }, out);
    }
    let Geometry { batch, groups, outputs, window: Window { stride, .. }, source, target, .. } = geometry;
    let mut stops = Scratch::new(batch * groups * outputs * geometry.source_area())?;
    compact(operands, &mut stops)?;
    for_each_plane(out, geometry.area(), |index, plane| {
        plane.fill(operands.bias.get(index % (groups * outputs)).copied().unwrap_or(T::ZERO));
        for row in 0..source[0] {
            let pixels = &mut plane[row * stride[0] * target[1]..];
            for (column, &stop) in stops[(index * source[0] + row) * source[1]..][..source[1]].iter().enumerate() {
                pixels[column * stride[1]] = stop;
            }
        }
    });
    Ok(())
}

fn for_each_plane<T: Send>(planes: &mut [T], area: usize, visit: impl Fn(usize, &mut [T]) + Sync) {
    let per_task = pool::items_per_task(planes.len() / area, 2 * area);
    pool::for_each_chunk(planes, per_task * area, |task, planes| {
        (task * per_task..).zip(planes.chunks_exact_mut(area)).for_each(|(index, plane)| visit(index, plane));
    });
}
