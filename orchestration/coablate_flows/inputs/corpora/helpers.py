"""Reads a corpus's files in several processes, with the very result of reading them in one.

A helper turns some consecutive files into passages, which it leaves in a temporary file.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from grpc import StatusCode

from coablate.errors import CoablateError, explain
from coablate.libraries import ONE_THREAD, prepare_own_process
from coablate.settings import load_settings, usable_cores
from coablate.store.scratch import OwnedFolder
from coablate.store.spool import Spool
from coablate.store.steps import Work
from coablate_flows.inputs.corpora.files.finding import CorpusFile
from coablate_flows.inputs.corpora.passages import passage_tables
from coablate_flows.inputs.corpora.reading import Choice, CorpusReader, Tally
from coablate_flows.inputs.corpora.source import Source

# As stored. A helper takes a second to start.
_LEAST_BYTES = 4_000_000
_PART_BYTES = 500_000
_PARTS_AHEAD_FOR_A_HELPER = 2


def processes_for(source: Source, workers: int) -> int:
    """How many processes should read the corpus. With 1, no helper is started."""
    # Whether a sentence is dropped as a duplicate depends on all the files before it.
    if source.corpus.duplicates == "drop" or sum(f.size for f in source.files) < _LEAST_BYTES:
        return 1
    # On a stack, `workers` counts the steps that other machines run.
    return min(workers, usable_cores(), len(list(_parts(source))))


def _parts(source: Source) -> Iterator[list[CorpusFile]]:
    part, size = [], 0
    for file in source.files:
        part.append(file)
        if (size := size + file.size) >= _PART_BYTES:
            yield part
            part, size = [], 0
    if part:
        yield part


class _Helper:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # -P: a file of the user's in the working folder must not shadow a library.
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | ONE_THREAD,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is for the command, which then ends its helpers.
            start_new_session=True,
        )
        self.is_briefed = False
        self.cpu_seconds = 0.0

    def ask(self, *messages: object) -> Tally:
        assert self._process.stdin and self._process.stdout
        try:
            for message in messages:
                pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            answer, self.cpu_seconds = pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise CoablateError(
                f"A process that read the corpus ended with status {self._process.wait()}. If "
                "memory ran out, lower COABLATE_WORKERS.",
                StatusCode.ABORTED,
            ) from None
        if isinstance(answer, CoablateError):
            raise answer
        return answer  # type: ignore[no-any-return]

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


def read_side_by_side(
    source: Source, reader: CorpusReader, work: Work, count: int
) -> Generator[tuple[pa.Table, float], None, None]:
    """The corpus's `passage_tables` in order, each with the share that has been read."""
    parts, briefing = list(_parts(source)), (source.corpus, reader.choice())
    idle: queue.SimpleQueue[_Helper] = queue.SimpleQueue()

    def read(number: int) -> Tally:
        helper = idle.get()
        try:
            first, helper.is_briefed = [] if helper.is_briefed else [briefing], True
            return helper.ask(*first, (parts[number], folder.path / str(number)))
        finally:
            idle.put(helper)

    with ExitStack() as stack:
        folder = stack.enter_context(closing(OwnedFolder(load_settings())))
        threads = stack.enter_context(ThreadPoolExecutor(count))
        helpers = [stack.enter_context(closing(_Helper())) for _ in range(count)]
        for helper in helpers:
            idle.put(helper)
        asked = (threads.submit(read, number) for number in range(len(parts)))
        waiting = deque(islice(asked, count * _PARTS_AHEAD_FOR_A_HELPER))
        for number in range(len(parts)):
            reader.absorb(waiting.popleft().result())
            waiting.extend(islice(asked, 1))
            for table in Spool(folder.path / str(number)):
                yield table, number / len(parts)
            (folder.path / str(number)).unlink()
        work.helpers_cpu_seconds = sum(helper.cpu_seconds for helper in helpers)
    reader.finish()


def _help() -> None:
    # Libraries print, so the answers get the pipe to themselves.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        # The pipe closes however the command ends, SIGKILL included.
        try:
            with suppress(EOFError):
                while True:
                    messages.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    corpus, choice = messages.get()
    while True:
        files, path = messages.get()
        pickle.dump((_read(Source(corpus, files, []), choice, path), time.process_time()), answers)
        answers.flush()


def _read(part: Source, choice: Choice, path: Path) -> Tally | CoablateError:
    reader = CorpusReader(part, counts := Counter[str]())
    try:
        for table in passage_tables(reader.part(choice), counts):
            Spool(path).add(table)
    except Exception as error:
        return explain(error, "Reading the corpus")
    return reader.tally()


if __name__ == "__main__":
    prepare_own_process()
    _help()
