add_library(tessera-agent-code STATIC)
tessera_sources(tessera-agent-code
  agent.cpp
  binding.cpp
  heartbeats.cpp
  local_world.cpp
  processors_posix.cpp
  processors_windows.cpp
  program.cpp
  rank.cpp
  recorder.cpp
  slurm_variables.cpp
  stage.cpp
)
target_link_libraries(tessera-agent-code PUBLIC tessera-protocol)

if(NOT WIN32)
  find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
  find_library(HWLOC_LIBRARY hwloc REQUIRED)
  target_include_directories(tessera-agent-code SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
  target_link_libraries(tessera-agent-code PRIVATE ${HWLOC_LIBRARY})
endif()
