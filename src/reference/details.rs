//! The longer texts that `explain` prints. Each file has sections headed `## NAME`, where the name is a
//! finding code, an option or a topic. Several files may have a section of the same name.

const FILES: [&str; 3] =
    [include_str!("details/request.md"), include_str!("details/machine.md"), include_str!("details/node.md")];

/// A subject that belongs to no single option or code.
pub struct Topic {
    pub name: &'static str,
    pub title: &'static str,
}

pub const TOPICS: [Topic; 4] = [
    Topic { name: "request", title: "the forms of input that are accepted" },
    Topic { name: "severity", title: "when a fault of the machine is an error" },
    Topic { name: "steps", title: "what each step of converge and leave does" },
    Topic { name: "membership", title: "whether a machine has joined a cluster" },
];

/// Each section's name and text.
fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = FILES.into_iter().flat_map(|file| file.split("\n## ").skip(1));
    sections.filter_map(|section| section.split_once('\n'))
}

/// The lines of the sections with this name, with an empty line before each section.
pub fn of(name: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for (_, text) in sections().filter(|(heading, _)| *heading == name) {
        lines.push(String::new());
        lines.extend(text.trim().lines().map(str::to_owned));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Code;
    use crate::request::RequestOption;

    fn is_known(name: &str) -> bool {
        Code::ALL.iter().any(|code| code.name() == name)
            || RequestOption::find(name).is_some()
            || TOPICS.iter().any(|topic| topic.name == name)
    }

    #[test]
    fn each_section_is_of_a_code_an_option_or_a_topic() {
        for (name, _) in sections() {
            assert!(is_known(name), "{name}");
        }
    }

    #[test]
    fn each_line_suits_a_terminal() {
        for line in sections().flat_map(|(_, text)| text.lines()) {
            assert!(line.chars().count() <= 100, "too long: {line}");
            assert!(!line.starts_with('|') && !line.contains("]("), "a table or a link: {line}");
        }
    }
}
