tessera_mpi_test(files RANKS 1 3 SOURCES faults_test_posix.cpp files_test.cpp)
