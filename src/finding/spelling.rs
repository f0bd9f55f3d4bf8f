//! Finds the name that a user meant.

/// Whether two names differ at most by letter case, or by `_` for `-`.
pub fn same_name(one: &str, other: &str) -> bool {
    let fold = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    one.len() == other.len() && one.bytes().map(fold).eq(other.bytes().map(fold))
}

/// The known name that `given` is another spelling of.
pub fn respelt<'a>(given: &str, mut known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    known.find(|name| same_name(given, name))
}

/// The known name most like `given`, if any is close.
pub fn nearest<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 80;
    const CLOSE: f64 = 0.55;
    if given.len() > LONGEST_NAME {
        return None;
    }
    let given = letters(given);
    let likeness = |name: &str| {
        let name = letters(name);
        let (short, long) = if name.len() < given.len() { (&name, &given) } else { (&given, &name) };
        let edited = strsim::normalized_damerau_levenshtein(&given, &name);
        // A name with a word left off is close, however long that word is.
        if short.len() > 3 && long.contains(short.as_str()) { CLOSE + edited * (1.0 - CLOSE) } else { edited }
    };
    let scored = known.map(|name| (likeness(name), name)).filter(|(score, _)| *score >= CLOSE);
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, name)| name)
}

fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// `a, b or c`, with the given last conjunction.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let items: Vec<T> = items.into_iter().collect();
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_what_is_close() {
        let known = ["node_name", "node_labels", "node_extra_taints", "token", "discovery_token_hash"];
        let cases = [
            ("nodename", Some("node_name")),
            ("tokne", Some("token")),
            ("taints", Some("node_extra_taints")),
            ("discovery_token_hashes", Some("discovery_token_hash")),
            ("colour", None),
        ];
        for (given, expected) in cases {
            assert_eq!(nearest(given, known.into_iter()), expected, "{given}");
        }
    }
}
