//! How a model is to be read.

use std::fmt;
use std::str::FromStr;

use bytes::Bytes;
use tosa_aot_ir::DType;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Refuse what no profile or extension of TOSA 1.0 allows at level 8K.
    pub strict: bool,
    /// The one dialect to accept. `None` accepts any mixture.
    pub input_type: Option<InputType>,
    pub input_shapes: Vec<InputShape<Bounds>>,
    pub dimensions: Vec<Dimension>,
    pub state: Vec<State>,
    /// The tensors to return in place of the model's own results, if any.
    pub outputs: Vec<String>,
    /// For the ports of `main`, or else of the first function.
    pub input_names: Vec<String>,
    pub output_names: Vec<String>,
    /// The arrays that become constants, each in place of the input that it names.
    pub bound: Vec<NamedArray>,
}

/// An array of a checkpoint.
#[derive(Clone, Debug)]
pub struct NamedArray {
    /// What messages call the checkpoint.
    pub file: String,
    pub name: String,
    /// The types that are stored as it is, of which messages give the first. NumPy does not tell them all apart.
    pub dtypes: Vec<DType>,
    pub shape: Vec<i64>,
    /// Little-endian and row-major.
    pub data: Bytes,
}

/// A dialect that a model can be held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputType {
    Tosa,
    StableHlo,
    Onnx,
    Tflite,
}

impl InputType {
    pub const ALL: [Self; 4] = [Self::Tosa, Self::StableHlo, Self::Onnx, Self::Tflite];

    /// What `--input-type` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tosa => "tosa",
            Self::StableHlo => "stablehlo",
            Self::Onnx => "onnx",
            Self::Tflite => "tflite",
        }
    }
}

impl FromStr for InputType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|input_type| input_type.name() == name)
            .ok_or_else(|| format!("`{name}` is no input type; they are: {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// The sizes that a dimension may have, written `N` or `LOW..HIGH`. Both ends are among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub least: i64,
    pub most: i64,
}

impl Bounds {
    pub(crate) fn is_valid(self) -> bool {
        0 <= self.least && self.least <= self.most
    }
}

impl From<i64> for Bounds {
    fn from(size: i64) -> Self {
        Self { least: size, most: size }
    }
}

impl FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        let bounds = least.parse().ok().zip(most.parse().ok()).map(|(least, most)| Self { least, most });
        bounds.filter(|bounds| bounds.is_valid()).ok_or("expected a size or a rising range, such as 1..16".into())
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.least == self.most { write!(f, "{}", self.most) } else { write!(f, "{}..{}", self.least, self.most) }
    }
}

/// The shape to give an argument, written `[ARG=]DIMS`, as in `image=1x224x224x3`. With [`Bounds`] for its extents it
/// may vary from call to call, as in `ids=1..16x1..512`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputShape<Extent = i64> {
    /// An index or a name. Shapes without one go to the dynamic arguments in order.
    pub argument: Option<String>,
    pub shape: Vec<Extent>,
}

impl FromStr for InputShape<Bounds> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (argument, extents) = match text.rsplit_once('=') {
            Some((name, extents)) => (Some(name.to_owned()), extents),
            None => (None, text),
        };
        let shape = extents.split_terminator('x').map(str::parse).collect::<Result<_, _>>();
        Ok(Self { argument, shape: shape.or(Err("expected dimensions such as 1x224x224x3 or 1..16x1..512"))? })
    }
}

impl FromStr for InputShape {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let InputShape::<Bounds> { argument, shape } = text.parse()?;
        let shape = shape.iter().map(|bounds| (bounds.least == bounds.most).then_some(bounds.most));
        let shape = shape.collect::<Option<_>>().ok_or("a shape with a range belongs in `Options::input_ranges`")?;
        Ok(Self { argument, shape })
    }
}

impl From<InputShape> for InputShape<Bounds> {
    fn from(InputShape { argument, shape }: InputShape) -> Self {
        Self { argument, shape: shape.into_iter().map(Bounds::from).collect() }
    }
}

/// The sizes of every dimension of some name, written `NAME=N` or `NAME=LOW..HIGH`, as in `batch=1..16`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    /// What the file calls it, or `PORT[AXIS]` for an axis of an input or an output.
    pub name: String,
    pub bounds: Bounds,
}

impl FromStr for Dimension {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.rsplit_once('=').and_then(|(name, bounds)| Some((name, bounds.parse().ok()?)));
        let (name, bounds) = parsed.ok_or("expected a name and a size or a range, such as batch=1 or batch=1..16")?;
        Ok(Self { name: name.to_owned(), bounds })
    }
}

/// An output that the context keeps, and the input that it is in the next call, written `OUTPUT=INPUT`.
///
/// Each is a name or an index. A `*` stands for the same text on both sides, as in `present.*=past.*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub output: String,
    pub input: String,
}

impl FromStr for State {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let sides = text.split_once('=').filter(|(output, input)| !output.is_empty() && !input.is_empty());
        let (output, input) = sides.ok_or("expected an output and an input, such as next=memory")?;
        match [output, input].map(|side| side.matches('*').count()) {
            [0, 0] | [1, 1] => Ok(Self { output: output.to_owned(), input: input.to_owned() }),
            _ => Err("expected one * on each side, or none".into()),
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.output, self.input)
    }
}
