"""Joins and unions of generated tables, as `expect` and DuckDB each work them out."""

import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
from inputs import TOOL
from timing import Command

DUCKDB_QUERY = "import duckdb, sys; print(duckdb.execute(sys.argv[1]).fetchall())"
COLUMNS = "{id: 'BIGINT', k: 'INTEGER', ts: 'TIMESTAMP'}"
TABLES = ["a", "b", "c"]


@dataclass
class Workload:
    name: str
    query: str
    # Where DuckDB needs other words.
    peer_query: str = ""


INTERVAL_JOIN = Workload(
    "an interval join",
    "SELECT COUNT(*), SUM(a.id - b.id) FROM a JOIN b "
    "ON a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '5' SECOND AND a.ts + INTERVAL '5' SECOND",
)
COMMA_JOIN = Workload("a comma join of three tables", "SELECT COUNT(*) FROM a, b, c WHERE a.id = c.id AND b.id = c.k")
UNION_WINDOW = Workload(
    "a window over a union",
    "CREATE VIEW u AS SELECT k, ts FROM a UNION ALL SELECT k, ts FROM b;"
    "SELECT window_start, SUM(k) FROM TUMBLE(TABLE u, DESCRIPTOR(ts), INTERVAL '1' HOUR) "
    "GROUP BY window_start, window_end",
    "SELECT date_trunc('hour', ts), SUM(k) FROM (FROM a UNION ALL FROM b) GROUP BY 1",
)


class Tables:
    """Each has so many rows, ten a second, with one of 100 keys."""

    def __init__(self, folder: Path, seed: int, rows: int) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)

        time = "strftime(epoch_ms(1772355600000 + 100 * i), '%Y-%m-%d %H:%M:%S.%g')"
        for name in TABLES:
            query = f"SELECT i, hash(i, {seed}, '{name}') % 100, {time} FROM range({rows}) t(i)"
            duckdb.execute(f"COPY ({query}) TO '{folder / name}.csv' (HEADER false)")

    def own(self, workload: Workload) -> Command:
        script = ""
        for name in TABLES:
            script += (
                f"CREATE TABLE {name} (id BIGINT, k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) "
                f"WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{self.folder / name}.csv');\n"
            )

        path = self.folder / "q.sql"
        path.write_text(script + workload.query)
        return [TOOL, "expect", path]

    def peer(self, workload: Workload) -> Command:
        script = ""
        for name in TABLES:
            rows = f"read_csv('{self.folder / name}.csv', auto_detect = false, columns = {COLUMNS})"
            script += f"CREATE VIEW {name} AS FROM {rows};"

        return [sys.executable, "-c", DUCKDB_QUERY, script + (workload.peer_query or workload.query)]
