"""A tree as source code that needs no atmost, and gives the tree's own predictions."""
