# A layer is an object library, and uses only the layers above it.
function(tessera_mpi_layer name)
  add_library(mpi-${name} OBJECT)
  tessera_sources(mpi-${name} ${ARGN})
  target_link_libraries(mpi-${name} PUBLIC tessera-core tessera-job-protocol Threads::Threads)
  if(TESSERA_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # Clang 14 cannot compile a coroutine with this check.
    target_compile_options(mpi-${name} PUBLIC -fno-sanitize=function)
  endif()
endfunction()

add_subdirectory(base)
add_subdirectory(engine)
add_subdirectory(objects)
add_subdirectory(services)
add_subdirectory(diagnostics)
add_subdirectory(bindings)
