"""Telling postage, fees, discounts, adjustments and add-ons from products.

A name is a fee if it holds a word for one and nothing but words that qualify it. "Next day
delivery" is a fee, and "Postage stamp album" and "Carriage clock" are products. Where such a name
could also be a book's, a band's or a drink's, the way in which it is bought decides.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

_CHARGES = (
    "postage|shipping|delivery|carriage|freight|handling|p p|s h|fees?|charges?|surcharges?"
    "|discounts?|coupons?|rebates?|adjust|adjustments?|rounding|tax|taxes|vat|gst|gratuity|refund"
    "|bad debt|write off|custom amount|custom sale|flat rate|local pickup|promo code|store credit"
    "|(order|package|parcel|checkout) (protection|insurance)|carbon offset"
    "|gift ?(wrap|wrapping|message|note|packaging)|geschenkverpackung|emballage cadeau"
    "|(bottle|can|container) deposit|amazonfee|bankcharges"
    r"|versand(kosten|pauschale)?(pauschale)?|porto|lieferkosten|\w*gebuhr(en)?|\w*zuschlag|rabatt?"
    "|pfand|frais|livraison|remise|envio|portes|descuento|recargo|spedizione|sconto|frete|desconto"
    "|verzendkosten|verzending|korting|frakt|fragt|wysylka|dostawa|kargo|доставка|скидка"
    "|送料|手数料|运费"
)
# Each of these is a charge when it stands alone, and a product in "Post box" or "Care manual".
_CHARGES_ALONE = "post|ship|manual|manual (entry|item|sale|correction)|tips?|commission|duty|duties"
_QUALIFIERS = (
    r"\d+\w{0,2}|and|for|of|to|on|off|the|per|de|di|du|und|standard|std|express|expedited|economy"
    "|priority|next|same|day|days|overnight|saturday|first|second|class|tracked|signed|ground|air"
    "|free|extra|additional|international|intl|domestic|local|home|worldwide|overseas|uk|eu|us|usa"
    "|europe|dhl|ups|usps|fedex|dpd|gls|royal|mail|courier|parcel|packing|packaging|cost|costs|rate"
    "|upgrade|insurance|protection|route|bank|card|credit|payment|transaction|processing|service"
    "|admin|order|small|minimum|return|returns|restocking|late|cod|cash|fuel|sales|import|customs"
    "|manual|price|stock|inventory|balance|staff|employee|member|loyalty|volume|bulk|trade|promo"
    "|promotional|code|amount|line|item|total|misc|other|gbp|usd|eur|port|gastos|costes|spese|ucreti"
    "|percent|add|premium|option"
)
_FEE = (
    rf"(({_QUALIFIERS}) )*({_CHARGES})( ({_QUALIFIERS}|{_CHARGES}))*"
    # Whatever comes before these last words only says which charge it is.
    r"|(\S+ ){1,3}(fees?|surcharges?|postage|(shipping|delivery|service) (charges?|costs?))"
    r"|(discount|coupon|promo) code \S+"
    # Apps that sell shipping insurance put their own name before or after it.
    r"|(\S+ ){0,2}(shipping|delivery|package) (protection|insurance)( (by|from|plan|plus)( \S+)*)?"
    r"|(free (gift|sample)s?|gift with purchase)( \S+)*"
)
# These are fees unless they are bought like products.
_LIKELY = f"{_CHARGES_ALONE}|delivery|carriage|freight|charge|fee|discount|refund|gift ?wrap"
# These are products unless they are bought like fees.
_UNLIKELY = r"the .*|(porto|kargo|rabat|remise|portes)( \d+\w{0,2})*|(vat|charge)( \d+\w{0,2})+"
# In German and French, a "Fee" is a fairy.
_FAIRY = r"(.* )?(die|der|eine|kleine|gute|la|petite|bonne) fees?"
# What follows one of these marks is detail, as in "Shipping (Zone 2)" or "Discount: SPRING".
_DETAIL = (
    r"(?i)^(shipping( protection)?|postage|delivery|discount|coupon|fee|tax|versand"
    r"|gift wrapping)\s*(:|\(| - ).*"
)
_GIVEN_AWAY = r"(?i).*(?:[(\[]| - )(free gift|free sample)[)\]]?$"

_FEWEST_PURCHASES = 5
"""The fewest purchases from which to judge whether a product is ever bought on its own."""


class Purchases(NamedTuple):
    """Parallel arrays."""

    product: NDArray[np.integer]
    """Indices into the ids that are judged."""
    basket: NDArray[np.integer]
    """Numbers from 0, which the purchases of one order share."""
    weight: NDArray[np.float64]


def find_fees(
    ids: "pd.Index[str]", names: "pd.Series[str]", purchases: Callable[[], Purchases]
) -> "pd.Index[str]":
    """The ids that stand for a charge. `names` is in the order of `ids`, and may have gaps."""
    fee, likely, unlikely = judge_names(ids, names)
    if (likely | unlikely).any():
        like_a_product, like_a_fee = _judge_purchases(purchases(), len(ids))
        fee |= (likely & ~like_a_product) | (unlikely & like_a_fee)
    return ids[fee]


def judge_names(ids: "pd.Index[str]", names: "pd.Series[str]") -> tuple[Mask, Mask, Mask]:
    """The products whose names make them a fee for certain, probably, and possibly."""
    id_words, name_words = _words(ids), _words(names.fillna(""))
    label = pc.if_else(pc.equal(name_words, ""), id_words, name_words)
    named = _matches(label, f"{_FEE}|{_CHARGES_ALONE}") & ~_matches(label, _FAIRY)
    certain = _matches(id_words, "(shipping|postage|discount|fee)( (fee|charge|cost)s?)?")
    # "Portrait commission" is a product, but "ACME commission" with the id ACME is a fee.
    payee = pc.binary_join_element_wise(id_words, "commission", " ")
    certain |= np.asarray(pc.equal(name_words, payee))
    likely, unlikely = (named & ~certain & _matches(label, each) for each in (_LIKELY, _UNLIKELY))
    return certain | (named & ~likely & ~unlikely), likely, unlikely


def _judge_purchases(purchases: Purchases, size: int) -> tuple[Mask, Mask]:
    """Which products are bought as only products are, and which as only fees are.

    A fee is charged once, on an order that holds something else.
    """
    product, basket, weight = purchases
    if not len(product):
        return np.zeros(size, bool), np.zeros(size, bool)
    lines = np.bincount(basket)
    once, alone = weight == 1, lines[basket] == 1
    bought, singly, by_itself, beside_others = (
        np.bincount(product, chosen, size) for chosen in (None, once, alone, once & ~alone)
    )
    enough = bought >= _FEWEST_PURCHASES
    # Play counts, ratings and cases of wine are seldom 1.
    like_a_product = (singly < 0.1 * bought) | (enough & (by_itself > 0.75 * bought))
    usual = (beside_others.sum() - beside_others) / np.maximum(len(product) - bought, 1)
    beyond_chance = beside_others - usual * bought > 3 * np.sqrt(bought * usual * (1 - usual))
    on_most_orders = bought > len(lines) / 2
    return like_a_product, enough & (beside_others >= 0.95 * bought) & (
        beyond_chance | on_most_orders
    )


def _words(texts: Any) -> pa.Array:
    """Lower-case words without accents, one space apart."""
    text = pa.array(texts.astype("str").array).cast(pa.string())
    for pattern in (_DETAIL, _GIVEN_AWAY):
        text = pc.replace_substring_regex(text, pattern, r"\1")
    text = pc.replace_substring(pc.utf8_lower(text), "%", " percent ")
    text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKD"), r"\pM", "")
    return pc.utf8_trim(pc.replace_substring_regex(text, r"[^\pL\pN]+", " "), " ")


def _matches(text: pa.Array, pattern: str) -> Mask:
    return np.array(pc.match_substring_regex(text, f"^(?:{pattern})$"), bool)
