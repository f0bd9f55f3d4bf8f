"""Compares the catalog, and kubejoin's verdicts, with real kubelet binaries."""
