find_package(Threads REQUIRED)
# Before glibc 2.34 even pthread_sigmask is in libpthread, and a plugin cannot count on its program for that.
link_libraries(Threads::Threads)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_package(fmt REQUIRED)

# Archives come first throughout, so that an installation can move to a node that lacks these libraries, and a rank
# neither loads more of them nor meets a program's own versions.

# The Boost of scripts/build-windows-deps has no CMake package.
if(NOT WIN32)
  set(boost_mode CONFIG)
endif()
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 QUIET ${boost_mode} COMPONENTS program_options)
if(NOT TARGET Boost::program_options)
  set(Boost_USE_STATIC_LIBS OFF)
  find_package(Boost 1.81 REQUIRED ${boost_mode} COMPONENTS program_options)
endif()

find_package(yaml-cpp REQUIRED)
# Before 0.8 the target had no namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
# The package names only the shared library. An archive in another folder could be of another version.
get_target_property(yaml_cpp_library yaml-cpp::yaml-cpp LOCATION)
cmake_path(GET yaml_cpp_library PARENT_PATH yaml_cpp_folder)
find_library(YAML_CPP_ARCHIVE libyaml-cpp.a PATHS ${yaml_cpp_folder} NO_DEFAULT_PATH)
# A linker with a sysroot, such as conda's, does not follow the MPI library's RUNPATH to what that library needs.
if(NOT YAML_CPP_ARCHIVE)
  set(TESSERA_INDIRECT_LIBRARY_DIR ${yaml_cpp_folder})
  add_link_options(LINKER:-rpath-link,${yaml_cpp_folder})
endif()

find_library(SODIUM_LIBRARY NAMES libsodium.a sodium NAMES_PER_DIR REQUIRED)
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
add_library(Sodium::sodium UNKNOWN IMPORTED)
set_target_properties(Sodium::sodium PROPERTIES
  IMPORTED_LOCATION ${SODIUM_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SODIUM_INCLUDE_DIR})

# For AES-GCM, which Windows has built in. It is the system's shared library, so that its updates reach us.
if(NOT WIN32)
  find_library(GCRYPT_LIBRARY gcrypt REQUIRED)
  find_path(GCRYPT_INCLUDE_DIR gcrypt.h REQUIRED)
  add_library(Gcrypt::gcrypt UNKNOWN IMPORTED)
  set_target_properties(Gcrypt::gcrypt PROPERTIES
    IMPORTED_LOCATION ${GCRYPT_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${GCRYPT_INCLUDE_DIR})
endif()

# Only the plugin bootstrap-pmix links it. Debian keeps its headers in a folder beside the library.
option(TESSERA_PMIX "Build the PMIx bootstrap, if there is a libpmix" ON)
if(TESSERA_PMIX AND NOT WIN32)
  find_library(TESSERA_PMIX_LIBRARY pmix)
  cmake_path(GET TESSERA_PMIX_LIBRARY PARENT_PATH pmix_folder)
  find_path(TESSERA_PMIX_INCLUDE_DIR pmix.h HINTS ${pmix_folder}/pmix2/include ${pmix_folder}/../include)
endif()

# The plugin transport-ofi loads the library itself, when it opens.
option(TESSERA_OFI "Build the transport for RDMA cards, if there are libfabric's headers" ON)
if(TESSERA_OFI AND NOT WIN32)
  find_path(TESSERA_FABRIC_INCLUDE_DIR rdma/fabric.h)
endif()

# A shared library from outside the system's folders, such as a module's Boost, is still found after installing.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
