//! The Rust library.

use bytemuck::{cast_slice, cast_slice_mut};
use tosa_aot::{Error, Library, Model, Options};

use super::Shell;

#[test]
fn a_model_is_compiled_saved_loaded_and_called() -> Result<(), Error> {
    let shell = Shell::new();
    let mut options = Options::default();
    options.cpus = vec!["x86-64-v2".into(), "x86-64-v3".into()];
    let artifact = Model::open(&shell.path("small.mlir"), &options)?.compile("small")?;
    artifact.save(&shell.path("library.so"), Some(&shell.path("library.h")))?;
    shell.run(
        "mkdir again; tosa-aot small.mlir -o again/library.so --name small --header again/library.h --cpu x86-64-v2,x86-64-v3
         cmp {.,again}/library.so; cmp {.,again}/library.h",
    );
    assert!(matches!(artifact.save(&shell.path("a.o"), Some(&shell.path("a.o"))), Err(Error::Usage(_))));

    // SAFETY: the library was just compiled.
    for library in [artifact.load()?, unsafe { Library::open(&shell.path("library.so")) }?] {
        assert_eq!(
            library.functions().iter().map(|function| &function.name).collect::<Vec<_>>(),
            ["divide", "main", "count"]
        );
        let (mut context, x, mut y) = (library.context(0)?, [1f32, 2.0, 3.0, 4.0], [0f32; 4]);
        context.invoke(1, &[cast_slice(&x)], &mut [cast_slice_mut(&mut y)])?;
        assert_eq!(y, [2.0, 4.0, 6.0, 8.0]);
        assert!(matches!(
            context.invoke(1, &[cast_slice(&x[1..])], &mut [cast_slice_mut(&mut y)]),
            Err(Error::Usage(_))
        ));
        let zeros = cast_slice(&[0i32; 6]);
        let divided = context.invoke(0, &[zeros, zeros], &mut [cast_slice_mut(&mut [0i32; 6]), &mut [0; 6]]);
        assert!(matches!(divided, Err(Error::Run { status: 4, .. })));
    }
    Ok(())
}

#[test]
fn a_refusal_names_the_stream() {
    let refusal = Model::read(&b"func.func @main("[..], "upload".as_ref(), &Options::default()).err().unwrap();
    assert!(matches!(refusal, Error::Refused(_)) && refusal.to_string().contains("upload:1:"), "{refusal}");
}
