# What find_package(Tessera) gives:
#
#   Tessera::plugin                   the plugin headers
#   Tessera::mpi, Tessera::mpiexec    the MPI library for C and C++, and its launcher
#   tessera_add_plugin(KIND-NAME SOURCE...)
#   tessera_add_conformance_test(KIND-NAME)
#   TESSERA_PLUGIN_DIR                where an installed plugin needs no plugin_path
get_filename_component(TESSERA_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(TESSERA_PLUGIN_DIR "${TESSERA_PREFIX}/lib/tessera")
set(TESSERA_CONFORMANCE_DIR "${TESSERA_PREFIX}/share/tessera/conformance")

if(NOT TARGET Tessera::plugin)
  add_library(Tessera::plugin INTERFACE IMPORTED)
  target_include_directories(Tessera::plugin INTERFACE "${TESSERA_PREFIX}/include")
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(Tessera::plugin INTERFACE cxx_std_20)
  endif()

  add_library(Tessera::mpi SHARED IMPORTED)
  target_include_directories(Tessera::mpi INTERFACE "${TESSERA_PREFIX}/include")
  if(WIN32)
    set_target_properties(Tessera::mpi PROPERTIES
      IMPORTED_LOCATION "${TESSERA_PREFIX}/bin/mpi.dll" IMPORTED_IMPLIB "${TESSERA_PREFIX}/lib/mpi.lib")
  else()
    set_target_properties(Tessera::mpi PROPERTIES IMPORTED_LOCATION "${TESSERA_PREFIX}/lib/libmpi.so.12")
  endif()

  add_executable(Tessera::mpiexec IMPORTED)
  set_target_properties(Tessera::mpiexec PROPERTIES
    IMPORTED_LOCATION "${TESSERA_PREFIX}/bin/mpiexec${CMAKE_EXECUTABLE_SUFFIX}")
endif()

# Builds KIND-NAME.so or KIND-NAME.dll in the current build folder. It exports only its entry.
function(tessera_add_plugin target)
  if(NOT target MATCHES "^(transport|auth|launcher|bootstrap)-[a-z0-9_-]+$")
    message(FATAL_ERROR "A plugin is named KIND-NAME in lower case, where KIND is transport, auth, launcher or "
                        "bootstrap; not \"${target}\".")
  endif()
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE Tessera::plugin)
  set_target_properties(${target} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  if(NOT WIN32)
    target_link_options(${target} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map" LINKER:--no-undefined)
  endif()
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/TesseraConformance.cmake")
