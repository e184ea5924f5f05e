# Copies SOURCE to TARGET with the bug of that NAME in it.
include(${CMAKE_CURRENT_LIST_DIR}/bugs.cmake)
file(READ ${SOURCE} code)
string(REPLACE "${${NAME}-right}" "${${NAME}-wrong}" planted "${code}")
if(planted STREQUAL code)
  message(FATAL_ERROR "${SOURCE} has changed, so tests/simulator/bugs.cmake needs a new way to plant ${NAME}.")
endif()
file(WRITE ${TARGET} "${planted}")
