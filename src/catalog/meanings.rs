//! What the kubelet's fields mean, for the schema and for `explain`.

struct Meaning {
    name: &'static str,
    sentence: &'static str,
}

static OF_FIELDS: &[Meaning] = table!(Meaning, "field_meanings");
static OF_KEYS: &[Meaning] = table!(Meaning, "key_meanings");

pub fn of_field(path: &str) -> Option<&'static str> {
    find(OF_FIELDS, path)
}

/// The meaning of a key in a field's map, such as `memory.available`.
pub fn of_key(key: &str) -> Option<&'static str> {
    find(OF_KEYS, key)
}

fn find(table: &[Meaning], name: &str) -> Option<&'static str> {
    table.iter().find(|row| row.name == name).map(|row| row.sentence)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::catalog::values::TERMS;
    use crate::catalog::{FIELDS, Vocabulary};

    fn assert_covers(table: &[Meaning], names: &BTreeSet<&str>, file: &str) {
        for name in names {
            assert!(find(table, name).is_some(), "Say in {file} what {name} means.");
        }
        assert_eq!(table.len(), names.len(), "{file} has a row too many.");
        for Meaning { name, sentence } in table {
            assert!(sentence.ends_with('.') && !sentence.contains(". "), "{name} needs one sentence.");
        }
    }

    #[test]
    fn each_field_has_one_sentence() {
        assert_covers(OF_FIELDS, &FIELDS.iter().map(|field| field.path).collect(), "field_meanings.tsv");
    }

    #[test]
    fn each_key_of_a_map_has_one_sentence() {
        let maps = FIELDS.iter().filter(|field| field.kind.entry().is_some());
        let of_keys: Vec<Vocabulary> = maps.filter_map(|field| Vocabulary::of(field.path)).collect();
        let keys = TERMS.iter().filter(|term| of_keys.contains(&term.vocabulary)).map(|term| term.name);
        assert_covers(OF_KEYS, &keys.collect(), "key_meanings.tsv");
    }
}
