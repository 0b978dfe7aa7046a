version: 1
description: Let the usage report be grouped by plan or region
before:
  reports/usage.py: |
    def usage_report(db, since):
        rows = db.execute(
            "SELECT account_id, SUM(calls) FROM usage WHERE day >= ? GROUP BY account_id",
            (since.isoformat(),),
        )
        return dict(rows)
  reports/grouping.py: |
    COLUMNS = {"account": "account_id", "plan": "plan_name", "region": "region_code"}


    def column_for(grouping):
        try:
            return COLUMNS[grouping]
        except KeyError:
            raise ValueError(f"cannot group by {grouping!r}") from None
  schema.sql: |
    CREATE TABLE usage (
        day TEXT NOT NULL,
        account_id INTEGER NOT NULL,
        plan_name TEXT NOT NULL,
        region_code TEXT NOT NULL,
        calls INTEGER NOT NULL,
        PRIMARY KEY (day, account_id)
    );
after:
  reports/usage.py: |
    from .grouping import column_for


    def usage_report(db, since, by="account"):
        column = column_for(by)
        rows = db.execute(
            f"SELECT {column}, SUM(calls) FROM usage WHERE day >= ? GROUP BY {column}",
            (since.isoformat(),),
        )
        return dict(rows)
  tests/test_usage.py: |
    import sqlite3
    from datetime import date
    from pathlib import Path

    import pytest

    from reports.usage import usage_report


    @pytest.fixture
    def db():
        db = sqlite3.connect(":memory:")
        db.executescript((Path(__file__).parents[1] / "schema.sql").read_text())
        db.executemany(
            "INSERT INTO usage VALUES (?, ?, ?, ?, ?)",
            [("2025-02-28", 1, "pro", "eu", 100), ("2025-03-01", 1, "pro", "eu", 5), ("2025-03-01", 2, "pro", "us", 7)],
        )
        yield db
        db.close()


    def test_groups_by_account_unless_told(db):
        assert usage_report(db, date(2025, 3, 1)) == {1: 5, 2: 7}


    @pytest.mark.parametrize("by, totals", [("plan", {"pro": 12}), ("region", {"eu": 5, "us": 7})])
    def test_groups_as_asked(db, by, totals):
        assert usage_report(db, date(2025, 3, 1), by) == totals


    def test_refuses_another_grouping(db):
        with pytest.raises(ValueError):
            usage_report(db, date(2025, 3, 1), "calls")
expected: []
