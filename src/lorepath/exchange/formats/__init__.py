"""The readers and writers of files. `transfer/table.py` lists them."""
