tessera_mpi_test(bindings SOURCES handles_test.cpp tool_interface_test.cpp RANKS 2 TRANSPORTS shm)

# These build programs with the compiler wrappers, which know nothing of sanitizers.
if(NOT WIN32 AND NOT TESSERA_SANITIZE)
  tessera_pytest(bindings ${CMAKE_CURRENT_SOURCE_DIR})
endif()

# Open MPI's wrapper builds this one. The target only tells the linter which headers that uses.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND NOT WIN32)
  pkg_check_modules(OPEN_MPI QUIET ompi-cxx)
  add_library(open-mpi-classes OBJECT EXCLUDE_FROM_ALL programs/openmpi_classes.cpp)
  target_include_directories(open-mpi-classes PRIVATE ${OPEN_MPI_INCLUDE_DIRS})
endif()
