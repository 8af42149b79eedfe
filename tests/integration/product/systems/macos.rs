//! There is no Mac here. Zig has a linker of its own, and Apple's headers and list of symbols.

use itertools::Itertools;

use super::{BACKENDS, REPLAY, Shell, emulator, replays, shell};

/// Defines `link ARCHITECTURE FILE.c LIBRARY...`, which builds `./program`, and `compile ARCHITECTURE ARGUMENT...`.
const ZIG: &str = r#"
    compile() {
      clang-22 --target=$1-apple-macos11 -nostdlibinc -isystem "$TOOLS/ziglang/lib/libc/include/any-darwin-any" \
        -Wno-nullability-completeness -I. "${@:2}"
    }
    link() {
      compile $1 -c "$2" -o program.o
      ZIG_GLOBAL_CACHE_DIR=cache "$TOOLS/ziglang/zig" build-exe -target $1-macos.11.0 -OReleaseSmall -fno-compiler-rt \
        -fno-ubsan-rt -lc program.o "${@:3}"
    }"#;

/// For `programs/dylib.c`.
const FIXUPS: &str = r#"{
    llvm-objdump-22 --macho --rebase block.dylib | awk '$3 ~ /^0x/ { print "rebase", $3 }'
    llvm-objdump-22 --macho --bind --lazy-bind block.dylib | awk '$3 ~ /^0x/ { print "bind", $3, $NF }'
    llvm-objdump-22 --macho --exports-trie block.dylib | awk '$2 == "_block_model" { print "export", $1 }'
} > fixups"#;

fn runs_on_linux(architecture: &str, cpu: &str) {
    replays(architecture, cpu, |compile| {
        vec![format!(
            r#"{compile} --target {architecture}-apple-darwin -o block.dylib; {FIXUPS}
               {architecture}-linux-gnu-gcc {REPLAY} "$HERE/programs/dylib.c"; {} ./a.out"#,
            emulator(architecture)
        )]
    });
}

#[test]
fn the_code_of_an_aarch64_library_runs_under_qemu() {
    runs_on_linux("aarch64", "apple-m2");
}

#[test]
fn the_code_of_an_x86_64_library_runs_here() {
    runs_on_linux("x86_64", "native");
}

#[test]
fn zig_links_each_kind_of_library_into_a_program() {
    let shell = shell();
    for (architecture, backend) in ["aarch64", "x86_64"].into_iter().cartesian_product(BACKENDS) {
        let compile = format!("tosa-aot --target {architecture}-apple-darwin --backend {backend}");
        for extension in ["a", "dylib"] {
            shell.run(format!(
                r#"{ZIG}; {compile} digits.mlir -o libfirst.{extension} --header first.h
                   {compile} digits.mlir -o libsecond.a --header second.h
                   {compile} small.mlir -o libsmall.a --header small.h
                   link {architecture} "$HERE/programs/several.c" libfirst.{extension} libsecond.a libsmall.a"#
            ));
            shell.run("llvm-nm-22 -m program").says("_pthread_cond_wait (from libSystem)");
        }
    }
}

#[test]
fn two_models_of_one_name_do_not_link() {
    let shell = shell();
    for (directory, model) in [("a", "digits"), ("b", "small")] {
        shell.write(&format!("{directory}.c"), format!("#include \"{directory}.h\"\nvoid *{directory} = net_model;"));
        shell.run(format!(
            "{ZIG}; tosa-aot {model}.mlir --name net -o {directory}.a --header {directory}.h --target arm64-apple-darwin
             compile arm64 -c {directory}.c"
        ));
    }
    let link = "ld64.lld-22 -dylib -arch arm64 -platform_version macos 11 11 -undefined dynamic_lookup a.o a.a";
    shell.run(link);
    shell.exits(1, format!("{link} b.o b.a")).says("duplicate symbol: _net_model");
}

