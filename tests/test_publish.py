import base64
import io

import lxml.html
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from helpers.messages import Refusal
from helpers.publish import Exhibits, _cell, show

plt.switch_backend("agg")
TABLE = pd.DataFrame({"group": ["a", "b"], "effect": [0.123456, -0.0]})
AWKWARD = r"[1] <b>$5 & $6</b> 50% #1 a_b {c} ~^\(x\) β"


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr("IPython.display.display", lambda data, **more: outputs.append(data | more))
    return outputs


def draw(layout=None):
    _, ax = plt.subplots(figsize=(2, 1.5), layout=layout)
    ax.bar(["one", "two"], [1, 2], label="bars")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.3))
    return ax


def test_a_figure_is_saved_for_print_shown_once_and_the_same_every_time(tmp_path, shown, monkeypatch):
    for folder, moment in (("first", "1000000000"), ("second", "2000000000")):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", moment)
        ax = draw()
        Exhibits(tmp_path / folder, "paper", "Rebuilt.").figure(ax, "fig_1.2", "A <b>.", "Two bars.", TABLE)
        assert not plt.fignum_exists(ax.figure.number)
    first, second = ({f.name: f.read_bytes() for f in (tmp_path / d).iterdir()} for d in ("first", "second"))
    assert first == second
    assert sorted(first) == ["fig_1.2.csv", "fig_1.2.pdf", "fig_1.2.png", "fig_1.2.txt"]
    assert first["fig_1.2.csv"] == b"group,effect\na,0.1235\nb,0.0\n"
    assert first["fig_1.2.txt"] == b"A <b>.\n\nAlt text: Two bars.\n\nCorpus: paper. Rebuilt.\n"
    assert b"/FontFile2" in first["fig_1.2.pdf"]
    assert b"/Subtype /Image" not in first["fig_1.2.pdf"]
    assert round(Image.open(io.BytesIO(first["fig_1.2.png"])).info["dpi"][0]) == 300
    picture, caption = shown[2:]
    assert round(Image.open(io.BytesIO(base64.b64decode(picture["image/png"]))).info["dpi"][0]) == 100
    assert picture["metadata"] == {"image/png": {"alt": "Two bars."}}
    assert "A &lt;b&gt;." in caption["text/html"]


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_the_stamp_lies_below_everything_and_inside_the_picture(tmp_path, shown, layout):
    ax = draw(layout)
    Exhibits(tmp_path, "paper", r"A reconstruction, at $\nonsense$ length. " * 3).figure(
        ax, "f", "", "", TABLE
    )
    ax.figure.draw_without_rendering()
    assert ax.figure.texts[-1].get_window_extent().y1 < ax.get_tightbbox().y0
    pixels = np.array(Image.open(tmp_path / "f.png").convert("L"))
    assert (pixels[-15:] == 255).all()
    assert (pixels[-60:] < 150).any()


def test_a_legend_at_the_foot_stays_clear_of_the_stamp_when_saved(tmp_path, shown):
    figure, gaps = draw("constrained").figure, []
    legend = figure.legend(loc="outside lower center")

    def measure(event):
        if figure.texts:
            gaps.append(legend.get_window_extent().y0 - figure.texts[-1].get_window_extent().y1)

    figure.canvas.mpl_connect("draw_event", measure)
    Exhibits(tmp_path, "paper", "A reconstruction.").figure(figure, "f", "", "", TABLE)
    assert min(gaps) > 0


def test_a_figure_an_array_of_axes_and_a_seaborn_grid_are_all_accepted(tmp_path, shown):
    import seaborn

    drawings = [draw().figure, plt.subplots(1, 2, figsize=(2, 1))[1], seaborn.FacetGrid(TABLE, height=1)]
    for number, drawing in enumerate(drawings):
        Exhibits(tmp_path, "sample").figure(drawing, f"f{number}", "", "", TABLE)
    assert len(list(tmp_path.glob("*.pdf"))) == 3


def test_text_stays_text_in_the_page_the_spreadsheet_and_latex(tmp_path, shown):
    table = pd.DataFrame({"<i>name": [AWKWARD * 3, "=1+1"], "year": [12345.0, np.nan]}, index=[7, 9])
    Exhibits(tmp_path, "mine").table(table, "t", "5% of $")
    page = lxml.html.fromstring(shown[0]["text/html"])
    cells = [cell.text_content() for cell in page.iter("th", "td")]
    assert cells == ["<i>name", "year", AWKWARD * 3, "12345", "=1+1", ""]
    assert all(len(text) == 1 for text in page.itertext() if "$" in text or "\\" in text)
    assert (tmp_path / "t.csv").read_text(encoding="utf-8").endswith(",12345\n'=1+1,\n")
    latex = (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert r"\caption{5\% of \$}" in latex
    assert r"{[}1{]} \textless{}b\textgreater{}\$5 \& \$6\textless{}/b\textgreater{} 50\% \#1 a\_b" in latex
    assert r"\{c\} \textasciitilde{}\textasciicircum{}\textbackslash{}(x\textbackslash{}) $\beta$" in latex


def test_an_index_of_labels_is_kept_and_headings_are_flattened(shown):
    show(TABLE.groupby("group").agg({"effect": ["max", "size"]}))
    show(pd.DataFrame({"x": [1.0]}, index=["x"]))
    show(TABLE.head(0))
    assert [output["text/plain"] for output in shown] == [
        "group\teffect max\teffect size\na\t0.1235\t1\nb\t0\t1",
        "\tx\nx\t1",
        "(This corpus gives the table no rows.)",
    ]


@settings(derandomize=True)
@given(st.floats(allow_nan=False, min_value=-1e300, max_value=1e300))
def test_rounding_keeps_four_digits_and_no_negative_zero(value):
    assert _cell(value) == pytest.approx(value, rel=5.001e-4, abs=1e-320)
    assert str(_cell(value)) not in ("-0", "-0.0")


def test_with_no_folder_files_go_beside_the_notebooks(tmp_path, shown, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    Exhibits("", "mine").table(TABLE, "t", "")
    assert (tmp_path / "figures" / "mine" / "t.csv").exists()
    with pytest.raises(Refusal, match="cannot name a file"):
        Exhibits("", "mine").table(TABLE, "../t", "")


def test_latex_is_left_to_number_a_table(tmp_path, shown):
    Exhibits(tmp_path, "mine").table(TABLE, "t", "Table 4. Gaps.")
    assert r"\caption{Gaps.}" in (tmp_path / "t.tex").read_text(encoding="utf-8")
