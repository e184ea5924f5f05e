# cpack -G DEB and cpack -G TGZ. Both hold one movable prefix, so they can be installed beside another MPI.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME tessera)
set(CPACK_PACKAGE_VENDOR "The Tessera project")
set(CPACK_PACKAGE_CONTACT "The Tessera project" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPI runtime that is binary-compatible with MPICH")
set(CPACK_PACKAGE_DESCRIPTION "An MPI library for C, C++ and Fortran, with its compiler wrappers, mpiexec
and the process manager smpd.")
set(CPACK_PACKAGE_FILE_NAME tessera-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/debian/Prefix.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_TESSERA_DEB_PREFIX /opt/tessera CACHE STRING "Where the Debian package installs")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, gfortran")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(file conffiles prerm)
  configure_file(cmake/debian/${file}.in debian/${file} @ONLY)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/${file})
endforeach()

install(FILES LICENSE DESTINATION share/doc/tessera)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/tessera OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/tessera PATTERN man EXCLUDE)

include(CPack)
