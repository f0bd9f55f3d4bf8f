//! systemd's environment files, and the kubelet flags that they hold.

use std::collections::BTreeMap;

/// One flag of a command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Without dashes. A stray word has an empty name.
    pub name: String,
    /// Without quotes. A bare switch has `true`.
    pub value: String,
    /// As it was written.
    pub text: String,
}

/// The flags in a variable's value, written as `--name=value`, `--name value` or `--name`.
pub fn arguments(line: &str) -> Vec<Argument> {
    let mut found: Vec<Argument> = Vec::new();
    let mut awaits_value = false;
    for (text, word) in words(line) {
        let is_flag = word.starts_with('-') && word.parse::<f64>().is_err();
        if let Some(last) = found.last_mut().filter(|_| awaits_value && !is_flag) {
            last.text = format!("{} {text}", last.text);
            last.value = word;
            awaits_value = false;
            continue;
        }
        awaits_value = is_flag && !word.contains('=');
        let (name, value) =
            if is_flag { word.split_once('=').unwrap_or((&word, "true")) } else { ("", &*word) };
        // The kubelet takes `_` for `-`.
        let name = name.trim_start_matches('-').replace('_', "-");
        found.push(Argument { name, value: value.to_owned(), text: text.to_owned() });
    }
    found
}

/// Each word as written, and as the program receives it. An open quote runs to the end.
fn words(line: &str) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() {
        let (mut word, mut quote, mut letters) = (String::new(), None, rest.chars());
        while let Some(letter) = letters.next().filter(|letter| quote.is_some() || !letter.is_whitespace()) {
            match letter {
                '\\' => word.extend(letters.next()),
                '"' | '\'' if quote.is_none() => quote = Some(letter),
                _ if quote == Some(letter) => quote = None,
                _ => word.push(letter),
            }
        }
        found.push((rest[..rest.len() - letters.as_str().len()].trim_end(), word));
        rest = letters.as_str().trim_start();
    }
    found
}

/// The variables of an `EnvironmentFile`.
pub fn environment_file(text: &str) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let line = rest.lines().next().unwrap_or(rest);
        let mut end = line.len();
        if let Some((name, value)) = line.split_once('=').filter(|_| !line.starts_with(['#', ';'])) {
            let start = line.len() - value.trim_start().len();
            let (value, length) = environment_value(&rest[start..]);
            variables.insert(name.trim().trim_start_matches("export ").to_owned(), value);
            end = start + length;
        }
        rest = rest[end..].trim_start();
    }
    variables
}

/// The value at the start of `text`, and its length there. Quotes and backslashes carry it over lines.
fn environment_value(text: &str) -> (String, usize) {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''));
    let (mut value, mut letters) = (String::new(), text.chars());
    if quote.is_some() {
        letters.next();
    }
    while let Some(letter) = letters.next().filter(|letter| *letter != quote.unwrap_or('\n')) {
        match letter {
            '\\' if quote != Some('\'') => match letters.next() {
                None | Some('\n') => {}
                Some(next) if quote.is_none() || "\"\\`$".contains(next) => value.push(next),
                Some(next) => value.extend([letter, next]),
            },
            _ => value.push(letter),
        }
    }
    (value.trim_end().to_owned(), text.len() - letters.as_str().len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_flags_however_they_are_written() {
        let file = "# note\nexport ARGS=\"--a=1 --b 'x y' \\\r\n  -v=2 --fail_swap_on --oom -5\"\n";
        let found = arguments(&environment_file(file)["ARGS"]);
        let pairs: Vec<_> = found.iter().map(|flag| (flag.name.as_str(), flag.value.as_str())).collect();
        assert_eq!(pairs, [("a", "1"), ("b", "x y"), ("v", "2"), ("fail-swap-on", "true"), ("oom", "-5")]);
        assert_eq!(found[1].text, "--b 'x y'");
    }
}
