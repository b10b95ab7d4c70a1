"""Reads that many features share: filters, link types, titled links and outlines."""
