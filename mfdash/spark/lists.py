"""Each user's best new items. The model proposes them, and the cluster strikes out what the user has."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mfdash.models.model import Model
from mfdash.models.shortlists import SHORTLIST
from mfdash.monitor import Monitor
from mfdash.recommend.lists import lists_for
from mfdash.spark.rows import ClusterRows

PROPOSALS_A_ROUND = 20_000_000  # bounds the driver's memory


def shortlists(model: Model, rows: ClusterRows, monitor: Monitor) -> np.ndarray:
    """`rows` are all that users have seen. Each is proposed so many items that SHORTLIST of them must be new."""
    needed = np.minimum(rows.user_counts[:-1] + SHORTLIST, len(rows.items))
    kept = np.full((len(needed), SHORTLIST), -1, np.int32)
    users = np.flatnonzero(model.data.user_counts)
    rounds = np.cumsum(needed[users]) // PROPOSALS_A_ROUND
    for batch in np.split(users, np.flatnonzero(np.diff(rounds)) + 1):
        theirs = rows.table.filter(F.col("user").between(int(batch[0]), int(batch[-1])))
        seen = theirs.groupBy("user").agg(F.collect_list("item").alias("seen"))
        new = F.slice(F.array_except("proposed", F.array_append("seen", -1)), 1, SHORTLIST)
        found = _proposals(model, batch, needed[batch], seen).join(seen, "user").select("user", F.posexplode(new))
        user, place, item = (column.to_numpy() for column in found.toArrow().columns)
        kept[user, place] = item
        monitor.advance((batch[-1] + 1) / len(needed))
    return kept


def _proposals(model: Model, users: np.ndarray, needed: np.ndarray, beside: DataFrame) -> DataFrame:
    """Users who need about as many are ranked together."""
    bands, tables = np.ceil(np.log2(needed)), []
    for band in np.unique(bands):
        own, width = users[bands == band], int(needed[bands == band].max())
        items = lists_for(model.scorer, model.histories(own), width, model.data.item_counts > 0).items
        proposed = pa.ListArray.from_arrays(np.arange(0, items.size + 1, width, dtype=np.int32), items.ravel())
        tables.append(pa.table({"user": own.astype(np.int32), "proposed": proposed}))
    return beside.sparkSession.createDataFrame(pa.concat_tables(tables))
