configure_file(mpich.yaml mpich.yaml COPYONLY)

# What "smpd -install" gives to the system.
if(NOT WIN32)
  configure_file(tessera-smpd.service tessera-smpd.service COPYONLY)
  configure_file(tessera.pam tessera.pam COPYONLY)
  configure_file(tessera-needrestart.conf tessera-needrestart.conf COPYONLY)
  install(FILES tessera-needrestart.conf tessera-smpd.service tessera.pam DESTINATION etc)
endif()

if(NOT WIN32)
  foreach(command mpiexec mpirun mpictl smpd)
    install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${command})
  endforeach()
endif()

# Installing again must not undo an admin's edits.
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/etc/mpich.yaml\")
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/mpich.yaml\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/etc\")
  endif()")
