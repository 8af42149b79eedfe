//! Types as a file declares them.

use std::fmt;
use std::rc::Rc;

use itertools::Itertools;
use tosa_aot_ir::graph::{self, MAX_RANK};
use tosa_aot_ir::{DType, Size, TensorType, ValueType, ensure};

use super::Quantized;
use crate::error::{Result, refuse};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `shape` is `None` if the rank is unknown, and so is an extent that is dynamic.
    Tensor { element: Element, shape: Option<Rc<[Option<i64>]>> },
    /// As in `acc_type = f32`. A value of this type is read as a tensor of rank 0.
    Element(Element),
    /// `size` counts the types within it, at any depth.
    Tuple { members: Rc<[Type]>, size: usize },
    /// It holds nothing: it orders side effects, or stands for an operand that is left out.
    Token,
    /// Not declared: it is whatever the operation gives.
    Inferred,
    /// Any number of tensors, as ONNX has them.
    Sequence,
    /// Stands for the variable of this name, as in TFLite.
    Resource(Rc<str>),
    /// A type that no value may have, by its spelling.
    Other(Rc<str>),
}

/// `index` is read as `i64`.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// What a quantized type stores, and the type of each part of a complex number.
    pub dtype: DType,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Plain,
    Complex,
    Quantized(Rc<Quantized>),
}

impl From<DType> for Element {
    fn from(dtype: DType) -> Self {
        Self { dtype, kind: Kind::Plain }
    }
}

impl Type {
    /// An element type, a token or `!tosa.shape<N>`, which is read as `tensor<Nxi64>`.
    pub fn from_spelling(text: &str) -> Self {
        let inside = |prefix| text.strip_prefix(prefix)?.strip_suffix('>');
        if let Some(rank) = inside("!tosa.shape<").and_then(|rank| rank.trim().parse().ok()) {
            Self::from(&TensorType::new(DType::I64, [rank]))
        } else if let Some(part) = inside("complex<").and_then(dtype_named) {
            Self::complex(&Self::Element(part.into()))
        } else if let Some((dtype, quantized)) =
            inside("!quant.uniform<").and_then(|text| Quantized::from_spelling(text, dtype_named))
        {
            Self::quantized_element(dtype, quantized)
        } else if matches!(text, "!stablehlo.token" | "!shape.witness") {
            Self::Token
        } else {
            dtype_named(text).map_or_else(|| Self::Other(text.into()), |dtype| Self::Element(dtype.into()))
        }
    }

    pub fn complex(part: &Type) -> Self {
        match *part {
            Self::Element(Element { dtype: dtype @ (DType::F32 | DType::F64), kind: Kind::Plain }) => {
                Self::Element(Element { dtype, kind: Kind::Complex })
            }
            _ => Self::Other(format!("complex<{part:.200}>").into()),
        }
    }

    pub fn quantized_element(stored: DType, quantized: Quantized) -> Self {
        Self::Element(Element { dtype: stored, kind: Kind::Quantized(quantized.into()) })
    }

    pub fn tensor(element: &Type, shape: Option<Rc<[Option<i64>]>>) -> Self {
        match element {
            _ if let Some(rank) = shape.as_ref().map(|shape| shape.len()).filter(|&rank| rank > MAX_RANK) => {
                Self::Other(format!("a tensor of rank {rank}, where the limit is {MAX_RANK}").into())
            }
            Self::Element(element) => Self::Tensor { element: element.clone(), shape },
            _ => Self::Other(format!("a tensor of {element:.200}").into()),
        }
    }

    pub fn tuple(members: Vec<Type>) -> Self {
        if let Some(unsupported) = members.iter().find(|member| matches!(member, Self::Other(_))) {
            return unsupported.clone();
        }
        match members.iter().map(Self::size).sum() {
            size @ ..=limits::TUPLE_MEMBERS => Self::Tuple { members: members.into(), size },
            _ => Self::Other(format!("a tuple of more members than the limit of {}", limits::TUPLE_MEMBERS).into()),
        }
    }

    /// How many types it is made of, itself included.
    pub fn size(&self) -> usize {
        if let Self::Tuple { size, .. } = self { size + 1 } else { 1 }
    }

    pub fn element(&self) -> Result<&Element> {
        match self {
            Self::Tensor { element, .. } | Self::Element(element) => Ok(element),
            Self::Other(name) => refuse!("unsupported type: {name}"),
            _ => refuse!("expected a tensor, found a {self:.200}"),
        }
    }

    /// The element type of a value that is one tensor of the graph.
    pub fn dtype(&self) -> Result<DType> {
        ensure!(!self.is_complex(), "expected real numbers, found a {self}");
        Ok(self.element()?.dtype)
    }

    pub fn is_complex(&self) -> bool {
        matches!(self, Self::Tensor { element, .. } | Self::Element(element) if element.kind == Kind::Complex)
    }

