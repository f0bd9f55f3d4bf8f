---
namespace: kubejoin
name: kubeadm
version: 0.2.0
description: Joins a Kubernetes worker with kubeadm and gives it its own checked kubelet settings
readme: README.md
authors:
  - The kubejoin authors
license:
  - Apache-2.0
tags:
  - infrastructure
  - linux
  - kubernetes
  - kubeadm
  - kubelet
build_ignore:
  - .ansible
  - .gitignore
