"""Checking `auto`: its pruned product network, and the activations that spread through it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphrec.algorithms.histories import Histories, History
from graphrec.algorithms.sales import Sales
from graphrec.algorithms.tokens import token_matrix
from graphrec.auto.algorithm import Auto
from graphrec.auto.scoring import channels, network, spreading
from graphrec.auto.scoring import product_features as products
from graphrec.auto.scoring.channels import Channel
from graphrec.auto.scoring.extractor import FeatureExtractor
from graphrec.auto.scoring.features import Activation, Seeds
from graphrec.auto.scoring.listing import activate
from graphrec.auto.scoring.seeding import SEEDINGS, Seeding
from graphrec.auto.training.trainer import Trainer, neighbours_for
from graphrec.engine.workers import thread_count
from graphrec.graph import Graph
from graphrec.graph.events import Kind
from graphrec.model import Model, core_of
from graphrec.verification.channels import Links, Setting, attribute_links
from graphrec.verification.report import TOLERANCE, Check, largest_difference

Table: TypeAlias = NDArray[np.float64]
"""Sold products by channels, or by activations."""
WalkChannels: TypeAlias = Callable[[str, Setting], dict[str, Links]]
"""A product's links in each of the setting's channels, by the channel's name."""


def check_auto(
    model: Model, walk: WalkChannels, consumers: Sequence[int], random: np.random.Generator
) -> Check:
    """Check each consumer's activations, and the network's edges from one of their products."""
    graph, checker = model.graph, _Checker(model, walk)
    sources = [int(random.choice(graph.weights[[consumer]].indices)) for consumer in consumers]
    differences = [*map(checker.edges, set(sources)), *map(checker.activations, consumers)]
    # The network is summed in single precision, which loses a little with each term.
    terms = np.bincount(graph.event_product)[sources].max()
    tolerance = TOLERANCE + float(terms * np.finfo(np.float32).eps)
    return Check.of(model.algorithm, len(consumers), max(differences), tolerance)


def untrained(graph: Graph, algorithm: Auto) -> Model:
    """What is checked does not depend on the ranker."""
    trainer = Trainer(graph, algorithm, (), 0, thread_count(None))
    return Model(graph, algorithm, learned=trainer.rebuild({}, {}))


