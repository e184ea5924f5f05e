# What every one of our programs has on Windows.
add_library(tessera-windows-program OBJECT console_windows.cpp program.rc)
target_link_libraries(tessera-windows-program PRIVATE tessera-plugin-api)

# The installer judges a folder as smpd does.
add_library(installer-actions MODULE
  installer/actions_windows.cpp
  installer/environment_windows.cpp
  installer/folder_windows.cpp
  ${PROJECT_SOURCE_DIR}/manager/smpd/control/trusted_installation_windows.cpp
)
target_link_libraries(installer-actions PRIVATE tessera-plugin-api tessera-net msi)
set_target_properties(installer-actions PROPERTIES PREFIX "")

add_executable(tessera-console open_console_windows.cpp)
target_link_libraries(tessera-console PRIVATE tessera-plugin-api tessera-windows-program)
set_target_properties(tessera-console PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
install(TARGETS tessera-console RUNTIME DESTINATION libexec)

# Gives a version resource to each program and DLL of these folders and all below them.
function(tessera_add_versions)
  foreach(folder IN LISTS ARGN)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(type STREQUAL EXECUTABLE)
        set(file_type VFT_APP)
      elseif(type MATCHES "SHARED_LIBRARY|MODULE_LIBRARY")
        set(file_type VFT_DLL)
      else()
        continue()
      endif()
      set(resource ${PROJECT_BINARY_DIR}/versions/${target}.rc)
      file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/version.rc.in text)
      string(CONFIGURE "${text}" text @ONLY)
      file(GENERATE OUTPUT ${resource} CONTENT "${text}")
      add_library(${target}-version OBJECT ${resource})
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}-version>)
    endforeach()
    get_directory_property(below DIRECTORY ${folder} SUBDIRECTORIES)
    tessera_add_versions(${below})
  endforeach()
endfunction()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS version.rc.in)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL tessera_add_versions
  ${PROJECT_SOURCE_DIR}/mpi ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR}/tools)
