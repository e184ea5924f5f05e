enable_language(Fortran)
# The entry points read gfortran's array descriptors and know its names for the variables of a module.
if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU OR CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 8)
  message(STATUS "The Fortran bindings are left out: they need gfortran 8 or later")
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/mpi/bindings/mpich-fortran)
set(mpich ${PROJECT_SOURCE_DIR}/mpi/bindings/abi/mpich)
set(modules ${folder}/mpi.f90 ${folder}/mpi_f08.f90 ${folder}/mpi_f08_types.f90)

add_library(mpifort SHARED ${modules} ${mpich}/modules/mpi_f08_callbacks.f90 ${mpich}/fortran_variables.cpp
  sections.cpp)
tessera_fortran_entries(mpifort mpich ${TESSERA_INCLUDE_DIR} ${modules} ${TESSERA_INCLUDE_DIR}/mpif.h)
set_source_files_properties(${modules} PROPERTIES COMPILE_OPTIONS -ffree-line-length-none Fortran_PREPROCESS OFF)
# CMake leaves this flag out for a language that was enabled below the top folder.
target_compile_options(mpifort PRIVATE $<$<COMPILE_LANGUAGE:Fortran>:-fPIC>)
target_include_directories(mpifort PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(mpifort PRIVATE TESSERA_BUILDING_MPI)
target_link_libraries(mpifort PUBLIC mpi PRIVATE tessera-runtime)
# libmpi keeps pointers into this library, which must therefore outlast a plugin that brought it.
target_link_options(mpifort PRIVATE
  LINKER:-z,nodelete LINKER:--as-needed LINKER:--version-script=${mpich}/fortran.map)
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
