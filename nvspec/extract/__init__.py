"""Find the claims in a document: tokens, mentions, and the readings that each figure allows."""
