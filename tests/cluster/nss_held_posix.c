/* A directory server that does not answer about user 61002 while /tmp/hold exists. It knows nobody. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <fcntl.h>
#include <nss.h>
#include <pwd.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-*): glibc chooses the name and the parameters */
__attribute__((visibility("default"))) enum nss_status _nss_held_getpwuid_r(uid_t user, struct passwd* entry,
                                                                            char* texts, size_t size, int* error) {
  (void)entry, (void)texts, (void)size, (void)error;
  if (user != 61002) return NSS_STATUS_NOTFOUND;
  close(open("/tmp/asked", O_WRONLY | O_CREAT, 0666));
  while (access("/tmp/hold", F_OK) == 0) usleep(10000);
  return NSS_STATUS_NOTFOUND;
}
