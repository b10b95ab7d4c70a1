"""Mirroring a repository's decision records (ADRs), docs and README."""
