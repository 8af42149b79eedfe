//! Programs built by MinGW, and by Clang with lld-link, under Wine.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;

use super::{BACKENDS, REPLAY, replays, shell};
use crate::product::guest::{DEEP, deep_model};

/// The command that runs a program. Wine takes seconds to make its directory, so that is kept from run to run.
static WINE: LazyLock<String> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wine");
    fs::create_dir_all(&prefix).unwrap();
    let lock = File::open(&prefix).unwrap();
    lock.lock().unwrap();
    // Without these DLLs, it asks for no downloads, writes no menus and starts no debugger.
    let overrides = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=";
    let wine = format!("env WINEPREFIX='{}' WINEDEBUG=-all WINEDLLOVERRIDES={overrides} wine", prefix.display());
    assert!(
        Command::new("sh").args(["-c", &format!("{wine} cmd /c exit >/dev/null 2>&1")]).status().unwrap().success()
    );
    // Its services would hold a pipe open for as long as they run.
    format!(r#"run() {{ {wine} "$@" > printed 2>&1 && status=0 || status=$?; cat printed; return $status; }}; run"#)
});

const MINGW: &str = "x86_64-w64-mingw32-gcc";

/// Defines `msvc FILE.c LIBRARY...`, which builds `a.exe` for Microsoft's ABI. The SDK's part is in `programs/msvc`,
/// and the import libraries of Windows itself are MinGW's.
const MSVC: &str = r#"
    msvc() {
      mkdir -p sdk; for header in stdio stdlib time; do echo '#include "libc.h"' > sdk/$header.h; done
      local compile=(clang-22 --target=x86_64-pc-windows-msvc -O1 -Wall -Werror -I. -Isdk -I"$HERE/programs/msvc" -c)
      "${compile[@]}" "$1" -o main.obj; "${compile[@]}" "$HERE/programs/msvc/start.c" -o start.obj
      lld-link-22 -out:a.exe -nodefaultlib -wx main.obj start.obj "${@:2}" \
        /usr/x86_64-w64-mingw32/lib/lib{msvcrt,kernel32}.a
    }"#;

#[test]
fn mingw_programs_give_the_results_of_linux() {
    replays("x86_64", "native", |compile| {
        ["libblock.dll", "libblock.a"]
            .map(|output| {
                let compile = format!("rm -f libblock.*; {compile} --target x86_64-pc-windows-gnu -o {output}");
                format!("{compile}; {MINGW} {REPLAY} -L. -lblock; {} a.exe", *WINE)
            })
            .into()
    });
}

