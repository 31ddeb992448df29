"""A client for Lucene, as Debian's liblucene8-java installs it."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

JAR_PATTERNS = ("lucene-core-8*", "lucene-analyzers-common-8*", "lucene-queryparser-8*")


class LuceneError(Exception):
    pass


@contextmanager
def run_lucene():
    """Yield a function that runs a command of LuceneOracle.java and returns its fields."""
    jars = [next(Path("/usr/share/java").glob(pattern), None) for pattern in JAR_PATTERNS]
    if not (all(jars) and shutil.which("javac")):
        pytest.skip(
            "the Debian packages liblucene8-java and default-jdk-headless are not installed"
        )
    class_path = os.pathsep.join(map(str, jars))
    source = Path(__file__).with_name("LuceneOracle.java")
    command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", class_path, source]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:

        def run_command(name, *arguments, has_stop_filter=False):
            fields = name, "stop" if has_stop_filter else "none", *map(str, arguments)
            process.stdin.write("\t".join(fields) + "\n")
            process.stdin.flush()
            line = process.stdout.readline()
            assert line, f"java exited with status {process.wait()}"
            if line.startswith("!"):
                raise LuceneError(line)
            return list(filter(None, line.removesuffix("\n").split("\t")))

        yield run_command
