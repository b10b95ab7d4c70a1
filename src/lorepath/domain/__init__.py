"""The data model of memories and links: their records, fields, types, owners and authors."""
