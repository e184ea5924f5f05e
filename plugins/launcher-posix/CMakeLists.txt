if(NOT WIN32)
  tessera_builtin_plugin(launcher-posix
    account_posix.cpp
    keeper_posix.cpp
    service_posix.cpp
    spawn_posix.cpp
  )
  target_include_directories(launcher-posix PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(launcher-posix PRIVATE ${CMAKE_DL_LIBS})
endif()
