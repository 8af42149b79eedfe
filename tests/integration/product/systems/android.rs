//! There is no bionic here. Its calls that the runtime makes are those of glibc and musl, so those stand in for it.

use itertools::Itertools;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian as LE, elf};

use super::{BACKENDS, REPLAY, emulator, replays, shell};

#[test]
fn aarch64_runs_under_qemu_with_pages_of_16_kb() {
    replays("aarch64", "cortex-a76", |compile| {
        let (compile, run) = (format!("{compile} --target aarch64-linux-android"), emulator("aarch64"));
        let link = format!("aarch64-linux-gnu-gcc {REPLAY}");
        vec![
            format!("{compile} -o libblock.a; {link} libblock.a; {run} ./a.out"),
            format!(
                "{compile} -o libblock.so; mkdir -p lib; ln -sf /usr/aarch64-linux-gnu/lib/libc.so.6 lib/libc.so
                 {link} libblock.so -Wl,-rpath-link,lib; {run} -p 16384 -E LD_LIBRARY_PATH=$PWD:$PWD/lib ./a.out"
            ),
        ]
    });
}

#[test]
fn x86_64_runs_with_musls_loader() {
    replays("x86_64", "native", |compile| {
        let compile = format!("{compile} --target x86_64-linux-android");
        vec![
            format!("{compile} -o libblock.a; musl-gcc {REPLAY} libblock.a; ./a.out"),
            format!("{compile} -o libblock.so; musl-gcc {REPLAY} libblock.so -Wl,-rpath,.; ./a.out"),
        ]
    });
}

/// Those of "Android changes for NDK developers", and of the Play Store for pages of 16 KB.
#[test]
fn a_library_keeps_to_bionics_rules() {
    const PAGE: u64 = 16 << 10;
    let shell = shell();
    for (architecture, backend) in ["aarch64", "x86_64"].into_iter().cartesian_product(BACKENDS) {
        shell.run(format!(
            "tosa-aot digits.mlir -o libnet.so --target {architecture}-linux-android --backend {backend}"
        ));
        shell
            .run(r"llvm-readelf-22 -d libnet.so | grep -oE 'TEXTREL|RPATH|RUNPATH|VERNEED|\[.*'")
            .is("[libc.so]\n[libnet.so]");
        shell.run("llvm-nm-22 -Dj --defined-only libnet.so").is("net_model\ntosa_aot_get_model");
        let bytes = std::fs::read(shell.path("libnet.so")).unwrap();
        let file = ElfFile64::<LE>::parse(&*bytes).unwrap();
        let of_type = |ty| file.elf_program_headers().iter().filter(move |segment| segment.p_type(LE) == ty);
        let end = |segment: &elf::ProgramHeader64<LE>| segment.p_vaddr(LE) + segment.p_memsz(LE);
        for segment in of_type(elf::PT_LOAD) {
            assert!(segment.p_align(LE) >= PAGE && segment.p_vaddr(LE) % PAGE == segment.p_offset(LE) % PAGE);
            assert_ne!(segment.p_flags(LE) & (elf::PF_W | elf::PF_X), elf::PF_W | elf::PF_X);
        }
        for (first, second) in of_type(elf::PT_LOAD).tuple_windows() {
            assert!(end(first).div_ceil(PAGE) <= second.p_vaddr(LE) / PAGE, "two segments share a page");
        }
        assert_eq!(end(of_type(elf::PT_GNU_RELRO).exactly_one().ok().unwrap()) % PAGE, 0);
        let (_, dynamic) = file.elf_section_table().section_by_name(LE, b".dynamic").unwrap();
        assert_eq!(dynamic.sh_offset.get(LE), of_type(elf::PT_DYNAMIC).next().unwrap().p_offset(LE));
    }
}
