#pragma once

namespace tessera::mpi {

// While one of these exists, a thread moves messages even if the program computes and calls no MPI.
// All share one thread. The first switches the engine's lock on.
class BackgroundThread {
 public:
  BackgroundThread();
  ~BackgroundThread();
  BackgroundThread(const BackgroundThread&) = delete;
  BackgroundThread& operator=(const BackgroundThread&) = delete;

  static bool is_running();
  // Before the engine stops, whoever may still hold one.
  static void stop();

  // Stands while a peer is being served. The thread then looks more often, since more is likely to come.
  class Work {
   public:
    Work();
    ~Work();
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;
  };
};

}  // namespace tessera::mpi
