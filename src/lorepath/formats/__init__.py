"""Files in and out. `table.py` lists the formats."""
