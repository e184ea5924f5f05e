# Whatever links this carries private copies of its C++ libraries. The MPI library and its plugins live in programs
# that may bring other versions of them, and loading the shared libstdc++ takes a rank longer than all of MPI_Init.
add_library(tessera-runtime STATIC fmt_instances.cpp)
target_include_directories(tessera-runtime SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

if(NOT WIN32 AND NOT TESSERA_SANITIZE)
  target_sources(tessera-runtime PRIVATE single_threaded_posix.c)
  # libgcc stays shared: the program's own exceptions may pass through us, and there must be only one unwinder.
  target_link_options(tessera-runtime INTERFACE
    -static-libstdc++ LINKER:--exclude-libs,libstdc++.a:libyaml-cpp.a LINKER:--gc-sections)
endif()
