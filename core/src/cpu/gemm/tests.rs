use super::*;
use crate::cpu::pool::same_for_any_thread_count;
use crate::cpu::simd::testing::{for_each_level, noise};

#[derive(Clone, Copy, Debug)]
enum Order {
    Rows,
    Columns,
    /// Neither stride is 1.
    Spread,
    /// One row, repeated in every matrix.
    Repeated,
    /// By rows, with one matrix for the whole batch.
    Shared,
}
use Order::*;

const ORDERS: [(Order, Order); 7] = [
    (Rows, Rows),
    (Rows, Columns),
    (Columns, Rows),
    (Columns, Columns),
    (Spread, Spread),
    (Repeated, Repeated),
    (Rows, Shared),
];

/// Matrices over the least data that holds them, so that the bounds are tight.
fn matrices<T>(data: &[T], order: Order, [batch, rows, columns]: [usize; 3]) -> Matrices<'_, T> {
    let (batch_stride, row_stride, col_stride) = match order {
        Rows => (rows * columns, columns, 1),
        Columns => (rows * columns, 1, rows),
        Spread => (rows * columns * 3, columns * 3, 2),
        Repeated => (0, 0, 1),
        Shared => (0, columns, 1),
    };
    let all = Matrices { data, batch_stride, row_stride, col_stride };
    let len = if batch * rows * columns == 0 { 0 } else { all.offset(batch - 1, rows - 1, columns - 1) + 1 };
    Matrices { data: &data[..len], ..all }
}

fn operands<T>(data: &[T], [batch, m, n, k]: [usize; 4], orders: (Order, Order), alpha: T, beta: T) -> Product<'_, T> {
    let (a, b) = (matrices(data, orders.0, [batch, m, k]), matrices(&data[7..], orders.1, [batch, k, n]));
    Product { batch, m, n, k, a, b, alpha, beta, bias: None }
}

fn data_len([batch, m, n, k]: [usize; 4]) -> usize {
    3 * batch * k * m.max(n) + batch * m * n + n + 7
}

/// Small integers make every sum exact, so a float product must equal the integer one.
fn assert_exact<T: Real + From<i16>>(shape: [usize; 4], orders: (Order, Order), alpha: i16, beta: i16) {
    let [batch, m, n, _] = shape;
    let small: Vec<i16> = noise::<f32>(data_len(shape), 1).iter().map(|x| (x * 4.0) as i16).collect();
    let integers: Vec<i64> = small.iter().map(|&x| x.into()).collect();
    let floats: Vec<T> = small.iter().map(|&x| x.into()).collect();
    let with_bias = alpha != 1;

    let mut expected = integers[..batch * m * n].to_vec();
    let product = operands(&integers, shape, orders, alpha.into(), beta.into());
    gemm_i64(&Product { bias: with_bias.then(|| &integers[3..3 + n]), ..product }, &mut expected);
    let expected: Vec<T> = expected.iter().map(|&x| (x as i16).into()).collect();

    let product = operands(&floats, shape, orders, alpha.into(), beta.into());
    for_each_level(|| {
        let nan = T::ONE / T::ZERO * T::ZERO;
        let mut c = if beta == 0 { vec![nan; expected.len()] } else { floats[..expected.len()].to_vec() };
        gemm(&Product { bias: with_bias.then(|| &floats[3..3 + n]), ..product }, &mut c);
        assert!(c == expected, "{shape:?} {orders:?} alpha {alpha} beta {beta}");
    });
}

fn assert_exact_in_every_order(shape: [usize; 4]) {
    for orders in ORDERS {
        assert_exact::<f32>(shape, orders, 1, 0);
        assert_exact::<f32>(shape, orders, -2, 3);
        assert_exact::<f64>(shape, orders, 3, 1);
    }
}

#[test]
fn the_integer_product_is_right_and_wraps() {
    let data = [1, 2, 3, 4, 5, 6, 0, 1, 0, -1, 2, 10, 100];
    let mut c = [1, 2, 3, 4];
    gemm_i64(&Product { bias: Some(&[5, 7]), ..operands(&data, [1, 2, 2, 3], (Rows, Columns), 2, -1) }, &mut c);
    assert_eq!(c, [2 * -2 - 1 + 5, 2 * 322 - 2 + 7, 2 * -2 - 3 + 5, 2 * 658 - 4 + 7]);
    gemm_i64(&operands(&[i64::MAX; 8], [1, 1, 1, 1], (Rows, Rows), 1, 0), &mut c[..1]);
    assert_eq!(c[0], 1);
}

