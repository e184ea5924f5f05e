import pytest
from programs import PROBE, build, library_of


@pytest.fixture(scope="session")
def for_mpich(tmp_path_factory):
    """With an RPATH to the other library, as conda's programs have."""
    rpath = f"-Wl,--disable-new-dtags,-rpath,{library_of('libmpich.so.12').parent}"
    return build("mpicc.mpich", tmp_path_factory.mktemp("mpich") / "probe", PROBE, rpath)


@pytest.fixture(scope="session")
def for_open_mpi(tmp_path_factory):
    rpath = f"-Wl,--disable-new-dtags,-rpath,{library_of('libmpi.so.40').parent}"
    return build("mpicc.openmpi", tmp_path_factory.mktemp("openmpi") / "probe", PROBE, rpath)
