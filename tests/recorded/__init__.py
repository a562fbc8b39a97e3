"""Whole outputs of a wide set of commands, which any change must leave as they are unless it means not to.

Each `.txt` file here is a transcript. To add a case, add its command line. `python -m tests.recorded [verb ...]` runs
the commands and writes what they give below them; read the diff before committing it.
"""
