import pytest

from graphrec.engine import compiled, plain


@pytest.fixture(params=[plain, compiled], ids=["plain", "compiled"])
def kernels(request):
    return request.param
