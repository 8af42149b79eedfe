//! Types as a file declares them.

use std::fmt;
use std::rc::Rc;

use tosa_aot_ir::graph::{self, MAX_RANK};
use tosa_aot_ir::{DType, Quantization, TensorType};

use crate::error::{Result, refuse};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `shape` is `None` if the rank is unknown, and so is an extent that is dynamic.
    Tensor { element: Element, shape: Option<Rc<[Option<i64>]>> },
    /// As in `acc_type = f32`. A value of this type is read as a tensor of rank 0.
    Element(Element),
    /// A type that no value may have, by its spelling.
    Other(Rc<str>),
}

/// `index` is read as `i64`, and a quantized type as what it stores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element {
    pub dtype: DType,
    pub is_quantized: bool,
    /// Absent if it differs by channel.
    pub quantization: Option<Quantization>,
}

impl From<DType> for Element {
    fn from(dtype: DType) -> Self {
        Self { dtype, is_quantized: false, quantization: None }
    }
}

impl Type {
    /// An element type, a quantized type or `!tosa.shape<N>`, which is read as `tensor<Nxi64>`.
    pub fn from_spelling(text: &str) -> Self {
        let inside = |prefix| text.strip_prefix(prefix)?.strip_suffix('>');
        if let Some(rank) = inside("!tosa.shape<").and_then(|rank| rank.trim().parse().ok()) {
            return Self::from(&TensorType::new(DType::I64, [rank]));
        }
        let element = inside("!quant.uniform<").map_or_else(|| dtype_named(text).map(Element::from), quantized);
        element.map_or_else(|| Self::Other(text.into()), Self::Element)
    }

    pub fn tensor(element: &Type, shape: Option<Rc<[Option<i64>]>>) -> Self {
        match *element {
            _ if let Some(rank) = shape.as_ref().map(|shape| shape.len()).filter(|&rank| rank > MAX_RANK) => {
                Self::Other(format!("a tensor of rank {rank}, where the limit is {MAX_RANK}").into())
            }
            Self::Element(element) => Self::Tensor { element, shape },
            _ => Self::Other(format!("a tensor of {element:.200}").into()),
        }
    }

    pub fn element(&self) -> Result<Element> {
        match self {
            Self::Tensor { element, .. } | Self::Element(element) => Ok(*element),
            Self::Other(name) => refuse!("unsupported type: {name}"),
        }
    }

    pub fn dtype(&self) -> Result<DType> {
        Ok(self.element()?.dtype)
    }

    /// The extents, if the rank is known.
    pub fn extents(&self) -> Option<&[Option<i64>]> {
        match self {
            Self::Tensor { shape, .. } => shape.as_deref(),
            Self::Element(_) => Some(&[]),
            Self::Other(_) => None,
        }
    }

    /// The type, which must have a static shape within the limits.
    pub fn to_static(&self) -> Result<TensorType> {
        let dtype = self.dtype()?;
        let shape = self.extents().and_then(|extents| extents.iter().copied().collect::<Option<Vec<_>>>());
        let Some(shape) = shape else { refuse!("expected a tensor of static shape, found {self}") };
        let ty = TensorType::new(dtype, shape);
        graph::verify_type(&ty)?;
        Ok(ty)
    }

    /// Whether a value of type `actual` may be declared so.
    pub fn admits(&self, actual: &TensorType) -> bool {
        let fits = |extents: &[Option<i64>]| {
            extents.len() == actual.rank() && extents.iter().zip(&actual.shape).all(|(a, &b)| a.is_none_or(|a| a == b))
        };
        self.dtype() == Ok(actual.dtype) && self.extents().is_none_or(fits)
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
        // TOSA's MLIR gave its one E4M3 format this name for a time.
        "f8E4M3" => "f8E4M3FN",
        _ => name.strip_prefix('s').unwrap_or(name),
    };
    DType::ALL.into_iter().find(|dtype| dtype.name() == name)
}

/// Reads `i8<-127:127>:f32, 0.5:-3`, or `u8:f32:0, {0.5, 0.25:1}` for one scale a channel.
fn quantized(text: &str) -> Option<Element> {
    let (types, parameters) = text.split_once(',')?;
    let storage = types.split([':', '<']).next()?.trim();
    let dtype = dtype_named(&storage.replace("ui", "u").replace('u', "ui"))?;
    let (scale, zero_point) = parameters.split_once(':').unwrap_or((parameters, "0"));
    let parameters = scale.trim().parse().ok().zip(zero_point.trim().parse().ok());
    Some(Element {
        dtype,
        is_quantized: true,
        quantization: parameters.map(|(scale, zero_point)| Quantization { scale, zero_point }),
    })
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor { element, shape: None } => write!(f, "tensor<*x{}>", element.dtype),
            Self::Tensor { element, shape: Some(shape) } => {
                f.write_str("tensor<")?;
                for extent in shape.iter() {
                    match extent {
                        Some(extent) => write!(f, "{extent}x")?,
                        None => f.write_str("?x")?,
                    }
                }
                write!(f, "{}>", element.dtype)
            }
            Self::Element(element) => element.dtype.fmt(f),
            Self::Other(name) => f.pad(name),
        }
    }
}
