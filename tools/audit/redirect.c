/* Which of our libraries stands in for which name. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "audit.h"
#include "freestanding.h"
#include "protocol/audit_contract.h"

typedef struct {
  const char* owner;
  const char* folder;
  const char* sonames[7]; /* the C library first, and null last */
} Abi;

static const Abi kAbis[] = {
    {"MPICH",
     "/lib/",
     {"libmpi.so.12", "libmpicxx.so.12", "libmpifort.so.12", "libmpich.so.12", "libmpichcxx.so.12",
      "libmpichfort.so.12"}},
    {"Open MPI",
     "/lib/tessera/openmpi/",
     {"libmpi.so.40", "libmpi_cxx.so.40", "libmpi_mpifh.so.40", "libmpi_usempif08.so.40",
      "libmpi_usempi_ignore_tkr.so.40"}},
    {"the standard ABI", "/lib/", {"libmpi_abi.so.1"}},
};

typedef struct {
  const Abi* abi; /* null if it is none of MPI's */
  const char* soname;
} Library;

static Text prefix;
static Text path;
static Text last_requester;

/* The first MPI library in the process. */
static struct {
  const struct link_map* object;
  Library library;
  Text requester;
} loaded;

void find_installation(void) {
  const char* const list = variable("LD_AUDIT=");
  const char* const end = find_last(list, TESSERA_AUDIT_FILE);
  const char* first = end;
  while (first != list && first != NULL && first[-1] != ':') --first;
  if (first != NULL) append_range(&prefix, first, end);
}

/* A file's name may go on after the soname, as in libmpi.so.40.30.4. */
static Library identify(const char* file) {
  for (const Abi* abi = kAbis; abi != kAbis + sizeof kAbis / sizeof *kAbis; ++abi) {
    for (const char* const* soname = abi->sonames; *soname != NULL; ++soname) {
      const char* const rest = after(base_name(file), *soname);
      if (rest != NULL && (*rest == '\0' || *rest == '.')) return (Library){abi, *soname};
    }
  }
  return (Library){NULL, NULL};
}

/* A name without a version is a link. Whoever opens a bare libmpi.so has the library already, or takes any. */
static Library identify_request(const char* name) {
  const Library named = identify(name);
  if (named.abi != NULL) return named;
  if (equal(name, "libmpi.so")) return identify((loaded.object != NULL ? loaded.library.abi : kAbis)->sonames[0]);
  const int file = name != base_name(name) ? open_to_read(name) : -1;
  if (file < 0) return named;
  describe_descriptor(&path, (size_t)file);
  close_file(file);
  return identify(path.bytes);
}

const char* redirect(const char* name, const struct link_map* requester) {
  if (after(base_name(name), "libmpi") == NULL) return name;
  const Library wanted = identify_request(name);
  if (wanted.abi == NULL) return name;
  clear(&last_requester);
  append(&last_requester, *requester->l_name != '\0' ? requester->l_name : "the program");
  clear(&path);
  append(&path, prefix.bytes);
  append(&path, wanted.abi->folder);
  append(&path, wanted.soname);
  /* An installation may have been built without Fortran. */
  return system_call(SYS_faccessat, AT_FDCWD, (long)path.bytes, R_OK, 0) == 0 ? path.bytes : name;
}

static void append_need(Text* message, const Text* requester, Library library) {
  const char* const parts[] = {"\n  ", requester->bytes, " needs ", library.soname, ", of ", library.abi->owner, "."};
  for (size_t index = 0; index < sizeof parts / sizeof *parts; ++index) append(message, parts[index]);
}

bool library_opened(const struct link_map* library) {
  const Library opened = identify(library->l_name);
  if (opened.abi == NULL) return true;
  if (loaded.object == NULL) {
    loaded.object = library;
    loaded.library = opened;
    clear(&loaded.requester);
    append(&loaded.requester, last_requester.bytes);
  }
  if (opened.abi == loaded.library.abi) return true;

  Text* const message = &path;
  clear(message);
  append(message, TESSERA_AUDIT_MESSAGE_START "one process cannot use two of MPI's binary interfaces.");
  append_need(message, &loaded.requester, loaded.library);
  append_need(message, &last_requester, opened);
  append(message, "\n  Install or build both for the same MPI.\n");
  system_call(SYS_write, STDERR_FILENO, (long)message->bytes, (long)message->length, 0);
  return false;
}

void library_closed(const struct link_map* library) {
  if (library == loaded.object) loaded.object = NULL;
}

bool has_mpi_library(void) { return loaded.object != NULL; }
