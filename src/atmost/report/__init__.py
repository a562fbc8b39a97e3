"""Whole pages, made from what a result says of itself. Nothing here computes a bound."""
