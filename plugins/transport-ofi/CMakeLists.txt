if(TESSERA_OFI AND TESSERA_FABRIC_INCLUDE_DIR)
  tessera_builtin_plugin(transport-ofi
    address.cpp
    buffers.cpp
    context.cpp
    endpoint.cpp
    fabric/cards.cpp
    fabric/fabric.cpp
    fabric/library.cpp
    fabric/provider.cpp
    link.cpp
    progress_thread.cpp
    transfers.cpp
    transport.cpp
  )
  target_include_directories(transport-ofi PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(transport-ofi SYSTEM PRIVATE ${TESSERA_FABRIC_INCLUDE_DIR})
  target_link_libraries(transport-ofi PRIVATE ${CMAKE_DL_LIBS})
elseif(NOT WIN32)
  message(STATUS "libfabric's headers were not found or not wanted, so there will be no transport for RDMA cards")
endif()
