"""Cycles: refusing a link that would close one, finding those that exist, and cutting them."""
