tessera_builtin_plugin(bootstrap-pmi1 channel_posix.cpp channel_windows.cpp client.cpp descriptor_posix.cpp)
target_link_libraries(bootstrap-pmi1 PRIVATE tessera-job-protocol)
