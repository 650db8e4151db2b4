"""What the timed threads are built from."""

import ctypes
import shutil
import threading
from pathlib import Path

import numba
import numpy as np
import pytest

import framepath
from framepath import native
from framepath.gpu.scene import INSTANCE_WORDS, PARTICLES
from framepath.measure.simulation import REFERENCE_CHECKSUM, make_particles, simulate
from framepath.measure.stimulus import intervals_ns

pytestmark = pytest.mark.portable

uncached = numba.njit(nogil=True, _nrt=False)


def test_a_word_publishes_what_was_written_before_it():
    @uncached
    def write(word, rows):
        for index in range(len(rows)):
            rows[index] = index + 1
            word.store(index + 1)

    @uncached
    def count_stale(word, rows):
        stale = published = 0
        # A plain load would be hoisted out of this loop, which would then never end.
        while published < len(rows):
            published = word.load()
            if published and rows[published - 1] != published:
                stale += 1
        return stale

    word, rows, stale = native.new_word(), np.zeros(2_000_000, np.int64), []
    write(word, rows[:0]), count_stale(word, rows[:0])
    reader = threading.Thread(target=lambda: stale.append(count_stale(word, rows)), daemon=True)
    reader.start()
    write(word, rows)
    reader.join(60)
    assert stale == [0]


def test_a_call_passes_whole_words_and_gives_a_signed_result_compiled_or_not():
    seen = []
    function = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 8)(
        lambda *words: seen.append(words) or -4
    )

    def caller(address):
        return native.call(address, 1, -1, 2**40, 4, 5, 6, 7, -(2**62))

    assert [each(native.address_of(function)) for each in (caller, uncached(caller))] == [-4, -4]
    assert seen == [(1, -1, 2**40, 4, 5, 6, 7, -(2**62))] * 2


def test_timed_code_that_would_allocate_does_not_compile(monkeypatch):
    monkeypatch.setattr(native, "CACHING", False)
    with pytest.raises(numba.core.errors.NumbaError, match="NRT"):
        native.compiled(lambda: np.zeros(3))()


@pytest.mark.parametrize("edited", ["gpu/vulkan/commands.py", "host/linux.py", "screen/feedback.py"])
def test_an_edit_to_code_that_the_loop_calls_moves_the_cache(tmp_path, edited):
    package = shutil.copytree(Path(framepath.__file__).parent, tmp_path / "framepath")
    before = native.cache_folder(package)
    with (package / edited).open("a") as source:
        source.write("\n")
    assert native.cache_folder(package) != before


def test_intervals_are_seeded_and_within_8_to_12_ms():
    intervals = intervals_ns(0, "baseline 0", 5000)
    assert 8_000_000 <= intervals.min() < 8_010_000
    assert 11_990_000 < intervals.max() <= 12_000_000
    assert (intervals == intervals_ns(0, "baseline 0", 5000)).all()
    assert (intervals != intervals_ns(1, "baseline 0", 5000)).any()


def test_the_compiled_simulation_gives_the_interpreters_answer():
    compiled, interpreted = np.zeros((2, PARTICLES, INSTANCE_WORDS), np.uint32)
    assert simulate(make_particles(0), compiled, 0) == REFERENCE_CHECKSUM
    assert simulate.py_func(make_particles(0), interpreted, 0) == REFERENCE_CHECKSUM
    assert (compiled == interpreted).all()
    assert simulate(make_particles(0), compiled, 1) != REFERENCE_CHECKSUM
