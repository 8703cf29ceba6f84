//! Values near the ends of a dtype's range, and inputs so large that kernels take them in parts.

use mindtorch::DType::{BFloat16, Float16, Float32, Float64, Int32, UInt8};
use mindtorch::internal::Tolerance;
use mindtorch::internal::samples::difference;
use mindtorch::nn::functional::{NormOptions, layer_norm};
use mindtorch::{Generator, Result, Tensor, tensor, zeros};

#[track_caller]
fn assert_same(got: Result<Tensor>, want: Result<Tensor>) {
    let want = want.unwrap();
    assert_eq!(difference(&got.unwrap().to(want.dtype()).unwrap(), &want, Tolerance::EXACT).unwrap(), None);
}

#[test]
fn std_is_right_where_the_variance_is_out_of_range() -> Result<()> {
    let ranges = [(Float32, [1e-40, 1e-25, 1.0, 1e20, 2e38]), (Float64, [1e-305, 1e-200, 1.0, 1e200, 1e308])];
    for (dtype, sizes) in ranges {
        let x = tensor(sizes.map(|size: f64| [size, -size]))?.to(dtype)?.requires_grad_(true)?;
        let std = x.std(1, 1.0, false)?;
        std.sum()?.backward()?;
        for (std, size) in std.to_vec::<f64>()?.into_iter().zip(sizes) {
            assert!((std / size - 2_f64.sqrt()).abs() < 1e-4, "{std} for {size}");
        }
        let slopes = x.grad().unwrap().to_vec::<f64>()?;
        assert!(slopes.iter().all(|slope| (slope.abs() - 0.5_f64.sqrt()).abs() < 1e-6), "{slopes:?}");
    }
    assert_eq!(tensor([3e38_f32; 4])?.std((), 1.0, false)?.item::<f32>()?, 0.0);
    Ok(())
}

#[test]
fn multinomial_never_picks_a_weight_of_zero() -> Result<()> {
    // The least positive weights, which a long wait turns into a speed of zero.
    for (dtype, least) in [(Float16, 6e-8), (BFloat16, 1e-40), (Float32, 1.5e-45)] {
        let weights = zeros([200, 3], dtype)?.assign_((.., 1), least)?;
        assert_eq!(
            Generator::new().manual_seed(1).multinomial(&weights, 1, false)?.to_vec::<i64>()?,
            [1; 200],
            "{dtype}"
        );
    }
    Ok(())
}

#[test]
fn narrow_dtypes_reduce_in_blocks_as_wide_ones_do_whole() -> Result<()> {
    let generator = Generator::new().manual_seed(2);
    for shape in [[1, 600_001, 1], [700, 401, 1], [3, 5, 60_000], [2, 300, 1100], [2, 90_000, 3]] {
        let wide = generator.rand(shape, Float32)?.mul(251)?.floor()?;
        for (narrow, wide) in [(wide.to(UInt8)?, wide.long()?), (wide.to(BFloat16)?, wide.clone())] {
            let ((got, got_at), (want, want_at)) = (narrow.max_dim(1, false)?, wide.max_dim(1, false)?);
            assert_same(Ok(got), Ok(want));
            assert_same(Ok(got_at), Ok(want_at));
            assert_same(narrow.amin(1, true), wide.amin(1, true));
        }
        let signs = wide.remainder(3)?.sub(1)?;
        assert_same(signs.to(Float16)?.sum_dim(1, false), signs.sum_dim(1, false)?.to(Float16));
    }
    Ok(())
}

#[test]
fn filling_and_copying_a_part_of_a_narrow_tensor_leaves_the_rest() -> Result<()> {
    for dtype in [UInt8, Float16, BFloat16, Int32] {
        let x = zeros([4, 2], dtype)?.assign_(1..3, 7)?;
        x.assign_(3, x.index(1)?)?;
        assert_eq!(x.to_vec::<i64>()?, [0, 0, 7, 7, 7, 7, 7, 7], "{dtype}");
    }
    Ok(())
}

