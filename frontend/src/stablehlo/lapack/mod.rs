//! The calls of LAPACK that JAX makes on a CPU, such as `lapack_sgetrf_ffi`.
//!
//! Their options are attributes. Older releases call `lapack_sgetrf` instead, with options and sizes as the first
//! operands, and with workspaces among the results.

mod call;
mod routines;

use call::Call;
use tosa_aot_ir::DType;
use tosa_aot_ir::graph::ValueId;

use crate::convert::OpContext;
use crate::error::Result;

struct Routine {
    /// For real and for complex matrices.
    names: [&'static str; 2],
    /// The scalar operands of the older call, if there was one. Those that say what the shapes say have no name.
    older_scalars: Option<&'static [&'static str]>,
    convert: fn(&mut Call) -> Result<()>,
}

const fn routine(
    names: [&'static str; 2],
    older_scalars: Option<&'static [&'static str]>,
    convert: fn(&mut Call) -> Result<()>,
) -> Routine {
    Routine { names, older_scalars, convert }
}

const ROUTINES: &[Routine] = &[
    routine(["gees"; 2], Some(&["", "", "mode", "sort"]), routines::gees),
    routine(["geev"; 2], Some(&["", "", "compute_left", "compute_right"]), routines::geev),
    routine(["gehrd"; 2], Some(&["", "low", "high", "", "", ""]), routines::gehrd),
    routine(["geqp3"; 2], None, routines::geqp3),
    routine(["geqrf"; 2], Some(&[""; 4]), routines::geqrf),
    routine(["gesdd"; 2], Some(&["full", "vectors", "", "", "", ""]), routines::gesdd),
    routine(["gesvd"; 2], None, routines::gesdd),
    routine(["getrf"; 2], Some(&[""; 3]), routines::getrf),
    routine(["gtsv"; 2], None, routines::gtsv),
    routine(["orgqr", "ungqr"], Some(&[""; 5]), routines::orgqr),
    routine(["ormqr", "unmqr"], None, routines::ormqr),
    routine(["potrf"; 2], Some(&["uplo", "", ""]), routines::potrf),
    routine(["syevd", "heevd"], Some(&["uplo", "", ""]), routines::syevd),
    routine(["sytrd", "hetrd"], Some(&["", "uplo", "", "", ""]), routines::sytrd),
    routine(["trsm"; 2], Some(&["side", "uplo", "trans_x", "diag", "", "", ""]), routines::trsm),
];

/// Converts a call, if its target is one of these.
pub fn convert(cx: &mut OpContext, target: &str) -> Option<Result<Vec<ValueId>>> {
    let name = target.strip_prefix("lapack_").or_else(|| target.strip_prefix("blas_"))?;
    let (letter, name) = name.split_at_checked(1)?;
    let kind = "sdcz".find(letter)?;
    let (dtype, is_complex) = ([DType::F32, DType::F64][kind % 2], kind >= 2);
    let routine =
        ROUTINES.iter().find(|routine| routine.names[usize::from(is_complex)] == name.trim_end_matches("_ffi"))?;
    let scalars = if name.ends_with("_ffi") { &[] } else { routine.older_scalars? };
    Some(Call::new(cx, dtype, is_complex, scalars).and_then(|mut call| {
        (routine.convert)(&mut call)?;
        call.finish()
    }))
}
