//! Factorizations and solvers for batches of real or complex matrices, with LAPACK's conventions.
//!
//! Each is a loop of a few operators, so its code does not grow with the matrices. No shape changes from step to
//! step, so one that needs only part of a matrix goes over all of it, under a mask.

mod balance;
mod eigenvectors;
mod elimination;
mod householder;
mod jacobi;
mod matrices;
mod number;
mod schur;
mod triangular;

pub use eigenvectors::eigen;
pub use elimination::{lu, solve_tridiagonal};
pub use householder::{hessenberg, multiply_by_q, orthogonal_factor, pivoted_qr, qr, tridiagonal};
pub use jacobi::{SingularVectors, hermitian_eigen, svd};
pub use matrices::Matrices;
pub use schur::schur;
pub use triangular::{Triangle, TriangularSystem, cholesky, solve_triangular};
