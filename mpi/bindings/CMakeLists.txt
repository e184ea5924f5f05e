file(GLOB api_tables CONFIGURE_DEPENDS api/*.api)
file(GLOB_RECURSE api_generator CONFIGURE_DEPENDS generator/*.py abi/*.abi abi/*.in abi/*.inc abi/*.def)

# The bindings are compiled once for each ABI.
set(binding_sources
  areas/collectives.cpp
  areas/completion.cpp
  areas/datatypes.cpp
  areas/environment.cpp
  arguments/buffers.cpp
  arguments/numbers.cpp
  arguments/strings.cpp
  calls/call.cpp
  calls/profiling.cpp
  errors/codes.cpp
  handles/keyvals.cpp
  handles/table.cpp
  tools/events.cpp
  tools/interface.cpp
  tools/variables.cpp
)
set(fortran_sources fortran/handles.cpp fortran/sentinels.cpp fortran/texts.cpp)
if(NOT WIN32)
  list(APPEND fortran_sources fortran/loaded_variables.cpp fortran/sentinels_posix.cpp)
endif()
list(TRANSFORM fortran_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

# The areas whose calls are timed in nanoseconds.
set(hot_areas "point_to_point|requests|collectives|one_sided")

# tessera_generate(ABI LANGUAGE HEADER_FOLDER BYPRODUCT...)
# The target mpi-ABI-LANGUAGE-generated runs the generator, which touches only the files that change.
function(tessera_generate abi language headers)
  set(product ${abi}-${language})
  set(folder ${PROJECT_BINARY_DIR}/mpi/bindings/${product})
  add_custom_command(
    OUTPUT ${folder}/stamp
    BYPRODUCTS ${ARGN}
    COMMAND Python3::Interpreter -B -m generator ${abi} ${language} --sources ${folder} --headers ${headers}
            --version ${PROJECT_VERSION} $<$<BOOL:${WIN32}>:--windows>
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}/stamp
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/mpi/bindings
    DEPENDS ${api_tables} ${api_generator}
    COMMENT "Generating the ${product} bindings"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(mpi-${product}-generated DEPENDS ${folder}/stamp)
endfunction()

# tessera_mpi_library(TARGET ABI HEADER_FOLDER LIBRARY_FOLDER VERSION_SCRIPT SOURCE...)
function(tessera_mpi_library target abi headers destination version_script)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${abi}-c)
  list(TRANSFORM api_tables REPLACE ".*/(.*)\\.api$" "${folder}/\\1.cpp" OUTPUT_VARIABLE generated)
  tessera_generate(${abi} c ${headers} ${generated} ${folder}/abi_traits.hpp ${folder}/exports.def ${headers}/mpi.h)

  add_library(${target} SHARED ${generated})
  tessera_sources(${target} ${binding_sources} ${ARGN})
  add_dependencies(${target} mpi-${abi}-c-generated)
  if(CMAKE_BUILD_TYPE STREQUAL Release)
    # Most of the time to compile an area goes into its headers, so the others are compiled as one.
    set(hot ${generated})
    list(FILTER hot INCLUDE REGEX "/(${hot_areas})\\.cpp$")
    list(REMOVE_ITEM generated ${hot})
    set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
    set(others ${folder}/other_areas.cpp)
    list(TRANSFORM generated REPLACE ".*/(.*)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
    string(CONCAT includes ${includes})
    file(CONFIGURE OUTPUT ${others} CONTENT "${includes}")
    set_source_files_properties(${generated} PROPERTIES HEADER_FILE_ONLY ON)
    set_source_files_properties(${others} PROPERTIES COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)
    target_sources(${target} PRIVATE ${others})
  endif()
  target_include_directories(${target} PUBLIC ${headers} ${folder})
  target_compile_definitions(${target} PRIVATE TESSERA_BUILDING_MPI)
  target_link_libraries(${target} PRIVATE mpi-base mpi-engine mpi-objects mpi-services mpi-diagnostics)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination}
    ARCHIVE_OUTPUT_DIRECTORY ${TESSERA_LIB_DIR}
    RUNTIME_OUTPUT_DIRECTORY ${TESSERA_BIN_DIR})
  if(WIN32)
    target_sources(${target} PRIVATE ${folder}/exports.def)
    target_link_options(${target} PRIVATE LINKER:--output-def,${TESSERA_LIB_DIR}/${target}.def)
    set_target_properties(${target} PROPERTIES PREFIX "")
  else()
    target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${version_script})
  endif()
  install(TARGETS ${target} LIBRARY DESTINATION ${destination} ARCHIVE DESTINATION lib RUNTIME DESTINATION bin)
