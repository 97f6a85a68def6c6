//! Imports point down the layers of `docs/architecture.md`, with no cycle between files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use salient_tests::get_repo_path;
use syn::visit::{self, Visit};
use syn::{Attribute, ItemFn, ItemMod, ItemUse, UseTree, Visibility};

/// Top-level modules from the highest layer down. Modules in one string share a layer.
const CORE_LAYERS: &[&str] = &[
    "detector",
    "track",
    "decide lens",
    "score",
    "nn",
    "segment",
    "color",
    "frame",
    "map",
    "kernel",
    "scale",
    "each error geometry invariant math memory preset",
];
const PIPELINE_LAYERS: &[&str] =
    &["annotate metrics", "pipeline", "reference", "io", "input", "image"];
const HOST_LAYERS: &[&str] = &["cli", "verify emulator draw", "output", "io"];

/// The segments of a Rust path. A module's path is relative to its crate's root.
type Segments = Vec<String>;
/// The modules that each module depends on.
type Graph = BTreeMap<Segments, BTreeSet<Segments>>;

/// The paths in one file, outside its tests.
#[derive(Default)]
struct SourceFile {
    /// The path that each `use` binds to a name.
    bindings: BTreeMap<String, Segments>,
    /// Every path but those of re-exports, which are not dependencies.
    references: Vec<Segments>,
}

impl SourceFile {
    fn add_use_tree(&mut self, mut path: Segments, tree: &UseTree, is_reexport: bool) {
        let (target, alias) = match tree {
            UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.add_use_tree(path, &inner.tree, is_reexport);
            }
            UseTree::Group(group) => {
                let add = |tree| self.add_use_tree(path.clone(), tree, is_reexport);
                return group.items.iter().for_each(add);
            }
            UseTree::Glob(_) => (None, None),
            UseTree::Name(name) => (Some(&name.ident), None),
            UseTree::Rename(rename) => (Some(&rename.ident), Some(rename.rename.to_string())),
        };
        path.extend(target.filter(|&name| name != "self").map(ToString::to_string));
        if let Some(name) = target.and(alias.or(path.last().cloned())) {
            self.bindings.insert(name, path.clone());
        }
        self.references.extend((!is_reexport).then_some(path));
    }
}

fn is_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        attribute.path().is_ident("test")
            || attribute.meta.require_list().is_ok_and(|list| list.tokens.to_string() == "test")
    })
}

impl Visit<'_> for SourceFile {
    fn visit_item_use(&mut self, item: &ItemUse) {
        if !is_test(&item.attrs) {
            self.add_use_tree(Vec::new(), &item.tree, !matches!(item.vis, Visibility::Inherited));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = Vec::from_iter(path.segments.iter().map(|s| s.ident.to_string()));
        // A lone lowercase name is usually a variable.
        if segments.len() > 1 || segments[0].starts_with(char::is_uppercase) {
            self.references.push(segments);
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        if !is_test(&item.attrs) {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_item_fn(&mut self, item: &ItemFn) {
        if !is_test(&item.attrs) {
            visit::visit_item_fn(self, item);
        }
    }

    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// A crate's files, by module path.
#[derive(Default)]
struct Crate(BTreeMap<Segments, SourceFile>);

impl Crate {
    fn add_file(&mut self, module: Segments, source: &str) {
        self.0.entry(module).or_default().visit_file(&syn::parse_file(source).unwrap());
    }

    fn add_directory(&mut self, directory: &Path, module: &[String]) {
        for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let child = match stem {
                "tests" => continue,
                "lib" | "main" | "mod" => module.to_vec(),
                _ => [module, &[stem.into()]].concat(),
            };
            if path.is_dir() {
                self.add_directory(&path, &child);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.add_file(child, &fs::read_to_string(path).unwrap());
            }
        }
    }

    /// The module that defines what `path` names in `module`, following `use` bindings.
    fn resolve(&self, mut module: Segments, path: &[String], max_depth: usize) -> Segments {
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                // The command is a crate of its own, whose root is `cli/main.rs`.
                "crate" => module.truncate(module.first().is_some_and(|top| top == "cli").into()),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => match self.0[&module].bindings.get(name) {
                    Some(target) if max_depth > 0 => {
                        let path = [target, &path[index + 1..]].concat();
                        return self.resolve(module, &path, max_depth - 1);
                    }
                    _ => break,
                },
            }
        }
        module
    }

    fn build_graph(&self) -> Graph {
        let get_edges = |(module, file): (&Segments, &SourceFile)| {
            let targets = file.references.iter().map(|path| self.resolve(module.clone(), path, 8));
            (module.clone(), targets.filter(|target| target != module).collect())
        };
        self.0.iter().map(get_edges).collect()
    }
}

fn is_reachable(graph: &Graph, start: &Segments, goal: &Segments) -> bool {
    let (mut visited, mut stack) = (BTreeSet::new(), vec![start]);
    while let Some(module) = stack.pop() {
        stack.extend(graph[module].iter().filter(|&target| visited.insert(target)));
    }
    visited.contains(goal)
}

/// Describes each import that points up `layers`, or that is part of a cycle.
fn find_violations(graph: &Graph, layers: &[&str]) -> Vec<String> {
    let get_depth = |module: &Segments| {
        let top = module.first()?;
        let depth = layers.iter().position(|layer| layer.split(' ').any(|name| name == top));
        Some(depth.unwrap_or_else(|| panic!("add `{top}` to the layers")))
    };
    let edges = graph.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to)));
    let describe = |(from, to): (&Segments, &Segments)| {
        let kind = match (get_depth(from), get_depth(to)) {
            (Some(from), Some(to)) if to < from => "upward",
            _ if is_reachable(graph, to, from) => "cycle",
            _ => return None,
        };
        Some(format!("{kind}: {} -> {}", from.join("::"), to.join("::")))
    };
    edges.filter_map(describe).collect()
}

#[test]
fn imports_point_down_and_form_no_cycle() {
    let mut violations = Vec::new();
    for (directory, layers) in
        [("core/src", CORE_LAYERS), ("pipeline/src", PIPELINE_LAYERS), ("host/src", HOST_LAYERS)]
    {
        let mut source = Crate::default();
        source.add_directory(&get_repo_path(directory), &[]);
        let found = find_violations(&source.build_graph(), layers);
        violations.extend(found.iter().map(|violation| format!("{directory}, {violation}")));
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn violations_are_found_through_reexports_and_inline_paths() {
    let mut source = Crate::default();
    for (module, text) in [
        ("", "pub use high::Top;"),
        ("high", "pub struct Top;"),
        ("low", "pub use a::A; #[cfg(test)] mod tests { use crate::high::Top; }"),
        ("low::a", "use crate::{Top}; pub struct A(super::b::B);"),
        ("low::b", "use super::A;"),
    ] {
        source.add_file(module.split_terminator("::").map(String::from).collect(), text);
    }
    assert_eq!(
        find_violations(&source.build_graph(), &["high", "low"]),
        ["upward: low::a -> high", "cycle: low::a -> low::b", "cycle: low::b -> low::a"]
    );
}
