"""Runs the tests that use the database on a PostgreSQL of its own.

usage: python -m tests.on_postgresql [PYTEST ARGUMENTS]
"""

import os
import subprocess
import sys

from tests.support.servers import Postgres

if __name__ == "__main__":
    with Postgres() as server:
        command = [sys.executable, "-m", "pytest", "--database-only", *sys.argv[1:]]
        sys.exit(subprocess.run(command, env=os.environ | {"TEST_DATABASE_URL": server.url}).returncode)
