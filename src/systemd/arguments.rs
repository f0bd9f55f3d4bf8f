//! The flags among a command's words.

use super::Word;
use crate::finding::Source;

/// One flag of a command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Without dashes. A stray word has an empty name.
    pub name: String,
    /// Without quotes. A bare switch has `true`.
    pub value: String,
    /// As it was written.
    pub text: String,
    /// Whether the value is a word of its own.
    pub is_split: bool,
    pub source: Option<Source>,
}

impl Argument {
    /// The flags in a variable's value.
    pub fn split(line: &str) -> Vec<Self> {
        Self::list(Word::split(line, None))
    }

    pub fn of_process(words: &[String]) -> Vec<Self> {
        Self::list(
            words.iter().map(|word| Word { value: word.clone(), text: word.clone(), source: None }).collect(),
        )
    }

    /// Flags are written as `--name=value`, `--name value` or `--name`.
    pub fn list(words: Vec<Word>) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::new();
        let mut awaits_value = false;
        for Word { value: word, text, source } in words {
            let is_flag = word.starts_with('-') && word.parse::<f64>().is_err();
            if let Some(last) = found.last_mut().filter(|_| awaits_value && !is_flag) {
                (last.text, last.value, last.is_split) = (format!("{} {text}", last.text), word, true);
                awaits_value = false;
                continue;
            }
            awaits_value = is_flag && !word.contains('=');
            let (name, value) =
                if is_flag { word.split_once('=').unwrap_or((&word, "true")) } else { ("", &*word) };
            // The kubelet takes `_` for `-`.
            let name = name.trim_start_matches('-').replace('_', "-");
            found.push(Self { name, value: value.to_owned(), text, is_split: false, source });
        }
        found
    }
}

#[test]
fn reads_flags_however_they_are_written() {
    let found = Argument::split("--a=1 --b 'x y' \n  -v=2 --fail_swap_on --oom -5");
    let pairs: Vec<_> = found.iter().map(|flag| (flag.name.as_str(), flag.value.as_str())).collect();
    assert_eq!(pairs, [("a", "1"), ("b", "x y"), ("v", "2"), ("fail-swap-on", "true"), ("oom", "-5")]);
    assert_eq!(found[1].text, "--b 'x y'");
}
