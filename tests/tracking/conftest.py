import pytest


@pytest.fixture(params=range(5))
def seed(request):
    return request.param
