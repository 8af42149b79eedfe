//! The command and the C ABI with a device, as users meet them.

use itertools::Itertools;

use super::device;
use crate::product::{Printed, Shell};

const COUNTER: &str = "
    tosa.variable @total = dense<1> : tensor<1xi32>
    func.func @main(%step: tensor<1xi32>) -> tensor<1xi32> {
      %old = tosa.variable_read @total : tensor<1xi32>
      %new = tosa.add %old, %step : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
      tosa.variable_write @total, %new : tensor<1xi32>
      return %new : tensor<1xi32>
    }";

/// Runs a script in which `on_device` runs a program with the device.
#[track_caller]
fn exits(shell: &Shell, status: i32, script: &str) -> Printed {
    let variables = device::environment().into_iter().map(|(name, value)| format!("{name}='{value}'")).join(" ");
    shell.exits(status, format!("on_device() {{ env {variables} \"$@\"; }}\n{script}"))
}

#[test]
fn the_tools_take_the_device() {
    let shell = Shell::new();
    shell.run("tosa-aot digits.mlir --device vulkan -o gpu.so; tosa-aot digits.mlir --device vulkan -o gpu.a");
    shell.run("tosa-aot inspect gpu.so").says("--device=vulkan").says("class desktop").says("class software");
    shell.run("tosa-aot inspect gpu.so --json report.json");
    let port = &shell.json("report.json")["functions"][0]["inputs"][0];
    let (shape, dtype) = (&port["shape"], port["dtype"].as_str().unwrap().replace('f', "float").replace('i', "int"));
    shell.numpy(&format!("np.save('x.npy', np.random.default_rng(0).uniform(0, 9, {shape}).astype('{dtype}'))"));
    shell.run("tosa-aot run digits.mlir --input x.npy --output right.npy");
    for subject in ["gpu.so", "gpu.a", "digits.mlir --device vulkan"] {
        exits(&shell, 0, &format!("on_device tosa-aot run {subject} --input x.npy --expect right.npy"));
    }
    for role in ["itself", "discrete"] {
        exits(&shell, 0, &format!("on_device PLAY={role} tosa-aot bench gpu.so --profile --json times.json"))
            .says("contraction");
        let times = shell.json("times.json");
        assert!(times["steps"].as_array().unwrap().iter().all(|step| step["min_ns"].as_u64() > Some(0)), "{times}");
    }
    exits(&shell, 0, "on_device VK_LOADER_DEBUG=layer tosa-aot run gpu.so --input x.npy")
        .says("Inserted device layer \"VK_LAYER_KHRONOS_validation");
    shell.run("readelf -d gpu.so | grep NEEDED | grep -o '\\[.*'").is("[libc.so.6]");
}

