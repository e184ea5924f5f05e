# The build tree has the layout of an installation, so that everything runs from it as it will later.
set(TESSERA_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(TESSERA_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(TESSERA_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)

# Adds sources to a target, leaving out those whose names say that they are for another system.
function(tessera_sources target)
  set(sources ${ARGN})
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "_posix\\.(c|cpp)$")
  else()
    list(FILTER sources EXCLUDE REGEX "_windows\\.(c|cpp)$")
  endif()
  target_sources(${target} PRIVATE ${sources})
  # In a unity build, the macros of a system's headers would reach the files that follow.
  list(FILTER sources INCLUDE REGEX "_(posix|windows)\\.(c|cpp)$")
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# tessera_builtin_plugin(KIND-NAME SOURCE...) builds and installs a plugin that ships with Tessera.
function(tessera_builtin_plugin target)
  add_library(${target} MODULE)
  tessera_sources(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE tessera-plugin-api tessera-runtime)
  if(NOT WIN32)
    target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/plugin.map)
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${TESSERA_LIB_DIR}/tessera)
  install(TARGETS ${target} LIBRARY DESTINATION lib/tessera)
  set_property(GLOBAL APPEND PROPERTY TESSERA_BUILTIN_PLUGINS ${target})
endfunction()
