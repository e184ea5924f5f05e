add_library(tessera-smpd-code STATIC)
tessera_sources(tessera-smpd-code
  admission.cpp
  control/command_line.cpp
  control/control.cpp
  control/node_list_text.cpp
  control/replace_file_posix.cpp
  control/replace_file_windows.cpp
  control/trusted_installation.cpp
  control/trusted_installation_posix.cpp
  control/trusted_installation_windows.cpp
  hosted_jobs.cpp
  journal.cpp
  logon.cpp
  node_settings.cpp
  service.cpp
  smpd.cpp
  state_folder_posix.cpp
  state_folder_windows.cpp
  user_names.cpp
)
target_link_libraries(tessera-smpd-code PUBLIC tessera-cluster PRIVATE tessera-json Boost::program_options)
