add_library(tessera-job-protocol STATIC pmi_wire.cpp wait_report.cpp)
target_link_libraries(tessera-job-protocol PUBLIC tessera-support)
