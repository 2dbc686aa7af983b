import contextlib

import pytest

import zerohop


@contextlib.contextmanager
def fails_with(code, words=""):
    with pytest.raises(zerohop.Error) as raised:
        yield raised
    assert raised.value.code == code, raised.value
    assert words in str(raised.value)
