/* Defines block_model() on Linux by loading block.dylib, so that its machine code can be run without a Mac. Its calls
 * into libSystem come here. The file `fixups` has what LLVM reads in it: `rebase ADDRESS`, `bind ADDRESS SYMBOL` and,
 * last, `export ADDRESS`. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "block.h"
#include "check.h"

/* Apple's start with a signature, and have room for glibc's mutex or a futex after it. */
typedef struct { long signature; pthread_mutex_t own; } Mutex;
typedef struct { long signature; int wakes; } Condition;

static int mutex_lock(Mutex *mutex) {
  CHECK(mutex->signature == 0x32aaaba7);
  return pthread_mutex_lock(&mutex->own);
}

static int mutex_unlock(Mutex *mutex) { return pthread_mutex_unlock(&mutex->own); }

static int cond_wait(Condition *condition, Mutex *mutex) {
  int wakes = condition->wakes;
  CHECK(condition->signature == 0x3cb0b1bb && !mutex_unlock(mutex));
  syscall(SYS_futex, &condition->wakes, FUTEX_WAIT_PRIVATE, wakes, NULL);
  return mutex_lock(mutex);
}

static int cond_broadcast(Condition *condition) {
  condition->wakes++;
  return syscall(SYS_futex, &condition->wakes, FUTEX_WAKE_PRIVATE, INT_MAX) < 0;
}

static int destroy(long *signature) { return *signature = 0; }

static int sigmask32(int how, const uint32_t *set, uint32_t *old) {
  static uint32_t mask;
  CHECK(how == 3);
  if (old) *old = mask;
  mask = *set;
  return 0;
}

static void *map(void *start, size_t bytes, int protection, int flags, int file, long offset) {
  CHECK(flags == 0x1002);
  return mmap(start, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, file, offset);
}

static uint64_t nanoseconds(int clock) {
  struct timespec time;
  CHECK(clock == 8 && !clock_gettime(CLOCK_MONOTONIC, &time));
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static int sysctlbyname(const char *name, uint32_t *value, size_t *bytes, void *new, size_t new_bytes) {
  CHECK(*bytes == sizeof *value && !new && !new_bytes);
  if (!strcmp(name, "hw.logicalcpu")) return *value = 4, 0;
  if (!strcmp(name, "hw.optional.arm.FEAT_I8MM")) return *value = getauxval(AT_HWCAP2) >> 13 & 1, 0;
  return -1;
}

static void *import(const char *name) {
  static const struct { const char *name; void *function; } imports[] = {
      {"_clock_gettime_nsec_np", nanoseconds},
      {"_getpid", getpid},
      {"_mmap", map},
      {"_munmap", munmap},
      {"_pthread_cond_broadcast", cond_broadcast},
      {"_pthread_cond_destroy", destroy},
      {"_pthread_cond_wait", cond_wait},
      {"_pthread_create", pthread_create},
      {"_pthread_join", pthread_join},
      {"_pthread_mutex_destroy", destroy},
      {"_pthread_mutex_lock", mutex_lock},
      {"_pthread_mutex_unlock", mutex_unlock},
      {"_pthread_sigmask", sigmask32},
      {"_sched_yield", sched_yield},
      {"_sysctlbyname", sysctlbyname},
      {"dyld_stub_binder", abort},
  };
  size_t at = 0;
  while (strcmp(name, imports[at].name)) CHECK(++at < sizeof imports / sizeof *imports);
  return imports[at].function;
}

const tosa_aot_model *block_model(void) {
  typedef struct {
    uint32_t kind, bytes;
    char name[16];
    uint64_t address, size, offset, stored;
    int most_protection, protection;
  } Segment;
  enum { LC_SEGMENT_64 = 0x19, HEADER_WORDS = 8, COMMAND_COUNT = 4 };
  int file = open("block.dylib", O_RDONLY);
  uint32_t *header = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
  char *image = mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(header != MAP_FAILED && image != MAP_FAILED);
  Segment *next = (Segment *)(header + HEADER_WORDS);
  for (uint32_t left = header[COMMAND_COUNT]; left--; next = (Segment *)((char *)next + next->bytes))
    if (next->kind == LC_SEGMENT_64)
      CHECK(mmap(image + next->address, next->size, next->protection, MAP_PRIVATE | MAP_FIXED, file, next->offset) !=
            MAP_FAILED);

  FILE *fixups = fopen("fixups", "r");
  for (;;) {
    char kind[16], name[64];
    size_t address;
    CHECK(fscanf(fixups, "%15s %zx", kind, &address) == 2);
    if (!strcmp(kind, "export")) return ((const tosa_aot_model *(*)(void))(image + address))();
    if (!strcmp(kind, "rebase")) *(uintptr_t *)(image + address) += (uintptr_t)image;
    else if (fscanf(fixups, "%63s", name) == 1) *(void **)(image + address) = import(name);
  }
}
