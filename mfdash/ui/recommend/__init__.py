"""The Recommend page: lists, their reasons, what-if, newcomers and neighbours."""
