"""The write operations. Each reads the store, builds a `WriteSet` and applies it atomically."""
