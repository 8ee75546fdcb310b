"""Columns that say whether an order was cancelled, never paid for, or refunded."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from graphrec.reading.meaning.orders import Orders
from graphrec.reading.table import Column, Mask
from graphrec.reading.vocabulary import plain

_ORDER_STATUS = (
    "(order|financial|displayfinancial|payment|fulfill?ment|invoice|transaction|bestell|zahlungs"
    "|auftrags|cancel)(status|state)(name|label)?|current(status|state)|poststatus"
    "|(statut|etat|estado|stato|status)(de|dela|del|dell|do)?(commande|pedido|ordine|paiement|pago)"
)
# `state` is often an address, but no place is called "cancelled".
_LINE_STATUS = (
    "(line|lineitems?|orderitem|item|return|refund)?(status|state)|statut|etat|estado|stato|durum"
    "|статус"
)
_CANCELLED_AT = "(order)?(cancell?ed|cancell?ation|cancel|voided)(at|on|date)"
_CANCELLED_FLAG = "(is|order)?(cancell?ed|voided|void)"
_REFUNDED_AT = "(refunded|returned)(at|on)"
_REFUNDED_FLAG = "(is|order)?(refunded|returned)"
_COLUMNS = "|".join(
    [_ORDER_STATUS, _LINE_STATUS, _CANCELLED_AT, _CANCELLED_FLAG, _REFUNDED_AT, _REFUNDED_FLAG]
)

_PREFIX = "(wc|order|payment|fully|checkout|auto|zahlung|paiement|pago|pagamento|commande)?"
_CANCELLED = (
    f"{_PREFIX}(cancell?ed(by.*)?|void(ed)?|storniert|abgebrochen|annulee?|cancelad[oa]|anulad[oa]"
    "|annullato|geannuleerd|anulowane|iptal(edildi)?|отменен)"
)
_UNPAID = (
    f"{_PREFIX}(failed(payment)?|failure|declined|denied|rejected|error|draft|abandoned|trash"
    "|(suspected)?fraud(ulent)?|fehlgeschlagen|abgelehnt|entwurf|echouee?|refusee?|brouillon"
    "|erreurdepaiement|fallido|rechazado|borrador|fallito|rifiutato|falhou|recusado|mislukt)"
)
_REFUNDED = (
    f"{_PREFIX}(refund(ed)?|return(ed)?|charge(d)?back|(ruck)?erstattet|retourniert|retoure"
    "|remboursee?|retournee?|reembolsad[oa]|devuelto|devolvido|rimborsato|terugbetaald"
    "|iade(edildi)?|возврат)"
)
_YES = r"true|t|yes|y|x|1(\.0)?|ja|wahr|cancell?ed|voided|refunded|returned"
_A_DATE = r".*[1-9].*"


class Marks(NamedTuple):
    """The rows that the status columns take out of the purchases."""

    cancelled_orders: Mask
    cancelled_lines: Mask
    unpaid: Mask
    refunded: Mask


def status_columns(header: Sequence[str]) -> list[int]:
    return [at for at, name in enumerate(header) if re.fullmatch(_COLUMNS, plain(name))]


def read_statuses(columns: Iterable[Column], orders: Orders) -> Marks:
    """Mark the rows. Exports often give an order's status on its first line alone."""
    marks = Marks(*np.zeros((4, len(orders.known)), bool))
    cancelled_orders, cancelled_lines, unpaid, refunded = marks
    for column in columns:
        name = plain(column.name)
        if re.fullmatch(f"{_CANCELLED_AT}|{_CANCELLED_FLAG}", name):
            rows = column.matches(_A_DATE if re.fullmatch(_CANCELLED_AT, name) else _YES)
            cancelled_orders |= orders.spread(rows[column.codes])
        elif re.fullmatch(f"{_REFUNDED_AT}|{_REFUNDED_FLAG}", name):
            rows = column.matches(_A_DATE if re.fullmatch(_REFUNDED_AT, name) else _YES)
            refunded |= rows[column.codes]
        else:
            words = [plain(word) for word in column.text.to_pylist()]
            if re.fullmatch(_ORDER_STATUS, name):
                cancelled_orders |= orders.spread(_saying(_CANCELLED, words)[column.codes])
            else:
                cancelled_lines |= _with_blank_lines(_saying(_CANCELLED, words), column, orders)
            # An expired payment was never made, but an expired subscription was paid for.
            failed = _UNPAID + "|expired" * bool(re.search("financial|payment", name))
            unpaid |= _with_blank_lines(_saying(failed, words), column, orders)
            refunds = _saying(_REFUNDED, words)
            if name.startswith(("return", "refund")):  # Blank on the lines that were kept.
                refunded |= refunds[column.codes]
            else:
                refunded |= _with_blank_lines(refunds, column, orders)
    return marks


def _saying(pattern: str, words: Sequence[str]) -> Mask:
    return np.fromiter(map(bool, map(re.compile(pattern).fullmatch, words)), bool, len(words))


def _with_blank_lines(values: Mask, column: Column, orders: Orders) -> Mask:
    """The rows with these values, and the rest of each order in which no line says otherwise."""
    marked = values[column.codes]
    if not marked.any():
        return marked
    contradicted = orders.any(~marked & ~column.blank[column.codes])
    return marked | (orders.any(marked) & ~contradicted)
