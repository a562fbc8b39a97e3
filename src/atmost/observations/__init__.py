"""Columns in roles: aligned rows or an engine's tally, with the notes and assumptions that reading them gave."""
