file(GLOB api_tables CONFIGURE_DEPENDS api/*.api)
file(GLOB api_generator CONFIGURE_DEPENDS generator/*.py include/*.in fortran/*.in fortran/*.inc)

# The bindings are compiled once for each ABI.
set(binding_sources
  abi_facts.cpp
  arguments.cpp
  buffers.cpp
  call.cpp
  collective_support.cpp
  completion.cpp
  datatype_support.cpp
  environment.cpp
  error_codes.cpp
  handles.cpp
  keyvals.cpp
  profiling.cpp
  strings.cpp
  tool_events.cpp
  tool_interface.cpp
  tool_variables.cpp
)

# The areas whose calls are timed in nanoseconds.
set(hot_areas "point_to_point|requests|collectives|one_sided")

# The target mpi-PRODUCT-generated runs the generator, which touches only the files that change.
function(tessera_generate product headers)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${product})
  add_custom_command(
    OUTPUT ${folder}/stamp
    BYPRODUCTS ${ARGN}
    COMMAND Python3::Interpreter -B -m generator ${product} --sources ${folder} --headers ${headers}
            $<$<BOOL:${WIN32}>:--windows>
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}/stamp
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/mpi/bindings
    DEPENDS ${api_tables} ${api_generator}
    COMMENT "Generating the ${product} bindings"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(mpi-${product}-generated DEPENDS ${folder}/stamp)
endfunction()

# tessera_mpi_library(TARGET ABI HEADER_FOLDER SOURCE...)
function(tessera_mpi_library target abi headers)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${abi})
  list(TRANSFORM api_tables REPLACE ".*/(.*)\\.api$" "${folder}/\\1.cpp" OUTPUT_VARIABLE generated)
  tessera_generate(${abi} ${headers} ${generated} ${folder}/exports.def ${headers}/mpi.h)

  add_library(${target} SHARED ${generated})
  tessera_sources(${target} ${binding_sources} ${ARGN})
  add_dependencies(${target} mpi-${abi}-generated)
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
  target_include_directories(${target} PUBLIC ${headers})
  target_compile_definitions(${target} PRIVATE TESSERA_BUILDING_MPI)
  target_link_libraries(${target} PRIVATE mpi-base mpi-engine mpi-objects mpi-services mpi-diagnostics)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${TESSERA_LIB_DIR}
    ARCHIVE_OUTPUT_DIRECTORY ${TESSERA_LIB_DIR}
    RUNTIME_OUTPUT_DIRECTORY ${TESSERA_BIN_DIR})
  if(WIN32)
    target_sources(${target} PRIVATE ${folder}/exports.def)
    target_link_options(${target} PRIVATE LINKER:--output-def,${TESSERA_LIB_DIR}/${target}.def)
    set_target_properties(${target} PROPERTIES PREFIX "")
  else()
    target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  endif()
  install(TARGETS ${target} LIBRARY DESTINATION lib ARCHIVE DESTINATION lib RUNTIME DESTINATION bin)
endfunction()

# Other names for a library. They are links to one file, so a process that asks for several loads it once.
function(tessera_library_names target)
  if(WIN32)
    return()
  endif()
  foreach(name IN LISTS ARGN)
    add_custom_command(TARGET ${target} POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:${target}> ${TESSERA_LIB_DIR}/${name})
    install(FILES ${TESSERA_LIB_DIR}/${name} DESTINATION lib)
  endforeach()
endfunction()

tessera_mpi_library(mpi mpich ${TESSERA_INCLUDE_DIR} fortran_callbacks.cpp mpich_symbols.cpp staged_request.cpp)
set_target_properties(mpi PROPERTIES SOVERSION 12)
tessera_library_names(mpi libmpich.so libmpich.so.12 libmpicxx.so.12 libmpichcxx.so.12)
install(FILES ${TESSERA_INCLUDE_DIR}/mpi.h DESTINATION include)

option(TESSERA_STANDARD_ABI "Build libmpi_abi, the library with the MPI standard's binary interface" ON)
if(TESSERA_STANDARD_ABI)
  tessera_mpi_library(mpi_abi standard ${TESSERA_INCLUDE_DIR}/mpi_abi)
  set_target_properties(mpi_abi PROPERTIES SOVERSION 1)
  install(FILES ${TESSERA_INCLUDE_DIR}/mpi_abi/mpi.h DESTINATION include/mpi_abi)
endif()

option(TESSERA_FORTRAN "Build the Fortran bindings, if there is a Fortran compiler" ON)
if(TESSERA_FORTRAN AND NOT WIN32)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    add_subdirectory(fortran)
  endif()
endif()
