add_library(tessera-plugin-api INTERFACE)
add_library(Tessera::plugin ALIAS tessera-plugin-api)
target_include_directories(tessera-plugin-api INTERFACE include)
install(DIRECTORY include/tessera DESTINATION include)

add_library(tessera-core STATIC)
tessera_sources(tessera-core
  config/builtin_settings.cpp
  config/doubts.cpp
  config/open_mpi_keys.cpp
  config/setting_values.cpp
  config/settings.cpp
  config/settings_file.cpp
  config/unknown_names.cpp
  config/yaml_slips.cpp
  log/log.cpp
  plugin/loader_error_posix.cpp
  plugin/loader_error_windows.cpp
  plugin/open_plugin.cpp
  plugin/plugin_host.cpp
  plugin/plugins.cpp)
target_link_libraries(tessera-core PUBLIC tessera-support PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(tessera-core PRIVATE
  BOOST_DLL_USE_STD_FS
  TESSERA_PLUGIN_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}"
  TESSERA_SYSTEM_LAUNCHER="$<IF:$<BOOL:${WIN32}>,winsvc,posix>")

if(TESSERA_SANITIZE OR WIN32 OR NOT YAML_CPP_ARCHIVE)
  target_link_libraries(tessera-core PRIVATE yaml-cpp::yaml-cpp)
else()
  target_include_directories(tessera-core SYSTEM PRIVATE
    $<TARGET_PROPERTY:yaml-cpp::yaml-cpp,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(tessera-core PRIVATE ${YAML_CPP_ARCHIVE})
  target_link_options(tessera-core INTERFACE LINKER:--undefined=__libc_single_threaded)
endif()
