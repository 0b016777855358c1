"""Terms that have aliases, are case-sensitive, or are held to a part of speech."""
