//! Runs kubejoin on a model of a node and its cluster. README.md describes the model.

mod model;
mod random;
mod scenarios;
