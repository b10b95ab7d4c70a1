"""Lists of links between names: CSV, TSV and GraphML."""
