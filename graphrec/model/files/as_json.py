"""A model less its graph, as JSON values. A publication keeps these, to build the model again."""

import base64
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphrec.algorithms.base import Algorithm
from graphrec.auto.algorithm import Auto
from graphrec.auto.scoring.named import Ranker
from graphrec.engine.workers import thread_count
from graphrec.graph import Graph
from graphrec.model import Model, core_of
from graphrec.model.files import format_2


def to_json(model: Model) -> dict[str, Any] | None:
    """None for a model that holds the user's own code."""
    if (fitted := core_of(model).fitted).holds_code:
        return None
    learned = fitted.learned
    rankers = learned.rankers if learned else {}
    return {
        "recipe": model.recipe,
        "seed": model.recipe.get("seed", 0),
        "rankers": {
            task: base64.b64encode(np.asarray(ranker.table, "<f4").tobytes()).decode()
            for task, ranker in rankers.items()
        },
        "features": {task: list(ranker.features) for task, ranker in rankers.items()},
        "channels": learned and list(learned.channels),
        "report": dict(learned.report) if learned else {},
        "one_vote": learned and learned.one_vote,
    }


def from_json(
    stored: Mapping[str, Any], algorithm: Algorithm, graph: Graph, threads: int | None
) -> Model:
    """It keeps the rankers, so nothing is trained."""
    if not isinstance(algorithm, Auto):
        return Model(graph, algorithm, recipe=stored.get("recipe"), threads=threads)
    from graphrec.auto.training.trainer import Trainer

    rankers = {}
    for task, text in stored["rankers"].items():
        table = np.frombuffer(base64.b64decode(text), "<f4")
        if "features" in stored:
            rankers[task] = Ranker.checked(stored["features"][task], table)
        else:
            rankers[task] = format_2.ranker(table, dated=bool(graph.period))
    built = stored.get("one_vote", False), tuple(stored.get("channels", format_2.CHANNELS))
    trainer = Trainer(graph, algorithm, (), stored["seed"], thread_count(threads), *built)
    report = dict(stored["report"])
    if "validation" in report and report.get("edges", graph.weights.nnz) != graph.weights.nnz:
        report["validation"] = report["validation"] | {"inherited": True}
    learned = replace(trainer.rebuild(rankers, {}), report=report)
    implied = {"algorithm": algorithm.name, "seed": stored["seed"], **algorithm.parameters()}
    recipe = stored.get("recipe") or implied
    return Model(graph, algorithm, recipe=recipe, learned=learned, threads=threads)
