add_library(tessera-audit MODULE audit.c cleared_environment.c freestanding.c redirect.c restart.c static_tls.c)
target_include_directories(tessera-audit PRIVATE ${PROJECT_SOURCE_DIR})
# It runs without a C library, and so without the sanitizers that the rest may be built with.
set_target_properties(tessera-audit PROPERTIES
  COMPILE_OPTIONS "-Wall;-Wextra;-ffreestanding;-fno-stack-protector;-U_FORTIFY_SOURCE"
  COMPILE_DEFINITIONS _GNU_SOURCE
  C_VISIBILITY_PRESET hidden
  LINK_OPTIONS "-nostartfiles;LINKER:--as-needed,--no-undefined"
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
install(TARGETS tessera-audit LIBRARY DESTINATION libexec)

configure_file(tessera-audit.supp ${PROJECT_BINARY_DIR}/libexec/tessera-audit.supp COPYONLY)
install(FILES tessera-audit.supp DESTINATION libexec)
