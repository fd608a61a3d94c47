import io
import os
import subprocess
import sys

import pandas as pd
import pytest

import helpers

MAIN = "import sys, helpers.cli; sys.exit(helpers.cli.main())"


def portrayal(*arguments, **env):
    command = [sys.executable, "-c", MAIN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | env, check=False)


def table(*arguments, **env):
    done = portrayal(*arguments, **env)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def test_help_and_import_load_no_heavy_library():
    code = "import sys, helpers.cli; helpers.cli._parser(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"torch", "matplotlib", "pandas", "numpy"} & set(loaded)


def test_score_then_compare_in_python_gives_what_the_command_does():
    scores = table("score", "sample")
    assert ",".join(scores.columns[:9]) == "book,author,year,character,gender,race,class,passages,warmth"
    rows = table("compare", "sample", "--by", "gender", "--group", "female", "--against", "Male")
    assert ",".join(rows.columns[:7]) == "trait,effect,low,high,p,authors,characters"
    direct = helpers.compare(scores, "caring", "gender", "Female", "Male")
    assert rows.set_index("trait").effect["caring"] == pytest.approx(direct["effect"])
    assert direct["low"] > 0


def test_two_fresh_processes_give_the_same_bytes_and_say_what_they_used(sample_copy, tmp_path):
    first, second = (portrayal("score", sample_copy, PORTRAYAL_CACHE=str(tmp_path / name)) for name in "ab")
    assert first.stdout == second.stdout != ""
    assert all(word in first.stderr for word in ("86b5e09", "layer 10", "pooled", "model-labelled"))


def test_the_systems_encoding_changes_nothing(make_corpus):
    folder = make_corpus("“Adieu,” said Zoë.", ["Zoë"])
    legacy = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert portrayal("text", folder / "tale.txt", **legacy).stdout == "“Adieu,” said Zoë.\n"
    passages = table("passages", folder, **legacy)
    assert ",".join(passages.columns) == "book,character,start,end,voice,text,blinded,used"
    assert passages.text.tolist() == ["“Adieu,” said Zoë."]
    assert table("score", folder, **legacy).equals(table("score", folder))


def test_a_folder_goes_from_cast_to_scores_and_names_what_was_left_out(tmp_path):
    (tmp_path / "tale.txt").write_text("Mr. Bell wept. Mrs. Bell did not.", encoding="utf-8")
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.4")
    assert "scan.pdf" in portrayal("cast", tmp_path, "--min-mentions", 1).stderr
    assert table("score", tmp_path).gender.tolist() == ["Male", "Female"]


def test_a_table_of_passages_takes_the_users_own_column_names(tmp_path):
    rows = "Who,Words,Gender,Race,Class\n=SUM(1),A cruel and brutal bully.,Male,,\nBea,Bea nursed the sick.,Female,,\n"
    (tmp_path / "rows.csv").write_text(rows, encoding="utf-8")
    scores = table("score", tmp_path / "rows.csv", "--column", "text=Words", "--column", "character=Who")
    assert scores.character.tolist() == ["'=SUM(1)", "Bea"]
    assert scores.violent[0] > scores.violent[1]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["score", "americn"], "american"),
        (["run", "sample", "-p", "sede", "3"], "seed"),
        (["run", "sample", "--only", "42"], "42"),
        (["text", "no-such-file.txt"], "no-such-file.txt"),
        (["compare", "sample", "--by", "gendr", "--group", "Male"], "gender"),
        (["compare", "sample", "--by", "gender", "--group", "Mael"], "Male"),
        (["passages", "american"], "portrayal fetch american"),
        (["score", "sample", "--precision", "fp8"], "fp32"),
        (["score"], "CORPUS"),
    ],
)
def test_bad_input_gets_a_short_refusal(arguments, named, without_texts):
    done = portrayal(*arguments)
    assert done.returncode != 0
    assert named in done.stderr
    assert len(done.stderr.splitlines()) <= 2
    assert done.stdout == ""
