"""History: versions and their merging, records of redactions and purges, and the change feed."""
