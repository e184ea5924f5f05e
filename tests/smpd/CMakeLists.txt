add_executable(smpd-test)
tessera_sources(smpd-test
  admin_key_test.cpp
  admission_test.cpp
  groups_test_windows.cpp
  cryptography_test.cpp
  history_test.cpp
  node_list_test.cpp
  settings_text_test.cpp
  slot_ledger_test.cpp
  stream_window_test.cpp
  ${PROJECT_SOURCE_DIR}/plugins/auth-password/cpace.cpp
)
target_link_libraries(smpd-test PRIVATE tessera-smpd-code Sodium::sodium GTest::gtest_main)
add_test(NAME smpd COMMAND smpd-test)
