enable_language(Fortran)
# The entry points read gfortran's array descriptors and know its names for the variables of a module.
if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU OR CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 8)
  message(STATUS "The Fortran bindings are left out: they need gfortran 8 or later")
  return()
endif()

set(folder ${CMAKE_CURRENT_BINARY_DIR}/fortran)
set(modules ${folder}/mpi.f90 ${folder}/mpi_f08.f90 ${folder}/mpi_f08_types.f90)
tessera_generate(fortran ${TESSERA_INCLUDE_DIR} ${folder}/entries.cpp ${modules} ${TESSERA_INCLUDE_DIR}/mpif.h)

add_library(mpifort SHARED ${folder}/entries.cpp ${modules} mpi_f08_callbacks.f90
  loaded_variables.cpp sections.cpp sentinels.cpp texts.cpp)
add_dependencies(mpifort mpi-fortran-generated)
set_source_files_properties(${modules} PROPERTIES COMPILE_OPTIONS -ffree-line-length-none Fortran_PREPROCESS OFF)
set_source_files_properties(${folder}/entries.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>;-fno-exceptions" SKIP_PRECOMPILE_HEADERS ON)
# CMake leaves this flag out for a language that was enabled below the top folder.
target_compile_options(mpifort PRIVATE $<$<COMPILE_LANGUAGE:Fortran>:-fPIC>)
target_include_directories(mpifort PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(mpifort PRIVATE TESSERA_BUILDING_MPI)
target_link_libraries(mpifort PUBLIC mpi PRIVATE tessera-runtime)
# libmpi keeps pointers into this library, which must therefore outlast a plugin that brought it.
target_link_options(mpifort PRIVATE
  LINKER:-z,nodelete LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(mpifort PROPERTIES
  SOVERSION 12
  LINKER_LANGUAGE CXX
  INSTALL_RPATH $ORIGIN
  BUILD_WITH_INSTALL_RPATH ON
  LIBRARY_OUTPUT_DIRECTORY ${TESSERA_LIB_DIR}
  Fortran_MODULE_DIRECTORY ${TESSERA_INCLUDE_DIR})
tessera_library_names(mpifort libmpichfort.so libmpichfort.so.12)

install(TARGETS mpifort LIBRARY DESTINATION lib)
install(FILES ${TESSERA_INCLUDE_DIR}/mpif.h ${TESSERA_INCLUDE_DIR}/mpi.mod ${TESSERA_INCLUDE_DIR}/mpi_f08.mod
        DESTINATION include)
