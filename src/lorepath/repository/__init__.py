"""Git repositories: which project a folder belongs to, and what memories point at in its code."""
