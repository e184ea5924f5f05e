/* Succeeds if the msmpi.dll that a program would load is Tessera's. */
#include <windows.h>

int main(void) {
  const HMODULE library = LoadLibraryExW(L"msmpi.dll", NULL, DONT_RESOLVE_DLL_REFERENCES);
  return library != NULL && GetProcAddress(library, "MPIR_Add_fortran_variables") != NULL ? 0 : 1;
}
