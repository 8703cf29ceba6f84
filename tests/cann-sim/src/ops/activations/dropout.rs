//! Dropout. A mask has one bit per element, set where the element is kept. Its random stream is not a card's.

use crate::ops::prelude::*;

operators! {
    // MATH random/dsa_gen_bit_mask
    Math DropoutGenMask(sizes: Ints, p: f64, seed: i64, offset: i64, mask: Out) = {
        require!(!sizes.is_empty(), "the shape is empty");
        generate(shape::count(&Dims::from_c(&sizes, "shape")?), p, [seed, offset], mask)
    };
    Math DropoutGenMaskV2(sizes: Ints, p: f64, seed: i64, offset: i64, p_type: aclDataType, mask: Out) = {
        generate(element_count(&sizes)?, rounded(p, p_type)?, [seed, offset], mask)
    };
    Math DropoutGenMaskV2Tensor(sizes: Ints, p: f64, seed: In, offset: In, further: i64, p_type: aclDataType, mask: Out) = {
        needs_910b()?;
        let (count, p) = (element_count(&sizes)?, rounded(p, p_type)?);
        seed.of_type(Int64)?.single().and(offset.of_type(Int64)?.single()).and(check_mask(mask, count))?;
        kernel(move |memory| {
            let [seed, offset] = [seed, offset].map(|tensor| memory.read(tensor)[0].int());
            generate(count, p, [seed, offset.wrapping_add(further)], mask)?(memory)
        })
    };
    Math Dropout(x: In, p: f64, train: bool, seed: i64, offset: i64, out: Out, mask: Out) = {
        require!(!is_950() || x.dtype != Bfloat16, "x cannot be Bfloat16 on this chip");
        let draw = generate(x.filled()?.count(), p, [seed, offset], mask)?;
        let apply = apply(x, mask, if train { scale_for(p)? } else { 1.0 }, out)?;
        kernel(move |memory| if train && p > 0.0 && p < 1.0 { draw(memory).and(apply(memory)) } else { apply(memory) })
    };
    // MATH random/drop_out_do_mask
    Math DropoutDoMask(x: In, mask: In, p: f64, out: Out) = apply(x, mask, scale_for(p)?, out);
    Math DropoutBackward(grad: In, mask: In, scale: f64, out: Out) = apply(grad.filled()?, mask, scale, out);
}

fn element_count(sizes: &[i64]) -> Result<usize> {
    require!(!sizes.is_empty(), "the shape is empty");
    Ok(shape::count(&Dims::from_c(sizes, "shape")?))
}

/// A 910B's generator takes the probability in that type, and the other chips' in float32.
fn rounded(p: f64, p_type: DType) -> Result<f64> {
    scale_for(p)?;
    let has_generator = is_910b() && !is_950();
    require!(!has_generator || CORE_FLOATS.has(p_type), INNER_NULL, "the probability cannot be a {p_type:?}");
    Ok(if has_generator { p_type } else { Float32 }.convert(p.into()).real())
}

pub fn check_mask(mask: Tensor, elements: usize) -> Result<Tensor> {
    mask.of_type(Uint8)?.shaped(&[elements.next_multiple_of(128) / 8])
}

pub fn read_mask(memory: &mut Memory, mask: Tensor) -> Vec<bool> {
    memory.read(mask).into_iter().flat_map(|byte| (0..8).map(move |bit| byte.int() >> bit & 1 == 1)).collect()
}

fn scale_for(p: f64) -> Result<f64> {
    require!((0.0..=1.0).contains(&p), "the probability {p} is outside 0..=1");
    Ok(if p == 1.0 { 0.0 } else { 1.0 / (1.0 - p) })
}

/// One step of SplitMix64.
fn mix(state: u64) -> u64 {
    let state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

fn generate(elements: usize, p: f64, [seed, offset]: [i64; 2], mask: Tensor) -> Result<Kernel> {
    scale_for(p).and(check_mask(mask, elements))?;
    let stream = mix(mix(seed as u64) ^ offset as u64);
    let keeps = move |place: usize| (mix(stream ^ mix(place as u64)) >> 11) as f64 / (1u64 << 53) as f64 >= p;
    let byte = move |at: usize| (0..8).map(|bit| usize::from(keeps(8 * at + bit)) << bit).sum::<usize>();
    kernel(move |memory| memory.write(mask, (0..mask.count()).map(byte)))
}

/// With a scale of 0 or 1 the mask is not looked at.
fn apply(x: Tensor, mask: Tensor, scale: f64, out: Tensor) -> Result<Kernel> {
    require!(scale == 0.0 || scale >= 1.0, "the scale {scale} is neither 0 nor at least 1");
    check_mask(mask, x.typed(CORE_FLOATS)?.count()).and(out.typed(CORE_FLOATS)?.shaped(&x.shape))?;
    kernel(move |memory| {
        let pairs = memory.reals(x).into_iter().zip(read_mask(memory, mask));
        memory.write(out, pairs.map(|(x, kept)| if scale == 1.0 || kept && scale > 1.0 { x * scale } else { 0.0 }))
    })
}
