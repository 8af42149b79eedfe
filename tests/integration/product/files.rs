//! No output replaces what a command reads or writes besides, and a replaced file stays as private as it was.

use super::Shell;

fn with_files() -> Shell {
    let shell = Shell::new();
    shell.numpy("np.save('x.npy', np.float32([1, 2, 3, 4])); np.save('g.npy', np.float32([0, 0, 0, 0]))");
    shell.run(
        "tosa-aot small.mlir -o small.so; tosa-aot bench small.so --runs 1 --threads 1 --json b.json
         mkdir sub; ln -s ../x.npy sub/link.npy; ln x.npy hard.npy; ln -s new.so dangling.h; ln -s . here; touch log",
    );
    shell
}

#[test]
fn an_output_never_overwrites_another_file_of_its_command() {
    let shell = with_files();
    let listing = "ls -iRA; find . -type f | sort | xargs cksum";
    let before = shell.run(listing).0;
    for call in [
        "run small.so --input x.npy --output x.npy",
        "run small.so --input x.npy --output sub/link.npy",
        "run small.so --input sub/link.npy --output here/sub/../x.npy",
        "run small.so --input x.npy --output hard.npy",
        "run small.so --input /dev/stdin --output x.npy < x.npy",
        "run small.so --input x.npy --output /dev/stdout >> x.npy",
        "run small.so --input x.npy --output /dev/fd/7 7<> x.npy",
        "run small.so --input x.npy --output /proc/$$/fd/8",
        "run small.so --input x.npy 1<> x.npy",
        "run small.so --input x.npy --expect g.npy --output g.npy",
        "run small.so --input x.npy --output small.so",
        "bench small.so --input x.npy --json x.npy",
        "bench small.so --threads 1 --baseline b.json --json b.json",
        "bench small.so --threads 1 --baseline /dev/fd/7 --json b.json 7< b.json",
        "bench small.so --json log >> log",
        "inspect small.so --json new.json --html here/new.json",
        "inspect small.so --json - --html log >> log",
        "inspect - --html small.mlir < small.mlir",
        "- --emit tosa -o small.mlir < small.mlir",
        "small.mlir --emit tosa >> small.mlir",
        "small.mlir -o new.so --header small.mlir",
        "small.mlir -o new.so --header dangling.h",
    ] {
        shell.exits(2, format!("exec 8< x.npy; tosa-aot {call}")).says("would overwrite");
    }
    shell.exits(2, "tosa-aot small.mlir --emit tosa --time-passes -o log 2> log");
    shell.run("cat log; : > log").says("would overwrite");
    shell.exits(1, "tosa-aot small.mlir -o new.so --header /dev/fd/3").says("cannot write `/dev/fd/3`");
    shell.exits(1, "tosa-aot inspect small.so --json b.json --html missing/a.html").says("cannot write");
    assert_eq!(shell.run(listing).0, before);
}

#[test]
fn an_open_descriptor_is_appended_to() {
    let shell = with_files();
    shell.run("tosa-aot small.mlir --emit tosa > text; ln -s /dev/stdout out; (echo a; cat text; echo z) > right");
    for name in ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "out", "/dev/fd/5 5>&1", "/dev/stderr 2>&1"] {
        let emit = format!("tosa-aot small.mlir --emit tosa -o {name}");
        shell.run(format!("echo a > log; ({emit}; echo z) >> log; cmp log right"));
        shell.run(format!("(echo a; {emit}; echo z) > log; cmp log right"));
    }
    shell.run("tosa-aot bench small.so --runs 1 --json /dev/stdout > alone.json");
    assert_eq!(shell.json("alone.json")["runs"], 1);
    shell.run("tosa-aot inspect small.so --json /dev/null --html /dev/null; test -c /dev/null");
    shell.run("ln -s /dev/stdout y.npz; tosa-aot run small.so --input x.npy --output y.npz | cat > piped.npz");
    shell.numpy("assert list(np.load('piped.npz')['output0']) == [2, 4, 6, 8]");
}

#[test]
fn a_failed_command_appends_nothing() {
    Shell::new().exits(1, "tosa-aot small.mlir -o missing/a.so --header /dev/stdout 2> /dev/null").is("");
}

#[test]
fn a_link_to_no_file_yet_is_followed() {
    Shell::new().run("ln -s real.so a.so; tosa-aot small.mlir -o a.so; test -L a.so -a -s real.so");
}

#[test]
fn a_replaced_file_keeps_its_mode() {
    let shell = with_files();
    shell.run("umask 027; tosa-aot small.mlir -o a.so --header a.h; stat -c %a a.so a.h").is("640\n640");
    shell.run(
        "chmod 600 a.so; chmod 775 a.h; chmod 400 g.npy; chmod 660 b.json
         tosa-aot small.mlir -o a.so --header a.h; tosa-aot run a.so --input x.npy --output g.npy
         tosa-aot bench a.so --runs 1 --json b.json",
    );
    shell.run("stat -c %a a.so a.h g.npy b.json").is("600\n775\n400\n660");
}

/// With an access list, the group's bits of the mode are only a limit, and say nothing of what the group may do.
#[test]
fn a_replaced_file_keeps_its_access_list() {
    let shell = Shell::new();
    shell.numpy(
        "import os, struct, subprocess
         entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
         key, for_one_user = 'system.posix_acl_access', struct.pack('<I' + 5 * 'HHi', 2, *sum(entries, ()))
         open('a.o', 'w').close(); open('a.h', 'w').close(); os.setxattr('a.o', key, for_one_user)
         os.setxattr('.', 'system.posix_acl_default', for_one_user)
         subprocess.check_call(['tosa-aot', 'small.mlir', '-o', 'a.o', '--header', 'a.h'])
         assert os.getxattr('a.o', key) == for_one_user and key not in os.listxattr('a.h')",
    );
}

#[test]
fn no_temporary_shows_a_private_model() {
    let shell = with_files();
    let traced = "strace -o trace -e trace=open,openat,mkdir,mkdirat";
    shell.run(format!("chmod 600 small.so; {traced} tosa-aot small.mlir -o small.so"));
    shell.run("grep -E 'O_TMPFILE|O_CREAT' trace | grep -v /proc/ | grep -oE '0[0-7]+\\)' | sort -u").is("0600)");
    shell.run(format!("{traced} tosa-aot run small.mlir --input x.npy"));
    shell.run("grep mkdir trace | grep -oE '0[0-7]+\\)'").is("0700)");
}
