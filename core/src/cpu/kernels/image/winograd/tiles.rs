//! Cutting the output into blocks of tiles, and taking what a block reads to the points.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::points::{self, POINTS};
use crate::cpu::kernels::image::geometry::{Geometry, even_share};
use crate::cpu::kernels::image::runs::interleave;
use crate::cpu::simd::Real;
use crate::cpu::simd::vector::MAX_LANES;
use crate::ops::image::window::Pair;

/// Tiles times channels in a block, whose points stay in the second-level cache.
const BLOCK_ELEMENTS: usize = 5 << 10;
/// Fewer tiles would not repay fetching the filters.
const BLOCK_TILES: Range<usize> = 36..96;

/// A rectangle of tiles in one image.
pub(super) struct Patch {
    pub(super) image: usize,
    /// Its first output pixel.
    pub(super) corner: Pair,
    pub(super) tiles: Pair,
    /// How many tiles of its block come before it.
    pub(super) before: usize,
}

/// Blocks are runs of the rows of tiles, through all images. Those of a very wide image are cut across too.
pub(super) struct Tiles {
    batch: usize,
    in_image: Pair,
    in_block: Pair,
}

/// The points of a block: for each tile and each point, the channels in whole vectors.
#[derive(Clone, Copy)]
pub(super) struct Points {
    pub(super) point_pitch: usize,
    pub(super) tile_pitch: usize,
}

impl Points {
    pub(super) fn new(channels: usize, lanes: usize) -> Self {
        let point_pitch = channels.next_multiple_of(lanes);
        // One more cache line spreads the tiles over the cache's sets.
        Self { point_pitch, tile_pitch: POINTS * point_pitch + MAX_LANES }
    }
}

/// Images that tiles are read from.
pub(super) struct Images<'a, T> {
    pub(super) values: &'a [T],
    pub(super) channels: usize,
    pub(super) plane: Pair,
    /// Where the first tile starts, which is negative in the padding.
    pub(super) origin: [isize; 2],
}

impl<'a, T> Images<'a, T> {
    pub(super) fn input(geometry: &Geometry, values: &'a [T]) -> Self {
        let padding = geometry.window.padding.map(|padding| padding as isize);
        let origin = padding.map(|padding| if geometry.transposed { padding - 2 } else { -padding });
        Self { values, channels: geometry.inputs, plane: geometry.source, origin }
    }
}

impl Tiles {
    /// For blocks that hold the points of so many channels.
    pub(super) fn new(geometry: &Geometry, channels: usize) -> Self {
        let (batch, in_image) = (geometry.batch, geometry.target.map(|len| len.div_ceil(2)));
        let most = (BLOCK_ELEMENTS / channels).clamp(BLOCK_TILES.start, BLOCK_TILES.end);
        let across = even_share(in_image[1], most);
        Self { batch, in_image, in_block: [even_share(batch * in_image[0], (most + across / 2) / across), across] }
    }

    pub(super) fn blocks(&self) -> usize {
        (self.batch * self.in_image[0]).div_ceil(self.in_block[0]) * self.in_image[1].div_ceil(self.in_block[1])
    }

    pub(super) fn in_block(&self) -> usize {
        self.in_block[0] * self.in_block[1]
    }

    /// The pixels that the largest patch reads.
    pub(super) fn patch_pixels(&self) -> usize {
        (2 * self.in_block[0].min(self.in_image[0]) + 2) * (2 * self.in_block[1] + 2)
    }

    pub(super) fn patches(&self, block: usize) -> impl Iterator<Item = Patch> {
        let ([height, width], [down, across]) = (self.in_image, self.in_block);
        let (first, column) = (block / width.div_ceil(across) * down, block % width.div_ceil(across) * across);
        let (end, across) = ((first + down).min(self.batch * height), across.min(width - column));
        (first / height..end.div_ceil(height)).map(move |image| {
            let rows = first.max(image * height)..end.min((image + 1) * height);
            let corner = [2 * (rows.start - image * height), 2 * column];
            Patch { image, corner, tiles: [rows.len(), across], before: (rows.start - first) * across }
        })
    }

    /// Transforms the `SIDE` by `SIDE` pixels at each tile of a block, and gives the number of tiles.
    #[inline(always)]
    pub(super) fn transform<S: Simd, T: Real, const SIDE: usize>(
        &self,
        simd: S,
        (images, channels): (&Images<T>, Range<usize>),
        block: usize,
        staged: &mut [T],
        (out, layout): (&mut [T], Points),
        transform: impl Fn([[T::Native<S>; SIDE]; SIDE]) -> [[T::Native<S>; 4]; 4],
    ) -> usize {
        let (lanes, [height, width], mut count) = (T::Native::<S>::LEN, images.plane, 0);
        for Patch { image, corner, tiles, before } in self.patches(block) {
            let size = tiles.map(|tiles| 2 * tiles + SIDE - 2);
            let [(top, rows), (left, columns)] = [0, 1].map(|axis| {
                let start = images.origin[axis] + corner[axis] as isize;
                let inside = [start, start + size[axis] as isize].map(|at| at.clamp(0, images.plane[axis] as isize));
                ((-start).max(0) as usize, inside[0] as usize..inside[1] as usize)
            });
            let row_pitch = size[1] * lanes;
            staged[..size[0] * row_pitch].fill(T::ZERO);
            for channel in channels.clone().step_by(lanes) {
                let plane = (image * images.channels + channel) * height;
                for (row, staged_row) in rows.clone().zip(top..).filter(|_| !columns.is_empty()) {
                    let pixels = &mut staged[staged_row * row_pitch + left * lanes..][..columns.len() * lanes];
                    interleave(simd, &images.values[(plane + row) * width + columns.start..], height * width, pixels);
                }
                let mut to = before * layout.tile_pitch + channel - channels.start;
                for row in 0..tiles[0] {
                    for column in 0..tiles[1] {
                        let pixels =
                            points::read(simd, &staged[2 * (row * row_pitch + column * lanes)..], [row_pitch, lanes]);
                        points::write::<S, T, 4>(transform(pixels), &mut out[to..], layout.point_pitch);
                        to += layout.tile_pitch;
                    }
                }
            }
            count += tiles[0] * tiles[1];
        }
        count
    }
}
