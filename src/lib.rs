//! Renders and checks a Kubernetes worker's kubeadm join and its own kubelet settings.

mod catalog;
mod finding;
mod host;
mod types;
