//! A TOML file that keeps its comments and layout when a value is set.

use toml_edit::{Array, Decor, Document, DocumentMut, Item, Key, RawString, Table, Value};

use super::unparsed::syntax_error;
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
            syntax_error(path, line, "this is not valid TOML")
        })?;
        Ok(Self { path: path.to_owned(), edited: original.clone().into_mut(), original, edits: 0 })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        find(self.edited.as_item(), keys)
    }

    pub fn strings(&self, key: &str) -> impl Iterator<Item = &str> {
        self.get(&[key]).and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// The line of `keys`, or of the nearest table above them.
    pub fn line(&self, keys: &[&str]) -> usize {
        let span =
            (1..=keys.len()).rev().find_map(|depth| find(self.original.as_item(), &keys[..depth])?.span());
        line_at(self.original.raw(), span.map_or(0, |span| span.start))
    }

    pub fn fault(&self, keys: &[&str], problem: &str, remedy: &str) -> Invalid {
        fault(&self.path, self.line(keys), problem, remedy)
    }

    pub fn original_text(&self) -> &str {
        self.original.raw()
    }

    /// How many values have been set or removed.
    pub fn edits(&self) -> usize {
        self.edits
    }

    /// Replaces each string of a list, or with `None` removes it.
    pub fn replace_strings(&mut self, key: &str, replace: impl Fn(&str) -> Option<String>) {
        let Some(list) = self.edited.get_mut(key).and_then(Item::as_array_mut) else { return };
        for index in (0..list.len()).rev() {
            let Some(old) = list.get(index).and_then(Value::as_str) else { continue };
            match replace(old) {
                Some(new) if new == old => continue,
                Some(new) => drop(list.replace(index, new)),
                None => remove_keeping_comments(list, index),
            }
            self.edits += 1;
        }
    }

    /// Renames the keys of a table, in place. The error is a key whose new name is taken.
    pub fn rename_keys(&mut self, table: &str, rename: impl Fn(&str) -> String) -> Result<(), String> {
        let Some(table) = self.edited.get_mut(table).and_then(Item::as_table_like_mut) else { return Ok(()) };
        let keys: Vec<Key> = table.iter().filter_map(|(name, _)| table.key(name).cloned()).collect();
        let changing: Vec<&str> = keys.iter().map(Key::get).filter(|name| rename(name) != *name).collect();
        if let Some(name) = changing.iter().find(|name| table.contains_key(&rename(name))) {
            return Err((*name).to_owned());
        }
        // Every entry is put back, since a new key goes last.
        for key in keys.iter().filter(|_| !changing.is_empty()) {
            let renamed = Key::new(rename(key))
                .with_leaf_decor(key.leaf_decor().clone())
                .with_dotted_decor(key.dotted_decor().clone());
            let item = table.remove(key).unwrap_or_default();
            table.entry_format(if renamed == *key { key } else { &renamed }).or_insert(item);
        }
        self.edits += changing.len();
        Ok(())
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

    /// Its table stays, since in containerd 1.x even an empty one hides those of earlier files.
    pub fn remove(&mut self, keys: &[&str]) {
        let Some((key, parents)) = keys.split_last() else { return };
        let table = parents.iter().try_fold(self.edited.as_item_mut(), |item, name| item.get_mut(name));
        if table.and_then(Item::as_table_like_mut).and_then(|table| table.remove(key)).is_some() {
            self.edits += 1;
        }
    }

    /// Like `remove`, but a header that has nothing left below it goes too, unless it has a comment.
    pub fn remove_with_header(&mut self, keys: &[&str]) {
        self.remove(keys);
        let parents = &keys[..keys.len() - 1];
        let table = parents.iter().try_fold(self.edited.as_item_mut(), |item, name| item.get_mut(name));
        let Some(table) = table.and_then(Item::as_table_mut) else { return };
        let around = [table.decor().prefix(), table.decor().suffix()];
        if around.into_iter().flatten().filter_map(RawString::as_str).all(|text| !text.contains('#')) {
            table.set_implicit(true);
        }
    }

    /// The edit to make, if anything was set.
    pub fn into_edit(self, service: &'static str) -> Option<RuntimeEdit> {
        // toml_edit writes LF everywhere but inside strings.
        let newline = line_ending(self.original.raw());
        let content =
            (self.edits > 0).then(|| self.edited.to_string().replace("\r\n", "\n").replace('\n', newline))?;
        Some(RuntimeEdit::with_restart(&self.path, content, service))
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
        let has_comment = value.decor().suffix().is_some();
        if has_comment && parent.is_inline_table() {
            return None;
        }
        if let Some(old) = parent.as_table_like_mut()?.get_mut(key) {
            let old = old.as_value_mut()?;
            if !has_comment {
                *value.decor_mut() = old.decor().clone();
            }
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

/// A comment belongs to the item after it.
fn remove_keeping_comments(list: &mut Array, index: usize) {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    let removed = list.remove(index);
    let around = text(removed.decor().prefix()) + &text(removed.decor().suffix());
    let comments = around.rfind('\n').filter(|_| around.contains('#')).map_or("", |end| &around[..=end]);
    let joined = |after: String| match comments {
        "" => after,
        _ => format!("{comments}{}", after.strip_prefix('\n').unwrap_or(&after)),
    };
    match list.get_mut(index) {
        Some(next) => {
            let prefix = joined(text(next.decor().prefix()));
            next.decor_mut().set_prefix(if index == 0 && prefix == " " { around } else { prefix });
        }
        None => list.set_trailing(joined(text(Some(list.trailing())))),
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
    fn renaming_and_removing_keep_the_rest() {
        let cases = [
            ("l = ['x', 'a', 'b'] # y\n", "l = [\"a.a\", 'b'] # y\n"),
            ("l = [\n  'b', # y\n  'x',\n]\n", "l = [\n  'b', # y\n]\n"),
            ("l = [\n  # y\n  'x',\n  'b',\n]\n", "l = [\n  # y\n  'b',\n]\n"),
            (
                "# y\n[t.a] # z\nc = 1\n[t.'b']\n  [t.a.d]\n",
                "# y\n[t.\"a.a\"] # z\nc = 1\n[t.'b']\n  [t.\"a.a\".d]\n",
            ),
            ("[t]\n# y\na.c = 1\nb = 2\n", "[t]\n# y\n\"a.a\".c = 1\nb = 2\n"),
            ("t = { a = { c = 1 }, b = 2 }\n", "t = { \"a.a\" = { c = 1 }, b = 2 }\n"),
        ];
        let rename = |name: &str| name.replace('a', "a.a");
        for (before, after) in cases {
            let mut file = TomlFile::parse("a.toml", before).unwrap();
            file.replace_strings("l", |name| (name != "x").then(|| rename(name)));
            file.rename_keys("t", rename).unwrap();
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
