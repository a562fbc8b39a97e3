"""Printing, the command and the pages draw the same blocks."""

import subprocess
import sys

import pytest

import atmost as am
from atmost._options import as_flag, option
from atmost._support.text import printable
from atmost.blocks.kinds import Bullets, Code, Notes, Section, Sentence, Summary, Tabular
from atmost.blocks.text import draw_text
from tests.writing import write_csv


@pytest.mark.parametrize(
    "command",
    [
        "certify --require error<=12% --claim recall[*]",
        "select --prediction prediction,rival",
        "threshold --require fpr<=20%",
        "watch --require error<=30%",
        "learn --class constant",
    ],
)
def test_printing_a_result_gives_the_text_of_the_command(command, cli, tmp_path):
    rows = {"label": [0, 1] * 50, "prediction": [0, 1] * 45 + [1, 0] * 5, "rival": [0, 1, 1, 1] * 25}
    table, (verb, *options) = write_csv(tmp_path / "t.csv", {**rows, "score": [0.2, 0.7] * 50}), command.split()
    printed = cli(verb, table, *options, "-o", tmp_path / "saved.json").stdout
    assert f"{am.load(tmp_path / 'saved.json')}\n" == printed


def test_each_front_end_spells_an_option_in_its_own_way(cli, tmp_path):
    table = write_csv(tmp_path / "t.csv", {"correct": [1] * 2600, "shop": [f"s{number}" for number in range(130)] * 20})
    assert "11 more, which --json lists" in cli("certify", table, "--correct", "correct", "--by", "shop").stdout
    assert "11 more, which to_json() lists" in str(am.certify(table, correct="correct", by="shop"))
    monitor = am.Monitor("error<=5%")
    monitor.save(tmp_path / "saved.json")
    assert all("With save(), a later run" in text for text in (str(monitor), monitor._repr_html_()))
    assert "With --state, a later run" in cli("report", tmp_path / "saved.json").stdout


def test_no_block_lets_a_name_steer_a_terminal_or_start_a_line():
    name = "a\x1b[2J\nPASS"
    blocks = [name, Sentence(name, name), Bullets([name]), Notes([name]), Tabular(["b"], [[name]]), Code("\x1b[2J")]
    text = draw_text(Summary("", [Section(blocks)]), as_flag)
    assert ("\x1b" in text, text.count("a\\x1b[2J\\nPASS")) == (False, 6)


def test_a_name_that_looks_like_an_option_stays_a_name(cli, tmp_path):
    names = [option("json"), '\ufdd0["a", x]\ufdd1']
    result = am.select([0, 1] * 20, {names[0]: [0, 1] * 20, names[1]: [0] * 40})
    result.save(tmp_path / "saved.json")
    assert f"rows: {printable(names[0])}" in str(result) and f"only {printable(names[1])} on 0" in str(result)
    assert "to_json" not in result._repr_html_()
    page = cli("report", tmp_path / "saved.json")
    assert (page.returncode, "--json" in page.stdout) == (0, False)


def test_prose_is_wrapped_to_a_width_and_tables_are_not():
    words = "one two three four"
    text = draw_text(Summary("", [Section([words, Bullets([words]), Tabular([words], [])])]), as_flag, width=10)
    assert text.split("\n") == ["one two", "three four", "- one two", "  three", "  four", words]


def test_only_a_page_imports_the_template_engine():
    code = (
        "import sys, atmost; result = atmost.certify(errors=1, rows=50, require='error<=5%'); str(result);"
        "assert not {'jinja2', 'matplotlib', 'numba'} & set(sys.modules);"
        "result._repr_html_(); assert 'jinja2' in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
