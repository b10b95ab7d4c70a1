"""Implied links: the connections that texts make, worked out when they are asked for."""
