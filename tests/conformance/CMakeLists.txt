# The suites are installed as source for plugin authors, so they use only the public headers and GoogleTest.
set(TESSERA_CONFORMANCE_DIR ${CMAKE_CURRENT_SOURCE_DIR})
include(kit/TesseraConformance)

tessera_add_conformance_test(transport-shm)
tessera_add_conformance_test(transport-tcp)
tessera_add_conformance_test(transport-tcp AS transport-tcp-encrypted SETTINGS tcp.encryption=on)
if(WIN32)
  tessera_add_conformance_test(launcher-winsvc)
else()
  tessera_add_conformance_test(launcher-posix)
endif()
tessera_add_conformance_test(auth-password)
