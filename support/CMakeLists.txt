add_subdirectory(runtime)

add_library(tessera-support STATIC)
tessera_sources(tessera-support
  host_ranges.cpp
  number_list.cpp
  os/cores_posix.cpp
  os/cores_windows.cpp
  os/environment_posix.cpp
  os/environment_windows.cpp
  os/host_name_posix.cpp
  os/host_name_windows.cpp
  os/installation_posix.cpp
  os/installation_windows.cpp
  os/process_tree_posix.cpp
  os/shared_memory_posix.cpp
  os/shared_memory_windows.cpp
  os/sleeper_posix.cpp
  os/sleeper_windows.cpp
  os/this_process_posix.cpp
  os/this_process_windows.cpp
  spelling.cpp
  text.cpp
  version.cpp)
target_include_directories(tessera-support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tessera-support PUBLIC tessera-plugin-api tessera-runtime PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(tessera-support PRIVATE TESSERA_VERSION="${PROJECT_VERSION}")

add_library(tessera-json STATIC json.cpp)
target_link_libraries(tessera-json PUBLIC tessera-support Boost::headers)
target_compile_definitions(tessera-json PUBLIC BOOST_JSON_NO_LIB BOOST_CONTAINER_NO_LIB)
