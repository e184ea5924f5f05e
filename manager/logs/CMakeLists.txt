# The logs of detached jobs, which mpiexec writes and mpictl reads.
add_library(tessera-job-logs STATIC)
tessera_sources(tessera-job-logs
  job_log.cpp
  job_log_writer.cpp
  log_files_posix.cpp
  log_files_windows.cpp
  log_record.cpp
  retention.cpp
)
target_link_libraries(tessera-job-logs PUBLIC tessera-protocol)
