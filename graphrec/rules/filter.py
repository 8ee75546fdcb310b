"""`Rules` as arrays over a graph's products."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphrec.errors import UsageError, listed, quoted
from graphrec.graph import Graph
from graphrec.graph.id_index import id_index
from graphrec.graph.ids import clean_id
from graphrec.graph.timeline import ProductSets, spans_of
from graphrec.options import option
from graphrec.options.rules import Rules
from graphrec.rules import conditions, hints
from graphrec.rules.attributes import ID, Attribute, attribute, attribute_names
from graphrec.rules.campaigns import Campaign, Effects
from graphrec.rules.conditions import Condition
from graphrec.rules.in_view import InView, meeting_in_view, references
from graphrec.rules.matching import meeting
from graphrec.rules.promotions import kept_places

log = logging.getLogger("graphrec")

_QUOTA = re.compile(r"(.+)=\s*([0-9]{1,9})\s*")
_FILE_NAME = re.compile(r"\.(txt|csv|tsv|xlsx|json|parquet)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Quota:
    groups: NDArray[np.int32]
    """Each product's group, or -1 for a product that the quota does not limit."""
    limit: int

    @cached_property
    def members(self) -> ProductSets:
        """Each group's products."""
        limited = np.flatnonzero(self.groups >= 0)
        products = limited[np.argsort(self.groups[limited], kind="stable")].astype(np.int32)
        spans = spans_of(np.bincount(self.groups[limited]))
        return ProductSets(spans, products, np.ones(len(products)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Filter:
    """What `rules` mean for one graph. Every array is in the order of `graph.all_products`."""

    rules: Rules
    allowed: NDArray[np.bool_]
    """The products that pass `where`, `only` and `exclude`, are for sale, and are not fees."""
    excluded: NDArray[np.bool_]
    """Fees and excluded products, which are never a reason either."""
    quotas: list[Quota]
    variants: NDArray[np.int32] | None
    """Each product's group under `variant_of`, or -1. It is also the last of the `quotas`."""
    promotions: list[tuple[NDArray[np.bool_], int]]
    """The allowed products that meet each promotion, and its places. Ended ones are left out."""
    campaigns: Effects | None
    """What the running campaigns do. `allowed` and `promotions` include their part."""
    conditions: tuple[Condition, ...]
    """`where`, parsed, with attributes spelled as the catalogue spells them."""
    fault: str | None
    """Why a rule matches nothing, if the filter was not built strictly."""
    note: str | None
    """The `fault`, or else a sentence that says that a promotion has ended."""
    day: date | None
    """What `today` meant, if a condition uses it."""

    @classmethod
    def of(
        cls,
        graph: Graph,
        rules: Rules,
        strict: bool = True,
        campaigns: Sequence[Campaign] = (),
        in_view: InView | None = None,
    ) -> Self:
        """Work out the rules. One that no product meets is an error if `strict`, or else a note.

        A promotion that no product meets is never an error, since promotions end in normal use.
        Without `in_view`, braces in a condition are plain text.
        """
        day, matcher = conditions.today(), _Matcher(graph, strict, in_view)
        excluded = matcher.named("exclude", rules.exclude)
        excluded[id_index(graph.all_products).find(graph.fees.tolist())] = True
        where = [matcher.parse("where", text) for text in rules.where]

        masks = {option("where", each.text): matcher.meeting("where", each) for each in where}
        if rules.only is not None:
            masks[option("only")] = matcher.named("only", rules.only)
        allowed = np.logical_and.reduce([~excluded, graph.is_for_sale, *masks.values()])
        if rules.only != ():
            matcher.require_any(allowed, masks)

        effects = Effects(graph, campaigns, allowed, in_view or {}) if campaigns else None
        allowed = effects.allowed if effects else allowed
        promoted = [
            (matcher.promoted(text, allowed), places) for text, places in kept_places(rules).items()
        ]
        promoted += [each[:2] for each in effects.promotions] if effects else []
        matcher.check_unsold(rules, allowed)

        quotas = [quota for text in rules.max_per for quota in _quotas(graph, text)]
        variants = None if rules.variant_of is None else _variants(graph, rules.variant_of)
        if strict and matcher.faults:
            raise UsageError(matcher.faults[0])
        for warning in matcher.warnings + matcher.ended if strict else ():
            log.warning("%s", warning)
        parsed = [*matcher.parsed, *(Condition.parse(t) for c in campaigns for t in c.conditions)]
        values = (value for each in parsed for value in each.values)
        return cls(
            rules=rules,
            allowed=allowed,
            excluded=excluded,
            quotas=quotas if variants is None else [*quotas, Quota(variants, 1)],
            variants=variants,
            promotions=[(mask, places) for mask, places in promoted if places and mask.any()],
            campaigns=effects,
            conditions=tuple(where),
            fault=next(iter(matcher.faults), None),
            note=next(iter(matcher.faults + matcher.ended), None),
            day=day if any(map(conditions.follows_the_calendar, values)) else None,
        )

    def excluding(self, products: Sequence[int]) -> "Filter":
        allowed, excluded = self.allowed.copy(), self.excluded.copy()
        for product in products:
            allowed[product], excluded[product] = False, True
        # `replace` would cost a tenth of a list, and lose what is cached.
        other = object.__new__(Filter)
        vars(other).update(vars(self), allowed=allowed, excluded=excluded)
        return other

    @cached_property
    def families(self) -> NDArray[np.intp]:
        """For each product, the first of its variants, or else itself."""
        indices = np.arange(len(self.allowed))
        if self.variants is None:
            return indices
        _, first, group = np.unique(self.variants, return_index=True, return_inverse=True)
        return np.where(self.variants >= 0, first[group], indices)

    @property
    def promoted(self) -> NDArray[np.bool_] | None:
        """The products of every promotion that runs."""
        return np.logical_or.reduce([m for m, _ in self.promotions]) if self.promotions else None

    @cached_property
    def names_products(self) -> bool:
        """Whether a condition such as `product in {links}` asks for products by their ids."""
        asked = (each for each in self.conditions if each.operator == "=" and not each.negated)
        return any(each.attribute.lower() == ID for each in asked)

    @property
    def expired(self) -> bool:
        """Whether `today` has moved on since the filter was built."""
        return self.day is not None and self.day != conditions.today()


@dataclass
class _Matcher:
    """Turns rules into masks, and collects what is wrong with those that match nothing."""

    graph: Graph
    strict: bool
    in_view: InView | None
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ended: list[str] = field(default_factory=list)
    """A sentence for each promotion that no allowed product meets."""
    parsed: list[Condition] = field(default_factory=list)

    @property
    def has_catalogue(self) -> bool:
        """Names alone may have come with the events."""
        return bool(self.graph.editions or set(attribute_names(self.graph)) - {"name"})

    def parse(self, rule: str, text: str) -> Condition:
        with _blaming(rule, text):
            self.parsed.append(Condition.parse(text, attribute_names(self.graph)))
        return self.parsed[-1]

    def promoted(self, text: str, allowed: NDArray[np.bool_]) -> NDArray[np.bool_]:
        own, names = _Matcher(self.graph, self.strict, self.in_view), attribute_names(self.graph)
        condition, typed = self.parse("promote", text), option("promote", text)
        # In JSON and Neo4j, an attribute disappears with the last product that has it.
        if condition.attribute in (*names, ID) or not self.has_catalogue:
            found = allowed & own.meeting("promote", condition)
        else:
            found = np.zeros_like(allowed)
            own.faults.append(
                f'no product meets {typed}, as none has the attribute "{condition.attribute}". '
                f"They have: {', '.join(names)}."
            )
        if found.any():
            self.warnings += own.faults + own.warnings
        else:
            why = next(iter(own.faults), f"no product that the rules allow meets {typed}.")
            self.ended.append(f"{why} The promotion's place goes back to the list.")
        return found

    def meeting(self, rule: str, condition: Condition) -> NDArray[np.bool_]:
        with _blaming(rule, condition.text) as typed:
            if self.in_view is not None and references(condition.values):
                if not (found := meeting_in_view(self.graph, condition, self.in_view)).any():
                    self.faults.append(f"no product meets {typed} for the product in view.")
                return found
            values = attribute(self.graph, condition.attribute)
            if values.type not in ("text", "list"):
                hints.refuse_two_conditions(condition.values[0])
            found = meeting(condition, values)
            absent = hints.absent_values(condition, values)[: hints.SHOWN]
            for value in absent:
                hints.refuse_other_syntax(value, condition, values)
        if not found.any():
            self.faults.append(
                f"no product meets {typed}. {hints.describe_values(condition, values)}"
            )
        else:
            for value in absent:
                self._report_absent(typed, value, condition, values)
        return found

    def _report_absent(
        self, typed: str, value: str, condition: Condition, values: Attribute
    ) -> None:
        # `status!=discontinued` is right even on a day when nothing is, but a misspelling never is.
        sentence = f"{typed} names {quoted(value)}, which no product has."
        if condition.operator == "~":
            self.warnings.append(sentence)
            return
        near = hints.nearest(value, values.values)
        reports = self.faults if hints.is_misspelling(value, near[0]) else self.warnings
        reports.append(f"{sentence} The nearest values are {listed(near)}.")

    def named(self, rule: str, ids: tuple[str, ...]) -> NDArray[np.bool_]:
        """A mask of the products with these ids. Unknown ids among known ones only warn."""
        found = np.zeros(len(self.graph.all_products), bool)
        cleaned = [clean_id(each) for each in ids]
        indices = id_index(self.graph.all_products).find(cleaned)
        found[indices[indices >= 0]] = True
        if not (unknown := [cleaned[at] for at in np.flatnonzero(indices < 0)]):
            return found
        joined = self._joined_ids(rule, unknown, alone=len(ids) == 1)
        found[joined] = True
        if not found.any():
            # Finding the nearest ids is slow, and a request may well exclude an unknown one.
            if self.strict or rule == "only":
                self._report_unknown(rule, unknown[0])
        elif not joined.size:
            self.warnings.append(
                f"{option(rule)} has ids that are not known products ({len(unknown):,} of "
                f"{len(ids):,}), such as {quoted(unknown[0])}."
            )
        return found

    def _report_unknown(self, rule: str, first: str) -> None:
        sentence = f"{option(rule)} names no known product. It begins {quoted(first)}"
        if _FILE_NAME.search(first):
            self.faults.append(f"{sentence}. In Python, a file is a pathlib.Path.")
            return
        near = hints.nearest(first, pa.array(self.graph.all_products))
        mistaken = rule == "only" or conditions.fold(near[0]) == conditions.fold(first)
        reports = self.faults if mistaken else self.warnings
        reports.append(f"{sentence}, and the nearest ids are {listed(near)}.")

    def _joined_ids(self, rule: str, unknown: list[str], *, alone: bool) -> NDArray[np.intp]:
        """The products in a single entry such as `wine,pot`. Among other entries it is refused."""
        joined = [entry for entry in unknown if re.search(r"[,;|\s]", entry)]
        spaces = joined and not self.graph.all_products.str.contains(" ", regex=False).any()
        entries = [re.split(r"[,;|\s]" if spaces else r"[,;|\t\n]", entry) for entry in joined]
        parts = [clean_id(part.strip(" '\"[]")) for entry in entries for part in entry]
        indices = id_index(self.graph.all_products).find(parts)
        if not alone and (indices >= 0).any():
            owners = [entry for entry, parts in zip(joined, entries, strict=True) for _ in parts]
            entry = owners[(indices >= 0).argmax()]
            raise UsageError(
                f"{option(rule)} holds {quoted(entry)}, which is more than an id. "
                "Give each id on its own, or a table with a header."
            )
        return indices[indices >= 0]

    def require_any(self, passing: NDArray[np.bool_], masks: dict[str, NDArray[np.bool_]]) -> None:
        if passing.any() or self.faults:
            return
        counts = ", ".join(f"{name} ({mask.sum():,})" for name, mask in masks.items())
        if masks and not np.logical_and.reduce(list(masks.values())).any():
            self.faults.append(f"no product meets all of these rules at once: {counts}.")
        else:
            which = f" that meets {counts}" if masks else ""
            self.faults.append(
                f"every product{which} is excluded, is not for sale, or is a fee such as postage."
            )

    def check_unsold(self, rules: Rules, allowed: NDArray[np.bool_]) -> None:
        sold, unsold = allowed[: len(self.graph.products)], allowed[len(self.graph.products) :]
        if rules.new_arrivals and rules.only is None:
            unsold = unsold & self.graph.described[len(sold) :]
        if rules.new_arrivals and not unsold.any():
            sentence = f"{option('new_arrivals', rules.new_arrivals)} finds no never-sold product"
            if len(unsold) or self.has_catalogue:
                self.warnings.append(f"{sentence} that the rules allow.")
            else:
                self.faults.append(f"{sentence}. Add a catalogue with {option('products')}.")
        asked = rules.new_arrivals or rules.promote or rules.only is not None
        if unsold.any() and not (sold.any() or asked):
            self.warnings.append(
                f"only products that have never sold meet the rules. {option('new_arrivals')} "
                "lists them."
            )


@contextmanager
def _blaming(rule: str, text: str) -> Iterator[str]:
    """Put the rule, as it was typed, before the message of any error about it."""
    typed = option(rule, text[:200])
    try:
        yield typed
    except UsageError as error:
        raise UsageError(f"{typed} {error}") from None


def _quotas(graph: Graph, text: str) -> list[Quota]:
    with _blaming("max_per", text):
        match = _QUOTA.fullmatch(text)
        if not match or int(match[2]) < 1:
            raise UsageError("is not like category=2, with 1 or more.")
        return [Quota(groups, int(match[2])) for groups in attribute(graph, match[1]).groupings]


def _variants(graph: Graph, name: str) -> NDArray[np.int32]:
    with _blaming("variant_of", name):
        parents = attribute(graph, name)
        if len(parents.groupings) > 1:
            raise UsageError("needs one value for each product, and some have several.")
    groups = parents.groupings[0].copy()
    # Variants often name their parent by its id, and the parent itself names none.
    indices = id_index(graph.all_products).find(map(clean_id, parents.values.to_pylist()))
    named = np.flatnonzero((indices >= 0) & (groups[indices] < 0))
    groups[indices[named]] = named
    return groups
