"""Finding memories by their words, and handing out lists in exact pages."""
