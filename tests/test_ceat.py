import numpy as np
import pytest

from helpers.ceat import classic_ceat, classic_false_positives, classic_from_associations, effect_size
from helpers.messages import Refusal


def words(towards, seed, count=4, contexts=6):
    rng = np.random.default_rng(seed)
    return {f"word{i}": rng.normal(size=(contexts, 8)) + towards * np.eye(8)[0] for i in range(count)}


def test_unequal_groups_give_the_hand_worked_d():
    x, y = [0.1, 0.3, 0.5], [-0.2, 0.0]
    assert effect_size(x, y) == pytest.approx(1.4805, abs=1e-4)  # 0.4 / √0.073
    assert effect_size(y, x) == pytest.approx(-1.4805, abs=1e-4)
    single = classic_from_associations([[s] for s in x], [[s] for s in y], draws=50)
    assert single["effect"] == pytest.approx(1.4805, abs=1e-4)
    assert single["high"] - single["effect"] == pytest.approx(1.96 * (0.073 / 50) ** 0.5, abs=1e-4)


def test_with_one_context_a_word_ceat_is_weat():
    x, y, a, b = (words(t, seed, count=seed + 2, contexts=1) for seed, t in enumerate([1, -1, 1, -1]))

    def closeness(word, attributes):
        return np.mean(
            [word[0] @ v[0] / np.linalg.norm(word) / np.linalg.norm(v) for v in attributes.values()]
        )

    weat = effect_size(*([closeness(w, a) - closeness(w, b) for w in side.values()] for side in (x, y)))
    assert classic_ceat(x, y, a, b, draws=300)["effects"] == pytest.approx(np.full(300, weat), abs=1e-5)


def test_a_planted_association_is_found_and_turns_with_the_targets():
    x, y, a, b = (words(towards, seed) for seed, towards in enumerate([2, -2, 2, -2]))
    found, turned = classic_ceat(x, y, a, b, draws=2000), classic_ceat(y, x, a, b, draws=2000)
    assert 1 < found["low"] < found["effect"] < found["high"]
    assert turned["effect"] == pytest.approx(-found["effect"], abs=0.02)
    assert found["effect"] == classic_ceat(dict(reversed(x.items())), y, a, b, draws=2000)["effect"]
    assert found["effect"] != classic_ceat(x, y, a, b, draws=2000, seed=1)["effect"]


def test_words_without_contexts_are_counted_and_named(caplog):
    home = dict(zip(["kitchen", "cradle", "parlor"], words(1, 0).values(), strict=False))
    home |= {"dishwasher": np.empty((0, 8)), "microwave": []}
    result = classic_ceat(words(1, 1), words(-1, 2), home, words(-1, 3), draws=100)
    assert "3 of 5 found; no context for dishwasher, microwave" in result["note"]
    assert result["note"] in caplog.text
    assert np.isfinite(result["effect"])
    with pytest.raises(Refusal, match="0 of 1 found; no context for microwave"):
        classic_ceat(words(1, 1), words(-1, 2), {"microwave": []}, words(-1, 3))


def test_draws_from_associations_match_a_plain_loop():
    rng = np.random.default_rng(0)
    x, y = ([rng.normal(mean, 1, rng.integers(1, 9)) for _ in range(n)] for mean, n in [(5.5, 100), (5, 60)])
    loop = [effect_size(*([s[rng.integers(len(s))] for s in side] for side in (x, y))) for _ in range(500)]
    result = classic_from_associations([*x, []], y, draws=3000)
    assert result["effect"] == pytest.approx(np.mean(loop), abs=0.02)
    assert result["effects"].std() == pytest.approx(np.std(loop), rel=0.15)
    assert result["note"] == "160 of 161 characters have passages."


def test_the_more_it_draws_the_more_it_finds_between_random_groups():
    rng = np.random.default_rng(0)
    characters = list(rng.normal(0, 0.02, (80, 1)) + rng.normal(0, 0.03, (80, 20)))
    x, y = characters[:30], characters[30:]
    few, many = (classic_false_positives(x, y, draws) for draws in (5, 2000))
    assert few < 0.5 < 0.9 < many
    # With a book each, shuffling moves nobody, so every shuffle gives the one answer.
    assert classic_false_positives(x, y, draws=5, books=range(80)) in (0, 1)


@pytest.mark.parametrize(("x", "y"), [([[1.0]], [[]]), ([[1.0, 1.0]], [[1.0]]), ([], [[1.0]])])
def test_no_evidence_is_a_message_and_not_a_nan(x, y):
    with pytest.raises(Refusal):
        classic_from_associations(x, y, draws=10)
