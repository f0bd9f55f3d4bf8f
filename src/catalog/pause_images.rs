//! The pause image that a container runtime uses if its config names none.

/// Every runtime's own choice is a tag in one of these.
const REPOSITORIES: [&str; 2] = ["registry.k8s.io/pause:", "k8s.gcr.io/pause:"];

pub struct BuiltInPauseImage {
    runtime: &'static str,
    pub first: &'static str,
    /// The first version after those that have this image.
    pub end: &'static str,
    pub image: &'static str,
}

static IMAGES: &[BuiltInPauseImage] = table!(BuiltInPauseImage, "pause_images");

impl BuiltInPauseImage {
    pub fn of(runtime: &str) -> impl Iterator<Item = &'static Self> {
        IMAGES.iter().filter(move |row| row.runtime == runtime)
    }

    /// Whether a runtime that the table lacks may have this image.
    pub fn could_be(image: &str) -> bool {
        REPOSITORIES.iter().any(|repository| image.starts_with(repository))
    }
}
