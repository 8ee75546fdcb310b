"""Training `auto`: windows, examples, a ranker for each task, and a check on a window held back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
from scipy.sparse import csr_array

from graphrec.algorithms.by_attributes import Matcher
from graphrec.algorithms.custom import Scorer
from graphrec.algorithms.custom_recommender import fitted_copy
from graphrec.algorithms.histories import Histories
from graphrec.algorithms.sales import Sales
from graphrec.algorithms.splits import sample_of_consumers
from graphrec.algorithms.tokens import token_matrix
from graphrec.auto.algorithm import Auto
from graphrec.auto.learned import Learned
from graphrec.auto.recommender import LearnedRecommender, Task
from graphrec.auto.scoring.channels import CHANNELS
from graphrec.auto.scoring.extractor import FeatureExtractor
from graphrec.auto.scoring.features import BASE, PRODUCT, Product
from graphrec.auto.scoring.named import Ranker, read_neighbourhoods
from graphrec.auto.training.descent import Examples, fit_ranker
from graphrec.auto.training.examples import Labelled, joined
from graphrec.auto.training.replay import SPARSE_FACTOR, Lesson, Replay
from graphrec.auto.training.windows import is_sparse
from graphrec.engine.memory import release_memory
from graphrec.engine.workers import in_blocks
from graphrec.graph import Graph
from graphrec.graph.numbering import positions_in
from graphrec.options.rules import Rules

FEWEST_LISTS = 100
"""The fewest lists with a hit to train on. With fewer, a ranker would only fit noise."""
AMPLE_LISTS = 300
"""The lists with a hit that recent windows must hold before older windows count for less."""
FEWEST_JUDGED = 20
"""The fewest consumers to validate on. A figure from fewer must not decide against the ranker."""
GROWTH = 2
"""The factor by which the edges must grow before training that lacked data is tried again."""
SIGNIFICANCE = 2
"""The lead in validation, in standard errors, at which a fixed rule replaces the ranker."""
NETWORK_BYTES = 864_000_000
DENSE_NEIGHBOURS = 96
"""Long histories reach enough products with fewer links from each."""
LINKS_AN_EDGE = 64
"""The most links for each edge of the graph, so that few sales of many products cost little."""
FEWEST_NEIGHBOURS, DATED_NEIGHBOURS, UNDATED_NEIGHBOURS = 48, 128, 384
SUMMARISED_LISTS = 24
REPLAYED_PURCHASES = 8_000_000
"""A larger shop's rankers learn from a sample of consumers. Its network has all purchases."""

_BESTSELLERS = PRODUCT + Product.SALES_MID


@dataclass(eq=False)
class Trainer:
    graph: Graph
    algorithm: Auto
    scorers: Sequence[Scorer]
    seed: int
    threads: int
    one_vote: bool = True
    channels: Sequence[str] = CHANNELS

    def learn(self) -> Learned:
        rankers, report = self._train() if self.algorithm.learn else ({}, {})
        release_memory()
        return self.rebuild(rankers, report)

    def _train(self) -> tuple[dict[str, Ranker], dict[str, Any]]:
        by_time = bool(self._sales.period)
        lessons, validation = self._replay(by_time)
        if by_time and _lists(lessons, "new") + _lists(lessons, "any") < FEWEST_LISTS:
            # Few come back, as with anonymous visits, though each visit has its next clicks.
            live = [lesson for lesson in lessons if lesson.task in ("next_new", "next_any")]
            by_time, (lessons, validation) = False, self._replay(by_time=False)
            lessons += live
        tasks: list[Task] = [t for t in get_args(Task) if _lists(lessons, t) >= FEWEST_LISTS]
        jobs = [(task, lessons) for task in tasks]
        older = [lesson for lesson in lessons if lesson.is_older]
        judged = sum(len(block.wanted) for block in validation)
        if "new" in tasks and _lists(older, "new") and judged >= FEWEST_JUDGED:
            jobs.append(("new", older))

        effort = SPARSE_FACTOR if is_sparse(self.graph) else 1

        def train(job: slice) -> Ranker:
            [(task, chosen)] = jobs[job]
            return fit_ranker(_pooled(chosen, task), self._random(0, job.start), effort)

        tables = list(in_blocks(train, len(jobs), 1, self.threads, "Training"))
        rankers: dict[str, Ranker] = dict(zip(tasks, tables, strict=False))
        report: dict[str, Any] = {"edges": self.graph.weights.nnz, "now": self.graph.now}
        if len(jobs) > len(tasks):
            rankers["new"], figures = _checked(rankers["new"], tables[-1], validation)
            last_day = np.datetime64(self.graph.now, "ms").astype("datetime64[D]")
            report["validation"] = figures | {
                "held_out": "newest" if by_time else "random",
                "until": str(last_day) if self.graph.has_times else None,
                "inherited": False,
            }
        return rankers, report

    def inherit(self, older: Learned, older_graph: Graph) -> Learned:
        """Keep an older model's rankers, unless they do not suit this graph or it teaches more."""
        report = dict(older.report)
        # Without times, the same features mean other things.
        same_features = bool(Sales(older_graph).period) == bool(self._sales.period)
        same_features &= (older.one_vote, older.channels) == (self.one_vote, self.channels)
        tasks = set(get_args(Task)) if self._sales.period else {"new", "cart"}
        lacking = tasks - older.rankers.keys() or "validation" not in report
        grown = self.graph.weights.nnz >= GROWTH * report.get("edges", 0)
        if not (older.rankers and same_features) or (lacking and grown):
            return self.learn()
        if "validation" in report:
            report["validation"] = report["validation"] | {"inherited": True}
        return self.rebuild(older.rankers, report)

    def rebuild(self, rankers: Mapping[str, Ranker], report: Mapping[str, Any]) -> Learned:
        """Build the graph's tables for rankers that are already trained."""
        recommender = self._recommender(
            self.graph, rankers, self.threads, read_neighbourhoods(rankers)
        )
        if "validation" in report:
            report = {**report, "signals": _reliance(recommender, self._random(1))}
        return Learned(
            rankers=rankers,
            report=report,
            tables=recommender.extractor.arrays,
            scorers=recommender.scorers,
            channels=self.channels,
            one_vote=self.one_vote,
        )

    def _replay(self, by_time: bool) -> tuple[list[Lesson], list[Labelled]]:
        neighbourhoods = not self._sales.period or is_sparse(self.graph)

        def untrained(past: Graph, threads: int) -> LearnedRecommender:
            return self._recommender(past, {}, threads, neighbourhoods)

        sample = sample_of_consumers(self.graph, REPLAYED_PURCHASES, self._random(4))
        return Replay(Sales(sample), by_time, untrained, self._random).run(self.threads)

    def _recommender(
        self,
        graph: Graph,
        rankers: Mapping[str, Ranker],
        threads: int,
        neighbourhoods: bool = False,
    ) -> LearnedRecommender:
        tokens = self._tokens[positions_in(self.graph.all_products, graph.all_products)]
        neighbours = neighbours_for(self.algorithm, self._sales, self.channels, self.one_vote)
        extractor = FeatureExtractor.build(
            graph,
            tokens,
            neighbours,
            self.seed,
            threads,
            self.one_vote,
            self.channels,
            neighbourhoods,
        )
        scorers = [fitted_copy(scorer, graph) for scorer in self.scorers]
        return LearnedRecommender(
            graph, extractor, rankers, self.algorithm.candidates, Matcher(graph), scorers, threads
        )

    def _random(self, *purpose: int) -> np.random.Generator:
        """A stream for each job, so that no result depends on the order in which threads run."""
        return np.random.default_rng([self.seed, *purpose])

    @cached_property
    def _sales(self) -> Sales:
        return Sales(self.graph)

    @cached_property
    def _tokens(self) -> csr_array:
        return token_matrix(self.graph)


