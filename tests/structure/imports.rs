//! Imports run one way: a module uses only those that its crate's `lib.rs` declares above it.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// The first look-up of a complex rule or a kernel registers them all, so that users need not start the library.
const EXCEPTIONS: &[&str] = &["core/src/dispatch/complex.rs uses ops", "core/src/dispatch/registry.rs uses cpu"];

fn tokens(source: &str) -> Vec<TokenTree> {
    source.parse::<TokenStream>().unwrap().into_iter().collect()
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn declared_modules(root: &str) -> Vec<String> {
    tokens(root).windows(2).filter(|pair| is_word(&pair[0], "mod")).map(|pair| pair[1].to_string()).collect()
}

/// The first name of each path from the crate's root, in code that is `depth` modules below it.
///
/// `$crate` does not count: a macro's paths are used where it is expanded.
fn names_from_root(tokens: &[TokenTree], depth: usize, names: &mut Vec<String>) {
    for (at, token) in tokens.iter().enumerate() {
        let before = |distance: usize| at.checked_sub(distance).map(|at| &tokens[at]);
        if let TokenTree::Group(group) = token {
            let is_module = before(2).is_some_and(|word| is_word(word, "mod"));
            names_from_root(&Vec::from_iter(group.stream()), depth + usize::from(is_module), names);
        }
        let steps = || tokens[at..].chunks(3);
        let supers = steps().take_while(|step| is_word(&step[0], "super")).count();
        let is_root = is_word(token, "crate") && !before(1).is_some_and(|mark| is_mark(mark, '$'));
        let target = if is_root { 1 } else { supers };
        if !(is_root || supers == depth) || !tokens.get(at + 1).is_some_and(|mark| is_mark(mark, ':')) {
            continue;
        }
        match steps().nth(target).map(|step| &step[0]) {
            Some(TokenTree::Group(list)) => {
                let list = Vec::from_iter(list.stream());
                names.extend(list.split(|token| is_mark(token, ',')).flat_map(<[_]>::first).map(ToString::to_string));
            }
            other => names.extend(other.map(ToString::to_string)),
        }
    }
}

/// The modules below its own that the file at `path`, within a crate's `src`, uses.
fn upward_uses(order: &[String], path: &Path, source: &str) -> Vec<String> {
    let module = path.with_extension("");
    let module: Vec<_> = module.iter().filter(|part| *part != "mod").collect();
    let Some(own) = order.iter().position(|name| module[0] == name.as_str()) else { return Vec::new() };
    let mut names = Vec::new();
    names_from_root(&tokens(source), module.len(), &mut names);
    order[own + 1..].iter().filter(|later| names.contains(later)).cloned().collect()
}

pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn a_module_uses_only_those_above_it() {
    let mut found = Vec::new();
    for package in ["core", "ascend", "models", "repl", "wasm", "tests/cann-sim"] {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
        let order = declared_modules(&fs::read_to_string(src.join("lib.rs")).unwrap());
        for file in files_in(&src) {
            let path = file.strip_prefix(&src).unwrap();
            let shown = path.display().to_string().replace('\\', "/");
            let uses = upward_uses(&order, path, &fs::read_to_string(&file).unwrap());
            found.extend(uses.iter().map(|module| format!("{package}/src/{shown} uses {module}")));
        }
    }
    found.sort();
    assert_eq!(found, EXCEPTIONS);
}

#[test]
fn every_spelling_of_an_upward_use_is_seen() {
    let order = declared_modules("mod low; pub mod middle; #[cfg(test)] mod high;");
    let uses = |path: &str, source| upward_uses(&order, Path::new(path), source);
    for source in [
        "use crate::high::Thing;",
        "use crate::{low::{a, b}, high};",
        "fn f() { g!(crate::high::f()) }",
        "use super::super::high::*;",
        "mod tests { use super::super::super::high; }",
    ] {
        assert_eq!(uses("middle/file.rs", source), ["high"], "{source}");
    }
    assert_eq!(uses("middle/mod.rs", "use super::high;"), ["high"]);
    for source in ["use crate::low::high;", "use super::high;", "/// [`crate::high`]\npub(crate) fn high() {}"] {
        assert!(uses("middle/file.rs", source).is_empty(), "{source}");
    }
}
