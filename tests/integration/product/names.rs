//! Two models of one name never pass for one.

use super::Shell;

/// `a/` and `b/` hold models that differ in one weight. `a.c` and `b.c` each return what their own makes of 1.
fn with_two_models(output: &str) -> Shell {
    let shell = Shell::new();
    for (name, factor) in [("a", 2), ("b", 3)] {
        let ty = "tensor<2xi32>";
        shell.write(
            &format!("{name}.mlir"),
            format!(
                "func.func @main(%x: {ty}) -> {ty} {{
                   %w = stablehlo.constant dense<[{factor}, 7]> : {ty}
                   %y = stablehlo.multiply %x, %w : {ty}
                   return %y : {ty}
                 }}"
            ),
        );
        shell.write(
            &format!("{name}.c"),
            format!(
                r#"#include "{name}/model.h"
                   int {name}(void) {{
                     int32_t x[2] = {{1, 1}}, y[2];
                     tosa_aot_context *context;
                     model_model()->create(NULL, &context);
                     model_model()->invoke(context, 0, (const void *[]){{x}}, (void *[]){{y}});
                     return y[0];
                   }}"#
            ),
        );
        shell.run(format!("mkdir {name}; tosa-aot {name}.mlir -o {name}/{output} --header {name}/model.h"));
    }
    shell.write("main.c", "int a(void), b(void); int main(void) { return 10 * a() + b(); }");
    shell.run("sed 's|b/model.h|a/model.h|' b.c > b_with_a.c");
    shell
}

const GCC: [&str; 3] = ["gcc", "gcc -O2 -flto", "gcc -fuse-ld=gold -Wl,--gc-sections"];
const CLANG: [&str; 2] = ["clang-22", "clang-22 -flto=thin -fuse-ld=lld"];

#[test]
fn archives_do_not_link() {
    let shell = with_two_models("libmodel.a");
    for compiler in GCC.iter().chain(&CLANG) {
        for kind in ["main.c", "-fPIC -shared"] {
            let refusal = shell.exits(1, format!("{compiler} {kind} a.c b.c a/libmodel.a b/libmodel.a")).0;
            assert!(refusal.contains("model_model") || refusal.contains("two_different_models"), "{refusal}");
        }
        shell.exits(22, format!("{compiler} main.c a.c b_with_a.c a/libmodel.a a/libmodel.a; ./a.out"));
    }
    shell.exits(1, "gcc main.c a.c b_with_a.c b/libmodel.a a/libmodel.a").says("multiple definition");
    shell.exits(1, "gcc -c -include b/model.h a.c").says("two different models are named `model`");
}

#[test]
fn objects_do_not_link_even_from_an_archive_of_the_users() {
    let shell = with_two_models("model.o");
    shell.run("ar rc a.a a/model.o; ar rc b.a b/model.o");
    for inputs in ["a/model.o b/model.o", "a/model.o b.a", "a.a b.a"] {
        shell.exits(1, format!("gcc main.c a.c b.c {inputs}")).says("multiple definition");
    }
}

#[test]
fn shared_libraries_do_not_link() {
    let shell = with_two_models("libmodel.so");
    for compiler in GCC {
        let link = format!("{compiler} main.c a.c b.c a/libmodel.so b/libmodel.so");
        shell.exits(1, link).says("two_different_models_are_named_model");
    }
    for compiler in GCC.iter().chain(&CLANG) {
        let link = format!("{compiler} -Wall -Wextra -Werror main.c a.c b_with_a.c a/libmodel.so");
        shell.exits(22, format!("{link}; LD_LIBRARY_PATH=a ./a.out"));
    }
    // A library may still be replaced under a program.
    shell.exits(33, "LD_LIBRARY_PATH=b ./a.out");
}

#[test]
fn each_of_two_shared_libraries_calls_the_archive_that_it_holds() {
    with_two_models("libmodel.a").exits(
        23,
        "for name in a b; do gcc -shared -fPIC $name.c $name/libmodel.a -o $name.so; done
         gcc main.c ./a.so ./b.so; ./a.out",
    );
}

#[test]
fn a_header_still_links_with_retrained_weights() {
    with_two_models("libmodel.a").exits(33, "gcc main.c a.c b_with_a.c b/libmodel.a; ./a.out");
}

#[test]
fn a_shared_library_may_call_the_archive_in_another() {
    let shell = with_two_models("libmodel.a");
    for compiler in ["gcc", "clang-22"] {
        let shared = format!("{compiler} -shared -fPIC");
        shell.run(format!("{shared} a.c a/libmodel.a -o a.so; {shared} b_with_a.c ./a.so -o b.so"));
        shell.exits(22, "gcc main.c ./a.so ./b.so; ./a.out");
    }
}
