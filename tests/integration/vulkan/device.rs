//! Runs a model on a software device, in a process of its own, under the validation layer.
//!
//! `make test` installs the device in `target/vulkan`. `TOSA_AOT_VULKAN_DRIVER` names the manifest of another driver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use itertools::Itertools;
use tosa_aot::{Artifact, Device, Model, Options, Signature, Stage};
use tosa_aot_ir::{Tensor, TensorType};
use tosa_aot_runtime_cpu::abi;

use crate::guarded::Outcome;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SECONDS_ALLOWED: &str = "300";

/// What the device says that it is, through `loader.c`. That decides the variant, and whether copies are staged.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    pub plays: &'static str,
    /// lavapipe's subgroup is one vector of this many bits. At 512, its compiler crashes on `f64`.
    pub vector_bits: u32,
}

pub const ROLES: [Role; 5] = [
    Role { plays: "discrete", vector_bits: 256 },
    Role { plays: "itself", vector_bits: 256 },
    Role { plays: "mobile", vector_bits: 256 },
    Role { plays: "discrete", vector_bits: 128 },
    Role { plays: "itself", vector_bits: 128 },
];

pub fn options() -> Options {
    let mut options = Options::default();
    options.device = Device::Vulkan;
    options
}

fn installed(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("vulkan").join(path);
    assert!(path.exists(), "there is no {}: run `make setup`", path.display());
    path
}

/// A folder with `runner`, and with the `libvulkan.so.1` that stands in front of the real one.
fn programs() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vulkan");
        fs::create_dir_all(&folder).unwrap();
        let builds = [
            ("runner.c", "runner", &[][..]),
            ("loader.c", "libvulkan.so.1", &["-shared", "-fPIC", "-Wl,-Bsymbolic,-znodelete"]),
        ];
        for (source, name, flags) in builds {
            // The real loader has the same name, so the stand-in stays loaded, and is found first.
            // Another run of the tests may be using the file.
            let built = tempfile::NamedTempFile::new_in(&folder).unwrap().into_temp_path();
            let mut compiler = Command::new("cc");
            compiler.current_dir(ROOT).args([
                "-Wall",
                "-Werror",
                "-Iruntime-cpu/include",
                "-Itests/integration/product/programs",
                "-I",
            ]);
            compiler
                .arg(installed("include"))
                .arg(format!("tests/integration/vulkan/{source}"))
                .args(flags)
                .arg("-o")
                .arg(&built);
            assert!(compiler.status().unwrap().success());
            built.persist(folder.join(name)).unwrap();
        }
        folder
    })
}

/// What a process needs to find the device, and SPIR-V's tools.
pub fn environment() -> Vec<(&'static str, String)> {
    let text = |path: &Path| path.display().to_string();
    let lavapipe = || text(&installed(&format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH)));
    vec![
        ("VK_DRIVER_FILES", std::env::var("TOSA_AOT_VULKAN_DRIVER").unwrap_or_else(|_| lavapipe())),
        ("VK_LAYER_PATH", text(&installed("share/vulkan/explicit_layer.d"))),
        ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation".into()),
        ("VK_LAYER_CHECK_SHADERS_CACHING", "0".into()),
        ("LD_LIBRARY_PATH", format!("{}:{}", text(programs()), text(&installed("lib")))),
        ("REAL_LOADER", text(&installed("lib/libvulkan.so.1"))),
        ("SPIRV_TOOLS", text(&installed("bin"))),
        ("MESA_SHADER_CACHE_DISABLE", "true".into()),
    ]
}

/// Makes each call, which is a function's number and its arguments, on one context.
pub fn run(
    library: &Path,
    functions: &[Signature],
    role: Role,
    calls: &[(usize, &[Tensor])],
) -> Result<Vec<Outcome>, String> {
    let mut requests = Vec::new();
    for &(function, arguments) in calls {
        requests.extend(function.to_le_bytes());
        for tensor in arguments {
            let data = tensor.dense_data();
            requests.extend(tensor.ty.shape.iter().chain(&[data.len() as i64]).flat_map(|word| word.to_le_bytes()));
            requests.extend(data);
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let [asked, answered] = ["requests", "results"].map(|name| folder.path().join(name));
    fs::write(&asked, requests).unwrap();
    let mut runner = Command::new("timeout");
    runner
        .arg(SECONDS_ALLOWED)
        .arg(programs().join("runner"))
        .arg(library)
        .arg(abi::BEST_VARIANT.to_string())
        .args([&asked, &answered]);
    let output = runner
        .envs(environment())
        .env("PLAY", role.plays)
        .env("LP_NATIVE_VECTOR_WIDTH", role.vector_bits.to_string())
        .output()
        .unwrap();
    let printed = [output.stdout, output.stderr].concat();
    if !output.status.success() || !printed.is_empty() {
        return Err(format!("the runner ended with {}: {}", output.status, String::from_utf8_lossy(&printed)));
    }

    let results = fs::read(answered).unwrap();
    let mut rest = &results[..];
    let word = |rest: &mut &[u8]| i64::from_le_bytes(rest.split_off(..8).unwrap().try_into().unwrap());
    let outcome = |&(function, _): &(usize, _)| match word(&mut rest) {
        0 => Ok(Vec::from_iter(functions[function].outputs.iter().map(|port| {
            let ty = TensorType::new(port.ty.dtype, (0..port.ty.rank()).map(|_| word(&mut rest)).collect_vec());
            let bytes = word(&mut rest) as usize;
            Tensor::new(ty, rest.split_off(..bytes).unwrap().to_vec())
        }))),
        status => Err(status as i32),
    };
    Ok(calls.iter().map(outcome).collect())
}

pub fn run_artifact(artifact: &Artifact, role: Role, calls: &[(usize, &[Tensor])]) -> Result<Vec<Outcome>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.so");
    artifact.save(&path, None).map_err(|error| error.to_string())?;
    run(&path, &artifact.signatures().cloned().collect_vec(), role, calls)
}

/// Has the kernels of every variant assembled from their text, and validated.
pub fn validate(model: &Model) -> Result<(), String> {
    let text = model.emit(Stage::Spirv).map_err(|error| error.to_string())?;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("text"), &text).unwrap();
    for (tool, files) in [("spirv-as", &["text", "-o", "module"][..]), ("spirv-val", &["module"])] {
        let mut command = Command::new(installed("bin").join(tool));
        let output = command.current_dir(&folder).args(["--target-env", "vulkan1.2"]).args(files).output().unwrap();
        if !output.status.success() && !text.is_empty() {
            return Err(format!("{tool} says {}", String::from_utf8_lossy(&output.stderr)));
        }
    }
    Ok(())
}
