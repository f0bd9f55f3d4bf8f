//! The rules behind a finding code, for `explain`. Each file has one section, `## CODE`, for each of its codes.

use crate::finding::Code;

const FILES: [&str; 3] =
    [include_str!("details/request.md"), include_str!("details/machine.md"), include_str!("details/node.md")];

/// Each section's code and text.
fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = FILES.into_iter().flat_map(|file| file.split("\n## ").skip(1));
    sections.filter_map(|section| section.split_once('\n'))
}

pub fn of(code: Code) -> impl Iterator<Item = &'static str> {
    sections().filter(move |(name, _)| *name == code.name()).map(|(_, text)| text.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_section_is_of_a_code() {
        for (name, _) in sections() {
            assert!(Code::ALL.iter().any(|code| code.name() == name), "{name}");
        }
    }
}
