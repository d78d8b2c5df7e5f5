"""From the user's files to checked, packed sequence, and annotations placed on it."""
