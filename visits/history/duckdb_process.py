"""The only code that imports DuckDB. Run as a program, it serves statements over its standard streams.

It imports nothing of Django, so that such a process starts quickly and needs no settings.
"""

import pickle
import sys
from typing import Any, Literal

import duckdb

# A number asks for the columns' names and at most so many rows, of a query that is not our own.
Shape = Literal["rows", "arrays"] | int

_FAILURES: dict[type, str] = {
    duckdb.InterruptException: "stopped",
    duckdb.OutOfMemoryException: "memory",
    duckdb.IOException: "file",
}


def connect(spill_folder: str, memory_limit: str) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "memory_limit": memory_limit,  # Past this, it works on disk.
            "threads": 1,
            "temp_directory": spill_folder,
            "allocator_flush_threshold": "16MB",
            "allocator_bulk_deallocation_flush_threshold": "32MB",
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,  # The system caches the files already.
        }
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL parquet_metadata_cache = true")
    return connection


def execute(cursor: duckdb.DuckDBPyConnection, text: str, values: tuple[str, ...], shape: Shape) -> Any:
    """Return the result as a list, or the kind of failure and its message as a tuple."""
    try:
        if isinstance(shape, int) and not _is_one_query(cursor, text):
            return "statement", "Give one query that reads, such as SELECT or DESCRIBE."
        cursor.execute(text, values)
        if shape == "arrays":
            return list(cursor.fetchnumpy().values())
        if shape == "rows":
            return cursor.fetchall()
        return [[column[0] for column in cursor.description], cursor.fetchmany(shape)]
    except duckdb.Error as error:
        return _FAILURES.get(type(error), "statement"), str(error)


def _is_one_query(cursor: duckdb.DuckDBPyConnection, text: str) -> bool:
    if [one.type.name for one in cursor.extract_statements(text)] != ["SELECT"]:
        return False
    [(tree,)] = cursor.execute("SELECT json_serialize_sql(?)", [text]).fetchall()
    return '"type":"COPY_QUERY_NODE"' not in tree  # A WITH may hold a COPY, which writes a file.


def _serve() -> None:
    """Answer each statement. None in place of one begins a session."""
    with connect(*sys.argv[1:]) as connection:
        cursor = connection.cursor()
        while sys.stdin.buffer.peek():  # type: ignore[union-attr]
            if (statement := pickle.load(sys.stdin.buffer)) is None:
                cursor.close()
                cursor = connection.cursor()
            else:
                pickle.dump(execute(cursor, *statement), sys.stdout.buffer)
                sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