    /// The same elements, in a tensor of any shape.
    pub fn unranked(&self) -> Self {
        self.element().map_or_else(|_| self.clone(), |element| Self::Tensor { element: element.clone(), shape: None })
    }

    pub fn quantized(&self) -> Option<&Quantized> {
        let (Self::Tensor { element, .. } | Self::Element(element)) = self else { return None };
        if let Kind::Quantized(quantized) = &element.kind { Some(quantized) } else { None }
    }

    /// A tensor of the same shape, and of plain elements.
    pub fn with_dtype(&self, dtype: DType) -> Self {
        Self::Tensor { element: dtype.into(), shape: self.extents().map(Into::into) }
    }

    /// The type of each part of a complex tensor. Any other type is its own.
    pub fn part(&self) -> Self {
        match self.element() {
            Ok(element) if self.is_complex() => self.with_dtype(element.dtype),
            _ => self.clone(),
        }
    }

    /// The tensors within tuples, each with the indices that lead to it. A token has none.
    pub fn leaves(&self) -> Vec<(Vec<usize>, &Type)> {
        match self {
            Self::Token => Vec::new(),
            Self::Tuple { members, .. } => (members.iter().enumerate())
                .flat_map(|(index, member)| {
                    member.leaves().into_iter().map(move |(path, leaf)| ([vec![index], path].concat(), leaf))
                })
                .collect(),
            _ => vec![(Vec::new(), self)],
        }
    }

    /// The types of the graph's values that stand for a value of this type: those of a tuple's members in turn, and
    /// the real and then the imaginary part of a complex tensor.
    pub fn parts(&self) -> Vec<Type> {
        match self {
            Self::Token => Vec::new(),
            Self::Tuple { members, .. } => members.iter().flat_map(Self::parts).collect(),
            _ if self.is_complex() => vec![self.part(); 2],
            _ => vec![self.clone()],
        }
    }

    /// The extents, if the rank is known.
    pub fn extents(&self) -> Option<&[Option<i64>]> {
        match self {
            Self::Tensor { shape, .. } => shape.as_deref(),
            Self::Element(_) => Some(&[]),
            _ => None,
        }
    }

    /// The type, which must have a static shape within the limits.
    pub fn to_static(&self) -> Result<TensorType> {
        let dtype = self.dtype()?;
        let shape = self.extents().and_then(|extents| extents.iter().copied().collect::<Option<Vec<_>>>());
        let Some(shape) = shape else { refuse!("expected a tensor of static shape, found {self}") };
        let ty = TensorType::new(dtype, shape);
        graph::verify_type(&(&ty).into())?;
        Ok(ty)
    }

    /// Whether a value of type `actual` may be declared so, in some calls at least.
    pub fn admits(&self, actual: &ValueType) -> bool {
        let fits = |(declared, size): (&Option<i64>, &Size)| declared.is_none_or(|declared| size.may_equal(declared));
        let all_fit = |extents: &[_]| extents.len() == actual.rank() && extents.iter().zip(&actual.shape).all(fits);
        *self == Self::Inferred || (self.dtype() == Ok(actual.dtype) && self.extents().is_none_or(all_fit))
    }

    /// A shape that the type [admits](Self::admits), with the extents that it declares.
    pub fn refine(&self, shape: &[Size]) -> Vec<Size> {
        let declared = |axis: usize| *self.extents()?.get(axis)?;
        shape.iter().enumerate().map(|(axis, &size)| declared(axis).map_or(size, Size::fixed)).collect()
    }
}

impl From<&TensorType> for Type {
    fn from(ty: &TensorType) -> Self {
        Self::Tensor { element: ty.dtype.into(), shape: Some(ty.shape.iter().copied().map(Some).collect()) }
    }
}

fn dtype_named(name: &str) -> Option<DType> {
    let name = match name {
        "index" => "i64",
        // The values of `si1` are 0 and -1.
        _ if name.starts_with("si") && name != "si1" => &name[1..],
        _ => name,
    };
    DType::ALL.into_iter().find(|dtype| dtype.name() == name)
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind == Kind::Complex { write!(f, "complex<{}>", self.dtype) } else { self.dtype.fmt(f) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor { element, shape: None } => write!(f, "tensor<*x{element}>"),
            Self::Tensor { element, shape: Some(shape) } => {
                f.write_str("tensor<")?;
                for extent in shape.iter() {
                    match extent {
                        Some(extent) => write!(f, "{extent}x")?,
                        None => f.write_str("?x")?,
                    }
                }
                write!(f, "{element}>")
            }
            Self::Element(element) => element.fmt(f),
            Self::Tuple { members, .. } => f.pad(&format!("tuple<{}>", members.iter().format(", "))),
            Self::Token => f.pad("token"),
            Self::Inferred => f.pad("value"),
            Self::Sequence => f.pad("sequence"),
            Self::Resource(_) => f.pad("resource"),
            Self::Other(name) => f.pad(name),
        }
    }
}
