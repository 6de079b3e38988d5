"""`read` on a real PostgreSQL."""

import pytest
import sqlalchemy

import mfdash
from mfdash import storage
from mfdash.data.read import read_with_report
from tests.live import PASSWORD

LINES = """
    select md5((n % 9)::text)::uuid as customer_id, n % 7 as sku, (1 + n % 3)::numeric(12, 4) as quantity,
        timestamptz '2024-01-31 15:30+01' + n * interval '1 hour' as created_at, '{"a": 1}'::jsonb as extra
    from generate_series(0, 99) as n
"""


def test_a_query_is_read_changes_nothing_and_leaves_no_password(postgres):
    address = postgres.new_database()
    data, report = read_with_report(address, query=LINES)
    assert (len(data.users), len(data.items), data.events["value"].sum()) == (9, 7, 199)
    assert str(data.dates[0]) == "2024-01-31 14:30:00"
    assert PASSWORD.encode() not in storage.as_bytes(data) + storage.as_bytes(report)
    url = sqlalchemy.make_url(address).set(drivername="postgresql+psycopg")
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.exec_driver_sql("create sequence counter")
    for source, query, cause in [
        (address, "select nextval('counter') as user, 1 as item", "read-only"),
        (address.replace(PASSWORD, f"not-{PASSWORD}"), LINES, "authentication failed"),
    ]:
        with pytest.raises(mfdash.InputError, match=cause) as refusal:
            mfdash.read(source, query=query)
        assert PASSWORD not in str(refusal.value)
