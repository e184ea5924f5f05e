// A FUSE file system that shows a folder, and lets the kernel cache all that it can. Two mounts of one folder behave
// like two clients of a server that keeps no caches coherent.
//
//   caching-client FOLDER MOUNT [write-back] [aligned-direct-io] [shared-locks|refused-locks]
//
// Locks are otherwise local to the mount. It prints "mounted", and then "fsync NAME" for each such request.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char** traits;

static int has(const char* trait) {
  for (char** given = traits; *given != NULL; ++given) {
    if (strcmp(*given, trait) == 0) return 1;
  }
  return 0;
}

static int outcome(long result) { return result < 0 ? -errno : (int)result; }
static const char* relative(const char* path) { return path[1] != '\0' ? path + 1 : "."; }

static int is_misaligned(size_t bytes, off_t offset, const struct fuse_file_info* file) {
  return has("aligned-direct-io") && (file->flags & O_DIRECT) != 0 && (bytes % 512 != 0 || offset % 512 != 0);
}

static void* on_init(struct fuse_conn_info* connection, struct fuse_config* config) {
  connection->want &= ~FUSE_CAP_AUTO_INVAL_DATA;
  if (has("write-back")) connection->want |= FUSE_CAP_WRITEBACK_CACHE;
  config->kernel_cache = 1;
  config->attr_timeout = 3600;
  config->entry_timeout = 3600;
  puts("mounted");
  return NULL;
}

static int on_getattr(const char* path, struct stat* facts, struct fuse_file_info* file) {
  return outcome(file != NULL ? fstat((int)file->fh, facts) : lstat(relative(path), facts));
}

static int on_create(const char* path, mode_t mode, struct fuse_file_info* file) {
  const int opened = open(relative(path), O_RDWR | (file->flags & (O_CREAT | O_EXCL | O_TRUNC)), mode);
  file->fh = (uint64_t)opened;
  return opened < 0 ? -errno : 0;
}

static int on_open(const char* path, struct fuse_file_info* file) { return on_create(path, 0, file); }

static int on_release(const char* path, struct fuse_file_info* file) {
  (void)path;
  return outcome(close((int)file->fh));
}

static int on_read(const char* path, char* data, size_t bytes, off_t offset, struct fuse_file_info* file) {
  (void)path;
  return outcome(pread((int)file->fh, data, bytes, offset));
}

static int on_write(const char* path, const char* data, size_t bytes, off_t offset, struct fuse_file_info* file) {
  (void)path;
  return is_misaligned(bytes, offset, file) ? -EINVAL : outcome(pwrite((int)file->fh, data, bytes, offset));
}

static int on_truncate(const char* path, off_t size, struct fuse_file_info* file) {
  (void)file;
  return outcome(truncate(relative(path), size));
}

static int on_utimens(const char* path, const struct timespec times[2], struct fuse_file_info* file) {
  (void)file;
  return outcome(utimensat(AT_FDCWD, relative(path), times, 0));
}

static int on_fsync(const char* path, int only_data, struct fuse_file_info* file) {
  (void)only_data;
  (void)file;
  printf("fsync %s\n", relative(path));
  return 0;
}

static int on_lock(const char* path, struct fuse_file_info* file, int command, struct flock* range) {
  (void)path;
  if (has("refused-locks") && range->l_type != F_UNLCK) return -ENOLCK;
  range->l_pid = 0;
  const int on_open_file = command == F_GETLK ? F_OFD_GETLK : command == F_SETLK ? F_OFD_SETLK : F_OFD_SETLKW;
  return outcome(fcntl((int)file->fh, on_open_file, range));
}

static int on_mkdir(const char* path, mode_t mode) { return outcome(mkdir(relative(path), mode)); }
static int on_rmdir(const char* path) { return outcome(rmdir(relative(path))); }
static int on_unlink(const char* path) { return outcome(unlink(relative(path))); }

int main(int argc, char** argv) {
  if (argc < 3 || chdir(argv[1]) != 0) return 2;
  traits = argv + 3;
  setvbuf(stdout, NULL, _IOLBF, 0);
  const struct fuse_operations operations = {
      .init = on_init,
      .getattr = on_getattr,
      .create = on_create,
      .open = on_open,
      .release = on_release,
      .read = on_read,
      .write = on_write,
      .truncate = on_truncate,
      .utimens = on_utimens,
      .fsync = on_fsync,
      .lock = has("shared-locks") || has("refused-locks") ? on_lock : NULL,
      .mkdir = on_mkdir,
      .rmdir = on_rmdir,
      .unlink = on_unlink,
  };
  struct fuse_args arguments = FUSE_ARGS_INIT(1, argv);
  struct fuse* const fuse = fuse_new(&arguments, &operations, sizeof operations, NULL);
  if (fuse == NULL || fuse_mount(fuse, argv[2]) != 0) return 1;
  fuse_set_signal_handlers(fuse_get_session(fuse));
  fuse_loop_mt(fuse, 0);
  fuse_unmount(fuse);
  fuse_destroy(fuse);
  fuse_opt_free_args(&arguments);
  return 0;
}
