//! NumPy's `.npy` and `.npz` files, and `.safetensors`, matched with a function's inputs or outputs.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use itertools::{Itertools, izip};
use npyz::npz::{NpzArchive, array_name_from_file_name, file_name_from_array_name};
use npyz::zip::write::FileOptions;
use npyz::zip::{CompressionMethod, ZipWriter};
use npyz::{NpyHeader, TypeChar, TypeStr, WriteOptions, WriterBuilder};
use tosa_aot::arrays::npy::{make_plain, read_header, stores, type_string};
use tosa_aot::arrays::{self, NamedArray, invalid};
use tosa_aot::{DType, Error, Output, Port, TensorType};

use crate::array::Array;
use crate::matching;

/// Whether files hold a function's inputs, or what its outputs are compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Input,
    /// Floats of any width will do, as will integers.
    Expected,
}

/// Reads an array for each port: from a `.npy` each, or from one `.npz` or `.safetensors`.
pub fn read(paths: &[PathBuf], ports: &[Port], role: Role) -> Result<Vec<Array>, Error> {
    if let [path] = paths
        && has_extension(path, "npz")
    {
        return read_npz(path, ports, role).map_err(|error| Error::io("read", path, error));
    }
    if let [path] = paths
        && has_extension(path, "safetensors")
    {
        return read_safetensors(path, ports, role).map_err(|error| Error::io("read", path, error));
    }
    check_count(if role == Role::Input { "--input" } else { "--expect" }, paths, ports)?;
    let read = |path: &PathBuf, port| read_npy(BufReader::new(File::open(path)?), port, role);
    paths
        .iter()
        .zip(ports)
        .map(|(path, port)| read(path, port).map_err(|error| Error::io("read", path, error)))
        .collect()
}

/// Writes a `.npy` for each array, or one `.npz`.
pub fn write(paths: &[PathBuf], ports: &[Port], arrays: &[Array]) -> Result<(), Error> {
    if let [path] = paths
        && has_extension(path, "npz")
    {
        return Output::prepare(path, |file| write_npz(file, ports, arrays))?.commit();
    }
    if let Some(path) = paths.iter().find(|path| has_extension(path, "safetensors")) {
        return Err(Error::Usage(format!("--output writes .npy or .npz files, and cannot write `{}`", path.display())));
    }
    check_count("--output", paths, ports)?;
    let prepare = |(path, port, array): (&PathBuf, _, _)| {
        Output::prepare(path, |file| write_npy(BufWriter::new(file), port, array))
    };
    let outputs: Vec<Output> = izip!(paths, ports, arrays).map(prepare).try_collect()?;
    outputs.into_iter().try_for_each(Output::commit)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn check_count(flag: &str, paths: &[PathBuf], ports: &[Port]) -> Result<(), Error> {
    if paths.len() == ports.len() {
        return Ok(());
    }
    let wanted = list(ports);
    Err(Error::Usage(format!("{flag} has {} files, and needs one .npz or {} .npy: {wanted}", paths.len(), ports.len())))
}

fn list(ports: &[Port]) -> String {
    ports.iter().map(|port| format!("{:?} ({})", port.name, port.value_type())).join(", ")
}

fn read_npz(path: &Path, ports: &[Port], role: Role) -> io::Result<Vec<Array>> {
    let mut archive = NpzArchive::open(path)?;
    let zip = archive.zip_archive();
    let count = zip.len();
    let describe = |index| {
        let mut entry = zip.by_index(index)?;
        let name = array_name_from_file_name(entry.name()).unwrap_or(entry.name()).to_owned();
        // An array that no port takes may be of any kind.
        Ok((name, read_header(&mut entry).ok()))
    };
    let arrays: Vec<(String, Option<NpyHeader>)> = (0..count).map(describe).collect::<io::Result<_>>()?;
    let indices = matching::assign(
        &ports.iter().map(|port| &*port.name).collect_vec(),
        &arrays.iter().map(|(name, _)| &**name).collect_vec(),
        |array, port| arrays[array].1.as_ref().is_some_and(|header| fit(header, &ports[port], role).is_some()),
    );
    let indices = indices.ok_or_else(|| {
        let held = arrays.iter().map(|(name, header)| match header {
            Some(header) => format!("{name:?} ({:?} of {})", header.shape(), header.dtype().descr()),
            None => format!("{name:?}"),
        });
        unmatched(held, ports)
    })?;
    indices.into_iter().zip(ports).map(|(index, port)| read_npy(zip.by_index(index)?, port, role)).collect()
}

fn read_safetensors(path: &Path, ports: &[Port], role: Role) -> io::Result<Vec<Array>> {
    let arrays = arrays::read(path)?;
    let fit = |NamedArray { dtypes, shape, .. }: &NamedArray, port: &Port| {
        let comparable =
            (role == Role::Expected && dtypes[0].is_float() == port.ty.dtype.is_float()).then_some(dtypes[0]);
        let dtype = dtypes.contains(&port.ty.dtype).then_some(port.ty.dtype).or(comparable)?;
        is_in_range(shape, port).then(|| TensorType::new(dtype, &shape[..]))
    };
    let describe =
        |array: &NamedArray| format!("{:?} ({})", array.name, TensorType::new(array.dtypes[0], &array.shape[..]));
    let indices = matching::assign(
        &ports.iter().map(|port| &*port.name).collect_vec(),
        &arrays.iter().map(|array| &*array.name).collect_vec(),
        |array, port| fit(&arrays[array], &ports[port]).is_some(),
    );
    let indices = indices.ok_or_else(|| unmatched(arrays.iter().map(describe), ports))?;
    let load = |(index, port): (usize, &Port)| {
        let misfit = || {
            invalid(format!("it holds {}, but {:?} is a {}", describe(&arrays[index]), port.name, port.value_type()))
        };
        let mut array = Array::zeros(&fit(&arrays[index], port).ok_or_else(misfit)?)?;
        array.as_mut().copy_from_slice(&arrays[index].data);
        Ok(array)
    };
    indices.into_iter().zip(ports).map(load).collect()
}

fn unmatched(held: impl Iterator<Item = String>, ports: &[Port]) -> io::Error {
    let (held, wanted) = (held.format(", "), list(ports));
    invalid(format!("it holds [{held}], and the model needs [{wanted}]: give each array its tensor's name"))
}

fn read_npy(mut reader: impl Read, port: &Port, role: Role) -> io::Result<Array> {
    let header = read_header(&mut reader)?;
    let Some((plain, ty)) = fit(&header, port, role) else {
        let ranges = port.smallest_shape().into_iter().zip(&port.ty.shape);
        let ranges = ranges.map(|(least, &most)| [least, most].iter().dedup().join("..")).collect_vec();
        let (shape, found, (ranges, wanted)) = (header.shape(), header.dtype().descr(), in_numpy(port, &ranges));
        let (name, ranges, ty) = (&port.name, ranges.join(", "), port.value_type());
        return Err(invalid(format!("it holds {shape:?} of {found}, but {name:?} is [{ranges}] of '{wanted}' ({ty})")));
    };
    let mut array = Array::zeros(&ty)?;
    reader.read_exact(array.as_mut())?;
    make_plain(array.as_mut(), &header, &plain);
    Ok(array)
}

/// The stored type of an array's elements and the type to read the array as, if it will do for `port`.
fn fit(header: &NpyHeader, port: &Port, role: Role) -> Option<(TypeStr, TensorType)> {
    let npyz::DType::Plain(plain) = header.dtype() else { return None };
    let mut shape = header.shape().iter().map(|&extent| extent as i64).collect_vec();
    let dtype = if plain.type_char() == TypeChar::Complex {
        shape.push(2);
        let part = format!("<f{}", plain.size_field() / 2).parse().ok().filter(|_| port.is_complex)?;
        element_type(&part, port.ty.dtype, role)
    } else {
        element_type(&plain, port.ty.dtype, role)
    };
    Some((plain, TensorType::new(dtype.filter(|_| is_in_range(&shape, port))?, shape)))
}

pub fn is_in_range(shape: &[i64], port: &Port) -> bool {
    let fits = |(extent, least, &most)| (least..=most).contains(extent);
    shape.len() == port.ty.rank() && izip!(shape, port.smallest_shape(), &port.ty.shape).all(fits)
}

/// The axes and the type of a port's array, from all the `axes` of its tensor.
fn in_numpy<'a, T>(port: &Port, axes: &'a [T]) -> (&'a [T], TypeStr) {
    if !port.is_complex {
        return (axes, type_string(port.ty.dtype));
    }
    let stored = format!("<c{}", 2 * port.ty.dtype.bytes()).parse().expect("NumPy has both complex types");
    (&axes[..axes.len() - 1], stored)
}

