add_library(tessera-mpiexec-code STATIC)
tessera_sources(tessera-mpiexec-code
  account.cpp
  announcements.cpp
  clues.cpp
  command_line.cpp
  command_route.cpp
  console.cpp
  controller.cpp
  controller_ending.cpp
  deadlock/census.cpp
  deadlock/cycle.cpp
  deadlock/near_misses.cpp
  deadlock/roll.cpp
  deadlock/source_lines.cpp
  deadlock/states.cpp
  deadlock/watch.cpp
  flags.cpp
  hosts.cpp
  launch.cpp
  line_merger.cpp
  manager_route.cpp
  mpiexec.cpp
  names.cpp
  nodes.cpp
  observation/checker.cpp
  observation/observatory.cpp
  observation/output_file.cpp
  observation/profile.cpp
  observation/report_page.cpp
  observation/trace_file.cpp
  placement.cpp
  remote_command.cpp
  route.cpp
  saved_account_posix.cpp
  saved_account_windows.cpp
  sections.cpp
  spawn_request.cpp
  slurm_route.cpp
  ssh_route.cpp
  staging.cpp
  text_file.cpp
  verdict.cpp
)
target_link_libraries(tessera-mpiexec-code PUBLIC tessera-agent-code PRIVATE Boost::program_options)
target_link_libraries(tessera-mpiexec-code PUBLIC tessera-cluster)
target_link_libraries(tessera-mpiexec-code PUBLIC tessera-agent-code tessera-cluster PRIVATE Boost::program_options)
