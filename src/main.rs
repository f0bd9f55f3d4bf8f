//! The `kubejoin` command.

fn main() {}
