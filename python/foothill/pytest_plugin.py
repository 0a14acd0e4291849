"""The `npu_launches` fixture and the `cycle_budget` mark."""

from collections.abc import Generator, Iterator

import pytest

from foothill.recording import Launches, record

_LAUNCHES = pytest.StashKey[Launches]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "cycle_budget(cycles): the most simulated cycles that the launches may take"
    )


def pytest_itemcollected(item: pytest.Item) -> None:
    names = getattr(item, "fixturenames", None)
    if item.get_closest_marker("cycle_budget") and names is not None:
        names.append("npu_launches")


@pytest.fixture
def npu_launches(request: pytest.FixtureRequest) -> Iterator[Launches]:
    """Records the test's launches, and fails it on any finding or if it passes its cycle_budget."""
    with record() as launches:
        request.node.stash[_LAUNCHES] = launches
        yield launches


# Judged here and not in the fixture's teardown, so that the test fails and is not called an error.
@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    yield
    launches = item.stash.get(_LAUNCHES, None)
    if launches is None:
        return
    if launches.findings:
        pytest.fail("\n".join(map(str, launches.findings)), pytrace=False)
    if mark := item.get_closest_marker("cycle_budget"):
        _require_budget(launches, *mark.args, **mark.kwargs)


def _require_budget(launches: Launches, cycles: int) -> None:
    if not launches:
        pytest.fail("this test has a cycle budget, and launched nothing", pytrace=False)
    if launches.cycles > cycles:
        message = f"{launches.cycles:,} simulated cycles pass the budget of {cycles:,}"
        pytest.fail(f"{message}\n{launches}", pytrace=False)
