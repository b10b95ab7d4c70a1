"""Exchanging a project's memory with a branch of a git remote. docs/sync.md has the rules."""
