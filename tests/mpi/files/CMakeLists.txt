tessera_mpi_test(files RANKS 1 3 SOURCES faults_test_posix.cpp files_test.cpp spellings_test.cpp)

if(NOT WIN32)
  tessera_mpi_test(file-clients RANKS SOURCES clients_test_posix.cpp)
  tessera_pytest(mpi.file-clients ${CMAKE_CURRENT_SOURCE_DIR}/test_clients.py)

  find_package(PkgConfig REQUIRED)
  pkg_check_modules(FUSE IMPORTED_TARGET fuse3)
  if(FUSE_FOUND)
    add_executable(caching-client caching_client_posix.c)
    target_link_libraries(caching-client PRIVATE PkgConfig::FUSE)
    set_target_properties(caching-client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  endif()
endif()
