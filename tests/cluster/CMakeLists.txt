if(WIN32)
  return()
endif()

function(tessera_swapped_plugin name source)
  add_library(swapped-${name} MODULE ${source})
  target_link_libraries(swapped-${name} PRIVATE tessera-plugin-api ${CMAKE_DL_LIBS})
  set_target_properties(swapped-${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/swapped)
endfunction()

tessera_swapped_plugin(auth-badge auth_badge.c)
tessera_swapped_plugin(launcher-marking launcher_marking_posix.c)
tessera_swapped_plugin(auth-keyfile ${PROJECT_SOURCE_DIR}/examples/auth-keyfile/auth_keyfile.c)
target_link_libraries(swapped-auth-keyfile PRIVATE sodium)
tessera_swapped_plugin(transport-unix ${PROJECT_SOURCE_DIR}/examples/transport-unix/transport_unix.cpp)

add_library(nss-held MODULE nss_held_posix.c)
set_target_properties(nss-held PROPERTIES
  OUTPUT_NAME nss_held SUFFIX .so.2 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/nss)

foreach(topic
    class check detach faults groups guards isolation jobs links networks orders resuming selftest sharing slurm smpd ssh startup swapping trust
    upgrades waiting)
  tessera_pytest(cluster.${topic} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
endforeach()
tessera_pytest(cluster.web-console ${CMAKE_CURRENT_SOURCE_DIR}/test_web_console.py)
