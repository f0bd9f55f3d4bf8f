//! Node taints.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Invalid, check_label_key, check_label_value, quoted};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    pub effect: String,
}

impl Taint {
    pub const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

    /// Takes the effect in any letter case. `faults` judges the parts.
    pub fn new(key: &str, value: &str, effect: &str) -> Self {
        let effect = effect.trim();
        let effect =
            Self::EFFECTS.into_iter().find(|known| known.eq_ignore_ascii_case(effect)).unwrap_or(effect);
        Self { key: key.trim().to_owned(), value: value.trim().to_owned(), effect: effect.to_owned() }
    }

    /// A Node has at most one taint of a key and an effect.
    pub fn identity(&self) -> String {
        format!("{}:{}", self.key, self.effect)
    }

    /// As people write it: with no `=` where there is no value.
    pub fn short(&self) -> String {
        self.to_string().replace("=:", ":")
    }

    pub fn faults(&self) -> impl Iterator<Item = Invalid> {
        let effect = (!Self::EFFECTS.contains(&self.effect.as_str())).then(|| {
            let problem = match self.effect.as_str() {
                "" => "The taint has no effect.".to_owned(),
                effect => format!("{} is not a taint effect.", quoted(effect)),
            };
            Invalid::new(problem, "Use NoSchedule, PreferNoSchedule or NoExecute.")
        });
        [check_label_key(&self.key).err(), check_label_value(&self.value).err(), effect].into_iter().flatten()
    }
}

impl FromStr for Taint {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (pair, effect) = text.rsplit_once(':').ok_or_else(|| {
            let remedy =
                "Write key=value:Effect or key:Effect, with NoSchedule, PreferNoSchedule or NoExecute.";
            Invalid::new(format!("The taint {} has no effect.", quoted(text)), remedy)
        })?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Ok(Self::new(key, value, effect))
    }
}

/// Always with `=`, since the oldest kubelets refuse `key:Effect`.
impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}={}:{}", self.key, self.value, self.effect)
    }
}

#[test]
fn parses() {
    super::assert_parses::<Taint>(
        &[("a=b:noschedule", "a=b:NoSchedule"), ("a/b: NoExecute", "a/b=:NoExecute")],
        &["a=b"],
    );
}
