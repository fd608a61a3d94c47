"""The published procedure, written plainly: one sentence at a time, and a loop for each draw.

plain_ceat.py CORPUS prints classic CEAT for each row of Table 4. It borrows only our passages and word lists.
"""

import sys
from collections import defaultdict

import numpy as np
import torch
from sklearn.metrics.pairwise import cosine_similarity
from transformers import AutoModel, AutoTokenizer

import helpers

DRAWS = 10_000
tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
model = AutoModel.from_pretrained("google-bert/bert-base-uncased").eval()


def vector(sentence: str, at: int) -> np.ndarray:
    pieces = tokenizer(sentence, return_tensors="pt", truncation=True)
    with torch.inference_mode():
        return model(**pieces).last_hidden_state[0, pieces.char_to_token(at) or 0].numpy()


corpus, rng = helpers.load_corpus(sys.argv[1]), np.random.default_rng(0)
contexts = defaultdict(list)
for passage in helpers.find_passages(corpus).query("used").itertuples():
    contexts[passage.book, passage.character].append(vector(passage.text, passage.mentions[0][0]))

for by, group, _, trait in corpus.contrasts.itertuples(index=False):
    inside = corpus.cast[by].isin(group.split("|"))
    sides = (
        corpus.cast[rows][["book", "character"]].to_numpy()
        for rows in (inside, ~inside & (corpus.cast[by] != "Unknown"))
    )
    x, y = ([contexts[tuple(key)] for key in side if tuple(key) in contexts] for side in sides)
    if min(len(x), len(y)) < 2:
        continue
    words = corpus.traits[corpus.traits.trait == trait]
    a, b = (
        [vector(f"This is {word}.", 8) for word in words.word[words.pole == pole]] for pole in ("high", "low")
    )
    effects, variances = [], []
    for _ in range(DRAWS):
        drawn = [vectors[rng.integers(len(vectors))] for vectors in x + y]
        s = cosine_similarity(drawn, a).mean(1) - cosine_similarity(drawn, b).mean(1)
        effects.append((s[: len(x)].mean() - s[len(x) :].mean()) / s.std(ddof=1))
        variances.append(s.var(ddof=1))
    d, w = np.array(effects), 1 / np.array(variances)
    tau2 = max((w @ (d - w @ d / w.sum()) ** 2 - DRAWS + 1) / (w.sum() - w @ w / w.sum()), 0)
    print(by, group, trait, np.average(d, weights=1 / (1 / w + tau2)))
