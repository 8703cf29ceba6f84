//! Views, indexing, products and containers.

use mindtorch::nn::functional::LookupOptions;
use mindtorch::nn::{self, Module};
use mindtorch::{DType, Device, ErrorKind, Result, Tensor, arange, einsum, ones, tensor, tensordot};

use super::norms_and_losses::{assert_near, noise};

fn counting(shape: &[usize]) -> Result<Tensor> {
    arange(0, shape.iter().product::<usize>(), 1, ())?.view(shape)
}

fn names(module: &Module) -> Vec<String> {
    module.named_parameters().into_iter().map(|(name, _)| name).collect()
}

#[test]
fn einsum_takes_diagonals_broadcasts_and_orders_an_implicit_result() -> Result<()> {
    let (square, wide) = (counting(&[2, 2])?, counting(&[2, 3])?);
    let evaluate = |equation, operands: &[&Tensor]| einsum(equation, operands)?.to_vec::<i64>();
    assert_eq!(evaluate("ii", &[&square])?, [3]);
    assert_eq!(evaluate("aB", &[&wide])?, [0, 3, 1, 4, 2, 5]);
    assert_eq!(evaluate("iji->ji", &[&counting(&[2, 2, 2])?])?, [0, 5, 2, 7]);
    assert_eq!(evaluate("...j,...j->...", &[&wide, &tensor([[2_i64]])?])?, [6, 24]);
    assert_eq!(evaluate("ij, jk, kl -> li", &[&square, &square, &wide])?, [9, 33, 14, 50, 19, 67]);
    assert_eq!(evaluate("ij,jk", &[&counting(&[1, 0])?, &counting(&[0, 2])?])?, [0, 0]);
    for equation in ["ij", "ij,j", "ij,jk->ii", "ij,jk->z", "i1,jk", "ij,ij", "ij,kk", "i..,jk", "ij,jk->i->k", "é,jk"]
    {
        assert!(einsum(equation, &[&square, &wide]).is_err(), "{equation}");
    }
    Ok(())
}

#[test]
fn einsum_avoids_a_huge_intermediate() -> Result<()> {
    // From left to right, the first product would have 10^12 elements.
    let long = ones(1, ())?.expand(1_000_000)?;
    assert_eq!(einsum("i,j,i,j", &[&long, &long, &long, &long])?.item::<f32>()?, 1e12);
    Ok(())
}

