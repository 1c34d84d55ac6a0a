"""Whatever the input, a command answers or exits 2 with a message, within worker.py's caps.

`pytest tests/fuzz --hypothesis-profile thorough` tries ten times as many inputs.
"""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st

settings.register_profile("thorough", settings.default, max_examples=1000)


@contextmanager
def _worker(*options):
    if sys.platform != "linux":
        pytest.skip("the memory cap needs Linux")
    line = [sys.executable, Path(__file__).with_name("worker.py"), *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = []

    def run(*arguments, statuses=(0, 2)):
        """The JSON answer, or else the message."""
        if not started or started[-1].poll() is not None:
            started.append(subprocess.Popen(line, **pipes))
        worker = started[-1]
        print(json.dumps([*map(str, arguments), "--json"]), file=worker.stdin, flush=True)
        reply = worker.stdout.readline()
        assert reply, f"it ran out of time or crashed, with status {worker.wait()}"
        status, out, err = json.loads(reply)
        assert status in statuses, f"{status}\n{err}"
        assert "Warning" not in err
        if status == 0:
            return json.loads(out or "{}", parse_constant=pytest.fail)
        assert not out
        assert "error: " in err.lower()
        assert len(err) < 8000
        return err

    yield run
    for worker in started:
        worker.communicate()


@pytest.fixture(scope="session")
def capped():
    with _worker() as run:
        yield run


@pytest.fixture(scope="session")
def capped_training():
    with _worker("--with-training") as run:
        yield run


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    def write(files):
        folder = tmp_path_factory.mktemp("fuzz")
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        return folder

    return write


@pytest.fixture(scope="session")
def damaged():
    """A strategy: these bytes with a few of them changed, added or lost, often near an end."""

    @st.composite
    def strategy(draw, whole):
        content = bytearray(whole)
        places = st.integers(-100, 140) | st.integers(0, len(whole))
        edits = st.tuples(places, st.sampled_from([1, 1, 1, 0, 4]), st.binary(max_size=1))
        for place, removed, added in draw(st.lists(edits, min_size=1, max_size=3)):
            place %= len(content) + 1
            content[place : place + removed] = added
        return bytes(content)

    return strategy


@pytest.fixture(scope="session")
def spoil():
    """Swaps one value anywhere in nested dictionaries and lists for an awkward one, or drops it."""
    awkward = [0, 1, -1, 2, 3, 9, 16, 64, 512, 10_999, 2**31, 2**63, 2**70, 0.5, 1e308]
    awkward += [float("nan"), float("inf"), -float("inf"), True, "", "residual", "é\n\x1b", [], {}]

    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    def change(data, tree):
        every = list(places(tree))
        node, key = every[data.draw(st.integers(0, len(every) - 1))]
        value = data.draw(st.sampled_from([*awkward, None, [node[key]] * 40]))
        if value is None:
            del node[key]
        else:
            node[key] = json.loads(json.dumps(value))

    return change
