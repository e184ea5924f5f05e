add_library(tessera-smpd-code STATIC)
tessera_sources(tessera-smpd-code
  admission.cpp
  command_line.cpp
  control.cpp
  hosted_jobs.cpp
  journal.cpp
  logon.cpp
  node_list_text.cpp
  node_settings.cpp
  replace_file_posix.cpp
  replace_file_windows.cpp
  seats.cpp
  service.cpp
  smpd.cpp
  trusted_installation.cpp
  trusted_installation_posix.cpp
  trusted_installation_windows.cpp
  user_names.cpp
)
target_link_libraries(tessera-smpd-code PUBLIC tessera-cluster PRIVATE Boost::program_options)
