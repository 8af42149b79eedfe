//! Keeps the table in `docs/operators.md` equal to the one that `--strict` checks. `UPDATE_EXPECT=1` rewrites it.

use expect_test::expect_file;
use itertools::Itertools;
use tosa_aot_ir::graph::profile::{SUPPORT, TypeSupport};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/operators.md");
const MARK: &str =
    "<!-- The rest is generated: UPDATE_EXPECT=1 cargo test --release --test integration operators:: -->\n";

#[test]
fn the_page_is_current() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (prose, _) = page.split_once(MARK).expect("the page has its mark");
    let groups = SUPPORT.iter().sorted_by_key(|support| support.operators.iter().min()).map(rows).join("");
    let header = "| Operators | Types of | Profile or extension | Types |\n|---|---|---|---|\n";
    expect_file![PAGE].assert_eq(&format!("{prose}{MARK}\n{header}{groups}"));
}

/// A row for each profile or extension, the first of which names the operators.
fn rows(support: &TypeSupport) -> String {
    let operators = support.operators.iter().sorted().map(|name| format!("`{name}`")).join(" ");
    let mut names = Some(format!("{operators} | {}", support.roles.iter().join("/")));
    let row = |offer| {
        let offered = support.rows.iter().filter(|row| row.1 == offer);
        let types = offered.map(|(dtypes, _)| dtypes.iter().join("/")).join(", ");
        format!("| {} | {offer} | {types} |\n", names.take().unwrap_or("|".into()))
    };
    support.rows.iter().map(|row| row.1).unique().map(row).collect()
}
