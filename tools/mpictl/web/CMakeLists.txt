file(GLOB page CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=page.cpp "-DFILES=${page}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
  DEPENDS ${page} embed_page.cmake VERBATIM)

# From a connection's bytes to what is to be done, with no socket or process, so that it can be fuzzed.
add_library(tessera-web-requests STATIC ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
tessera_sources(tessera-web-requests
  access.cpp
  fields.cpp
  http.cpp
  job_form.cpp
  output_page.cpp
  router.cpp
)
target_link_libraries(tessera-web-requests PUBLIC tessera-json Threads::Threads PRIVATE Sodium::sodium)

tessera_sources(mpictl
  actions.cpp
  children.cpp
  server.cpp
  started_jobs.cpp
  web.cpp
)
target_link_libraries(mpictl PRIVATE tessera-job-logs tessera-web-requests)
# GCC 12 says this of a coroutine's frame wherever it inlines Asio's operator new but not its operator delete.
target_compile_options(mpictl PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