class _Checker:
    def __init__(self, model: Model, walk: WalkChannels) -> None:
        learned = core_of(model).fitted.learned
        assert learned
        assert isinstance(model.algorithm, Auto)
        self.graph, self.walk = model.graph, walk
        self.setting = Setting.of(self.graph, learned.one_vote, learned.channels)
        self.tokens = token_matrix(self.graph)
        self.tables = FeatureExtractor.of(self.graph, self.tokens, learned.tables).tables
        sales = Sales(self.graph)
        self.keep = neighbours_for(model.algorithm, sales, learned.channels, learned.one_vote)
        self.trips = network.second_trips(learned.channels, self.keep, self.graph)
        self.recent = sales.recent(channels.TOKEN_HALF_LIFE)
        self.relevance = products.relevance(sales).astype(float)

    def edges(self, source: int) -> float:
        """How far a product's edges are from the walks' best, in their weights and their choice."""
        graph, (targets, weights) = self.graph, self._row(source)
        links = self.walk(graph.products[source], self.setting)
        links[Channel.ATTRIBUTES.name] = attribute_links(graph, self.tokens, source, self.recent)
        walked = np.zeros((len(graph.products), len(Channel)))
        for name, found in links.items():
            indices = graph.products.get_indexer(list(found))  # type: ignore[arg-type]
            if (indices < 0).any():
                return 1
            walked[indices, Channel[name]] = list(found.values())
        walked **= [channel.spec.power for channel in Channel]
        is_direct = weights[:, [not channel.spec.twice for channel in Channel]].any(axis=1)
        direct, offers, room = targets[is_direct], np.zeros(len(walked)), 0
        pruning = _pruning(self._votes(walked), direct, self.keep)
        for channel, fewest in self.trips.items():
            arriving = self._second_trip(source, Channel[channel.spec.twice])
            if not fewest:
                walked[direct, channel] = arriving[direct]
            elif len(direct) < fewest:
                walked[:, channel], room = arriving, fewest - len(direct)
                offers = arriving * self.relevance[:, channel]
                offers[[source, *direct]] = 0
        filling = _pruning(offers, targets[~is_direct], room)
        return max(pruning, filling, largest_difference(weights, walked[targets]))

    def activations(self, consumer: int) -> float:
        """How far the kernels' activations are from a plain walk through the network."""
        tables, histories = self.tables, Histories.of_consumers(self.graph, np.array([consumer]))
        scratch = spreading.Scratch.of(tables)
        seeding = SEEDINGS[False]
        activate(tables, seeding, histories.timeline, histories.carts, scratch)
        computed = scratch.activations[scratch.slots[: len(self.graph.products)]]

        walked = np.zeros((len(self.graph.products), len(Activation)))
        for product, seed in self._seeds(consumer, seeding).items():
            if product < len(self.graph.products):
                targets, weights = self._row(product)
                weights = weights[:, [each.spec.channel for each in Activation]]
                discounts = tables.source_factors[product] @ tables.source_discounts
                walked[targets] += seed * discounts * weights
            else:
                self._through_tokens(product, seed, walked)
        return largest_difference(computed, walked)

    def _row(self, source: int) -> tuple[NDArray[Any], NDArray[np.float32]]:
        spans, targets, weights = self.tables.network
        edges = slice(*spans[source])
        return targets[edges].astype(np.intp), weights[edges]

    def _votes(self, walked: Table) -> Table:
        shares = walked * self.relevance
        return np.asarray((shares / np.maximum(shares.sum(axis=0), np.finfo(float).tiny)).sum(1))

    def _second_trip(self, source: int, channel: Channel) -> Table:
        """Two of a channel's edges in the pruned network, through the strongest first ones."""
        middles, weights = self._row(source)
        # In the network's precision, since the last digit can decide which are the strongest.
        sent = weights[:, channel] * (1 / self.graph.product_degrees[middles]).astype(np.float32)
        arriving = np.zeros(len(self.graph.products))
        for at in np.lexsort((middles, -sent))[: network.SECOND_STEPS]:
            targets, onward = self._row(middles[at])
            arriving[targets] += float(sent[at]) * onward[:, channel]
        return arriving

    def _seeds(self, consumer: int, seeding: Seeding) -> dict[int, Table]:
        """What each of the latest products starts each activation with."""
        setting, history = self.setting, History.of(self.graph, consumer)
        events = list(zip(*(column[::-1].tolist() for column in history[:4]), strict=True))
        seeds: dict[int, Table] = defaultdict(lambda: np.zeros(len(Activation)))
        moments: dict[int, tuple[int, int]] = {}
        counted, idle = set(), setting.age(events[0][1])
        for product, time, weight, kind in events:
            steps, later = moments.setdefault(max(time, setting.oldest), (len(moments), len(seeds)))
            fades = {
                Seeds.ALL: 1,
                Seeds.LATELY: setting.fade(setting.age(time) - idle, spreading.LATELY),
                Seeds.LATEST: setting.fade(later, spreading.LAST_PRODUCTS) if setting.period else 1,
                Seeds.STEPS: spreading.SEED_DECAY**steps * (steps < spreading.MOST_STEPS),
                Seeds.LAST_STEP: steps == 0,
                Seeds.STEP_BEFORE: steps == 1,
            }
            if kind == Kind.PURCHASE:
                seed = [fades[way] for way in Seeds] @ seeding.bought * setting.liking(weight)
            else:
                seed = [fades[way] for way in Seeds] @ seeding.viewed
            # Only the latest purchase of a product counts, and the latest look at it.
            seeds[product] += seed * ((product, kind == Kind.PURCHASE) not in counted)
            counted.add((product, kind == Kind.PURCHASE))
        latest = list(seeds.items())[: spreading.MOST_SEEDS]
        return {product: seed for product, seed in latest if not self.tables.is_fee[product]}

    def _through_tokens(self, product: int, seed: Table, walked: Table) -> None:
        """A product that has never sold has no edges, and spreads through its tokens."""
        tokens, (starts, holders, values) = self.tokens[[product]], self.tables.postings
        for token, value in zip(tokens.indices, tokens.data, strict=True):
            entries = slice(starts[token], starts[token + 1])
            for activation in (Activation.ATTRIBUTES, Activation.RECENT_ATTRIBUTES):
                walked[holders[entries], activation] += (
                    seed[activation] * (value * values[entries]) ** 2
                )


def _pruning(votes: Table, kept: NDArray[Any], keep: int) -> float:
    """By how much a dropped link beats a kept one. A near tie may rightly go either way."""
    if len(set(kept)) != min(keep, np.count_nonzero(votes)) or len(set(kept)) < len(kept):
        return 1
    best_dropped = np.delete(votes, kept).max(initial=0)
    return float(max(1 - votes[kept].min() / best_dropped, 0)) if best_dropped else 0
