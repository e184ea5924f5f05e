// Interfaces of Microsoft's DLL that are not for MPI programs. Whoever asks for one is told that it is not there.
#include <mpi.h>
#include <windows.h>

extern "C" {

// With these, a cluster's scheduler runs Microsoft's process manager within itself.
TESSERA_MPI_API HRESULT MSMPI_Get_pm_interface(const GUID* /*version*/, void* /*functions*/) { return E_NOINTERFACE; }
TESSERA_MPI_API HRESULT MSMPI_pm_query_interface(const GUID* /*version*/, void** functions) {
  if (functions != nullptr) *functions = nullptr;
  return E_NOINTERFACE;
}

// With these, a debugger reads the message queues. The numbers are those of the MPI Forum's "Message Queue Dumping".
enum { kMqsNoInformation = 1, kMqsVersion = 2 };

TESSERA_MPI_API char MPIR_dll_name[] = "msmpi.dll";
TESSERA_MPI_API volatile int MPIR_debug_gate = 0;
void* mqs_empty_list[2];

TESSERA_MPI_API int mqs_version_compatibility() { return kMqsVersion; }
TESSERA_MPI_API void mqs_setup_basic_callbacks(const void* /*callbacks*/) {}
TESSERA_MPI_API int mqs_image_has_queues(void* /*image*/, const char** message) {
  *message = "Tessera does not show its queues to debuggers. \"mpictl why\" tells what each rank waits for.";
  return kMqsNoInformation;
}
int mqs_refuse() { return kMqsNoInformation; }
}