#[test]
fn programs_of_lld_link_give_the_results_of_linux() {
    replays("x86_64", "native", |compile| {
        ["block.dll", "block.lib"]
            .map(|output| {
                let compile = format!("rm -f block.dll; {compile} --target x86_64-pc-windows-msvc -o {output}");
                format!(r#"{MSVC}; {compile}; msvc "$HERE/programs/replay.c" block.lib; {} a.exe"#, *WINE)
            })
            .into()
    });
}

#[test]
fn the_c_example_prints_what_it_does_on_linux() {
    let shell = shell();
    let (compile, main) = ("tosa-aot digits.mlir --cpu native --header digits.h", r#""$ROOT/examples/c/main.c""#);
    shell.run(r#"cp "$ROOT"/examples/digits/*.txt ."#);
    let linux = shell.run(format!("{compile} -o digits.o; gcc -I. {main} digits.o; ./a.out *.txt"));
    linux.says("This is a 7");
    for output in ["digits.dll", "digits.lib"] {
        shell.run(format!("rm -f digits.dll; {compile} --target x86_64-pc-windows-msvc -o {output}"));
        for link in [format!("{MINGW} -I. {main} digits.lib"), format!("{MSVC}; msvc {main} digits.lib")] {
            assert_eq!(shell.run(format!("{link}; {} a.exe *.txt", *WINE)).0.replace('\r', ""), linux.0, "{link}");
        }
    }
}

#[test]
fn cmake_builds_the_cpp_example_from_a_toolchain_file() {
    let shell = shell();
    shell.write(
        "mingw.cmake",
        "set(CMAKE_SYSTEM_NAME Windows)
         set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++)
         set(CMAKE_EXE_LINKER_FLAGS_INIT -static)",
    );
    shell.run(r#"cmake -S "$ROOT/examples/cpp" -B build --toolchain "$PWD/mingw.cmake"; cmake --build build"#);
    shell.run(format!(r#"{} build/classify.exe < "$ROOT/examples/digits/seven.txt""#, *WINE)).says("This is a 7");
    assert!(!shell.run("cmake --build build").0.contains("Compiling the model"));
    shell.run(
        "tosa-aot digits.mlir --target x86_64-pc-windows-gnu -o digits.dll --header digits.h
         x86_64-w64-mingw32-g++ -static -I. \"$ROOT/examples/cpp/main.cpp\" digits.dll.a",
    );
    shell.run(format!(r#"{} a.exe < "$ROOT/examples/digits/five.txt""#, *WINE)).says("This is a 5");
}

#[test]
fn threads_end_registers_are_kept_and_kernels_unwind() {
    let shell = shell();
    shell.write("deep.mlir", deep_model(DEEP, 1024));
    for (backend, (model, output)) in BACKENDS.iter().cartesian_product([("layers", "a"), ("deep", "dll")]) {
        shell.run(format!(
            r#"rm -f libblock.*
               tosa-aot {model}.mlir -o libblock.{output} --header block.h --backend {backend} \
                 --target x86_64-pc-windows-gnu
               {MINGW} -O1 -I. "$HERE/programs/windows.c" -L. -lblock; {} a.exe"#,
            *WINE
        ));
    }
}

/// Wine commits a whole stack at once, so it would not miss them.
#[test]
fn a_frame_of_over_a_page_is_probed() {
    let shell = shell();
    shell.write("deep.mlir", deep_model(DEEP, 1024));
    for (backend, probe) in [("llvm", "call.*tosa_aot_probe_stack"), ("cranelift", "subq.*0x1000, %rsp")] {
        shell.run(format!(
            "tosa-aot deep.mlir -o a.dll --target x86_64-pc-windows-msvc --backend {backend}
             llvm-objdump-22 -d a.dll | grep -c '{probe}'"
        ));
    }
}

#[test]
fn several_models_link_into_one_program_but_not_two_of_one_name() {
    let shell = shell();
    let compile = "tosa-aot --target x86_64-pc-windows-msvc";
    shell.run(format!(
        r#"{compile} digits.mlir -o first.lib --header first.h --cpu x86-64-v2,native
           {compile} digits.mlir -o second.lib --header second.h --backend cranelift
           {compile} small.mlir -o small.lib --header small.h
           {MINGW} -I. "$HERE/programs/several.c" first.lib second.lib small.lib; {} a.exe
           {compile} small.mlir -o other.lib --name first --header other.h"#,
        *WINE
    ));
    shell.write("main.c", "#include \"first.h\"\nint main(void) { return !first_model(); }");
    shell.write("other.c", "#include \"other.h\"\nconst tosa_aot_model *other(void) { return first_model(); }");
    shell.exits(1, format!("{MINGW} main.c other.c first.lib other.lib")).says("multiple definition of `first_model'");
    let other = "clang-22 --target=x86_64-pc-windows-msvc -c other.c -o other.obj";
    shell.exits(1, format!("{MSVC}; {other}; msvc main.c other.obj first.lib other.lib")).says("duplicate symbol");
}

#[test]
fn a_dll_needs_only_kernel32_and_exports_two_symbols() {
    let shell = shell();
    shell.run("tosa-aot digits.mlir -o 'my net.dll' --name net --target x86_64-pc-windows-msvc");
    let names = |what| shell.run(format!("llvm-readobj-22 --coff-{what} 'my net.dll' | sed -n 's/^ *Name: //p'"));
    names("imports").is("KERNEL32.dll");
    names("exports").is("net_model\ntosa_aot_get_model");
    shell.run("llvm-objdump-22 -p 'my net.dll'").says("DLL name: my net.dll").says("DYNAMIC_BASE").says("NX_COMPAT");
    shell.run("llvm-ar-22 t 'my net.lib' | uniq").is("my net.dll");
}
