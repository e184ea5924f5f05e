# The system's Python comes first, since that is the one for which scripts/install-deps installs pytest.
find_program(PYTEST_PYTHON python3 HINTS /usr/bin REQUIRED)

# tessera_pytest(NAME PATH [PYTEST_OPTION...]) runs a folder or a file of pytest tests as the test NAME.
# They find the build tree in the variable BUILD_DIR. scripts/results reads the report.
function(tessera_pytest name path)
  add_test(NAME ${name} COMMAND ${PYTEST_PYTHON} -B -m pytest -q -ra -p no:cacheprovider ${path} ${ARGN}
    --rootdir=${PROJECT_SOURCE_DIR} --junitxml=${PROJECT_BINARY_DIR}/Testing/pytest/${name}.xml)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR} TIMEOUT 900)
endfunction()
