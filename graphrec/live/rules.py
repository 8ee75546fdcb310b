"""A request's own rules, on top of those that hold for every request."""

from collections.abc import Mapping
from typing import Any

from graphrec.errors import UsageError
from graphrec.graph.ids import clean_id
from graphrec.model import Model
from graphrec.model.lists import Lister
from graphrec.options import option
from graphrec.options.rules import Rules
from graphrec.rules import read_rules

CACHED_RULES = 64

_PLAIN = {str, tuple, list, bool, int}


class Listers:
    """A model's listers by a call's own keywords, which are far quicker to look up than to read."""

    def __init__(self, model: Model, server_rules: Rules) -> None:
        self.model, self._server_rules = model, server_rules
        self._cache: dict[str, Lister] = {}

    def for_request(self, asked: Mapping[str, Any]) -> Lister:
        key = repr(asked) if _PLAIN.issuperset(map(type, asked.values())) else None
        lister = self._cache.get(key) if key else None
        if lister is None or lister.filter.expired:
            lister = self.model.lister(combined(self._server_rules, asked), strict=False)
            if key:
                if len(self._cache) >= CACHED_RULES:
                    self._cache.clear()
                self._cache[key] = lister
        return lister


def combined(server_rules: Rules, asked: Mapping[str, Any]) -> Rules:
    """A request adds its conditions to the server's, so it can never lift one."""
    # Alone, a number of places would be refused for want of a condition.
    own = vars(read_rules({"promote": server_rules.promote, **asked}))
    rules = {name: own[name] for name, value in asked.items() if value is not None}
    for name in ("fallback", "variant_of"):
        fixed = server_rules.given().get(name)
        if fixed is not None and rules.get(name, fixed) != fixed:
            raise UsageError(f"{option(name, fixed)} holds for every request.")
    for name in rules.keys() & {"where", "exclude", "max_per"}:
        rules[name] = getattr(server_rules, name) + rules[name]
    if server_rules.only is not None and "only" in rules:
        allowed = set(map(clean_id, server_rules.only))
        rules["only"] = [product for product in rules["only"] if clean_id(product) in allowed]
    if rules.get("only_owned"):
        rules.setdefault("new_arrivals", 0)
    return Rules.from_keywords(server_rules.given() | rules)
