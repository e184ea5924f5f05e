/* What the audit library needs of a C library. The loader would give it a second copy of the real one, which costs
 * every process time, confuses debuggers, and need not match a program that brings its own glibc. */
#ifndef TESSERA_AUDIT_FREESTANDING_H
#define TESSERA_AUDIT_FREESTANDING_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The process, as the kernel started it. */
extern char** arguments;
extern char** environment;

/* The entry's value, or null. `name` ends with "=". */
char* variable(const char* name);

/* Negative on failure. */
long system_call(long number, long first, long second, long third, long fourth);
int open_to_read(const char* path);
bool read_at(int file, void* buffer, size_t size, size_t offset);
void close_file(int file);

/* What follows `start` in `text`, or null if it starts otherwise. */
const char* after(const char* text, const char* start);
bool equal(const char* one, const char* other);
/* The last place at which `text` holds `part`, or null. `text` may be null. */
const char* find_last(const char* text, const char* part);
const char* base_name(const char* path);
size_t leading_number(const char* text);

/* Always terminated. What does not fit is left out. */
typedef struct {
  size_t length;
  char bytes[PATH_MAX];
} Text;

void clear(Text* text);
void append(Text* text, const char* more);
void append_range(Text* text, const char* first, const char* end);
void append_number(Text* text, size_t number);
bool is_full(const Text* text);
/* The path of the file that a descriptor stands for, or "socket:[INODE]". Empty if it is not open. */
void describe_descriptor(Text* text, size_t descriptor);

#endif
