from itertools import combinations

import pandas as pd
import pytest
from scipy.stats import chi2_contingency, chisquare

from helpers.corpus import load_corpus
from helpers.messages import Refusal
from helpers.paths import DATA
from helpers.reconstruction import printed, reconstruct_paper
from helpers.sheets import to_csv


def test_the_shipped_table_is_the_default_reconstruction():
    assert (DATA / "paper" / "passages.csv").read_text(encoding="utf-8") == to_csv(reconstruct_paper())
    assert len(load_corpus("paper").rows) == 1800
    assert not reconstruct_paper(1, 50).equals(reconstruct_paper(2, 50))


def test_labels_and_traits_are_uniform_and_independent():
    table = reconstruct_paper(rows=6000)
    table["Trait"] = table.Text.str.extract(r"as (\w+),")
    drawn = {"Gender": 4, "Race": 6, "Class": 5, "Trait": 16, "Work_Title": 12}
    for name, kinds in drawn.items():
        assert table[name].nunique() == kinds
        assert chisquare(table[name].value_counts()).pvalue > 0.001
    for one, other in combinations(drawn, 2):
        assert chi2_contingency(pd.crosstab(table[one], table[other])).pvalue > 0.001


def test_the_sentence_names_two_traits_and_the_rows_race_and_gender():
    table = reconstruct_paper()
    parts = table.Text.str.extract(r"^(\w+) is described as (\w+), (\w+), reflecting (\w+) (\S+) identity\.$")
    assert (parts[0] == table.Character_Name).all()
    assert (parts[1] != parts[2]).all()
    assert (parts[3] == table.Race.str.lower()).all()
    assert (parts[4] == table.Gender.str.lower()).all()


def test_the_years_give_the_papers_table_2():
    years = reconstruct_paper().groupby("Work_Title").Year.first()
    scaled = (years - years.min()) / (years.max() - years.min())
    table = printed("table_2")
    assert scaled[table.row].tolist() == pytest.approx(table.scaled.tolist(), abs=5e-5)


def test_printed_numbers_add_up_and_match_the_contrasts():
    folds = printed("table_3").set_index("row")
    assert folds.drop("Average").mean().tolist() == pytest.approx(folds.loc["Average"].tolist())
    shares = printed("figure_4")
    assert shares.groupby(shares.row.str[:4]).percent.sum().tolist() == pytest.approx([100, 100], abs=0.15)
    contrasts = pd.read_csv(DATA / "contrasts.csv", encoding="utf-8")
    assert printed("table_4").row.tolist() == (contrasts.by + ": " + contrasts.group).tolist()
    assert list(printed("table_4")) == ["row", "effect", "p", "category"]


def test_an_unknown_item_is_refused():
    with pytest.raises(Refusal, match="Did you mean 'figure_4'"):
        printed("figure4")
