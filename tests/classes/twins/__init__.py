"""One exhaustive twin for each hypothesis class, in a module with the name that the registry gives the class.

A twin has:

- `CASES`: instances with small options.
- `GREEDY` (optional): those of them whose learner need not be exact when no member fits every row.
- `INPUT`: "boolean" for columns of 0 and 1, or "numbers".
- `labelings(cls, X)`: every tuple of 0 and 1 that a member gives the rows of a small array, found the obvious way.
"""
