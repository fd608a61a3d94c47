import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import torch

import helpers
from helpers import Refusal, Settings
from helpers.encoder import Encoder, _pretrained, load_encoder
from helpers.lexicon import unit
from helpers.paths import DATA
from helpers.settings import BERT, MINILM
from helpers.vectors import POOLS, View, embed

SENTENCES = [
    "Robin wept.",
    "The barn stood open, and the cattle had strayed as far as the ford.",
    "Who is there?",
]


def vectors_of(encoder, sentences):
    found = {encoded.index: encoded.vectors for batch in encoder.encode(sentences) for encoded in batch}
    return [found[index] for index in range(len(sentences))]


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("PORTRAYAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("helpers.features._recent", {})


@pytest.mark.parametrize(("precision", "lowest"), [("fp32", 0.99999), ("auto", 0.995)])
def test_our_forward_pass_agrees_with_that_of_transformers(precision, lowest):
    tokenizer, model = _pretrained(BERT)
    ours = vectors_of(load_encoder(Settings(precision=precision)), SENTENCES)
    for sentence, vectors in zip(SENTENCES, ours, strict=True):
        with torch.inference_mode():
            theirs = model(
                **tokenizer(sentence, return_tensors="pt"), output_hidden_states=True
            ).hidden_states[10][0]
        assert np.vecdot(unit(vectors), unit(theirs.numpy())).mean() > lowest


def test_a_vector_does_not_depend_on_the_rest_of_its_batch():
    encoder = load_encoder(Settings())
    crowd = vectors_of(encoder, SENTENCES + [f"{'Long ago, ' * n}it rained." for n in range(30)])
    assert np.vecdot(unit(vectors_of(encoder, SENTENCES[:1])[0]), unit(crowd[0])).min() > 0.9995


def test_the_general_path_gives_what_the_packed_one_does(monkeypatch):
    packed = vectors_of(Encoder(MINILM, 4, "fp32"), SENTENCES)
    monkeypatch.setattr("helpers.packed_bert.suits", lambda model: False)
    assert np.allclose(
        np.vstack(vectors_of(Encoder(MINILM, 4, "fp32"), SENTENCES)), np.vstack(packed), atol=1e-3
    )


def test_scores_agree_with_plain_fp32(sample_copy):
    fast, plain = (helpers.score(sample_copy, settings=Settings(precision=p)) for p in ("auto", "fp32"))
    assert min(fast[trait].corr(plain[trait]) for trait in fast.attrs["instruments"]) > 0.99


def test_a_name_far_into_a_long_sentence_gets_the_vector_of_its_own_place():
    def near(ending):
        text = "and the rain fell, " * 200 + f"and Robin {ending}."
        at = text.index("Robin")
        return embed([View(text, ((at, at + 5),))], Settings())[0][0, POOLS.index("near")].astype(float)

    assert np.vecdot(unit(near("killed the dog")), unit(near("sang to the baby"))) < 0.97


def test_a_sentence_is_encoded_once_and_its_two_people_differ(make_corpus, encoded):
    features = helpers.load_features(make_corpus("Ada whipped Eli. Ada whipped Eli.", ["Ada", "Eli"]))
    assert encoded == ["Robin whipped Morgan."]
    assert not np.allclose(*features.pooled("near"), atol=0.01)


def test_a_label_encodes_nothing_and_an_alias_only_what_it_changes(make_corpus, encoded):
    folder = make_corpus("Ada sat. Ada sewed. Then Addie sang. Eli ran.", ["Ada", "Eli"])
    helpers.score(folder)
    encoded.clear()
    cast = pd.read_csv(folder / "cast.csv").assign(race="Black")
    cast.to_csv(folder / "cast.csv", index=False)
    assert helpers.score(folder).race.tolist() == ["Black", "Black"]
    assert encoded == []
    cast.assign(aliases=["Ada|Addie", "Eli"]).to_csv(folder / "cast.csv", index=False)
    assert helpers.score(folder).passages.tolist() == [3, 1]
    assert encoded == ["Then Robin sang."]


def test_an_edited_text_is_read_afresh_even_where_features_are_stored(tmp_path):
    import shutil

    folder = shutil.copytree(DATA / "sample", tmp_path / "copy")
    before = helpers.score(folder).set_index("character").passages
    with (folder / "fast-in-the-ice.txt").open("a", encoding="utf-8") as story:
        story.write("\n\nHarker slept.")
    assert (helpers.score(folder).set_index("character").passages - before).to_dict()["Ben Harker"] == 1


def test_another_encoder_works_by_name_or_folder_and_has_its_own_cache(sample_copy, tmp_path):
    for part in _pretrained(MINILM):
        part.save_pretrained(tmp_path / "model")
    named, local = (
        helpers.score(sample_copy, settings=Settings(str(m))) for m in (MINILM, tmp_path / "model")
    )
    assert np.allclose(named.undefined, local.undefined, atol=1e-3)
    assert helpers.load_features(sample_copy, Settings(MINILM)).vectors.shape[-1] == 384
    lists = helpers.score(sample_copy, "lists", Settings(MINILM))
    assert helpers.compare(lists, "caring", "gender", "Female", "Male")["effect"] > 0.5


def test_a_model_that_cannot_be_loaded_is_refused(make_corpus, tmp_path):
    with pytest.raises(Refusal, match="could not be loaded"):
        helpers.score(make_corpus("Ada sat.", ["Ada"]), settings=Settings(str(tmp_path)))


def test_a_run_that_is_killed_resumes_with_the_same_result(sample_copy, tmp_path):
    command = [sys.executable, "-c", "import helpers.cli; helpers.cli.main()", "score", str(sample_copy)]
    env = os.environ | {"PORTRAYAL_CACHE": str(tmp_path / "killed")}
    database = tmp_path / "killed" / "vectors.sqlite"
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (database.exists() and database.stat().st_size > 200_000):
            time.sleep(0.005)
        process.kill()
    resumed = pd.read_csv(subprocess.Popen(command, env=env, stdout=subprocess.PIPE).stdout)
    assert np.allclose(resumed.caring, helpers.score(sample_copy).caring, atol=0.02)


def assert_alike(shipped, rebuilt):
    assert shipped.characters.equals(rebuilt.characters)
    assert shipped.vocabulary == rebuilt.vocabulary
    assert all((shipped.counts[channel] != rebuilt.counts[channel]).nnz == 0 for channel in shipped.counts)
    a, b = (features.pooled("near") - rebuilt.pooled("near").mean(0) for features in (shipped, rebuilt))
    assert np.vecdot(unit(a), unit(b)).mean() > 0.95


@pytest.mark.parametrize("variant", ["blinded", "written", "narration", "second encoder"])
def test_the_shipped_sample_features_are_what_the_code_builds(sample_copy, variant):
    settings = Settings().as_variant(variant)
    assert_alike(helpers.load_features("sample", settings), helpers.load_features(sample_copy, settings))


def test_the_shipped_features_of_a_short_book_are_what_the_code_builds(texts, tmp_path, encoded):
    for name in ("books.csv", "cast.csv"):
        (tmp_path / name).write_bytes((DATA / "american" / name).read_bytes())
    shipped = helpers.load_features("american", books=["life-in-the-iron-mills"])
    assert encoded == []
    assert_alike(shipped, helpers.load_features(tmp_path, books=["life-in-the-iron-mills"]))


def test_the_shipped_features_stay_under_30_mb():
    assert sum(path.stat().st_size for path in DATA.rglob("*.npz")) < 30e6


def test_a_cast_that_is_never_mentioned_is_refused(make_corpus):
    with pytest.raises(Refusal, match="Check the aliases"):
        helpers.score(make_corpus("It rained all day.", ["Ada"]))


def test_a_book_that_mentions_nobody_gets_blank_scores(make_corpus):
    scores = helpers.score(make_corpus({"a": "It rained all day.", "b": "Ada sat."}, ["Ada"]))
    assert scores.caring.isna().tolist() == [True, False]
