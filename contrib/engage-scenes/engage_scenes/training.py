"""Fitting the classifier, and its mean average precision on source videos it has not seen."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from attrs import evolve
from sklearn.metrics import average_precision_score
from torch.nn import functional as F

from engage_scenes.backbones import Array
from engage_scenes.card import Card
from engage_scenes.model import WIDTH, Branch, Model

BATCH, RATE, DECAY = 32, 1e-3, 0.05
LEAST_STEPS, EPOCHS = 100, 20
MOST_FOLDS = 4
MUTED_SHARE = 0.2  # of the times for each extractor, so that a fused model can do without one

Videos = Sequence[Mapping[str, Array]]


def fit(card: Card, videos: Videos, labels: Array, seed: int) -> Model:
    """`labels` are places in the card's. Every class is drawn equally often."""
    torch.manual_seed(seed)
    model = Model(card)
    inputs, truth = model.inputs(videos), torch.from_numpy(labels)
    for branch, features in zip(model.branches, inputs, strict=True):
        assert isinstance(branch, Branch)
        branch.fit_scale(features)
    chances, steps = 1 / truth.bincount()[truth], max(LEAST_STEPS, EPOCHS * len(videos) // BATCH)
    # A layer's output moves with its count of inputs, so wide ones take smaller steps.
    groups = [
        {"params": [each], "lr": RATE * min(1, WIDTH / each[0].numel())}
        for each in model.parameters()
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        drawn = torch.multinomial(chances, BATCH, replacement=True)
        muted = torch.rand(len(inputs), BATCH, 1, 1) < MUTED_SHARE
        muted &= ~muted.all(0)
        batch = [
            each[drawn].masked_fill(m, torch.nan) for each, m in zip(inputs, muted, strict=True)
        ]
        optimizer.zero_grad()
        torch.autograd.backward(F.cross_entropy(model(batch), truth[drawn], label_smoothing=0.05))
        optimizer.step()
        schedule.step()
    return model.eval()


def folds(labels: Array, sources: Array, seed: int) -> Array:
    """A fold for each video. A source stays together, and each class's sources are dealt out."""
    rng, fold_of = np.random.default_rng(seed), dict[str, int]()
    by_class = [np.unique(sources[labels == label]) for label in np.unique(labels)]
    count = min(MOST_FOLDS, *map(len, by_class))
    for own in by_class:
        for source in rng.permutation(own):
            if source not in fold_of:
                taken = np.bincount([fold_of[s] for s in own if s in fold_of], minlength=count)
                fold_of[source] = int(taken.argmin())
    return np.array([fold_of[source] for source in sources])


def mean_average_precision(labels: Array, chances: Array) -> float:
    columns = enumerate(chances.T)
    return float(np.mean([average_precision_score(labels == n, each) for n, each in columns]))


def cross_validated(card: Card, videos: Videos, labels: Array, fold: Array, seed: int) -> Array:
    """Each video's chances, from a model that was trained on the other folds."""
    chances = np.zeros((len(videos), len(card.labels)))
    for number in np.unique(fold):
        taught, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        model = fit(card, [videos[n] for n in taught.tolist()], labels[taught], seed)
        chances[held] = model.chances([videos[n] for n in held.tolist()])
    return chances


def ablations(card: Card) -> Iterator[tuple[Card, bool]]:
    """The card with one thing changed at a time, and whether it sees only the opening."""
    if len(card.features) > 1:
        yield from ((evolve(card, features=(each,)), False) for each in card.features)
    for pooling in "netvlad", "lstm":
        if pooling != card.pooling:
            yield evolve(card, pooling=pooling), False
    yield card, True
