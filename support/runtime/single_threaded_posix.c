/* Debian compiles yaml-cpp's archive for executables, so it can reach this flag of glibc's only within its own module.
 * glibc allows the flag to be 0 at any time; that merely keeps reference counts atomic. */
__attribute__((visibility("hidden"))) char __libc_single_threaded = 0;
