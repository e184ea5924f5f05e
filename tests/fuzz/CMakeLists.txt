# tessera_fuzzer(NAME SOURCES FILE... [LIBRARIES TARGET...]) makes the libFuzzer target fuzz-NAME, for scripts/fuzz.
# Any other build only records how to compile it, which lets the linter see it.
function(tessera_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(TESSERA_SANITIZE MATCHES "fuzzer")
    add_executable(fuzz-${name} ${arg_SOURCES})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
    file(APPEND ${PROJECT_BINARY_DIR}/fuzzers.txt "${name}\n")
  else()
    add_library(fuzz-${name} OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
  endif()
  target_link_libraries(fuzz-${name} PRIVATE ${arg_LIBRARIES})
endfunction()

file(REMOVE ${PROJECT_BINARY_DIR}/fuzzers.txt)

tessera_fuzzer(managers SOURCES managers.cpp LIBRARIES tessera-smpd-code)
add_dependencies(fuzz-managers auth-password)

set(mpiexec_parsers cli/text_file.cpp launch/hosts.cpp launch/sections.cpp pmi/names.cpp pmi/spawn_request.cpp)
list(TRANSFORM mpiexec_parsers PREPEND ${PROJECT_SOURCE_DIR}/manager/mpiexec/)
tessera_fuzzer(jobs SOURCES jobs.cpp ${mpiexec_parsers} LIBRARIES tessera-protocol)

get_target_property(tcp_parsers transport-tcp FUZZED_SOURCES)
tessera_fuzzer(tcp SOURCES tcp_stream.cpp ${tcp_parsers} LIBRARIES Boost::headers tcp-records)
tessera_fuzzer(tcp-records SOURCES tcp_records.cpp LIBRARIES tcp-records)

tessera_fuzzer(frames SOURCES frames.cpp LIBRARIES mpi-base mpi-engine)
tessera_fuzzer(one-sided SOURCES one_sided.cpp LIBRARIES mpi-base mpi-engine mpi-objects mpi-services)

tessera_fuzzer(console SOURCES console.cpp LIBRARIES tessera-web-requests)
