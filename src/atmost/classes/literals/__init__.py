"""What the classes over 0/1 columns share: rules made of literals, rows as bitsets, and the exact searches."""
