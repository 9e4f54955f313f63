import sqlite3

import duckdb
import polars as pl
import pytest

import cutline as cl


@pytest.fixture
def everywhere(tmp_path):
    """The actions for a frame's rows from each way of applying a policy. Where one refuses a row, it has None."""

    def run(policy, frame, score="score", by=None, sqlite=True):
        columns = [by] if isinstance(by, str) else by or []
        scores = frame[score] if isinstance(score, str) else frame.select(score)
        arrays = [own.to_numpy() if own.dtype.is_float() else own.to_list() for own in frame.select(columns)]
        groups = [own if len(own) > 1 else own[0] for own in zip(*arrays, strict=True)] or [None] * len(frame)

        def one(score, group):
            try:
                return policy.decide(score, by=group)
            except cl.InputError:
                return None

        found = {"one at a time": list(map(one, scores.to_numpy(), groups))}
        found["polars"] = frame.lazy().select(policy.expr(score, by)).collect()["action"].to_list()
        query = f"SELECT {policy.sql(score, by)} FROM rows"
        with duckdb.connect() as connection:
            connection.register("rows", frame.to_arrow())
            found["duckdb"] = [action for (action,) in connection.execute(query).fetchall()]
        if sqlite:
            connection = sqlite3.connect(":memory:")
            names = ", ".join('"' + name.replace('"', '""') + '"' for name in frame.columns)
            connection.execute(f"CREATE TABLE rows ({names})")
            connection.executemany(f"INSERT INTO rows VALUES ({', '.join('?' * frame.width)})", frame.rows())
            found["sqlite"] = [action for (action,) in connection.execute(query)]
            connection.close()

        decidable = pl.Series([action is not None for action in found["one at a time"]])

        def spread(actions):
            left = iter(actions)
            return [next(left) if own else None for own in decidable]

        if decidable.any():
            rows = frame.filter(decidable)
            found["array"] = spread(policy.decide(scores.filter(decidable), by=by and rows.select(columns)).tolist())
            rows.write_parquet(tmp_path / "in.parquet")
            policy.apply(tmp_path / "in.parquet", score, by, output=tmp_path / "out.parquet")
            found["apply"] = spread(pl.read_parquet(tmp_path / "out.parquet")["action"])
        assert found == dict.fromkeys(found, found["polars"])
        return found["polars"]

    return run
