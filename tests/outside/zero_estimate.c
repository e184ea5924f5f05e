// Preloaded into ScaLAPACK 2.2.1's drivers. Its p?lacon reads the output EST before it sets it, so ranks disagree by
// what their stacks held. This starts EST at zero, as later versions of ScaLAPACK do.
#define _GNU_SOURCE
#include <dlfcn.h>

#define VECTOR(name) void *name, int *name##_row, int *name##_column, int *name##_layout
#define PASS(name) name, name##_row, name##_column, name##_layout
#define ORIGINAL(function) ((__typeof__(function)*)dlsym(RTLD_NEXT, #function))

#define FOR_REALS(function, Real)                                                 \
  void function(int* n, VECTOR(v), VECTOR(x), int* signs, Real* est, int* kase) { \
    if (*kase == 0) *est = 0;                                                     \
    ORIGINAL(function)(n, PASS(v), PASS(x), signs, est, kase);                    \
  }

#define FOR_COMPLEX(function, Real)                                   \
  void function(int* n, VECTOR(v), VECTOR(x), Real* est, int* kase) { \
    if (*kase == 0) *est = 0;                                         \
    ORIGINAL(function)(n, PASS(v), PASS(x), est, kase);               \
  }

FOR_REALS(pslacon_, float)
FOR_REALS(pdlacon_, double)
FOR_COMPLEX(pclacon_, float)
FOR_COMPLEX(pzlacon_, double)
