//! Sizes that vary, as users meet them: from C, C++ and Rust, and in `run`, `bench` and `inspect`.

use bytemuck::{cast_slice, cast_slice_mut};
use itertools::Itertools;
use serde_json::{Value, json};
use tosa_aot::{Error, Library};

use super::Shell;
use super::embedding::STRICT;

const SIZES: &str = "tosa-aot sizes.mlir --input-shape a=0..80x3 --input-shape b=0..80x3 --input-shape rows=1..4x5 \
                     --input-shape short=1..4 --input-shape long=2..6";
const STREAM: &str = r#""$ROOT/examples/stream/notes.mlir" --input-shape samples=1x1x1..256 --state 'next_*=*'"#;

fn with_library() -> Shell {
    let shell = Shell::new();
    shell.run(format!("{SIZES} -o sizes.so --backend cranelift"));
    shell
}

#[test]
fn a_c_program_sets_and_reads_shapes() {
    let shell = Shell::new();
    let build = format!(r#"gcc -std=c11 {STRICT} "$HERE/programs/shapes.c" sizes.a small.a"#);
    for (options, linking) in [
        ("--backend cranelift", ""),
        ("--cpu x86-64-v2,x86-64-v3", ""),
        ("--freestanding", "-ffreestanding -nostdlib -static -fno-stack-protector"),
    ] {
        shell.run(format!(
            "{SIZES} -o sizes.a --header sizes.h {options}; tosa-aot small.mlir -o small.a --header small.h {options}
             {build} {linking}; ./a.out"
        ));
        if options.starts_with("--cpu") {
            shell.run("qemu-x86_64 -cpu Nehalem ./a.out");
        }
    }
}

#[test]
fn buffers_go_by_name_as_pointers_and_as_spans() {
    let shell = Shell::new();
    shell.run(format!("{SIZES} -o sizes.o --header sizes.h --backend cranelift"));
    shell.run("tosa-aot small.mlir -o small.o --header small.h --cpu x86-64,x86-64-v2");
    for compiler in ["g++", "clang++-22"] {
        shell.run(format!(r#"{compiler} -std=c++20 {STRICT} "$HERE/programs/named.cpp" sizes.o small.o; ./a.out"#));
    }
    // Any name makes a member.
    shell.run(
        r#"tosa-aot small.mlir -o m.o --header m.h --input-names class --output-names "0['I']"
           sed -i 's/@main/@other/' small.mlir
           tosa-aot small.mlir -o n.o --header n.h --input-names NULL,null --output-names size_t,名"#,
    );
    shell.run(r"grep -hoP '_t \*\K\w+(?=; /\* \[)' n.h | head -4 | xargs").is("null null_input1 size_t_ output");
    shell.run("grep -E 'class_;|output_0_i;' m.h | wc -l").is("4");
    shell.run(format!("gcc -std=c99 {STRICT} -fsyntax-only m.h n.h; g++ -std=c++17 {STRICT} -fsyntax-only m.h n.h"));
}

#[test]
fn the_wrapper_sets_shapes_even_beside_an_earlier_header() {
    let shell = Shell::new();
    shell.run(format!("{SIZES} -o sizes.o --header sizes.h --backend cranelift"));
    for compiler in ["g++", r#"clang++-22 -fno-exceptions -include "$HERE/release-0.1/tosa_aot.h""#] {
        shell.run(format!(r#"{compiler} -std=c++17 {STRICT} "$HERE/programs/shapes.cpp" sizes.o; ./a.out"#));
    }
}

#[test]
fn the_rust_library_checks_buffers_against_the_shapes_that_are_set() -> Result<(), Error> {
    let shell = with_library();
    // SAFETY: the library was just compiled.
    let library = unsafe { Library::open(&shell.path("sizes.so")) }?;
    let (cut, mut context) = (&library.functions()[1], library.context(1)?);
    assert_eq!((cut.outputs[0].smallest_shape(), &*cut.outputs[0].ty.shape), (vec![1, 0], &[4, 5][..]));
    assert_eq!(cut.outputs[0].sizes[0], cut.inputs[0].sizes[0]);
    assert_eq!(cut.outputs[0].sizes.iter().map(|size| size.last_measured().is_some()).collect_vec(), [false, true]);

    let (rows, mut kept) = ((0..10).collect_vec(), [0; 10]);
    let inputs = [cast_slice::<i32, u8>(&rows), cast_slice(&[2i32])];
    assert!(matches!(context.invoke(1, &inputs, &mut [cast_slice_mut(&mut kept)]), Err(Error::Usage(_))));
    context.set_shapes(1, &[&[2, 5], &[]])?;
    assert!(matches!(context.set_shapes(1, &[&[5, 5], &[]]), Err(Error::Run { status: 1, .. })));
    assert!(matches!(context.set_shapes(1, &[&[2], &[]]), Err(Error::Usage(_))));
    assert_eq!([context.output_shape(1, 0), context.output_shape(1, 1)], [Some(&[2, 5][..]), None]);
    context.invoke(1, &inputs, &mut [cast_slice_mut::<i32, u8>(&mut kept)])?;
    assert_eq!((context.output_shape(1, 0), &kept[..4]), (Some(&[2, 2][..]), &[0, 1, 5, 6][..]));
    // The next call may measure more.
    assert!(matches!(context.invoke(1, &inputs, &mut [cast_slice_mut(&mut kept[..4])]), Err(Error::Usage(_))));
    Ok(())
}

#[test]
fn a_library_of_the_first_release_is_still_run_reset_and_profiled() -> Result<(), Error> {
    let shell = Shell::new();
    shell.run("tosa-aot inspect small.mlir --function count --backend cranelift --json report.json");
    let mut report = shell.json("report.json");
    report.as_object_mut().unwrap().remove("counts_passes");
    shell.write("report.json", report.to_string());
    shell.run(
        r#"gcc -shared -fPIC "$HERE/programs/earlier.c" -o earlier.so
           objcopy --add-section .tosa_aot.report=report.json earlier.so"#,
    );
    shell.run("tosa-aot bench earlier.so --runs 1 --profile").says("4.25");

    // SAFETY: the library was just compiled.
    let library = unsafe { Library::open(&shell.path("earlier.so")) }?;
    let (mut context, mut total) = (library.context(1)?, [0i32]);
    assert!(matches!(context.set_shapes(0, &[&[2]]), Err(Error::Run { status: 1, .. })));
    for _ in 0..2 {
        context.set_shapes(0, &[&[1]])?;
        context.invoke(0, &[cast_slice(&[5i32])], &mut [cast_slice_mut(&mut total)])?;
        assert_eq!((total, context.output_shape(0, 0)), ([105], Some(&[1][..])));
        context.reset()?;
    }
    Ok(())
}

#[test]
fn run_takes_its_sizes_from_its_inputs() {
    let shell = with_library();
    shell.numpy(
        "rows = np.arange(25, dtype=np.int32).reshape(5, 5)
         np.save('rows.npy', np.asfortranarray(rows[:2])); np.save('many.npy', rows); np.save('right.npy', rows[:2, :3])
         for count in 0, 2, 3: np.save(f'{count}.npy', np.int32(count)); np.save(f'{count}x3.npy', rows[:count, :3])",
    );
    let (cut, pair) = ("tosa-aot run sizes.so --function cut --input", "tosa-aot run sizes.so --input");
    shell.run(format!("{cut} rows.npy 3.npy --expect right.npy")).says("tensor<2x3xi32>\n  [0, 1, 2, 5, 6, 7]");
    shell.run(format!("{cut} rows.npy 0.npy --output none.npy; {pair} 2x3.npy 2x3.npy --output pair.npz"));
    shell.run(format!("{pair} 0x3.npy 0x3.npy")).says("tensor<0x3xi32>\n  []");
    shell.numpy(
        "right, pair = np.load('right.npy'), np.load('pair.npz')
         assert np.load('none.npy').shape == (2, 0) and np.array_equal(pair['output1'], np.vstack([right, right]))",
    );
    shell.exits(1, format!("{cut} rows.npy 2.npy --expect right.npy")).says("its shape is [2, 2], not [2, 3]");
    shell.exits(1, format!("{cut} many.npy 2.npy")).says(r#"it holds [5, 5] of '<i4', but "rows" is [1..4, 5]"#);
    shell.exits(1, format!("{pair} 2x3.npy 3x3.npy")).says("a[0] must equal b[0]");
}

#[test]
fn bench_picks_shapes_and_compares_only_at_the_same() {
    let shell = with_library();
    shell.numpy("np.save('x.npy', np.ones((7, 3), np.int32))");
    let bench = "tosa-aot bench sizes.so --runs 1";
    shell.run(format!("{bench} --shape 7x3 --shape 'b[0]=7' --json a.json")).says("at a=7x3 b=7x3");
    assert_eq!(shell.json("a.json")["shapes"], json!([[7, 3], [7, 3]]));
    for same in ["--input x.npy x.npy", "--shape b=7x3 --shape 0=7x3"] {
        shell.run(format!("{bench} {same} --baseline a.json")).says("against the baseline");
    }
    for (flags, cause) in [
        (
            "--baseline a.json --changed-model",
            "the baseline is at the shapes a=7x3 b=7x3, and this run at a=80x3 b=80x3",
        ),
        ("--shape a=9999999999999x3", "must be from 0 to 80"),
        ("--shape a=7", "has 2 axes, not 1"),
        ("--shape a=1..7x3", "expected a shape"),
        ("--shape a=7x3 --shape 'a[0]=8'", "both 7 and 8"),
        ("--shape c=7", r#"they are ["a", "b", "a[0]", "b[0]"]"#),
        ("--function uneven", "must equal long[0]; choose others with --shape"),
    ] {
        shell.exits(2, format!("{bench} {flags}")).says(cause);
    }
}

#[test]
fn a_profile_shows_the_plan_that_ran_and_no_rate_for_a_smaller_call() {
    let shell = Shell::new();
    shell.write(
        "a.mlir",
        "func.func @main(%x: tensor<?x64xf32>, %w: tensor<64x64xf32>) -> tensor<?x64xf32> {
           %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
             : (tensor<?x64xf32>, tensor<64x64xf32>) -> tensor<?x64xf32>
           return %y : tensor<?x64xf32>
         }",
    );
    shell.run(
        "tosa-aot a.mlir -o a.so --input-shape 1..512x64 --backend cranelift; tosa-aot inspect a.so --json a.json",
    );
    let report = shell.json("a.json");
    let classes = report["cpus"][0]["plans"][0]["classes"].as_array().unwrap();
    assert!(classes.len() > 1 && classes.last().unwrap()["max_sizes"] == json!({"input0[0]": 512}));
    let number = |value: &Value| value.as_u64().unwrap();
    for class in classes {
        let (most, first) = (number(&class["max_sizes"]["input0[0]"]), number(&class["first_step"]));
        for rows in [most, most - 1] {
            let printed = shell.run(format!("tosa-aot bench a.so --runs 1 --profile --shape {rows}x64 --json b.json"));
            let results = shell.json("b.json");
            let steps = (0..).zip(results["steps"].as_array().unwrap());
            let ran = steps.filter(|(_, step)| step["passes"] != 0).collect_vec();
            assert_eq!(printed.0.lines().take_while(|line| !line.is_empty()).count(), 1 + ran.len());
            let (at, product) = ran.into_iter().filter(|(_, step)| step["flops"] != 0).exactly_one().unwrap();
            assert!((first..first + number(&class["step_count"])).contains(&at));
            assert_eq!((number(&product["flops"]), product["partial"] == true), (2 * most * 64 * 64, rows < most));
            let total = printed.0.lines().find(|line| line.ends_with(" all")).unwrap();
            assert_eq!(total.contains("100.0%") && total.split_whitespace().count() == 6, rows == most, "{total}");
        }
    }
}

#[test]
fn bench_starts_each_call_from_an_empty_cache() {
    let shell = Shell::new();
    shell.write(
        "a.mlir",
        "func.func @main(%x: tensor<2xf32>, %old: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
           %new = tosa.concat %old, %x {axis = 0 : i32} : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
           return %new, %new : tensor<?xf32>, tensor<?xf32>
         }",
    );
    shell.run("tosa-aot a.mlir -o a.so --input-shape 0..4 --state 1=1 --backend cranelift");
    shell.run("tosa-aot bench a.so --runs 9 --profile").says("9 runs");
    let described = shell.run("tosa-aot inspect a.so");
    described.says(r#"tensor "input1": 6xf32"#).says(r#"length "input1[0]", which is input1[0]: 0..4"#);
}

#[test]
fn inspect_gives_ranges_formulas_and_state_only_where_there_are_any() {
    let shell = with_library();
    shell
        .run("tosa-aot inspect sizes.so --json a.json --html a.html; tosa-aot inspect sizes.so")
        .says(r#"output "output1": 0..160x3xi32, [a[0] + b[0], 3]"#)
        .says("size   rows[0]: 1..4\n")
        .says(": 0..5, found by each call")
        .says(r#"plan       "pair" for a[0] <= 80, b[0] <= 80"#);
    let cut = &shell.json("a.json")["functions"][1];
    assert_eq!([&cut["outputs"][0]["min_shape"], &cut["outputs"][0]["measured_axes"]], [&json!([1, 0]), &json!([1])]);
    assert_eq!(cut["sizes"][0], json!({"name": "rows[0]", "min": 1, "max": 4, "measured": false}));

    shell.run(format!("tosa-aot inspect {STREAM} --backend cranelift --json b.json"));
    assert_eq!(shell.json("b.json")["state"][1], json!({"name": "energy", "dtype": "f32", "shape": [7]}));
    shell.run(
        "tosa-aot small.mlir -o small.so --header small.h; tosa-aot inspect small.so --json c.json
         tosa-aot bench small.so --runs 1 --profile --json d.json",
    );
    shell.exits(
        1,
        r#"grep -E 'MIN_DIM|"(min_shape|formulas|(max_)?sizes|classes|state|shapes|partial)"' small.h [cd].json"#,
    );
}

#[test]
fn linalg_is_refused_politely() {
    Shell::new().exits(1, format!("{SIZES} --emit linalg")).says("only for fixed sizes").says("--emit after=legalize");
}
