"""The flagship: round trips that fade with time, sharpened, with a popularity prior."""


from pydantic import Field

from graphrec.algorithms.base import Algorithm, Exponent, Optional, Scorer
from graphrec.algorithms.weighting import fade, faded_degrees, power, to_consumers, to_products
from graphrec.engine.hop import scaled
from graphrec.engine.trip import Trip
from graphrec.graph import Graph


class Diffusion(Algorithm):
    """The most accurate method: a round trip that fades with time, with a popularity prior."""

    name = "diffusion"

    source: Exponent = 0.6
    consumer: Exponent = 0.7
    target: Exponent = 0.2
    prior: float = Field(0.05, ge=0)
    half_life: Optional = None

    def fit(self, graph: Graph) -> Scorer:
        trip = Trip(
            to_consumers(graph, self.consumer, self.source),
            to_products(graph, 0, self.target, fade(graph.ages, self.half_life)),
        )
        mass = trip.out.by_source @ trip.back.by_source.sum(axis=1)
        degrees = faded_degrees(graph, self.half_life)
        return Scorer(
            seed=lambda q: scaled(q.pattern, rows=power(q.pattern @ mass, -1)),
            walk=lambda start, _: trip.scores(start),
            linear=True,
            dense_hops=1,
            trip=trip,
            prior=self.prior * degrees / degrees.sum(),
            popularity=degrees,
        )
