# tessera_wrapper(NAME LANGUAGE name COMPILER path VARIABLES suffix... INCLUDE folder LIBRARIES name... [ALIASES name...])
# The first of the variables MPICH_suffix that is set chooses another compiler.
function(tessera_wrapper name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LANGUAGE;COMPILER;INCLUDE" "VARIABLES;LIBRARIES;ALIASES")
  set(language ${arg_LANGUAGE})
  set(include ${arg_INCLUDE})
  list(JOIN arg_LIBRARIES " " libraries)
  list(GET arg_VARIABLES 0 variable)
  string(TOLOWER -${variable}= option)
  string(SUBSTRING "${option}COMPILER          " 0 20 option)
  set(choice ${arg_COMPILER})
  list(REVERSE arg_VARIABLES)
  foreach(suffix IN LISTS arg_VARIABLES)
    set(choice "\${MPICH_${suffix}:-${choice}}")
  endforeach()

  configure_file(wrapper.sh.in ${TESSERA_BIN_DIR}/${name} @ONLY)
  foreach(alias IN LISTS arg_ALIASES)
    if(NOT EXISTS ${TESSERA_BIN_DIR}/${alias})  # Where case does not count, mpiCC is mpicc.
      file(CREATE_LINK ${name} ${TESSERA_BIN_DIR}/${alias} SYMBOLIC)
    endif()
  endforeach()
  list(TRANSFORM arg_ALIASES PREPEND ${TESSERA_BIN_DIR}/)
  install(PROGRAMS ${TESSERA_BIN_DIR}/${name} ${arg_ALIASES} DESTINATION bin)
endfunction()

# Who asks for the package mpich compares its version with MPICH's.
set(mpich_types ${PROJECT_SOURCE_DIR}/mpi/bindings/abi/mpich/types.h.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${mpich_types})
file(STRINGS ${mpich_types} mpich_version REGEX "^#define MPICH_VERSION ")
string(REGEX MATCH "[0-9.]+" mpich_version "${mpich_version}")

function(tessera_pkg_config include libraries)
  foreach(name IN LISTS ARGN)
    set(version ${PROJECT_VERSION})
    if(name STREQUAL "mpich")
      set(version ${mpich_version})
    endif()
    configure_file(package.pc.in ${TESSERA_LIB_DIR}/pkgconfig/${name}.pc @ONLY)
    install(FILES ${TESSERA_LIB_DIR}/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
  endforeach()
endfunction()

set(c LANGUAGE C COMPILER ${CMAKE_C_COMPILER} VARIABLES CC)
set(cxx LANGUAGE C++ COMPILER ${CMAKE_CXX_COMPILER} VARIABLES CXX)

tessera_wrapper(mpicc ${c} INCLUDE include LIBRARIES mpi)
# Meson tries each of these names, and would take one that another MPI has further down the PATH.
tessera_wrapper(mpicxx ${cxx} INCLUDE include LIBRARIES mpi ALIASES mpic++ mpiCC)
tessera_pkg_config(include -lmpi mpi mpi-c mpi-cxx)

if(TARGET mpifort)
  tessera_wrapper(mpifort LANGUAGE Fortran COMPILER ${CMAKE_Fortran_COMPILER} VARIABLES FC F90 F77
    INCLUDE include LIBRARIES mpifort mpi ALIASES mpif77 mpif90)
  tessera_pkg_config(include "-lmpifort -lmpi" mpich tessera mpi-fort)
else()
  tessera_pkg_config(include -lmpi mpich tessera)
endif()

if(TARGET mpi_abi)
  tessera_wrapper(mpicc_abi ${c} INCLUDE include/mpi_abi LIBRARIES mpi_abi)
  tessera_wrapper(mpicxx_abi ${cxx} INCLUDE include/mpi_abi LIBRARIES mpi_abi)
  tessera_pkg_config(include/mpi_abi -lmpi_abi mpi_abi)
endif()
