//! The folders of src/ import each other in one direction.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// Each may import only those before it. docs/architecture.md lists them in this order.
const LAYERS: [&str; 27] = [
    "catalog",
    "types",
    "finding",
    "suggest",
    "document",
    "request",
    "files",
    "systemd",
    "node",
    "runtime",
    "settings",
    "record",
    "system",
    "cluster",
    "observe",
    "resolve",
    "render",
    "validate",
    "plan",
    "procedure",
    "execute",
    "commands",
    "import",
    "reference",
    "front",
    "simulation",
    "fuzzing",
];

/// The layer of a file, and the layers that it names.
fn imports(path: &Path, source: &Path) -> (String, BTreeSet<String>) {
    let relative = path.strip_prefix(source).unwrap();
    let layer = Path::new(relative.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap().to_owned();
    let text = fs::read_to_string(path).unwrap();
    // `super::super` would be a way to another layer that this test does not see.
    assert!(!text.contains("super::super"), "{}", relative.display());
    let mut named = BTreeSet::new();
    for rest in text.split("crate::").skip(1) {
        let paths = match rest.strip_prefix('{') {
            Some(group) => group.split('}').next().unwrap().split(',').collect(),
            None => vec![rest],
        };
        for path in paths {
            named.insert(path.trim().chars().take_while(|letter| letter.is_ascii_lowercase()).collect());
        }
    }
    (layer, named)
}

#[test]
fn a_folder_imports_only_those_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let rank = |layer: &str| LAYERS.iter().position(|known| *known == layer);
    let mut seen = BTreeSet::new();
    for path in glob::glob(&format!("{}/**/*.rs", source.display())).unwrap().map(Result::unwrap) {
        let (layer, named) = imports(&path, &source);
        if ["lib", "main"].contains(&layer.as_str()) {
            continue;
        }
        assert!(rank(&layer).is_some(), "give {layer} its place in LAYERS");
        for other in named {
            assert!(rank(&other) <= rank(&layer), "{} imports {other}", path.display());
        }
        seen.insert(layer);
    }
    assert_eq!(seen.len(), LAYERS.len());
}
