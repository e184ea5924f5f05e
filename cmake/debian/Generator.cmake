# cpack reads this once for each kind of package. An archive has its own top folder instead of a prefix.
if(CPACK_GENERATOR STREQUAL DEB)
  set(CPACK_PACKAGING_INSTALL_PREFIX ${CPACK_TESSERA_DEB_PREFIX})
  # Only an optional plugin links libpmix. CPack has no variable for options of this command.
  set(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps -xlibpmix2 -xlibpmix2t64)
endif()
