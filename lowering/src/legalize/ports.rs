//! Inputs and outputs. A caller's buffers are dense at every size, so one with a varying inner axis is copied.

use tosa_aot_ir::linalg::Storage;
use tosa_aot_ir::{Port, ValueType};

use super::view::is_dense;
use super::{Legalizer, View};

impl Legalizer<'_> {
    pub(super) fn declare_inputs(&mut self) -> Vec<View> {
        let ports = self.function.signature.inputs.iter().zip(&self.function.body.arguments).enumerate();
        let declare = |(number, (port, &argument))| {
            let ty = self.ty(argument);
            let buffer = self.declare_port(port, &ty, Storage::Input(number));
            if buffer.ty == ty { buffer } else { self.builder.spread(&buffer, &ty.shape) }
        };
        ports.map(declare).collect()
    }

    pub(super) fn write_outputs(&mut self, results: &[View]) {
        for (number, (port, result)) in self.function.signature.outputs.iter().zip(results).enumerate() {
            let buffer = self.declare_port(port, &result.ty, Storage::Output(number));
            if buffer.ty == result.ty {
                self.builder.assign(&buffer, result);
            } else {
                self.builder.write_row(&buffer, result);
            }
        }
    }

    /// The buffer as a tensor of type `ty`, or as a row if such a tensor would not lie as the buffer does.
    fn declare_port(&mut self, port: &Port, ty: &ValueType, storage: Storage) -> View {
        if is_dense(&ty.shape) && ty.most_elements() <= port.ty.elements() {
            return self.builder.declare(ty.clone(), storage);
        }
        let row = self.builder.declare(ValueType::new(ty.dtype, [ty.most_elements().min(port.ty.elements())]), storage);
        self.builder.values[row.value].varies = true;
        row
    }
}