def neighbours_for(algorithm: Auto, sales: Sales, channels: Sequence[str], bounded: bool) -> int:
    """How many edges each product keeps. Version 0.2 had not `bounded` them by the data's shape."""
    most = DATED_NEIGHBOURS if sales.period else UNDATED_NEIGHBOURS
    links = NETWORK_BYTES // (4 + 4 * len(channels))
    affordable = max(links // len(sales.graph.products), FEWEST_NEIGHBOURS)
    if bounded:
        most = DENSE_NEIGHBOURS if sales.period and not is_sparse(sales.graph) else most
        most = min(most, LINKS_AN_EDGE * sales.graph.weights.nnz // len(sales.graph.products))
    return algorithm.neighbours or min(most, affordable)


def _lists(lessons: Sequence[Lesson], task: Task) -> int:
    return sum(len(lesson.examples.weights) for lesson in lessons if lesson.task == task)


def _pooled(lessons: Sequence[Lesson], task: Task) -> Examples:
    """Recent windows count for more, as far as they hold enough lists to learn from."""
    parts = [(lesson.examples, lesson.recency) for lesson in lessons if lesson.task == task]
    floor = AMPLE_LISTS / sum(len(part.weights) * recency for part, recency in parts)
    factors = (np.float32(max(recency, min(floor, 1))) for _, recency in parts)
    return joined(
        [p._replace(weights=p.weights * f) for (p, _), f in zip(parts, factors, strict=True)]
    )


def _checked(
    ranker: Ranker, older: Ranker, validation: Sequence[Labelled]
) -> tuple[Ranker, dict[str, Any]]:
    """The ranker, unless its twin from the `older` windows clearly loses to a fixed rule."""
    rivals = {"fixed weights": Ranker.by(BASE), "bestsellers": Ranker.by(_BESTSELLERS)}
    learned, *fixed = (
        np.concatenate([block.ndcg(each) for block in validation])
        for each in (older, *rivals.values())
    )
    figures = dict(zip(rivals, fixed, strict=True))
    best = max(figures, key=lambda name: figures[name].mean())
    lead = figures[best] - learned
    loses = lead.mean() > SIGNIFICANCE * lead.std() / np.sqrt(len(lead))
    return rivals[best] if loses else ranker, {
        "ranker": best if loses else "learned",
        "consumers": len(learned),
        "ndcg": float((figures[best] if loses else learned).mean()),
        "bestsellers": float(figures["bestsellers"].mean()),
        "fixed_weights": float(figures["fixed weights"].mean()),
    }


def _reliance(recommender: LearnedRecommender, random: np.random.Generator) -> dict[str, float]:
    """Each signal's share in per cent of the top scores of a few consumers, largest first."""
    graph, total = recommender.graph, Counter[str]()
    histories = Histories.of_consumers(
        graph, random.permutation(len(graph.consumers))[:SUMMARISED_LISTS]
    )
    select = recommender.selector(~recommender.extractor.tables.is_fee, Rules())
    lists = select(histories, histories.seen, 2, recommender.workers(1).kernels)
    for row, entries in enumerate(lists.entries()):
        for product, score, _ in entries:
            parts = recommender.score_parts(histories.take(slice(row, row + 1)), product).by_signal
            total.update({name: part / score for name, part in parts.items() if part > 0})
    return {name: round(100 * part / total.total(), 1) for name, part in total.most_common()}
