"""Syncing a project's memories with a branch on a git remote. docs/sync.md has the rules."""
