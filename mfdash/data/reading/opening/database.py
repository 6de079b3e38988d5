"""The rows of a query, from any database that SQLAlchemy has a driver for. No message holds the password."""

import re
from pathlib import Path

import pandas as pd

from mfdash.data.source import Limits, without_password
from mfdash.errors import InputError

_BATCH_ROWS = 50_000


def query_rows(address: str, query: str | None, limits: Limits) -> pd.DataFrame:
    """Nothing is committed, so a query cannot change the database."""
    import sqlalchemy as sql

    name = without_password(address)
    if address.startswith(("http:", "https:", "ftp:")):
        raise InputError(f"{name} is a web address. Download the file, and name that.")
    if not query:
        raise InputError(f'{name} is a database. Say which rows to read, with query="select ...".')
    try:
        url = sql.make_url(re.sub(r"^postgres(ql)?:", "postgresql+psycopg:", address))
    except (sql.exc.ArgumentError, ValueError):
        raise InputError(f"{name} is no database address. Write it as postgresql://user@host/name.") from None
    is_sqlite = url.get_backend_name() == "sqlite"
    if is_sqlite and not Path(url.database or "").is_file():  # connecting would create it
        raise InputError(f"There is no file {url.database}.")
    try:
        with sql.create_engine(url, poolclass=sql.NullPool).connect() as connection:
            if is_sqlite:
                connection.exec_driver_sql("pragma query_only = on")
            connection.execution_options(stream_results=True, no_parameters=True, postgresql_readonly=True)
            result, batches = connection.exec_driver_sql(query), []
            columns, rows = list(result.keys()), 0
            for batch in result.partitions(_BATCH_ROWS):
                rows += len(batch)
                limits.check(name, rows=rows, cells=rows * len(columns))
                batches.append(pd.DataFrame(batch, columns=columns, dtype=object))
    except ImportError as error:
        raise InputError(f"Reading {name} needs a driver. Install it with: pip install {error.name}") from None
    except (sql.exc.SQLAlchemyError, ValueError, TypeError) as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        # An @ that was not escaped puts the end of the password in the host, which drivers quote.
        for secret in (url.password, url.query.get("password"), (url.host or "").rpartition("@")[0]):
            cause = cause.replace(str(secret), "***") if secret else cause
        raise InputError(f"Could not read {name}: {cause.rstrip('.')}.") from None
    return pd.concat(batches, ignore_index=True) if batches else pd.DataFrame(columns=columns)
