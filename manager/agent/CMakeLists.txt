add_library(tessera-agent-code STATIC)
tessera_sources(tessera-agent-code
  agent.cpp
  binding/binding.cpp
  binding/topology.cpp
  binding/topology_posix.cpp
  binding/topology_windows.cpp
  heartbeat_relay.cpp
  local_world.cpp
  program.cpp
  rank.cpp
  recorder.cpp
  stage.cpp
)
target_link_libraries(tessera-agent-code PUBLIC tessera-protocol)

if(NOT WIN32)
  find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
  find_library(HWLOC_LIBRARY hwloc REQUIRED)
  target_include_directories(tessera-agent-code SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
  target_link_libraries(tessera-agent-code PRIVATE ${HWLOC_LIBRARY})
endif()
