//! The random stream. The expected numbers are what PyTorch 2.14.1 gives after the same calls.

use mindtorch::internal::Tolerance;
use mindtorch::{DType, Device, ErrorKind, Generator, Result, Tensor, zeros};

fn seeded() -> Generator {
    Generator::new().manual_seed(7)
}

/// Normal numbers go through the platform's logarithm and cosine, so their last bits may differ.
const NORMAL: Tolerance = Tolerance::relative(0.0, 3e-7);

#[test]
fn uniform_numbers_are_exact_in_every_float_dtype() -> Result<()> {
    let generator = seeded();
    assert_eq!(generator.rand(2, ())?.to_vec::<f64>()?, [0.5349225401878357, 0.19880318641662598]);
    assert_eq!(generator.rand(2, DType::Float64)?.to_vec::<f64>()?, [0.27369371365176565, 0.8620929614176255]);
    assert_eq!(generator.rand(2, DType::Float16)?.to_vec::<f64>()?, [0.20703125, 0.6298828125]);
    assert_eq!(generator.rand(2, DType::BFloat16)?.to_vec::<f64>()?, [0.365234375, 0.8515625]);
    let scaled = generator.uniform_(&zeros(3, ())?, -0.3, 0.7)?;
    assert_eq!(scaled.to_vec::<f64>()?, [0.5549431443214417, 0.2509351968765259, -0.013161003589630127]);
    Ok(())
}

#[test]
fn rounding_never_reaches_the_upper_bound() -> Result<()> {
    assert!(seeded().rand(20_000, DType::BFloat16)?.max()?.item::<f64>()? < 1.0);
    Ok(())
}

#[test]
fn normal_numbers_in_blocks_leave_the_stream_where_pytorch_does() -> Result<()> {
    let expected = [
        (DType::Float32, [-0.82013452, -0.16699602, 0.78207266, 1.09558046], 727),
        (DType::Float64, [0.06626754, 1.12135866, 1.93221486, 0.50904203], 887),
        (DType::Float16, [-0.8203125, -0.16699219, -1.58300781, -1.359375], 116),
    ];
    for (dtype, some, next) in expected {
        let generator = seeded();
        let values = generator.randn(21, dtype)?.to_vec::<f64>()?;
        NORMAL.assert_agree(&[0, 4, 5, 20].map(|position| values[position]), &some);
        assert_eq!(generator.randint(0, 1000, 1, ())?.item::<i64>()?, next, "{dtype}");
    }
    Ok(())
}

const SINGLE_NORMALS: [f64; 4] = [-0.14679509, 0.78614128, 0.94682163, -1.114344];

#[test]
fn the_spare_half_of_a_normal_pair_survives_between_calls_and_in_the_state() -> Result<()> {
    let generator = seeded();
    NORMAL.assert_agree(&generator.randn(3, ())?.to_vec()?, &SINGLE_NORMALS[..3]);
    let resumed = Generator::new().set_state(&generator.get_state()?)?;
    NORMAL.assert_agree(&resumed.randn(1, ())?.to_vec()?, &SINGLE_NORMALS[3..]);
    assert_eq!(resumed.initial_seed(), 7);
    Ok(())
}

#[test]
fn integers_of_any_range_and_permutations() -> Result<()> {
    let generator = seeded();
    let pair = |low, high| generator.randint(low, high, 2, ())?.to_vec::<i64>();
    assert_eq!(pair(-5, (1 << 28) - 6)?, [59306155, 171107522]);
    assert_eq!(pair(0, 1 << 28)?, [27798006, 174903507]);
    assert_eq!(pair(i64::MIN + 1, i64::MAX)?, [4122204982959224424, 8817350276967689402]);
    let all_bits = generator.random_(&zeros(2, DType::Int64)?, i64::MIN, None)?;
    assert_eq!(all_bits.to_vec::<i64>()?, [-8513248542502090217, -9202703107665637031]);
    assert_eq!(generator.randperm(6, ())?.to_vec::<i64>()?, [2, 1, 4, 0, 5, 3]);
    Ok(())
}

#[test]
fn a_float_dtype_rounds_the_integers_that_it_cannot_hold() -> Result<()> {
    let drawn = Generator::new().manual_seed(1_041_567_680_143).randint(0, i64::MAX, 3, DType::Float32)?;
    assert_eq!(drawn.to_vec::<f64>()?, [8.011218191592194e18, 8.831301033796829e18, 1.1030148092610478e18]);
    Ok(())
}

#[test]
fn coin_flips() -> Result<()> {
    let generator = seeded();
    assert_eq!(generator.bernoulli_(&zeros(8, ())?, 0.5)?.to_vec::<u8>()?, [1, 1, 0, 0, 0, 0, 1, 0]);
    assert_eq!(generator.bernoulli(&mindtorch::full(8, 0.5, ())?)?.to_vec::<u8>()?, [0, 1, 0, 1, 0, 1, 0, 0]);
    Ok(())
}

#[test]
fn a_strided_destination_is_filled_in_memory_order_and_its_gaps_are_kept() -> Result<()> {
    let base = zeros([2, 4], ())?;
    seeded().random_(&base.as_strided([2, 2], [2, 4], None)?, 1, 100)?;
    assert_eq!(base.to_vec::<i64>()?, [37, 0, 59, 0, 35, 0, 21, 0]);

    let base = zeros([4, 4], ())?;
    seeded().normal_(&base.t()?, 0.0, 1.0)?;
    NORMAL.assert_agree(&base.select(0, 0)?.to_vec()?, &SINGLE_NORMALS);
    Ok(())
}

#[test]
fn meta_empty_and_refused_calls_draw_nothing() -> Result<()> {
    let generator = seeded();
    assert_eq!(generator.randn([100_000, 100_000], Device::META)?.numel(), 10_000_000_000);
    generator.rand([3, 0], ())?;

    let (floats, leaf) = (zeros(3, ())?, zeros(3, ())?.requires_grad_(true)?);
    let refusals: [(Result<Tensor>, ErrorKind); 12] = [
        (generator.rand(2, DType::Int64), ErrorKind::DType),
        (generator.rand(-1, ()), ErrorKind::Shape),
        (generator.randint(3, 3, 2, ()), ErrorKind::Argument),
        (generator.randint(0, 257, 2, DType::UInt8), ErrorKind::Argument),
        (generator.randperm(258, DType::BFloat16), ErrorKind::Argument),
        (generator.uniform_(&floats, 1.0, 0.0), ErrorKind::Argument),
        (generator.uniform_(&floats, -3e38, 3e38), ErrorKind::Argument),
        (generator.normal_(&floats, 0.0, f64::NAN), ErrorKind::Argument),
        (generator.normal(0.0, floats.sub(1)?), ErrorKind::Argument),
        (generator.bernoulli(&floats.add(1.5)?), ErrorKind::Argument),
        (generator.uniform_(&zeros(1, ())?.expand(3)?, 0.0, 1.0), ErrorKind::Argument),
        (generator.normal_(&leaf, 0.0, 1.0), ErrorKind::Autograd),
    ];
    for (position, (result, kind)) in refusals.into_iter().enumerate() {
        assert_eq!(result.map(drop).map_err(|error| error.kind()), Err(kind), "refusal {position}");
    }
    assert!(generator.set_state(&zeros(5056, DType::UInt8)?).is_err());
    assert_eq!(generator.get_state()?.to_vec::<u8>()?, seeded().get_state()?.to_vec::<u8>()?);
    Ok(())
}

#[test]
fn unseeded_streams_differ() {
    assert_ne!(Generator::new().seed(), Generator::new().seed());
}
