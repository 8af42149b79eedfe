use itertools::iproduct;

use super::*;

fn symbol(number: u32, name: &str, least: i64, most: i64) -> Size {
    Symbol { number, name: name.into(), least, most, is_measured: false }.into()
}

#[test]
fn equal_sizes_have_one_form() {
    let (n, m) = (symbol(0, "n", 1, 100), symbol(1, "m", 0, 9));
    assert_eq!((n + m) * (n - m), n * n - m * m);
    assert_eq!(n.ceil_div(2).ceil_div(2), n.ceil_div(4));
    assert_eq!((n * 6 + 3) / 4, (n * 3 + 1) / 2);
    assert_eq!((n * n * 2 - n).exact_div(n * 2 - 1), Some(n));
    assert_eq!((n * m + 1).exact_div(n), None);
    assert_eq!(n.min(m), m.min(n));
    assert_eq!(n.clamp(0, 512), n);
    assert_eq!(n / 2 + n.ceil_div(2) - n, 0);
    assert_eq!((n.ceil_div(32) * 2 - 1).to_string(), "2 * ((n + 31) / 32) - 1");
}

/// Every size that two operations make, beside its value at each point.
#[test]
fn arithmetic_keeps_values_and_finds_ranges() {
    type Operation = (fn(Size, Size) -> Size, fn(i64, i64) -> i64);
    let operations: [Operation; 6] = [
        (|a, b| a + b, |a, b| a + b),
        (|a, b| a - b, |a, b| a - b),
        (|a, b| a * b, |a, b| a * b),
        (|a, b| a / b.max(1), |a, b| a.div_euclid(b.max(1))),
        (|a, b| a.min(b), |a, b| a.min(b)),
        (|a, b| a.max(b), |a, b| a.max(b)),
    ];
    let points: Vec<[i64; 2]> = iproduct!(1..=9, 0..=4).map(Into::into).collect();
    let values = |size: Size| points.iter().map(|at| size.evaluate(&|own| at[own.number as usize])).collect::<Vec<_>>();
    let (n, m) = (symbol(0, "n", 1, 9), symbol(1, "m", 0, 4));
    let leaves = [n, m, n * 2 + 1, n.ceil_div(3), Size::fixed(2), Size::fixed(-3), Size::fixed(6)];
    let apply = |(symbolic, plain): Operation, a: Size, b: Size| {
        let (size, expected) = (symbolic(a, b), values(a).into_iter().zip(values(b)).map(|(a, b)| plain(a, b)));
        let expected: Vec<i64> = expected.collect();
        assert_eq!(values(size), expected, "{size}, from {a} and {b}");
        let range = (expected.iter().min().copied(), expected.iter().max().copied());
        assert_eq!((Some(size.least()), Some(size.most())), range, "{size}");
        size
    };
    for (first, second, a, b, c) in iproduct!(operations, operations, leaves, leaves, leaves) {
        apply(second, apply(first, a, b), c);
    }
}

#[test]
fn only_open_questions_become_requirements() {
    let (n, mut requirements) = (symbol(0, "n", 32, 960), Requirements::default());
    assert!(requirements.at_most(n / 2, n) && !requirements.at_most(n + 1, n));
    assert_eq!(requirements.agree(n, 7.into()), None);
    assert!(requirements.0.is_empty());
    assert!(requirements.agree(n.ceil_div(16), n.ceil_div(32) * 2).is_some());
    assert_eq!([64, 48].map(|value| requirements.0[0].holds(&|_| value)), [true, false]);
}
