"""Gene annotations: reading them, and saying where an island lies among them."""