#[test]
fn gradients_of_a_broadcast_product_equal_those_of_the_expanded_one() -> Result<()> {
    let generator = Generator::new().manual_seed(3);
    let pairs: [(&[usize], &[usize]); 4] =
        [(&[9, 8], &[6, 8, 1]), (&[3, 1, 9, 8], &[5, 8, 2]), (&[4, 5, 1, 8], &[1, 5, 8, 9]), (&[6, 1, 8], &[1, 8, 9])];
    for ((left, right), transposed) in pairs.into_iter().flat_map(|pair| [(pair, false), (pair, true)]) {
        let whole = |shape: &[usize]| generator.rand(shape, Float64)?.mul(9)?.floor();
        let (left, mut right) = (whole(left)?, whole(right)?);
        if transposed {
            right = right.transpose(-2, -1)?.contiguous()?.transpose(-2, -1)?;
        }
        let gradients = |multiply: fn(&Tensor, &Tensor) -> Result<Tensor>| -> Result<[Tensor; 2]> {
            let (left, right) = (left.detach().requires_grad_(true)?, right.detach().requires_grad_(true)?);
            multiply(&left, &right)?.square()?.sum()?.backward()?;
            Ok([left, right].map(|factor| factor.grad().unwrap()))
        };
        let expanded = gradients(|left, right| left.unsqueeze(-1)?.mul(right.unsqueeze(-3)?)?.sum_dim(-2, false))?;
        for (got, want) in gradients(Tensor::matmul)?.into_iter().zip(expanded) {
            assert_same(Ok(got), Ok(want));
        }
    }
    Ok(())
}

/// Sizes past a million elements, cut along each dimension in turn.
const VAST: [[usize; 3]; 3] = [[1, 3, 360_000], [300, 2, 1800], [2, 1_050_000, 1]];

#[test]
fn narrow_dtypes_reduce_in_parts_as_wide_ones_do_whole() -> Result<()> {
    let generator = Generator::new().manual_seed(3);
    for shape in VAST {
        let wide = generator.rand(shape, Float32)?.mul(4)?.floor()?;
        let (bytes, half) = (wide.to(UInt8)?, wide.to(BFloat16)?);
        let signs = wide.ne(0)?.to(Int32)?.mul(2)?.sub(1)?;
        assert_same(bytes.sum(), wide.long()?.sum());
        for dim in [0, 1] {
            assert_same(bytes.sum_dim(dim, dim == 0), wide.long()?.sum_dim(dim, dim == 0));
            assert_same(signs.prod_dim(dim, false), signs.long()?.prod_dim(dim, false));
        }
        let reductions: [fn(&Tensor) -> Result<Tensor>; 4] = [
            |x| x.vector_norm(2.0, (), false),
            |x| x.vector_norm(0.0, [1, 2], true),
            |x| x.logsumexp([0, 1], false),
            |x| x.var([1, 2], 1.0, false),
        ];
        for reduce in reductions {
            let rounding = Tolerance { of_element: 1.0 / 256.0, ..Tolerance::EXACT };
            assert_eq!(difference(&reduce(&half)?.to(Float32)?, &reduce(&wide)?, rounding)?, None, "{shape:?}");
        }
    }
    Ok(())
}

#[test]
fn narrow_dtypes_go_through_kernels_in_slabs_as_wide_ones_do_whole() -> Result<()> {
    let generator = Generator::new().manual_seed(4);
    for shape in [[1, 2100, 512], [2, 1100, 1000]] {
        let half = generator.randn(shape, Float32)?.to(BFloat16)?;
        let wide = half.to(Float32)?;
        assert_same(half.softmax(-1), wide.softmax(-1)?.to(BFloat16));
        let norm = |x: &Tensor| layer_norm(x, shape[2], NormOptions::default());
        assert_same(norm(&half), norm(&wide)?.to(BFloat16));
        let ((got, got_at), (want, want_at)) = (half.topk(3, -1, true)?, wide.topk(3, -1, true)?);
        assert_same(Ok(got), Ok(want));
        assert_same(Ok(got_at), Ok(want_at));
    }
    Ok(())
}

#[test]
fn topk_of_a_long_lane_is_the_start_of_its_sort() -> Result<()> {
    let lanes = Generator::new().randn([3, 5000], Float32)?.mul(30)?.round()?;
    lanes.assign_((1, 3000), f64::NAN)?.assign_((2, ..4995), f64::NAN)?;
    for (k, largest) in [(1, true), (9, true), (9, false), (300, false)] {
        assert_same(Ok(lanes.topk(k, 1, largest)?.1), lanes.sort(1, largest)?.1.narrow(1, 0, k));
    }
    Ok(())
}
