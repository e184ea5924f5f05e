#include "freestanding.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

char** arguments;
char** environment;

char* variable(const char* name) {
  for (char** entry = environment; *entry != NULL; ++entry) {
    const char* value = after(*entry, name);
    if (value != NULL) return (char*)value;
  }
  return NULL;
}

long system_call(long number, long first, long second, long third, long fourth) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = fourth;
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10) : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  register long x3 __asm__("x3") = fourth;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#else
  return syscall(number, first, second, third, fourth);
#endif
}

int open_to_read(const char* path) {
  return (int)system_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0);
}

bool read_at(int file, void* buffer, size_t size, size_t offset) {
  return system_call(SYS_pread64, file, (long)buffer, (long)size, (long)offset) == (long)size;
}

void close_file(int file) { system_call(SYS_close, file, 0, 0, 0); }

const char* after(const char* text, const char* start) {
  for (; *start != '\0'; ++start, ++text) {
    if (*text != *start) return NULL;
  }
  return text;
}

bool equal(const char* one, const char* other) {
  const char* rest = after(one, other);
  return rest != NULL && *rest == '\0';
}

const char* find_last(const char* text, const char* part) {
  const char* found = NULL;
  for (; text != NULL && *text != '\0'; ++text) {
    if (after(text, part) != NULL) found = text;
  }
  return found;
}

const char* base_name(const char* path) {
  const char* slash = find_last(path, "/");
  return slash != NULL ? slash + 1 : path;
}

size_t leading_number(const char* text) {
  size_t number = 0;
  for (; *text >= '0' && *text <= '9'; ++text) number = number * 10 + (size_t)(*text - '0');
  return number;
}

void clear(Text* text) {
  text->length = 0;
  text->bytes[0] = '\0';
}

bool is_full(const Text* text) { return text->length == sizeof text->bytes - 1; }

void append(Text* text, const char* more) { append_range(text, more, NULL); }

void append_range(Text* text, const char* first, const char* end) {
  while (first != end && *first != '\0' && !is_full(text)) text->bytes[text->length++] = *first++;
  text->bytes[text->length] = '\0';
}

void append_number(Text* text, size_t number) {
  char digits[20];
  char* const end = digits + sizeof digits;
  char* first = end;
  do {
    *--first = (char)('0' + number % 10);
    number /= 10;
  } while (number != 0);
  append_range(text, first, end);
}

void describe_descriptor(Text* text, size_t descriptor) {
  clear(text);
  append(text, "/proc/self/fd/");
  append_number(text, descriptor);
  const long length =
      system_call(SYS_readlinkat, AT_FDCWD, (long)text->bytes, (long)text->bytes, sizeof text->bytes - 1);
  text->length = length > 0 ? (size_t)length : 0;
  text->bytes[text->length] = '\0';
}