#[test]
fn the_runtime_declares_what_apples_headers_do() {
    let shell = shell();
    let functions = include_str!("../../../../runtime-cpu/imports/libSystem.tbd").lines();
    let functions = functions.filter_map(|line| line.trim().strip_prefix("- _")).map(|name| format!("{name},"));
    let constants = include_str!("../../../../runtime-cpu/src/os/macos.rs").lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("const ")?.split_once(':')?;
        Some(format!("_Static_assert({name} == {}, \"\");", rest.split_once('=')?.1.replace(['_', ';'], "")))
    });
    let headers = ["pthread", "sched", "signal", "sys/mman", "sys/sysctl", "time", "unistd"];
    let program = format!(
        "{}\n{}\nvoid *functions[] = {{{}}};
         _Static_assert(sizeof(pthread_mutex_t) == 64 && sizeof(pthread_cond_t) == 48 && sizeof(sigset_t) == 4, \"\");",
        headers.map(|header| format!("#include <{header}.h>")).join("\n"),
        constants.format("\n"),
        functions.format(" ")
    );
    assert!(program.contains("(SIGBUS == ") && program.contains("pthread_create,"));
    shell.write("declared.c", program);
    shell.run(format!(
        "{ZIG}; for cpu in arm64 x86_64; do compile $cpu -c declared.c -Werror=unguarded-availability; done"
    ));
}

/// Each page of the file before the signature must have its hash there.
fn check_signature(shell: &Shell) {
    shell.numpy(
        "import hashlib, struct
         file = open('libnet.dylib', 'rb').read()
         start = file.rindex(bytes.fromhex('fade0c02'))
         flags, hashes, _, _, pages, end, size, kind, _, shift = struct.unpack_from('>6I4B', file, start + 12)
         assert flags & 2 and (size, kind) == (32, 2) and file[end:end + 4].hex() == 'fade0cc0'
         right = [hashlib.sha256(file[:end][at:at + (1 << shift)]).digest() for at in range(0, end, 1 << shift)]
         assert len(right) == pages and file[start + hashes:].startswith(b''.join(right))",
    );
}

#[test]
fn a_library_is_signed_and_keeps_to_apples_rules() {
    let shell = shell();
    for ((architecture, page), backend) in
        [("aarch64", 16384), ("x86_64", 4096)].into_iter().cartesian_product(BACKENDS)
    {
        shell.run(format!(
            "tosa-aot digits.mlir -o libnet.dylib --target {architecture}-apple-darwin --backend {backend}"
        ));
        check_signature(&shell);
        shell.run("llvm-nm-22 -gUj libnet.dylib").is("_net_model\n_tosa_aot_get_model");
        shell
            .run("llvm-otool-22 -L libnet.dylib | awk 'NR > 1 { print $1 }'")
            .is("@rpath/libnet.dylib\n/usr/lib/libSystem.B.dylib");
        let commands = shell.run("llvm-objdump-22 --macho --private-headers libnet.dylib");
        commands.says("platform macos").says("minos 11.0").says("LC_UUID");
        assert!(!commands.0.contains("initprot rwx"));
        for (_, offset) in commands.0.split_whitespace().tuple_windows().filter(|&(key, _)| key == "fileoff") {
            assert_eq!(offset.parse::<u64>().unwrap() % page, 0);
        }
        // Equal neighbors share an entry, so it is enough that none says that its code has no table.
        let tables = shell.run("llvm-objdump-22 --macho --unwind-info libnet.dylib | grep 'offset=.*encoding'").0;
        assert!(tables.lines().rev().skip(1).all(|entry| !entry.ends_with("0x00000000")), "{tables}");
    }
}

#[test]
fn cmake_compiles_for_the_toolchains_system() {
    let shell = shell();
    shell.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)
         project(p C)
         find_package(TosaAot 0.1 REQUIRED)
         tosa_aot_add_model(net small.mlir CPU apple-m1)",
    );
    let configure = r#"cmake . -DTosaAot_DIR="$ROOT/cmake" -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_C_COMPILER=clang-22 \
        -DCMAKE_C_COMPILER_TARGET=arm64-apple-macos11 -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \
        -DCMAKE_OSX_SYSROOT=/ -DCMAKE_INSTALL_NAME_TOOL=llvm-install-name-tool-22"#;
    shell
        .run(format!("{configure} -B one; cmake --build one; llvm-objdump-22 -a one/net.model/*.a"))
        .says("mach-o arm64");
    shell
        .exits(1, format!("{configure} -B both -DCMAKE_C_COMPILER_FORCED=ON '-DCMAKE_OSX_ARCHITECTURES=arm64;x86_64'"))
        .says("one 64-bit");
}
