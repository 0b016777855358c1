"""A program that makes Prefect's tables in SQLite. Its own migrations would take ten seconds."""

from coablate_flows.prefect.lean_server import create_tables

if __name__ == "__main__":
    create_tables()
