"""Finding memories: keyword search, recall, semantic search, filters and pagination."""
