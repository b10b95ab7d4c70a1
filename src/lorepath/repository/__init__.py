"""Git repositories: mapping folders to projects, and anchoring memories to code."""
