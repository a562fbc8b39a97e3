"""How many labelings a hypothesis class can fit: shattering, growth, VC dimension and Rademacher complexity."""
