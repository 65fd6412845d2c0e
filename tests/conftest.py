import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_signing_key(tmp_path_factory):
    """No test makes or uses the developer's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AICTL_SIGNING_KEY", str(tmp_path_factory.mktemp("signing") / "bundle.key"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _plain_shell():
    """ssh starts a lab's ProxyCommand with it, and bash would run the developer's .bashrc at every login."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHELL", "/bin/sh")
        yield
