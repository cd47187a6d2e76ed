import multiprocessing
import sys

import pytest

import regimes
from regimes import RegimesError


@pytest.mark.skipif(sys.platform != "linux", reason="fork is the default only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_reading_in_a_forked_child_fails_at_once_with_the_cure():
    data, context = b"a,b\n1,2\n3,1\n2,5\n", multiprocessing.get_context("fork")
    regimes.read(data)
    results = context.SimpleQueue()
    child = context.Process(target=_put_refusal, args=(data, results), daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
    assert "get_context('spawn')" in results.get()


def _put_refusal(data, results):
    with pytest.raises(RegimesError) as caught:
        regimes.read(data)
    results.put(str(caught.value))
