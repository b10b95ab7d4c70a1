"""Import and export: choosing the format, and running its reader or writer."""
