//! Which products have their pairs crossed.

use tosa_aot::Options;
use tosa_aot_ir_cpu::loops::{Binary, Instruction, Statement};
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_ir_cpu::program::StageKind::{Contraction, Map, Reduction};
use tosa_aot_machine::Target;

use super::net::{Net, Value};
use super::stages;

const TARGET: Target = Target { has_own_adders: true, ..Target::AVX512_VNNI };

/// Whether some loop multiplies two sums.
fn is_crossed(program: &Program) -> bool {
    super::statements(program).into_iter().any(|statement| {
        let Statement::For { body, .. } = statement else { return false };
        let is_sum = |factor| {
            body.iter()
                .any(|own| matches!(own, Statement::Define(sum, Instruction::Binary(Binary::Add, ..)) if sum == factor))
        };
        body.iter()
            .any(|own| matches!(own, Statement::Define(_, Instruction::MulAdd(a, b, _)) if is_sum(a) && is_sum(b)))
    })
}

fn product(net: &mut Net, [rows, depth, columns]: [i64; 3]) -> Value {
    let (x, weights) = (net.argument(&[1, rows, depth], "f32"), net.weights(&[1, depth, columns], "f32"));
    net.matmul(&x, &weights)
}

#[test]
fn a_large_product_is_unless_the_cpu_or_the_flag_says_otherwise() {
    let lower = |target, winograd, shape| is_crossed(&Net::lower_with(target, winograd, |net| product(net, shape)));
    assert!(lower(TARGET, true, [32, 192, 128]));
    assert!(!lower(TARGET, false, [32, 192, 128]) && !lower(Target::AVX512_VNNI, true, [32, 192, 128]));
    for shape in [[24, 256, 256], [64, 96, 256], [64, 256, 64]] {
        assert!(!lower(TARGET, true, shape), "{shape:?}");
    }
}

#[test]
fn a_convolution_is_unless_its_windows_overlap_much() {
    for (taps, stride, crosses) in [(1, 1, true), (3, 2, true), (7, 2, false)] {
        let program = Net::lower(TARGET, |net| {
            let x = net.argument(&[1, 14, 14, 128], "f32");
            net.conv(&x, 128, [taps; 2], stride)
        });
        assert_eq!(is_crossed(&program), crosses, "{taps} taps at a stride of {stride}");
    }
}

#[test]
fn products_of_one_input_prepare_it_once_and_share_their_kernel() {
    let [three, five] = [3, 5].map(|count| {
        Net::lower(TARGET, |net| {
            let x = net.argument(&[1, 32, 256], "f32");
            let products = (0..count).map(|_| {
                let weights = net.weights(&[1, 256, 256], "f32");
                net.matmul(&x, &weights)
            });
            let products: Vec<Value> = products.collect();
            products.into_iter().reduce(|a, b| net.map("add", &[&a, &b], "")).unwrap()
        })
    });
    assert_eq!(stages(&three), [Reduction, Map, Reduction, Contraction, Contraction, Contraction]);
    assert_eq!(three.code().kernels.len(), five.code().kernels.len());
}

#[test]
fn weights_that_products_of_few_rows_read_too_are_stored_once() {
    let program = Net::lower_each(TARGET, &[64, 4, 1], |net, rows| product(net, [rows, 512, 512]));
    assert!(is_crossed(&program));
    assert!((1.0..1.1).contains(&(program.weights.bytes as f64 / f64::from(1 << 20))), "{}", program.weights.bytes);
}

#[test]
fn code_that_another_makers_cores_may_run_is_not() {
    let lists: [(&[&str], bool); 4] = [
        (&["znver4"], true),
        (&["znver4", "znver5"], true),
        (&["znver4", "icelake-server"], false),
        (&["znver5", "x86-64-v3"], false),
    ];
    for (cpus, crosses) in lists {
        let mut options = Options::default();
        options.target = Some("x86_64-linux-gnu".into());
        options.cpus = cpus.iter().map(|&cpu| cpu.into()).collect();
        assert_eq!(options.best_target().unwrap().has_own_adders, crosses, "{cpus:?}");
    }
}
