//! The frontend's modules are layers: none imports itself through others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What each module at the top of the crate names at the top of the crate.
type Imports = BTreeMap<String, BTreeSet<String>>;

#[test]
fn no_modules_import_each_other_in_a_cycle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("frontend/src");
    let mut imports = Imports::new();
    for path in glob::glob(&format!("{}/**/*.rs", glob::Pattern::escape(root.to_str().unwrap()))).unwrap() {
        let path = path.unwrap();
        let module = path.strip_prefix(&root).unwrap().with_extension("");
        let module: Vec<_> = module.iter().map(|part| part.to_str().unwrap()).filter(|&part| part != "mod").collect();
        let code = std::fs::read_to_string(&path).unwrap();
        imports.entry(module[0].to_owned()).or_default().extend(root_names(&code, module.len()));
    }
    imports.remove("lib");
    assert!(imports["stablehlo"].contains("build"));
    for (module, names) in &imports {
        // The root imports every module, so a use of one of its own items closes a cycle.
        let item = names.iter().find(|name| !imports.contains_key(*name));
        assert_eq!(item, None, "`{module}` imports from the root of the crate");
    }
    assert_eq!(cycles(imports), Imports::new());
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    let files = [
        ("a", "use crate::{b::{X, Y}, leaf};", 1),
        ("b", "fn f() { super::super::c::g(super::h()) }", 2),
        ("c", "use crate::a::Z;\n// crate::user", 1),
        ("leaf", "use crate::leaf::W;", 1),
    ];
    let imports = files.map(|(module, code, depth)| (module.to_owned(), root_names(code, depth)));
    assert_eq!(cycles(imports.into()).keys().collect::<Vec<_>>(), ["a", "b", "c"]);
}

/// The first name of each path that starts at the root, in a file `depth` modules below it. Unit tests are left out.
fn root_names(code: &str, depth: usize) -> BTreeSet<String> {
    let lines = code.lines().take_while(|&line| line != "#[cfg(test)]");
    let code: String = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let first_name = |path: &str| path.trim_start().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let mut names = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        names.insert(first_name(path));
        let mut open_braces = 0;
        for (at, c) in path.char_indices() {
            open_braces += i32::from(c == '{') - i32::from(c == '}');
            if open_braces <= 0 {
                break;
            }
            if open_braces == 1 && matches!(c, '{' | ',') {
                names.insert(first_name(&path[at + 1..]));
            }
        }
    }
    names.remove("");
    names
}

/// What is left once every module that imports none of the rest has been taken away.
fn cycles(mut imports: Imports) -> Imports {
    loop {
        let is_leaf = |module: &&String| imports[*module].iter().all(|it| it == *module || !imports.contains_key(it));
        let Some(leaf) = imports.keys().find(is_leaf).cloned() else { return imports };
        imports.remove(&leaf);
    }
}
