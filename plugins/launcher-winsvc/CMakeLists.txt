if(WIN32)
  # Apart from the plugin's entry, so that tests can give it a fake LogonSystem.
  add_library(winsvc-parts STATIC
    account.cpp
    event_log.cpp
    exit_cause.cpp
    keeper.cpp
    last_output.cpp
    logon_system.cpp
    service_control.cpp
    service_main.cpp
    spawn.cpp
  )
  target_link_libraries(winsvc-parts PUBLIC tessera-plugin-api secur32)
  target_include_directories(winsvc-parts PUBLIC ${PROJECT_SOURCE_DIR})
  tessera_builtin_plugin(launcher-winsvc messages.rc plugin.cpp)
  target_link_libraries(launcher-winsvc PRIVATE winsvc-parts)
endif()
