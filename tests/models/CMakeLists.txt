# Relacy switches stacks and replaces operator new, which the sanitizers do not allow.
if(WIN32 OR TESSERA_SANITIZE)
  return()
endif()
find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp)
if(NOT RELACY_INCLUDE_DIR)
  return()
endif()

add_executable(models-test checker_posix.cpp shm_test_posix.cpp)
target_include_directories(models-test PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(models-test SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
target_link_libraries(models-test PRIVATE tessera-plugin-api GTest::gtest_main)
# The checked longjmp refuses to jump to another stack.
target_compile_options(models-test PRIVATE -U_FORTIFY_SOURCE)
add_test(NAME models COMMAND models-test)