endfunction()

# Other names for a library. They are links to one file, so a process that asks for several loads it once.
function(tessera_library_names target)
  if(WIN32)
    return()
  endif()
  get_target_property(folder ${target} LIBRARY_OUTPUT_DIRECTORY)
  file(RELATIVE_PATH destination ${PROJECT_BINARY_DIR} ${folder})
  foreach(name IN LISTS ARGN)
    add_custom_command(TARGET ${target} POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:${target}> ${folder}/${name})
    install(FILES ${folder}/${name} DESTINATION ${destination})
  endforeach()
endfunction()

# tessera_fortran_entries(TARGET ABI HEADER_FOLDER BYPRODUCT...)
function(tessera_fortran_entries target abi headers)
  set(entries ${PROJECT_BINARY_DIR}/mpi/bindings/${abi}-fortran/entries.cpp)
  tessera_generate(${abi} fortran ${headers} ${entries} ${ARGN})
  add_dependencies(${target} mpi-${abi}-fortran-generated)
  target_sources(${target} PRIVATE ${entries} ${fortran_sources})
  set_source_files_properties(${entries} PROPERTIES
    COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>;-fno-exceptions" SKIP_PRECOMPILE_HEADERS ON)
endfunction()

tessera_mpi_library(mpi mpich ${TESSERA_INCLUDE_DIR} lib abi/exports.map
  abi/mpich/dup_fn.cpp abi/mpich/request_classes.cpp abi/mpich/streams.cpp abi/mpich/symbols.cpp areas/abi_queries.cpp
  interoperability/fortran_callbacks.cpp interoperability/staged_request.cpp)
set_target_properties(mpi PROPERTIES SOVERSION 12)
tessera_library_names(mpi libmpich.so libmpich.so.12 libmpicxx.so.12 libmpichcxx.so.12)
install(FILES ${TESSERA_INCLUDE_DIR}/mpi.h DESTINATION include)

option(TESSERA_STANDARD_ABI "Build libmpi_abi, the library with the MPI standard's binary interface" ON)
if(TESSERA_STANDARD_ABI)
  tessera_mpi_library(mpi_abi standard ${TESSERA_INCLUDE_DIR}/mpi_abi lib abi/exports.map areas/abi_queries.cpp)
  set_target_properties(mpi_abi PROPERTIES SOVERSION 1)
  install(FILES ${TESSERA_INCLUDE_DIR}/mpi_abi/mpi.h DESTINATION include/mpi_abi)
endif()

option(TESSERA_OPENMPI_ABI "Build libmpi.so.40 and its kin, for programs that were built for Open MPI" ON)
if(TESSERA_OPENMPI_ABI AND NOT WIN32)
  # Its Fortran bindings are all C++, and so live in the same file.
  set(destination lib/tessera/openmpi)
  tessera_mpi_library(mpi_openmpi openmpi ${CMAKE_CURRENT_BINARY_DIR}/openmpi-c ${destination} abi/openmpi/exports.map
    abi/openmpi/fortran_variables.cpp abi/openmpi/symbols.cpp interoperability/fortran_callbacks.cpp)
  tessera_fortran_entries(mpi_openmpi openmpi ${TESSERA_INCLUDE_DIR})
  set_target_properties(mpi_openmpi PROPERTIES OUTPUT_NAME mpi SOVERSION 40)
  tessera_library_names(mpi_openmpi libmpi_mpifh.so.40 libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40)

  add_library(mpi_openmpi_cxx SHARED abi/openmpi/cxx_library.cpp)
  target_include_directories(mpi_openmpi_cxx PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(mpi_openmpi_cxx PRIVATE TESSERA_BUILDING_MPI)
  target_link_libraries(mpi_openmpi_cxx PRIVATE mpi_openmpi)
  set_target_properties(mpi_openmpi_cxx PROPERTIES
    OUTPUT_NAME mpi_cxx
    SOVERSION 40
    INSTALL_RPATH $ORIGIN
    BUILD_WITH_INSTALL_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
  install(TARGETS mpi_openmpi_cxx LIBRARY DESTINATION ${destination})
endif()

option(TESSERA_FORTRAN "Build the Fortran bindings, if there is a Fortran compiler" ON)
if(WIN32)
  include(abi/msmpi/Library.cmake)
else()
  # Only scripts/lint asks for it.
  tessera_generate(msmpi c ${CMAKE_CURRENT_BINARY_DIR}/msmpi-c)
endif()

if(TESSERA_FORTRAN AND NOT WIN32)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    add_subdirectory(fortran)
  endif()
endif()
