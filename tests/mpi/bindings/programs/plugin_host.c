/* Loads Fortran libraries as an interpreter does: plugin_host local|deep|closing LIBRARY... */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int each = 2; each < argc; ++each) {
    void* library = dlopen(argv[each], RTLD_NOW | RTLD_LOCAL | (strcmp(argv[1], "deep") == 0 ? RTLD_DEEPBIND : 0));
    if (library == NULL) {
      puts(dlerror());
      return 1;
    }
    ((void (*)(void))dlsym(library, "use_special_arguments"))();
    if (strcmp(argv[1], "closing") == 0) dlclose(library);
  }
  MPI_Finalize();
  puts("passed");
  return 0;
}
