//! Merges files into one map of options: maps by key, lists and scalars whole, and null to remove.

use std::collections::BTreeSet;

use super::{Kind, OPTIONS, RequestOption, blanks, knockouts, map_forms, taints};
use crate::document::{Content, Document, Map, Value};
use crate::finding::{Code, Report, respelt};
use crate::suggest::{self, Asked};
use crate::types::{quoted, sha256};

/// What Ansible 2.14 leaves of `omit` inside a list.
const OMITTED: &str = "__omit_place_holder__";

/// The options so far, each in its one canonical form.
#[derive(Clone, Default)]
pub struct Layers {
    pub(super) options: Map,
}

impl Layers {
    /// `None` if a file could not be read, since findings about the rest would then mislead.
    pub fn read(documents: &[Document<'_>], report: &mut Report) -> Option<Self> {
        let mut layers = Self::default();
        let unreadable = documents.iter().filter(|document| layers.add_document(document, report).is_none());
        (unreadable.count() == 0).then_some(layers)
    }

    pub fn add_document(&mut self, document: &Document<'_>, report: &mut Report) -> Option<()> {
        let layer =
            document.parse().map_err(|unreadable| report.add(unreadable.finding(document.name.as_ref())));
        self.add(layer.ok()?, report);
        Some(())
    }

    pub fn add(&mut self, mut layer: Value, report: &mut Report) {
        drop_omitted(&mut layer);
        let Content::Map(entries) = layer.content else { return };
        let mut seen = Vec::with_capacity(entries.len());
        for (name, input) in entries {
            let Some(option) = option_named(&name, &input, report) else { continue };
            blanks::refuse(&input, option.name, report);
            let is_repeated = seen.contains(&option.name);
            seen.push(option.name);
            if is_repeated {
                let message = format!("{} is given twice, in two spellings.", option.name);
                report.error(Code::Conflict, &input.at(name), message, "Keep one of them.");
            } else if input.is_null() || input.word() == Some("") {
                self.options.remove(option.name);
            } else if knockouts::none_in(option, &input, report) {
                self.set(option, Self::canonical(option, input, report));
            }
        }
    }

    /// Without what only a join needs to find and trust the cluster, which differs from run to run.
    pub fn without_credentials(&self) -> Self {
        const OF_CLUSTER: [&str; 3] = ["controller_address", "discovery_token_hash", "ca_cert"];
        let is_kept = |name: &str| {
            !OF_CLUSTER.contains(&name) && RequestOption::find(name).is_some_and(|option| !option.is_token())
        };
        let kept = self.options.iter().filter(|(name, _)| is_kept(name));
        Self { options: kept.map(|(name, value)| (name.clone(), value.clone())).collect() }
    }

    /// It is shown, so it leaves out the passwords, which could be guessed from it.
    pub fn digest(&self) -> String {
        let mut options = self.options.clone();
        options.retain(|name, _| RequestOption::find(name).is_some_and(|option| !option.secret));
        sha256(Value::from(Content::Map(options)).to_json().to_string().as_bytes())
    }

    /// A template or a URL can hold a secret, and neither matters after the join.
    pub fn for_record(mut self) -> serde_json::Value {
        ["template", "discovery_file"].into_iter().for_each(|option| self.remove(option));
        Value::from(Content::Map(self.options)).to_exact_json()
    }

    pub fn is_empty(&self) -> bool {
        self.options.is_empty()
    }

    pub fn remove(&mut self, option: &str) {
        self.options.remove(option);
    }

    /// Turns every way of writing a map into a map, so that layers merge whichever way they were written.
    pub fn canonical(option: &RequestOption, input: Value, report: &mut Report) -> Value {
        match option.kind {
            Kind::Map => input
                .text()
                .and_then(|text| input.parsed(text))
                .filter(|map| map.entries().is_some())
                .unwrap_or(input),
            Kind::Pairs
                if input.entries().is_some_and(|entries| entries.keys().all(|key| key.trim() == key)) =>
            {
                input
            }
            Kind::Pairs => map_forms::pairs(&input.unpacked(), option.name, report),
            Kind::Flags => map_forms::flags(&input.unpacked(), option.name, report),
            Kind::List | Kind::Taints if input.text().is_some() => input.unpacked().into_owned(),
            _ => input,
        }
    }

    fn set(&mut self, option: &RequestOption, input: Value) {
        let mut earlier = self.options.remove(option.name);
        if let (Some(earlier), Some(later)) = (&mut earlier, input.entries()) {
            match (option.kind, &mut earlier.content) {
                (Kind::Taints, Content::List(list)) => earlier.content = Content::Map(taints::by_key(list)),
                (Kind::Flags, Content::Map(flags)) => forget_other_spellings(flags, later),
                _ => {}
            }
        }
        self.options.extend(merged(earlier, input).map(|input| (option.name.to_owned(), input)));
    }
}

fn option_named(name: &str, input: &Value, report: &mut Report) -> Option<&'static RequestOption> {
    if let Some(option) = RequestOption::find(name) {
        return Some(option);
    }
    // Such keys hold YAML anchors, or point an editor to the schema.
    if name.starts_with('.') || name.starts_with("x-") || name == "$schema" {
        return None;
    }
    let at = input.at(name);
    let Some(right) = respelt(name, OPTIONS.iter().map(|option| option.name)) else {
        let help =
            suggest::for_name(name, Asked::Option(&mut OPTIONS.iter().map(|option| option.name)), report);
        report.error(Code::UnknownOption, &at, format!("{} is not an option.", quoted(name)), help);
        return None;
    };
    suggest::corrected(name, right, &at, report);
    RequestOption::find(right)
}

fn drop_omitted(input: &mut Value) {
    let keep = |input: &mut Value| {
        drop_omitted(input);
        !input.text().is_some_and(|text| text.starts_with(OMITTED))
    };
    match &mut input.content {
        Content::List(items) => items.retain_mut(keep),
        Content::Map(entries) => entries.retain(|_, entry| keep(entry)),
        _ => {}
    }
}

fn forget_other_spellings(earlier: &mut Map, later: &Map) {
    let folded = |name: &String| name.to_ascii_lowercase().replace('_', "-");
    let given: BTreeSet<String> = later.keys().map(folded).collect();
    earlier.retain(|name, _| later.contains_key(name) || !given.contains(&folded(name)));
}

fn holds_null(input: &Value) -> bool {
    input.is_null() || input.entries().is_some_and(|entries| entries.values().any(holds_null))
}

fn merged(earlier: Option<Value>, later: Value) -> Option<Value> {
    if earlier.is_none() && !holds_null(&later) {
        return Some(later);
    }
    let Content::Map(changes) = later.content else {
        return (!later.is_null()).then_some(later);
    };
    let unpacked = |input: Value| if input.text().is_some() { input.unpacked().into_owned() } else { input };
    let mut entries = match earlier.map(|earlier| unpacked(earlier).content) {
        Some(Content::Map(entries)) => entries,
        _ => Map::new(),
    };
    // `evictionHard: {}` is a setting. A map that lost its last key is not.
    let is_meant_empty = changes.is_empty();
    for (key, change) in changes {
        let earlier = entries.remove(&key);
        let merges = earlier.as_ref().is_some_and(|earlier| earlier.entries().is_some());
        let change = if merges { unpacked(change) } else { change };
        entries.extend(merged(earlier, change).map(|input| (key, input)));
    }
    (is_meant_empty || !entries.is_empty())
        .then_some(Value { content: Content::Map(entries), source: later.source })
}
