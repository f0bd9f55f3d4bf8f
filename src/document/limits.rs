//! Limits on input, far above real use. They are enforced as values are built.

use super::Unreadable;

/// Bytes in one file, or one line of a batch.
pub const LARGEST_INPUT: usize = 1 << 20;
/// Maps and lists inside one another.
const DEEPEST: usize = 32;
/// Values in one file, counting each use of an alias in full.
const MOST_VALUES: usize = 50_000;
/// Bytes of text in one file, counting each use of an alias in full.
const MOST_TEXT: usize = 2 * LARGEST_INPUT;

/// How much of a file has been built.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub values: usize,
    pub text: usize,
}

pub struct Budget {
    pub spent: Size,
    limit: Size,
}

pub fn too_deep(line: usize) -> Unreadable {
    Unreadable::past_limit(line, &format!("is nested more than {DEEPEST} levels deep"))
}

impl Budget {
    pub fn for_file() -> Self {
        Self { spent: Size::default(), limit: Size { values: MOST_VALUES, text: MOST_TEXT } }
    }

    /// For text inside a file, which may not grow: otherwise each string could spend a file's budget.
    pub fn for_embedded(text: &str) -> Self {
        Self { spent: Size::default(), limit: Size { values: text.len().min(MOST_VALUES), text: text.len() } }
    }

    pub fn spend(&mut self, size: Size, depth: usize, line: usize) -> Result<(), Unreadable> {
        self.spent.values += size.values;
        self.spent.text += size.text;
        if depth > DEEPEST {
            return Err(too_deep(line));
        }
        let excess = if self.spent.values > self.limit.values {
            format!("has more than {MOST_VALUES} values, with its aliases expanded")
        } else if self.spent.text > self.limit.text {
            format!("has more than {} MiB of text, with its aliases expanded", MOST_TEXT >> 20)
        } else {
            return Ok(());
        };
        Err(Unreadable::past_limit(line, &excess))
    }
}
