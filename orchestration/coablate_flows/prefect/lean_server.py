"""`python -m coablate_flows.prefect.lean_server PORT`: a Prefect server that only records runs.

Most of the first start of `prefect server start` goes to a hundred migrations of an empty database.
This one makes the tables directly, so its PREFECT_HOME must serve one version of Prefect only.
"""

import gc
import importlib
import os
import sys
from contextlib import nullcontext
from typing import Any

SHORT_START = {
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
}
_IDLE = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    # These serve automations and the dashboard's feed.
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    # Recording each change of state by itself costs more than a short stage does.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "300",
}


def create_tables() -> None:
    """Make the tables that the SQLite database lacks."""
    from prefect.server.database.orm_models import Base
    from prefect.settings import get_current_settings
    from sqlalchemy import URL, create_engine
    from sqlalchemy.schema import CreateIndex, CreateTable

    file = get_current_settings().home / "prefect.db"
    engine = create_engine(URL.create("sqlite", database=str(file)))
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        # SQLAlchemy's `create_all` fails on an index that Prefect declares twice.
        for table in Base.metadata.tables.values():
            connection.execute(CreateTable(table, if_not_exists=True))
            for index in table.indexes:
                connection.execute(CreateIndex(index, if_not_exists=True))
    engine.dispose()


def _serve(port: int) -> None:
    # Prefect reads its settings when it is imported.
    os.environ.update(SHORT_START | _IDLE)
    # Nearly all that the imports make is kept, so a search for cycles would only take time.
    gc.disable()
    import uvicorn

    server: Any = importlib.import_module("prefect.server.api.server")
    # It serves deployments and clean-ups only, and would poll for them as long as a study runs.
    server.background_worker = lambda *arguments, **options: nullcontext()
    create_tables()
    # An ephemeral server has no web page, and does not look for runs to schedule.
    app = server.create_app(ephemeral=True)
    gc.freeze()
    gc.enable()
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
