"""Starting and stopping Spark, and saying plainly what it lacks."""

import os
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from mfdash.errors import InputError
from mfdash.machine import free_memory

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

LEAST_JAVA = 17
LOOPBACK = "127.0.0.1"
OPTIONS = {
    "spark.app.name": "mfdash",
    "spark.log.level": "OFF",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",  # or small data is cached in 200 parts
    "spark.sql.legacy.parquet.nanosAsLong": "true",  # as pandas may write times; only their order matters here
    "spark.sql.session.timeZone": "UTC",
}


def lacking() -> str | None:
    """What must be installed before Spark can run."""
    if find_spec("pyspark") is None:
        return 'Training on Spark needs pyspark. Install it with: pip install "mfdash[spark]"'
    home = os.environ.get("JAVA_HOME")
    advice = "Install it (on Debian: apt install default-jre-headless), or point JAVA_HOME at it."
    if (java := shutil.which("java", path=home and str(Path(home, "bin")))) is None:
        return (
            f"Spark needs Java {LEAST_JAVA} or later, and none is {f'in {home}' if home else 'on the PATH'}. {advice}"
        )
    said = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
    found = re.search(r'version "(?:1\.)?(\d+)', said)
    if found is None or int(found[1]) < LEAST_JAVA:
        state = f"is Java {found[1]}" if found else "does not run"
        return f"Spark needs Java {LEAST_JAVA} or later, and {java} {state}. {advice}"
    return None


@contextmanager
def session(master: "str | SparkSession") -> Iterator["SparkSession"]:
    """A session that is given is left running. Spark's own failures come out as one line."""
    if isinstance(master, str) and (lack := lacking()):
        raise InputError(lack)
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        with ExitStack() as stack, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # we hand it Arrow alone
            yield _started(master, stack) if isinstance(master, str) else master
    except (Py4JError, PySparkException) as error:
        lines = str(error).splitlines()
        cause = next((line for line in lines if line.startswith(": ")), lines[0]).removeprefix(": ")
        raise InputError(f"Spark stopped: {cause[:600]}") from error


def _started(master: str, stack: ExitStack) -> "SparkSession":
    import pyspark

    if pyspark.sql.SparkSession.getActiveSession() is not None:
        raise InputError("A Spark session is running already. Pass that session in place of the master's name.")
    options, variables = OPTIONS | {"spark.master": master}, {}
    if master.startswith("local"):  # nothing need listen beyond this machine
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="mfdash-spark-"))
        options |= {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.checkpoint.dir": scratch,
            "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
            "spark.driver.memory": f"{max(int(free_memory()) >> 21, 1024)}m",  # half of what is free
        }
        home = os.environ.get("SPARK_HOME") or str(Path(pyspark.__file__).parent)
        variables = {"SPARK_LOCAL_IP": LOOPBACK, "SPARK_HOME": home, "SPARK_SCALA_VERSION": "2.13"}
    with _environment(variables):
        spark = pyspark.sql.SparkSession.builder.config(map=dict(options)).getOrCreate()
    stack.callback(spark.stop)
    return spark


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """For the Java process to inherit."""
    before = {name: os.environ[name] for name in variables.keys() & os.environ.keys()}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
