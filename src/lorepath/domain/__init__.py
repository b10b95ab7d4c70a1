"""What a memory and a link are: their records, fields, types, owners and authors."""
