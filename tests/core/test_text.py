import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.delimited import SEPARATORS, read_table
from sabart_chat.core.table import Table
from sabart_chat.core.text import escape_formula, printable, unescape_formula

AWKWARD = st.text("'=+-@ \t\r\n\",;|a1\x1b\x9b")


@given(AWKWARD)
def test_no_cell_is_a_formula_and_every_cell_comes_back(cell):
    assert not escape_formula(cell).lstrip(" ").startswith(("=", "+", "-", "@"))
    assert unescape_formula(escape_formula(cell)) == cell


@given(AWKWARD)
def test_controls_are_disarmed_in_place(text):
    assert len(printable(text)) == len(text)
    assert not {"\x1b", "\x9b", "\r"} & set(printable(text))


def test_each_form_of_a_table_keeps_text_as_text():
    table = Table("T", ["system", "gain"], [["=1|<b>_\\input", "-0.5"]])
    assert table.to_csv() == "system,gain\n'=1|<b>_\\input,-0.5\n"
    assert r"=1\|\<b\>\_\\input" in table.to_markdown()
    assert " {}[x]" in Table("", ["system"], [["[x]"]]).to_latex()
    assert r"\_\textbackslash{}input" in table.to_latex()


@given(
    st.lists(st.tuples(st.text('ab",;|\t\n ').map("x{}".format), st.text('ab",;'))),
    st.sampled_from(SEPARATORS),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["My table"], [], ["Reply A", "POST"], ["", ""], *rows])
    file = tmp_path_factory.getbasetemp() / "table.csv"
    file.write_text(text.getvalue(), encoding="utf-8-sig", newline="")
    assert [(row["reply_a"], row["post"]) for _, row in read_table(file, ["post", "reply_a"])] == rows