#[test]
fn kernels_are_printed_and_written_as_valid_spirv() {
    let shell = Shell::new();
    let script = r#"tools=$(on_device printenv SPIRV_TOOLS)
                    tosa-aot digits.mlir --emit spirv | "$tools/spirv-as" --target-env vulkan1.2 -o all.spv -
                    tosa-aot digits.mlir --emit spirv -o kernels
                    for module in all.spv kernels/*.spv; do "$tools/spirv-val" --target-env vulkan1.2 "$module"; done
                    ls kernels"#;
    exits(&shell, 0, script).says("desktop_contraction_").says("software_contraction_");
    shell.run("tosa-aot digits.mlir --device vulkan --emit schedule").says("barrier").says("mobile: contraction_");
    shell.run("tosa-aot digits.mlir --device vulkan --emit after=pack-weights").says("function \"main\"");
}

#[test]
fn what_cannot_serve_a_device_is_refused() {
    let shell = Shell::new();
    let refusals = [
        ("--freestanding -o m.a", "cannot be freestanding"),
        ("--cpu x86-64-v3 -o m.so", "leave out --cpu"),
        ("--target x86_64-pc-windows-gnu -o m.dll", "only on Linux"),
        ("--emit asm", "--emit spirv"),
        ("--emit after=winograd", "pack-weights"),
    ];
    for (flags, cause) in refusals {
        shell.exits(2, format!("tosa-aot digits.mlir --device vulkan {flags}")).says(cause);
    }
    shell.write(
        "huge.mlir",
        "func.func @main(%x: tensor<536870912xf32>) -> tensor<536870912xf32> {
           %y = stablehlo.abs %x : tensor<536870912xf32>
           return %y : tensor<536870912xf32>
         }",
    );
    shell.exits(1, "tosa-aot huge.mlir --device vulkan -o m.so").says("huge.mlir:2").says("2 GiB or more");
}

#[test]
fn create_says_what_is_missing() {
    let shell = Shell::new();
    shell.write("wide.mlir", "func.func @main(%x: tensor<2xf64>) -> tensor<2xf64> {\n%y = stablehlo.abs %x : tensor<2xf64>\nreturn %y : tensor<2xf64>\n}");
    shell.numpy("np.save('x.npy', np.ones(2))");
    shell.run("tosa-aot wide.mlir --device vulkan -o wide.so; mkdir broken; touch broken/libvulkan.so.1");
    let faults = [
        ("LACK=float64", "lacks shaderFloat64"),
        ("LACK=addresses", "lacks bufferDeviceAddress"),
        ("LACK=version", "before Mesa 25"),
        ("VK_DRIVER_FILES=none.json", "no Vulkan driver"),
        ("LD_LIBRARY_PATH=broken", "libvulkan.so.1"),
    ];
    for (fault, cause) in faults {
        exits(&shell, 1, &format!("on_device {fault} tosa-aot run wide.so --input x.npy")).says(cause);
    }
}

#[test]
fn create_picks_the_variant_of_the_device_s_class() {
    let shell = Shell::new();
    shell.write(
        "bytes.mlir",
        "func.func @main(%x: tensor<8x8xi8>) -> tensor<8x8xi32> {
           %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1] : (tensor<8x8xi8>, tensor<8x8xi8>) -> tensor<8x8xi32>
           return %y : tensor<8x8xi32>
         }",
    );
    shell.write(
        "main.c",
        r#"#include <stdio.h>
           #include <stdlib.h>
           #include "bytes.h"
           static _Alignas(64) char memory[BYTES_CONTEXT_BYTES(1)];
           int main(int count, char **arguments) {
             const tosa_aot_model *model = bytes_model();
             tosa_aot_options options = {.struct_bytes = sizeof options, .context_memory = memory, .context_bytes = sizeof memory};
             options.device = count > 1 ? atoi(arguments[1]) : 0;
             tosa_aot_context *context;
             int status = model->create(&options, &context);
             printf("%d %s", status, status ? model->create_error(&options, TOSA_AOT_BEST_VARIANT) : model->variant_names[model->variant(context)]);
             model->destroy(context);
             return model->workspace_bytes(0) != 0;
           }"#,
    );
    shell.write(
        "CMakeLists.txt",
        r#"cmake_minimum_required(VERSION 3.21)
           project(pick C)
           include("$ENV{ROOT}/cmake/TosaAot.cmake")
           tosa_aot_add_model(bytes bytes.mlir DEVICE vulkan)
           add_executable(pick main.c)
           target_link_libraries(pick PRIVATE bytes)"#,
    );
    shell.run(r#"cmake -B build -DTOSA_AOT_EXECUTABLE="$(command -v tosa-aot)"; cmake --build build"#);
    let choices = [
        ("build/pick", "0 software"),
        ("PLAY=discrete build/pick 1", "0 desktop"),
        ("PLAY=mobile build/pick", "0 mobile"),
        ("PLAY=discrete LACK=dot build/pick", "0 software"),
        ("build/pick 2", "5 no Vulkan device has that index"),
    ];
    choices.into_iter().for_each(|(command, choice)| exits(&shell, 0, &format!("on_device {command}")).is(choice));
}

#[test]
fn any_call_into_vulkan_may_fail_and_nothing_leaks() {
    let shell = Shell::new();
    shell.write("counter.mlir", COUNTER);
    shell.run(
        r#"tosa-aot counter.mlir --device vulkan -o counter.o --header counter.h
           cc -Wall -Werror -I. -I"$HERE/programs" "$HERE/../vulkan/failures.c" counter.o -o failures"#,
    );
    // Out of memory on a device that stages its copies, and a device that is lost.
    exits(&shell, 0, "on_device PLAY=discrete ./failures -2 2").is("passed");
    exits(&shell, 0, "on_device ./failures -4 6").is("passed");
}
