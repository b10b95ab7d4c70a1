"""How text becomes the terms of the search index."""
