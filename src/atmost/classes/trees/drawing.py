"""A tree as a drawing or, when that would be too deep to read, as numbered steps."""

from atmost._support.text import format_count
from atmost.blocks.kinds import PageBlock, Tabular, TreeBox, TreeDrawing
from atmost.classes.trees.nodes import Leaf, Split
from atmost.classes.trees.tree import Tree

_DEEPEST_DRAWN = 6


def tree_blocks(tree: Tree) -> list[PageBlock]:
    guide = "Start at the top and follow the answers. A missing value answers no, unless the question says otherwise."
    caption = f"{guide if tree.depth else 'It asks no question.'} The counts are of the training rows."
    return [TreeDrawing(_root(tree), str(tree)) if tree.depth <= _DEEPEST_DRAWN else _steps(tree), caption]


def _questions(tree: Tree) -> dict[int, str]:
    kinds = {column.name: column.kind for column in tree.columns}
    return {at: f"{node.text(kinds[node.column])}?" for at, node in enumerate(tree.nodes) if isinstance(node, Split)}


def _counts(leaf: Leaf) -> str:
    return f"{format_count(leaf.rows, 'row')}, {leaf.errors:,}\xa0wrong"


def _root(tree: Tree) -> TreeBox:
    questions = _questions(tree)
    finished: list[tuple[TreeBox, int]] = []
    for at, node in reversed(list(enumerate(tree.nodes))):
        if isinstance(node, Leaf):
            finished.append((TreeBox(str(tree.labels[node.label]), _counts(node), 1), node.rows))
        else:
            (yes, yes_rows), (no, no_rows) = finished.pop(), finished.pop()
            rows = yes_rows + no_rows
            finished.append(
                (TreeBox(questions[at], format_count(rows, "row"), yes.leaves + no.leaves, (yes, no)), rows)
            )
    return finished[0][0]


def _steps(tree: Tree) -> Tabular:
    questions = _questions(tree)
    steps = {at: [f"{number}", question] for number, (at, question) in enumerate(questions.items(), start=1)}
    unanswered: list[list[str]] = []
    for at, node in enumerate(tree.nodes):
        if unanswered:
            unanswered.pop().append(
                f"Predict {tree.labels[node.label]} ({_counts(node)})"
                if isinstance(node, Leaf)
                else f"Go to {steps[at][0]}"
            )
        if at in steps:
            unanswered += [steps[at], steps[at]]
    return Tabular(["Step", "Question", "If yes", "If no"], list(steps.values()), range(4))
