// The kinds of processor on which some way of copying pays that does not on others. They are told apart by their
// features, since a virtual machine may disguise the model. All of them have AVX2.
#pragma once

namespace tessera::mpi {

#ifdef __x86_64__
// From Skylake on. Some processors for desktops pass for one.
inline bool is_xeon() { return __builtin_cpu_is("intel") && __builtin_cpu_supports("avx512bw"); }
// From Ice Lake on.
inline bool is_later_xeon() { return is_xeon() && __builtin_cpu_supports("avx512vbmi"); }
#else
inline bool is_xeon() { return false; }
inline bool is_later_xeon() { return false; }
#endif

// With Cascade Lake and Cooper Lake, which have its core. Its string move keeps few cache lines on their way at once.
inline bool is_skylake_server() { return is_xeon() && !is_later_xeon(); }

}  // namespace tessera::mpi
