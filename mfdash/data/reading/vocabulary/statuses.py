"""States of an order. A refund in part leaves it standing, since the file does not say which line was refunded."""

import re

import pandas as pd

from mfdash.data.reading.vocabulary.spelling import any_of, words

_VOID = re.compile(
    r"(?!.*\b(partial(ly)?|not|no|teilweise|partiellement|parcialmente)\b)(.* )?"
    + any_of(
        "cancell?ed cancel cancellation refund(ed)? returned void(ed)? failed declined rejected expired fraud draft "
        "trash(ed)? abandoned unavailable charge_back storniert erstattet annulee? remboursee? cancelad[oa] "
        "reembolsad[oa] devuelto devolvido annullato rimborsato geannuleerd terugbetaald anulowan[eoy] makulerad "
        "aterbetald iptal iade peru(u?te)?ttu palautettu hyvitetty annull?ere?t "
        "отмен\\w+ возврат 已取消 已退款 キャンセル(済み)? 返品"
    )
    + "( .*)?"
)
_STANDING = re.compile(
    "(.* )?"
    + any_of(
        "paid unpaid pending authori[sz]ed completed? processing hold holded shipped delivered invoiced approved "
        "fulfilled unfulfilled confirmed closed received dispatched partial(ly)? success(ful)? new created "
        "not_(refunded|returned|cancell?ed)"
    )
    + "( .*)?"
)


def is_void(status: str) -> bool:
    return bool(_VOID.fullmatch(words(status)))


def are_statuses(sample: pd.Series) -> bool:
    shares = sample[sample != ""].value_counts(normalize=True)[:30]
    return shares[[is_void(word) or bool(_STANDING.fullmatch(words(word))) for word in shares.index]].sum() > 0.6


def void_share(sample: pd.Series) -> float:
    """The share of rows that did not stand. Among many different words, "returned" is part of a name or a remark."""
    counts = sample.value_counts()
    return counts[[is_void(word) for word in counts.index]].sum() / len(sample) if 0 < len(counts) <= 30 else 0.0
