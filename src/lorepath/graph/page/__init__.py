"""Queries and writes that only the web page needs, beyond the public `Graph` methods."""
