// Stands in for netsh or a browser: notes its command line, and fails while C:\refuse exists.
#include <stdio.h>
#include <windows.h>

int main(void) {
  FILE* notes = fopen("C:\\recorded.txt", "a");
  if (notes == NULL) return 2;
  fprintf(notes, "%s\n", GetCommandLineA());
  fclose(notes);
  if (GetFileAttributesA("C:\\refuse") == INVALID_FILE_ATTRIBUTES) return 0;
  puts("The firewall is not running.");
  return 1;
}