#[test]
fn every_edge_of_the_kernel() {
    for m in 1..=13 {
        for n in [1, 2, 7, 16, 17, 40, 50, 64, 69] {
            assert_exact::<f32>([1, m, n, 3], (Rows, Rows), 2, 1);
            assert_exact::<f64>([1, m, n, 3], (Columns, Columns), 1, 0);
        }
    }
}

#[test]
fn batches_and_packed_operands() {
    [[3, 5, 19, 18], [2, 7, 70, 1], [1, 55, 17, 170], [1, 3, 35, 420]]
        .into_iter()
        .for_each(assert_exact_in_every_order);
}

#[test]
fn several_blocks_of_columns() {
    assert_exact::<f64>([1, 2, 200, 400], (Rows, Columns), 2, 1);
    assert_exact::<f32>([1, 13, 330, 400], (Rows, Rows), 2, 1);
    assert_exact::<f32>([1, 13, 336, 400], (Rows, Rows), 2, 1);
}

#[test]
fn long_sums_in_slices() {
    [[1, 2, 3, 2 * SLICE_DEPTH], [1, 3, 2, 5 * SLICE_DEPTH + 3]].into_iter().for_each(assert_exact_in_every_order);
}

#[test]
fn vectors() {
    let shapes = [[1, 1, 1, 1], [2, 1, 1, 4200], [3, 1, 21, 37], [3, 21, 1, 37], [1, 1, 1100, 9], [1, 3, 1, 2100]];
    shapes.into_iter().for_each(assert_exact_in_every_order);
}

#[test]
fn a_narrow_matrix_gives_what_a_plain_one_gives() {
    for shape @ [_, m, n, _] in [[1, 1, 1, 1], [1, 7, 70, 45], [1, 13, 331, 410], [1, 2, 2000, 3]] {
        let data: Vec<f32> = noise::<f32>(data_len(shape), 1).iter().map(|x| (x * 4.0).round()).collect();
        for orders in [(Rows, Rows), (Rows, Columns), (Columns, Columns)] {
            let product = operands(&data, shape, orders, 2.0, 3.0);
            let Matrices { data: elements, row_stride, col_stride, .. } = product.b;
            let widen = |first: usize, run: &mut [f32]| run.copy_from_slice(&elements[first..][..run.len()]);
            for_each_level(|| {
                let (mut plain, mut narrow) = (data[..m * n].to_vec(), data[..m * n].to_vec());
                gemm(&product, &mut plain);
                gemm_narrow(&product.with_b(Narrow { widen: &widen, row_stride, col_stride }), &mut narrow);
                assert!(plain == narrow, "{shape:?} {orders:?}");
            });
        }
    }
}

#[test]
fn empty_products() {
    [[0, 2, 3, 4], [2, 0, 3, 4], [2, 3, 0, 4], [2, 3, 4, 0]].into_iter().for_each(assert_exact_in_every_order);
}

#[test]
fn a_zero_alpha_ignores_the_operands() {
    let mut c = [1.0; 4];
    gemm(&operands(&[f32::NAN; 11], [1, 2, 2, 2], (Rows, Rows), 0.0, 2.0), &mut c);
    assert_eq!(c, [2.0; 4]);
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    for shape in
        [[1, 50, 130, 410], [1, 301, 20, 200], [3, 40, 70, 150], [1, 1, 301, 290], [3, 101, 1, 290], [1, 13, 9, 4099]]
    {
        let data = noise::<f32>(data_len(shape), 2);
        for orders in [(Rows, Columns), (Columns, Rows)] {
            same_for_any_thread_count(|| {
                let mut c = data[..shape[0] * shape[1] * shape[2]].to_vec();
                gemm(&Product { bias: Some(&data[..shape[2]]), ..operands(&data, shape, orders, 0.7, 0.3) }, &mut c);
                c
            });
        }
    }
}
