//! Operators that move elements.

use super::array::{generate, indices, position, read, try_read, with};
use super::{Checked, Violation, require};
use crate::{Scalar, Tensor, TensorType};

pub fn concat(inputs: &[Tensor], axis: usize, ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| {
        let mut index = index.to_vec();
        let element = inputs.iter().find_map(|input| {
            let element = try_read(input, &index);
            index[axis] -= input.ty.shape[axis];
            element
        });
        Ok(element.expect("the inputs fill the result"))
    })
}

pub fn pad(input: &Tensor, padding: &[[i64; 2]], fill: Scalar, ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| {
        let index: Vec<_> = index.iter().zip(padding).map(|(coordinate, [before, _])| coordinate - before).collect();
        Ok(try_read(input, &index).unwrap_or(fill))
    })
}

pub fn reverse(input: &Tensor, axis: usize) -> Checked<Tensor> {
    generate(&input.ty, |index| Ok(read(input, &with(index, axis, input.ty.shape[axis] - 1 - index[axis]))))
}

pub fn slice(input: &Tensor, start: &[i64], ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| Ok(read(input, &index.iter().zip(start).map(|(a, b)| a + b).collect::<Vec<_>>())))
}

pub fn tile(input: &Tensor, ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| Ok(read(input, &index.iter().zip(&input.ty.shape).map(|(a, b)| a % b).collect::<Vec<_>>())))
}

pub fn transpose(input: &Tensor, permutation: &[usize], ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| {
        let mut source = index.to_vec();
        permutation.iter().zip(index).for_each(|(&axis, &coordinate)| source[axis] = coordinate);
        Ok(read(input, &source))
    })
}

pub fn gather(inputs: &[Tensor], ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| {
        let row = read(&inputs[1], &index[..2]).to_i64();
        try_read(&inputs[0], &with(index, 1, row)).ok_or(Violation::BadData("a gather index is out of range"))
    })
}

pub fn scatter(inputs: &[Tensor]) -> Checked<Tensor> {
    let [values, rows, updates] = inputs else { panic!("SCATTER has three inputs") };
    let mut written = vec![None; values.ty.elements() as usize];
    let mut repeated = false;
    for index in indices(&updates.ty.shape) {
        let target = position(&values.ty.shape, &with(&index, 1, read(rows, &index[..2]).to_i64()));
        let target = target.ok_or(Violation::BadData("a scatter index is out of range"))?;
        repeated |= written[target].replace(read(updates, &index)).is_some();
    }
    require(!repeated, "a scatter index is repeated")?;
    Ok(Tensor::from_scalars(values.ty.clone(), values.scalars().zip(written).map(|(old, new)| new.unwrap_or(old))))
}
