import tempfile
from pathlib import Path

import pytest
from prebuilt import PREFIX, OneHost, TwoHosts, lab


@pytest.fixture(scope="session")
def cluster():
    if why := lab.obstacle():
        pytest.skip(why)
    with lab.Lab(PREFIX) as made:
        made.add_cluster("alpha", "beta", slots=2)
        yield made


@pytest.fixture(params=["one-host", "two-hosts"])
def site(request, tmp_path):
    if request.param == "one-host":
        return OneHost(tmp_path)
    cluster = request.getfixturevalue("cluster")
    folder = Path(tempfile.mkdtemp(dir=cluster.shared))
    folder.chmod(0o777)
    return TwoHosts(cluster.hosts, folder)
