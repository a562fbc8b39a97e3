"""A tree as a SQL CASE expression, in DuckDB's dialect."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from atmost.classes.cuts import Cut, cut_text
from atmost.classes.trees.export.branches import Branches, branches_of
from atmost.classes.trees.tree import Split, Tree
from atmost.errors import InputError
from atmost.tables import Kind, Label
from atmost.tables.cells import quoted
from atmost.tables.names import MISSING_WORDS, key_number


def to_sql(tree: Tree) -> str:
    _check_names(tree)
    kinds = {column.name: column.kind for column in tree.columns}
    # A CASE has one type.
    labels = tree.labels if len(set(map(type, tree.labels))) == 1 else tuple(map(str, tree.labels))

    def lines(branches: Branches, indent: str) -> Iterator[str]:
        yield f"{indent}CASE"
        for split, answer, then in branches.cases:
            test = _test(split, kinds[split.column])
            when = f"{indent}  WHEN {test if answer else f'({test}) IS NOT TRUE'} THEN"
            if then.cases:
                yield when
                yield from lines(then, indent + "    ")
            else:
                yield f"{when} {_literal(labels[then.otherwise])}"
        yield f"{indent}  ELSE {_literal(labels[branches.otherwise])}"
        yield f"{indent}END"

    root = branches_of(tree.nodes)
    return "\n".join(lines(root, "")) if root.cases else _literal(labels[root.otherwise])


def _check_names(tree: Tree) -> None:
    spellings = Counter(column.name.encode().lower() for column in tree.columns)
    for name in dict.fromkeys(node.column for node in tree.nodes if isinstance(node, Split)):
        if spellings[name.encode().lower()] > 1:
            fault = "differs from another in case alone"
        elif not name or any(unicodedata.category(char) == "Cc" and char not in "\t\n\r" for char in name):
            fault = "is empty or has a control character"
        else:
            continue
        raise InputError(
            f"SQL cannot name the column {quoted(name)}, which {fault}. Rename it and learn again, or export to Python"
        )


def _test(split: Split, kind: Kind) -> str:
    """True for the rows that get "yes", and false or NULL for the others."""
    column = '"' + split.column.replace('"', '""') + '"'
    text, tests = f"TRIM(CAST({column} AS VARCHAR))", []
    if split.at_most is not None and kind == "time":
        tests.append(f"EPOCH_NS({column}) <= EPOCH_NS(TIMESTAMP_NS '{cut_text(split.at_most, kind)}')")
    elif split.at_most is not None:
        tests.append(_at_most(column, split.at_most))
    elif split.equals is not None:
        tests.append(_equals(text, split.equals))
    if split.missing:
        tests.append(f"{column} IS NULL")
        if kind == "category":
            tests.append(f"LOWER({text}) IN ({', '.join(map(_literal, sorted(MISSING_WORDS)))})")
        elif kind != "time":
            tests.append(f"ISNAN(CAST({column} AS DOUBLE))")
    return " OR ".join(tests)


def _at_most(column: str, cut: Cut) -> str:
    """Exact for a column of any numeric type, although SQL may round one side of a comparison to the other's type."""
    if cut == int(cut) and abs(cut) <= 2**24:
        return f"{column} <= {int(cut)}"
    if not 2**53 <= abs(cut) <= 2**64:
        return f"{column} <= {_literal(float(cut))}"
    # Here neither doubles nor integers hold all the values of the other. Rounding can only turn "no" into "yes".
    return f"({column} <= {int(cut)} AND COALESCE(TRY_CAST({column} AS HUGEINT) <= {int(cut)}, TRUE))"


def _equals(text: str, category: str) -> str:
    """Matches the usual spellings of a category, as reading a table does."""
    if category in ("true", "false"):
        return f"LOWER({text}) = '{category}'"
    if key_number(category) is not None and "." not in category:
        sign = "[+-]?" if category == "0" else "" if category.startswith("-") else "[+]?"
        return f"REGEXP_FULL_MATCH({text}, '{sign}{category}([.]0+)?')"
    if " " in category:
        text = f"REPLACE({text}, CHR(160), ' ')"
    return f"{text if category.isascii() else f'NFC_NORMALIZE({text})'} = {_literal(category)}"


def _literal(value: Label) -> str:
    if isinstance(value, float):
        # Without an exponent it would be a DECIMAL, which need not convert to the same double.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"
    if not isinstance(value, str):
        return str(value).upper()
    # Some databases take a backslash as an escape, which would let text end its own quotes.
    special = "".join({char for char in value if not char.isprintable()})
    pieces = re.split(f"([\\\\{re.escape(special)}])", value)
    parts = [
        f"CHR({ord(piece)})" if at % 2 else "'" + piece.replace("'", "''") + "'"
        for at, piece in enumerate(pieces)
        if piece
    ]
    return " || ".join(parts) or "''"
