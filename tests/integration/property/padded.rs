//! Convolutions of small pictures, many of whose taps meet only padding.

use tosa_aot_ir::DType::{BF16, F16, F32, I8, I16};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::shape;

use super::generator::Generator;
use super::windows::Window;

pub fn small_pictures(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[F32, F32, F32, F16, BF16, I8, I8, I8, I16]);
    // The most channels make a sum long enough to be formed in blocks.
    let channels = generator.pick(&[12, 32, 35, 112]);
    let sides: &[i64] = if channels > 100 { &[1, 4, 5] } else { &[1, 2, 4, 7, 9, 14] };
    let [height, width] = [(); 2].map(|_| generator.pick(sides));
    let [height, width] = [height, width].map(|most| generator.extent(most));
    let batch = generator.pick(&[1, 1, 2]);
    let tensor = generator.data(dtype, shape![batch, height, width, channels]);
    let x = generator.argument(tensor);

    let mut window = Window::same(generator.pick(&[3, 3, 4, 7, 7]), generator.pick(&[1, 1, 1, 2]));
    for axis in 0..2 {
        window.dilation[axis] = generator.pick(&[1, 1, 1, 2, 6]);
        let reach = (window.kernel[axis] - 1) * window.dilation[axis];
        // Centered, causal, or so wide that some results meet no input at all.
        window.pad[axis] = generator.pick(&[[reach / 2; 2], [reach / 2; 2], [reach, 0], [reach + 1, 1]]);
    }
    let columns = generator.pick(&[9, 16, 21]);
    let y = if generator.chance(0.25) {
        generator.depthwise(x, window, 1)
    } else {
        generator.convolution(x, window, columns)
    };
    vec![y.unwrap_or(x)]
}
