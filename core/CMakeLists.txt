add_library(tessera-plugin-api INTERFACE)
add_library(Tessera::plugin ALIAS tessera-plugin-api)
target_include_directories(tessera-plugin-api INTERFACE include)
install(DIRECTORY include/tessera DESTINATION include)

add_subdirectory(runtime)

add_library(tessera-core STATIC)
tessera_sources(tessera-core
  builtin_settings.cpp
  cores_posix.cpp
  cores_windows.cpp
  environment_posix.cpp
  environment_windows.cpp
  host_name_posix.cpp
  host_name_windows.cpp
  installation_posix.cpp
  installation_windows.cpp
  loader_error_posix.cpp
  loader_error_windows.cpp
  log.cpp
  open_mpi_keys.cpp
  open_plugin.cpp
  plugin_host.cpp
  plugins.cpp
  pmi_wire.cpp
  setting_values.cpp
  settings.cpp
  settings_file.cpp
  shared_memory_posix.cpp
  shared_memory_windows.cpp
  spelling.cpp
  text.cpp
  wait_report.cpp
  version.cpp)
target_include_directories(tessera-core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tessera-core PUBLIC tessera-plugin-api tessera-runtime PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(tessera-core PRIVATE
  BOOST_DLL_USE_STD_FS
  TESSERA_PLUGIN_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}"
  TESSERA_SYSTEM_LAUNCHER="$<IF:$<BOOL:${WIN32}>,winsvc,posix>"
  TESSERA_VERSION="${PROJECT_VERSION}")

if(TESSERA_SANITIZE OR WIN32 OR NOT YAML_CPP_ARCHIVE)
  target_link_libraries(tessera-core PRIVATE yaml-cpp::yaml-cpp)
else()
  target_include_directories(tessera-core SYSTEM PRIVATE
    $<TARGET_PROPERTY:yaml-cpp::yaml-cpp,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(tessera-core PRIVATE ${YAML_CPP_ARCHIVE})
  target_link_options(tessera-core INTERFACE LINKER:--undefined=__libc_single_threaded)
endif()
