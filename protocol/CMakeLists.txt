add_library(tessera-job-protocol STATIC)
tessera_sources(tessera-job-protocol lone_reports_posix.cpp lone_reports_windows.cpp pmi_wire.cpp wait_report.cpp)
target_link_libraries(tessera-job-protocol PUBLIC tessera-support)
