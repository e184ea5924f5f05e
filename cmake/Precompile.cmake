# Most of the time that a file takes to compile goes to the same few headers, so they are compiled once for each kind
# of target.
set(standard_headers
  <algorithm> <array> <atomic> <charconv> <chrono> <coroutine> <deque> <filesystem> <functional> <map> <memory>
  <mutex> <numeric> <optional> <set> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/format.h>)

function(tessera_header_set name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled/${name}.cpp CONTENT "")
  add_library(precompiled-${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled/${name}.cpp)
  target_include_directories(precompiled-${name} SYSTEM PRIVATE
    $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
  target_precompile_headers(precompiled-${name} PRIVATE ${standard_headers} ${ARGN})
endfunction()

# Gives the headers of `set` to the purely C++ targets of a folder and all below it.
function(tessera_precompile_folder folder set)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(sources ${target} SOURCES)
    if(type MATCHES "INTERFACE_LIBRARY|UTILITY" OR NOT sources MATCHES "\\.cpp(;|$)" OR sources MATCHES "\\.c(;|$)")
      continue()
    endif()
    target_precompile_headers(${target} REUSE_FROM precompiled-${set})
    # With -fPIE, a program could not use what was precompiled for libraries.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fPIC>)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    tessera_precompile_folder(${below} ${set})
  endforeach()
endfunction()

if(TESSERA_PRECOMPILE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  tessera_header_set(standard)
  foreach(folder support core protocol plugins mpi manager tools)
    tessera_precompile_folder(${PROJECT_SOURCE_DIR}/${folder} standard)
  endforeach()
  if(BUILD_TESTING)
    tessera_header_set(tests <random> <gtest/gtest.h>)
    target_compile_options(precompiled-tests PRIVATE ${TESSERA_TEST_OPTIONS})
    tessera_precompile_folder(${PROJECT_SOURCE_DIR}/tests tests)
  endif()
endif()
