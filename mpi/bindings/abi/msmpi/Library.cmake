# msmpi.dll, which has its Fortran entry points in it, and what Fortran programs link.
set(headers ${TESSERA_INCLUDE_DIR}/msmpi)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/msmpi-fortran)
set(modules ${folder}/mpi.f90 ${folder}/mpi_f08.f90 ${folder}/mpi_f08_types.f90)

tessera_mpi_library(msmpi msmpi ${headers} lib ""
  abi/mpich/dup_fn.cpp abi/msmpi/extensions_windows.cpp abi/msmpi/fortran_variables_windows.cpp
  abi/msmpi/proxies_windows.cpp abi/msmpi/refused_interfaces_windows.cpp areas/abi_queries.cpp fortran/sections.cpp
  interoperability/fortran_callbacks.cpp interoperability/staged_request.cpp)
tessera_fortran_entries(msmpi msmpi ${headers} ${modules} ${headers}/mpif.h ${folder}/imports.def)
install(FILES ${headers}/mpi.h ${headers}/mpif.h DESTINATION include/msmpi)
install(FILES abi/msmpi/mpifptr.inc DESTINATION include/msmpi/x64 RENAME mpifptr.h)

find_program(TESSERA_DLLTOOL llvm-dlltool REQUIRED)
add_custom_command(
  OUTPUT ${TESSERA_LIB_DIR}/msmpifec.lib
  COMMAND ${TESSERA_DLLTOOL} -m i386:x86-64 -D msmpi.dll -d ${folder}/imports.def -l ${TESSERA_LIB_DIR}/msmpifec.lib
  DEPENDS ${folder}/imports.def mpi-msmpi-fortran-generated
  VERBATIM)
add_custom_target(msmpifec ALL DEPENDS ${TESSERA_LIB_DIR}/msmpifec.lib)
install(FILES ${TESSERA_LIB_DIR}/msmpifec.lib DESTINATION lib)

if(TESSERA_FORTRAN)
  find_program(CMAKE_Fortran_COMPILER x86_64-w64-mingw32-gfortran-posix REQUIRED)
  enable_language(Fortran)
  add_library(msmpi_modules STATIC ${modules} abi/mpich/modules/mpi_f08_callbacks.f90)
  add_dependencies(msmpi_modules mpi-msmpi-fortran-generated)
  set_source_files_properties(${modules} PROPERTIES COMPILE_OPTIONS -ffree-line-length-none Fortran_PREPROCESS OFF)
  set_target_properties(msmpi_modules PROPERTIES Fortran_MODULE_DIRECTORY ${headers})
  install(FILES ${headers}/mpi.mod ${headers}/mpi_f08.mod DESTINATION include/msmpi)

  add_library(msmpi_variables OBJECT abi/msmpi/program_variables_windows.cpp)
  add_dependencies(msmpi_variables mpi-msmpi-c-generated)
  target_include_directories(msmpi_variables PRIVATE ${PROJECT_SOURCE_DIR} ${headers})
  set_source_files_properties(abi/msmpi/program_variables_windows.cpp PROPERTIES
    COMPILE_OPTIONS -fno-exceptions SKIP_PRECOMPILE_HEADERS ON)

  # For GNU ld, -lmsmpifec is a script that names these.
  install(FILES abi/msmpi/msmpifec.ld DESTINATION lib RENAME libmsmpifec.a)
  install(FILES $<TARGET_OBJECTS:msmpi_variables> DESTINATION lib RENAME msmpi_variables.o)
  install(TARGETS msmpi_modules ARCHIVE DESTINATION lib)
endif()
