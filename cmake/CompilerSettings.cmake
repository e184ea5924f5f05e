if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or RelWithDebInfo" FORCE)
endif()

# -O3 takes longer to compile and helps only a few loops, whose files ask for it.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# The tests' own code would take far longer to optimise than it takes to run.
set(TESSERA_TEST_OPTIONS $<$<CONFIG:Release>:-O0>)

# A debug build does without, and so notices a missing include.
string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release is_release)
option(TESSERA_PRECOMPILE "Precompile the common headers" ${is_release})

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")

# Skylake and its kin decode a jump anew each time if it crosses a 32-byte boundary. That costs a small call a tenth.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-Wa,-mbranches-within-32B-boundaries TESSERA_CAN_ALIGN_BRANCHES)
if(TESSERA_CAN_ALIGN_BRANCHES)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbranches-within-32B-boundaries>)
endif()

if(CMAKE_COMPILE_WARNING_AS_ERROR AND is_release AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12's optimiser sees these faults in correct uses of std::string, wherever inlining happens to lead it.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-error=array-bounds;-Wno-error=restrict>")
endif()

# GCC takes every included file for a header, where a member of a file-local type would be a fault.
set(TESSERA_UNITY_OPTIONS $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
if(CMAKE_UNITY_BUILD)
  add_compile_options(${TESSERA_UNITY_OPTIONS})
endif()

set(TESSERA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
if(TESSERA_SANITIZE)
  add_compile_options(-fsanitize=${TESSERA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # A sanitizer looks for crypt_r only at the start, and would crash in PAM, which loads it later.
  add_link_options(-fsanitize=${TESSERA_SANITIZE} LINKER:--push-state,--no-as-needed,-lcrypt,--pop-state)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  if(TESSERA_PRECOMPILE AND CMAKE_HOST_UNIX)
    list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros)
  endif()
endif()

if(WIN32)
  include(windows/Settings)
endif()