/// The type to read a file's elements as, if they will do for `wanted`.
fn element_type(found: &TypeStr, wanted: DType, role: Role) -> Option<DType> {
    let comparable = |dtype: &DType| {
        role == Role::Expected && dtype.is_float() == wanted.is_float() && found.type_char() != TypeChar::RawData
    };
    // In reverse, i8 and i64 come before the narrower types that are stored as they are.
    [wanted].into_iter().chain(DType::ALL.into_iter().rev().filter(comparable)).find(|&dtype| stores(found, dtype))
}

fn write_npz(file: &mut File, ports: &[Port], arrays: &[Array]) -> io::Result<()> {
    let mut zip = ZipWriter::new(BufWriter::new(file));
    let named = ports.iter().map(|port| &port.name).all_unique();
    for (index, (port, array)) in ports.iter().zip(arrays).enumerate() {
        let name = if named { port.name.clone() } else { format!("arr_{index}") };
        let options = FileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
        zip.start_file(file_name_from_array_name(&name), options.last_modified_time(Default::default()))?;
        write_npy(&mut zip, port, array)?;
    }
    zip.finish()?.flush()
}

fn write_npy(writer: impl Write, port: &Port, array: &Array) -> io::Result<()> {
    let extents = array.ty.shape.iter().map(|&extent| extent as u64).collect_vec();
    let (shape, stored) = in_numpy(port, &extents);
    let element_bytes = stored.size_field() as usize;
    let mut writer = WriteOptions::new().dtype(npyz::DType::Plain(stored)).shape(shape).writer(writer).begin_nd()?;
    writer.extend(array.as_ref().chunks_exact(element_bytes).map(Element))?;
    writer.finish()
}

/// An element that is in its stored form already. It is its own writer.
struct Element<'a>(&'a [u8]);

impl npyz::Serialize for Element<'_> {
    type TypeWriter = Self;

    fn writer(_: &npyz::DType) -> Result<Self, npyz::DTypeError> {
        Ok(Self(&[]))
    }
}

impl npyz::TypeWrite for Element<'_> {
    type Value = Self;

    fn write_one<W: Write>(&self, mut writer: W, value: &Self) -> io::Result<()> {
        writer.write_all(value.0)
    }
}
