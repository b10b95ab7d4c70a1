"""Reading source code: where a name is defined, and a fingerprint of what it does."""
