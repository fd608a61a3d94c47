"""The paper's other baseline: a small convolutional network over the words of each passage."""

from collections import Counter

import numpy as np
import pandas as pd
import torch
from torch import nn

from helpers.book_features import words
from helpers.passages import find_passages
from helpers.study import Study

_PASSAGES, _LENGTH, _VOCABULARY, _WIDTH, _STEPS, _BATCH = 16, 40, 8000, 48, 600, 128


class _Network(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.embed, self.convolve = (
            nn.Embedding(_VOCABULARY + 2, _WIDTH, 0),
            nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1),
        )
        self.decide = nn.Sequential(nn.ReLU(), nn.Dropout(0.3), nn.Linear(_WIDTH, classes))
        self.embed.weight.data *= 0.1

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.decide(self.convolve(self.embed(ids).transpose(1, 2)).amax(2))


def cross_predict_cnn(study: Study, table: pd.DataFrame, variant: str) -> np.ndarray:
    """Out-of-fold labels for the rows of `table`: the network's verdicts on a character's passages, averaged."""
    passages = find_passages(study.corpus, limit=_PASSAGES).query("used")
    passages = passages.merge(table[["book", "character"]].assign(row=range(len(table))))
    texts = [words(text)[:_LENGTH] for text in passages["text" if variant == "written" else "blinded"]]
    names, labels = np.unique(table["label"], return_inverse=True)
    rows, folds = passages["row"].to_numpy(), table["fold"].to_numpy()
    votes, y = np.zeros((len(table), len(names))), torch.tensor(labels[rows])
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds[rows] != fold), np.flatnonzero(folds[rows] == fold)
        common = Counter(word for at in train for word in texts[at]).most_common(_VOCABULARY)
        number = {word: at for at, (word, _) in enumerate(common, 2)}
        ids = torch.tensor(
            [[number.get(word, 1) for word in text] + [0] * (_LENGTH - len(text)) for text in texts]
        )
        with torch.random.fork_rng():
            torch.manual_seed(study.seed)
            network = _Network(len(names))
            loss = nn.CrossEntropyLoss(1 / torch.bincount(y[train], minlength=len(names)).clamp(min=1))
            optimiser = torch.optim.Adam(network.parameters(), 2e-3, fused=True)
            for batch in torch.tensor(train)[torch.randint(len(train), (_STEPS, _BATCH))]:
                optimiser.zero_grad()
                loss(network(ids[batch]), y[batch]).backward()
                optimiser.step()
        with torch.inference_mode():
            np.add.at(votes, rows[test], network.eval()(ids[test]).log_softmax(1).numpy())
    return names[votes.argmax(1)]
