//! Compiles ONNX, TFLite, TOSA and StableHLO models to self-contained libraries.
//!
//! A [`Model`] is read from a file and compiled to an [`Artifact`]. That is saved as a `.so`, `.a` or `.o` file, or
//! loaded into this process as a [`Library`]. In a build script:
//!
//! ```no_run
//! use std::path::{Path, PathBuf};
//!
//! let mut options = tosa_aot::Options::default();
//! options.cpus = vec!["x86-64-v2".into(), "x86-64-v3".into()];
//! let out = PathBuf::from(std::env::var("OUT_DIR")?);
//! tosa_aot::Model::open(Path::new("digits.mlir"), &options)?.compile("digits")?.save(&out.join("libdigits.a"), None)?;
//! println!("cargo::rustc-link-search={}", out.display());
//! println!("cargo::rustc-link-lib=static=digits");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod arrays;
mod artifact;
mod backend;
mod descriptor;
mod device;
mod error;
mod flops;
mod header;
mod layers;
mod library;
mod model;
mod name;
mod named_calls;
mod options;
mod output;
mod provenance;
pub mod report;
mod sizes;
mod static_model;
mod trace;
mod tuning;

pub use artifact::{Artifact, Format};
pub use backend::Backend;
pub use device::Device;
pub use error::{Error, Refusal};
pub use library::{Call, Context, Library, TaskTimes};
pub use model::{Model, Stage, pass_names, vulkan_pass_names};
pub use name::default_name;
pub use options::Options;
#[doc(hidden)]
pub use output::Output;
pub use tosa_aot_frontend::{Bounds, Dimension, InputShape, State};
pub use tosa_aot_ir::{DType, Port, Quantization, Signature, TensorType};
#[doc(hidden)]
pub use tosa_aot_lowering_cpu::Price;
pub use tosa_aot_lowering_cpu::WeightType;
pub use trace::Trace;
pub use tuning::Tuning;