#[test]
fn tensordot_pairs_dimensions_in_the_order_given() -> Result<()> {
    let (left, right) = (counting(&[2, 3])?, counting(&[3, 2])?);
    assert_eq!(tensordot(&left, &right, [0, 1], [1, 0])?.item::<i64>()?, 50);
    assert_eq!(tensordot(&left, &right, [0, 1], [0, 1]).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn strided_batches_broadcast() -> Result<()> {
    for dtype in [DType::Float32, DType::Float16, DType::Int64] {
        let whole = |shape: &[usize]| noise(shape)?.mul(2)?.round()?.to(dtype);
        let (left, right) = (whole(&[35, 2, 5, 3, 9])?.transpose(2, 3)?, whole(&[2, 1, 7, 9])?.transpose(2, 3)?);
        let expected = left.unsqueeze(-1)?.mul(right.unsqueeze(-3)?)?.sum_dim(-2, false)?;
        assert_near(&left.matmul(&right)?, &expected, 0.0);
    }
    Ok(())
}

#[test]
fn a_large_half_matrix_times_a_thin_one_is_the_float32_product_rounded() -> Result<()> {
    for dtype in [DType::Float16, DType::BFloat16] {
        // Sums of small whole numbers are exact in any order.
        let whole = |shape: &[usize]| noise(shape)?.round()?.to(dtype);
        let large = whole(&[531, 301])?.index((1.., 1..))?;
        let (rows, columns) = (whole(&[3, 530])?, whole(&[300, 2])?);
        for (left, right) in
            [(&rows, &large), (&large, &columns), (&large.t()?, &rows.t()?), (&columns.t()?, &large.t()?)]
        {
            let (bias, product) = (whole(&[right.size(1)?])?, left.to(DType::Float32)?.mm(&right.to(DType::Float32)?)?);
            assert_near(&left.mm(right)?, &product.to(dtype)?, 0.0);
            assert_near(&bias.addmm(left, right, 3, 2)?, &product.mul(2)?.add_scaled(&bias, 3)?.to(dtype)?, 0.0);
        }
    }
    Ok(())
}

#[test]
fn packed_half_products_are_the_float32_ones_rounded_in_every_layout() -> Result<()> {
    for dtype in [DType::Float16, DType::BFloat16] {
        let whole = |shape: &[usize]| noise(shape)?.round()?.to(dtype);
        // By rows and by columns, each beside infinities that a sum must not reach; with gaps; and expanded.
        let layouts = |rows: usize, columns: usize| -> Result<[Tensor; 4]> {
            let framed = |rows: usize, columns: usize| {
                let frame = whole(&[rows + 2, columns + 2])?.mul(0)?.add(f64::INFINITY)?;
                let inner = frame.narrow(0, 1, rows)?.narrow(1, 1, columns)?;
                inner.copy_(&whole(&[rows, columns])?)?;
                Ok::<_, mindtorch::Error>(inner)
            };
            let expanded = whole(&[rows, 1])?.expand([rows as i64, columns as i64])?;
            Ok([
                framed(rows, columns)?,
                framed(columns, rows)?.t()?,
                whole(&[rows, columns, 2])?.select(2, 1)?,
                expanded,
            ])
        };
        for (m, k, n) in [(7, 833, 81), (53, 258, 257), (300, 259, 5)] {
            for (left, right) in
                layouts(m, k)?.iter().cycle().zip(layouts(k, n)?.iter().take(2).flat_map(|right| [right; 4]))
            {
                let (bias, product) = (whole(&[n])?, left.to(DType::Float32)?.mm(&right.to(DType::Float32)?)?);
                let expected = product.mul(2)?.add_scaled(&bias, 3)?.to(dtype)?;
                assert!(bias.addmm(left, right, 3, 2)?.equal(&expected)?, "{m} by {k} by {n} in {dtype}");
            }
        }
    }
    Ok(())
}

#[test]
fn pieces_and_positions_add_up_their_gradients() -> Result<()> {
    let input = ones([3, 2], ())?.requires_grad_(true)?;
    let (rows, columns) = (input.unbind(0)?, input.chunk(2, 1)?);
    let picked = input.gather(0, &tensor([[2_i64, 0], [2, 1]])?)?;
    rows[0].mul(10)?.sum()?.add(columns[1].mul(100)?.sum()?)?.add(picked.sum()?)?.backward()?;
    assert_eq!(input.grad().unwrap().to_vec::<f32>()?, [10.0, 111.0, 0.0, 101.0, 2.0, 100.0]);
    Ok(())
}

#[test]
fn a_meta_tensor_is_written_through_a_mask() -> Result<()> {
    let input = ones([4, 3], Device::META)?;
    let mask = input.index((.., 0))?.gt(0)?;
    assert_eq!(input.assign_(&mask, ones([2, 3], Device::META)?)?.shape(), [4, 3]);
    assert!(input.assign_(&mask, ones([2, 2], Device::META)?).is_err());
    Ok(())
}

#[test]
fn a_module_list_registers_renumbers_and_folds_its_entries() -> Result<()> {
    let list = nn::ModuleList::new([nn::Linear::new(2, 2)?.into(), nn::Linear::new(2, 2)?.into()])?;
    list.insert(0, nn::Flatten::new()?)?.append(nn::Identity::new()?)?;
    assert!(list.insert(0, &list).is_err());
    assert_eq!(names(&list), ["1.weight", "1.bias", "2.weight", "2.bias"]);
    assert_eq!((list.len(), list.get(-1)?.class_name()), (4, "Identity"));
    let printed = "ModuleList(
  (0): Flatten(start_dim=1, end_dim=-1)
  (1-2): 2 x Linear(in_features=2, out_features=2, bias=True)
  (3): Identity()
)";
    assert_eq!(list.to_string(), printed);
    assert!(list.forward(&ones(2, ())?).is_err());
    Ok(())
}

#[test]
fn dicts_keep_their_order_and_plain_tensors_become_parameters() -> Result<()> {
    let scales = nn::ParameterList::new([ones([2, 3], ())?, ones(2, ())?])?;
    let shifts = nn::ParameterDict::new([("z", ones(1, ())?), ("a", ones(1, ())?)])?;
    let dict = nn::ModuleDict::new([("shifts", shifts.into()), ("scales", (&scales).into())])?;
    assert_eq!(names(&dict), ["shifts.z", "shifts.a", "scales.0", "scales.1"]);
    assert!(scales.get(1)?.requires_grad());
    assert_eq!(dict.get("other").unwrap_err().kind(), ErrorKind::Index);
    let printed = "ParameterList(
    (0): Parameter containing: [torch.float32 of size 2x3]
    (1): Parameter containing: [torch.float32 of size 2]
)";
    assert_eq!(scales.to_string(), printed);
    Ok(())
}

#[test]
fn an_embeddings_padding_row_starts_as_zeros_and_gets_no_gradient() -> Result<()> {
    let options = nn::EmbeddingOptions::default().lookup(LookupOptions::default().padding_idx(-1));
    let layer = nn::Embedding::with_options(3, 1, options)?;
    let rows = layer.forward(&tensor([2_i64, 0, 0])?)?;
    rows.sum()?.backward()?;
    assert_eq!(rows.index(0)?.item::<f32>()?, 0.0);
    assert_eq!(layer.tensor("weight")?.grad().unwrap().to_vec::<f32>()?, [2.0, 0.0, 0.0]);
    assert_eq!(layer.to_string(), "Embedding(3, 1, padding_idx=2)");
    Ok(())
}

#[test]
fn each_padding_layer_has_its_own_border() -> Result<()> {
    let layers: [(Module, _, _); 5] = [
        (nn::ZeroPad1d::new([2, 1])?.into(), [0, 0, 1, 2, 3, 0], "ZeroPad1d((2, 1))"),
        (nn::ConstantPad1d::new([2, 1], 9)?.into(), [9, 9, 1, 2, 3, 9], "ConstantPad1d(padding=(2, 1), value=9)"),
        (nn::ReflectionPad1d::new([2, 1])?.into(), [3, 2, 1, 2, 3, 2], "ReflectionPad1d((2, 1))"),
        (nn::ReplicationPad1d::new([2, 1])?.into(), [1, 1, 1, 2, 3, 3], "ReplicationPad1d((2, 1))"),
        (nn::CircularPad1d::new([2, 1])?.into(), [2, 3, 1, 2, 3, 1], "CircularPad1d((2, 1))"),
    ];
    for (layer, expected, printed) in layers {
        assert_eq!(layer.forward(&tensor([[1_i64, 2, 3]])?)?.to_vec::<i64>()?, expected);
        assert_eq!(layer.to_string(), printed);
    }
    Ok(())
}
