//! A TOML file that keeps its comments and layout when a value is set.

use toml_edit::{Decor, Document, DocumentMut, Item, Key, RawString, Table, Value};

use super::{RuntimeEdit, fault, line_at, line_ending};
use crate::types::Invalid;

const INDENT: &str = "  ";

#[derive(Clone)]
pub struct TomlFile {
    pub path: String,
    /// The file as it was read. Only this form knows where each value stands.
    original: Document<String>,
    edited: DocumentMut,
    edits: usize,
}

impl TomlFile {
    pub fn parse(path: &str, text: &str) -> Result<Self, Invalid> {
        let original = Document::parse(text.to_owned()).map_err(|error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            fault(path, line, "this is not valid TOML", "Fix the file")
        })?;
        Ok(Self { path: path.to_owned(), edited: original.clone().into_mut(), original, edits: 0 })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        find(self.edited.as_item(), keys)
    }

    pub fn strings(&self, key: &str) -> impl Iterator<Item = &str> {
        self.get(&[key]).and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// A refusal that points at `keys`, or at the nearest table above them.
    pub fn fault(&self, keys: &[&str], problem: &str, remedy: &str) -> Invalid {
        let span =
            (1..=keys.len()).rev().find_map(|depth| find(self.original.as_item(), &keys[..depth])?.span());
        fault(&self.path, line_at(self.original.raw(), span.map_or(0, |span| span.start)), problem, remedy)
    }

    pub fn set(&mut self, keys: &[&str], value: impl Into<Value>) -> Result<(), Invalid> {
        self.insert(keys, value.into()).ok_or_else(|| {
            let problem = format!("{} cannot be set here", keys.last().unwrap_or(&""));
            let dotted: Vec<_> = keys.iter().map(|key| Key::new(*key).to_string()).collect();
            self.fault(keys, &problem, &format!("Set {} yourself", dotted.join(".")))
        })?;
        self.edits += 1;
        Ok(())
    }

    /// The edit to make, if anything was set.
    pub fn into_edit(self, service: &'static str) -> Option<RuntimeEdit> {
        // toml_edit writes LF everywhere but inside strings.
        let newline = line_ending(self.original.raw());
        let content =
            (self.edits > 0).then(|| self.edited.to_string().replace("\r\n", "\n").replace('\n', newline))?;
        Some(RuntimeEdit { path: self.path, content, service, daemon_reload: false })
    }

    /// `None` if `keys` name a table, or lead through something that is not one.
    fn insert(&mut self, keys: &[&str], mut value: Value) -> Option<()> {
        let (key, parents) = keys.split_last()?;
        let mut parent = self.edited.as_item_mut();
        for name in parents {
            let mut table = Table::new();
            table.set_implicit(true);
            let table =
                if parent.is_inline_table() { table.into_inline_table().into() } else { table.into() };
            parent = parent.as_table_like_mut()?.entry(name).or_insert(table);
        }
        if let Some(old) = parent.as_table_like_mut()?.get_mut(key) {
            let old = old.as_value_mut()?;
            *value.decor_mut() = old.decor().clone();
            *old = value;
            return Some(());
        }
        let Some(table) = parent.as_table_mut() else {
            parent.as_inline_table_mut()?.insert(*key, value);
            return Some(());
        };
        let needs_header = table.is_implicit() && !table.is_dotted() && !parents.is_empty();
        let indent = if needs_header { INDENT.to_owned() } else { key_indent(table) };
        table.insert_formatted(&Key::new(*key).with_leaf_decor(Decor::new(indent, " ")), value.into());
        if needs_header { self.append_header(parents) } else { Some(()) }
    }

    /// Puts a table at the very end, so that commented-out keys stay under their own header.
    fn append_header(&mut self, keys: &[&str]) -> Option<()> {
        let mut above = self.edited.trailing().as_str().unwrap_or_default().to_owned();
        self.edited.set_trailing("");
        if !above.is_empty() && !above.ends_with('\n') {
            above.push('\n');
        }
        if self.edits > 0 || !self.original.raw().is_empty() {
            above.push('\n');
        }
        let table =
            keys.iter().try_fold(self.edited.as_item_mut(), |item, key| item.get_mut(key))?.as_table_mut()?;
        table.set_implicit(false);
        table.decor_mut().set_prefix(above);
        // A file has fewer tables than bytes.
        table.set_position(isize::try_from(self.original.raw().len() + self.edits).ok());
        Some(())
    }
}

fn find<'a>(root: &'a Item, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(root, |item, key| item.get(key))
}

/// The indentation for a new key: that of the table's first key, or one step inside an indented header.
fn key_indent(table: &Table) -> String {
    let indent = |decor: &Decor| {
        let above = decor.prefix().and_then(RawString::as_str).unwrap_or_default();
        above.rsplit('\n').next().unwrap_or_default().to_owned()
    };
    match table.get_values().first().and_then(|(keys, _)| keys.last()) {
        Some(first) => indent(first.leaf_decor()),
        None if indent(table.decor()).is_empty() => String::new(),
        None => indent(table.decor()) + INDENT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_a_value_keeps_the_rest() {
        let cases = [
            ("", "[a.b]\n  c = true\n"),
            ("# x\n  [a.b] # y\n\tc  =  false  # z\n", "# x\n  [a.b] # y\n\tc  =  true  # z\n"),
            ("[a.b]\n  # x\n    d = 1 # y\n\n[e]\n", "[a.b]\n  # x\n    d = 1 # y\n    c = true\n\n[e]\n"),
            ("[a]\n  [a.b]\n  # x\n", "[a]\n  [a.b]\n    c = true\n  # x\n"),
            ("[a]\n# x = 1\n[e]\n# y = 1", "[a]\n# x = 1\n[e]\n# y = 1\n\n[a.b]\n  c = true\n"),
            ("[a.b.d]\nx = 1\n", "[a.b.d]\nx = 1\n\n[a.b]\n  c = true\n"),
            ("[a]\n b.d = 1\n", "[a]\n b.d = 1\n b.c = true\n"),
            ("a = {}\n", "a = { b = { c = true } }\n"),
            ("# x\r\nd = '''\r\ny'''\r\n", "# x\r\nd = '''\r\ny'''\r\n\r\n[a.b]\r\n  c = true\r\n"),
        ];
        for (before, after) in cases {
            let mut file = TomlFile::parse("a.toml", before).unwrap();
            file.set(&["a", "b", "c"], true).unwrap();
            assert_eq!(file.into_edit("containerd").unwrap().content, after);
        }
    }

    #[test]
    fn a_value_does_not_replace_a_table_or_the_reverse() {
        for text in ["\n[a.b.c]\n", "\na = 1\n", "\n[[a.b]]\n"] {
            let mut file = TomlFile::parse("a.toml", text).unwrap();
            let refusal = file.set(&["a", "b", "c"], true).unwrap_err();
            assert_eq!(refusal.problem, "a.toml, line 2: c cannot be set here.");
            assert!(file.into_edit("containerd").is_none());
        }
    }
}
