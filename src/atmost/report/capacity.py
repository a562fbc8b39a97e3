"""What `atmost capacity` prints."""

from fractions import Fraction

from atmost._support.numbers import decimal_text, exact_percent, percent
from atmost._support.text import format_count
from atmost.capacity import VCDimension
from atmost.report.text import paragraph, text_table
from atmost.workflows.survey import Measured, Survey

_THEOREMS = {
    "uniform-convergence": ("Uniform convergence", "stated growth"),
    "hypergeometric": ("Hypergeometric inversion", "stated growth"),
    "occam": ("Occam's razor", "stated size"),
    "rademacher": ("Rademacher bound", "measured complexity"),
}
_MOST_CELLS_SHOWN = 72


def capacity_text(survey: Survey) -> str:
    measured = survey.measured
    lines = [f"Class: every {survey.hypothesis_class._noun()}", ""]
    if survey.vc_dimension.upper is None:
        lines.append("VC dimension: infinite. It shatters sets of every size, so no number of rows can learn it.")
    else:
        lines.append(str(survey.vc_dimension))
    lines += _witness_lines(survey.vc_dimension)
    if survey.growth_function is not None:
        lines.append(f"Growth function: {survey.growth_function}")
    if measured is not None:
        if not measured.within_facts:
            lines.append("  Both are for numeric columns. Text and missing values, as here, can give more labelings.")
        lines += [*_measured_lines(measured), "", *_comparison_lines(measured, survey.delta)]
    return "\n".join(lines)


def _witness_lines(dimension: VCDimension) -> list[str]:
    if dimension.witness is None or not dimension.lower:
        return []
    how = "every labeling was fitted" if dimension.checked else "by proof"
    heading = f"  Shatters {format_count(dimension.lower, 'point')} ({how})"
    if dimension.witness.size > _MOST_CELLS_SHOWN:
        return [f"{heading}; --json lists them"]
    points = (f"({', '.join(f'{value:.15g}' for value in row)})" for row in dimension.witness.tolist())
    return [paragraph(f"{heading}: {' '.join(points)}", indent="  ")]


def _measured_lines(measured: Measured) -> list[str]:
    few, complexity = measured.counted, measured.rademacher
    count = (
        "not finished in time; try fewer --points" if few.labelings is None else f"{few.labelings:,} of 2^{few.rows}"
    )
    lines = [
        f"Labelings counted on {format_count(few.rows, 'row')} of this table: {count}",
        str(complexity),
        f"  For the 0/1 losses it is half of that: {decimal_text(complexity.loss_value, 'up', 3)}",
    ]
    if complexity.cut_short:
        lines.append("  The bound below uses the upper end. To narrow it, raise --time-limit or use fewer --draws.")
    return lines


def _comparison_lines(measured: Measured, delta: Fraction) -> list[str]:
    if (fit := measured.fit) is None:
        heading = "With no label column, these ceilings are for a member that makes no training error."
    else:
        share = percent(Fraction(fit.errors, measured.rows), "nearest")
        heading = (
            f"The best member{'' if fit.optimal else ' found'} makes {format_count(fit.errors, 'error')} ({share})."
        )
    rows = [(*_THEOREMS[comparison.theorem], percent(comparison.upper, "up")) for comparison in measured.comparisons]
    caution = (
        f"Each holds alone, with {exact_percent(1 - delta)} confidence, if the rows are independent and the two labels"
        " were fixed beforehand. This is a comparison and not a certificate: quoting the lowest would be invalid."
        " For a certificate, use atmost learn."
    )
    return [heading, "", text_table(["Theorem", "From", "True error at most"], rows, left=2), "", paragraph(caution)]
