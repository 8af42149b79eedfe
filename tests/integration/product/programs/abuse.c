// abuse MODEL.so SCENARIO: holds a model that has no variables to one of the promises in docs/embedding.md.
// Link it with -rdynamic, so that the model gets this file's mmap and pthread_create.

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

#include "calls.h"

enum { PAGE = 4096, THREADS = 3 };

static const char *path;
static void *library;
static const tosa_aot_model *model;
static uint64_t right;

static void load(void) {
  CHECK((library = dlopen(path, RTLD_NOW)));
  model = ((const tosa_aot_model *(*)(void))dlsym(library, "tosa_aot_get_model"))();
}

// How many more requests for memory or a thread succeed. If negative, all do.
static int requests_left = -1;

static int refuses(void) {
  if (requests_left <= 0) return requests_left == 0;
  requests_left--;
  return 0;
}

void *mmap(void *start, size_t bytes, int protection, int flags, int file, off_t offset) {
  return refuses() ? MAP_FAILED : mmap64(start, bytes, protection, flags, file, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *), void *argument) {
  __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
  return refuses() ? EAGAIN : real(thread, attributes, main, argument);
}

// A line of a thread's status, from after its key. It lasts until the next call.
static const char *status_of(int thread, const char *key) {
  static char line[4096];
  sprintf(line, "/proc/self/task/%d/status", thread);
  FILE *file = fopen(line, "r");
  CHECK(file);
  do CHECK(fgets(line, sizeof line, file));
  while (strncmp(line, key, strlen(key)));
  fclose(file);
  return line + strlen(key) + strspn(line + strlen(key), ":\t ");
}

// A thread stays listed for a moment after it is joined.
static void expect_threads(int count) {
  for (int tries = 0; atoi(status_of(getpid(), "Threads")) != count; tries++) CHECK(tries < 30000 && !usleep(1000));
}

static int all_workers(int (*holds)(int thread)) {
  DIR *threads = opendir("/proc/self/task");
  int all = 1;
  for (struct dirent *entry; (entry = readdir(threads));)
    if (atoi(entry->d_name) && atoi(entry->d_name) != getpid()) all &= holds(atoi(entry->d_name));
  closedir(threads);
  return all;
}

static long kilobytes_mapped(void) { return atol(status_of(getpid(), "VmSize")); }

// The first round fills the C library's caches.
static void expect_no_leak(int rounds, void (*round)(int)) {
  mallopt(M_MMAP_THRESHOLD, 32 << 10);
  round(0);
  long before = kilobytes_mapped();
  for (int i = 1; i < rounds; i++) round(i);
  expect_threads(1);
  CHECK(kilobytes_mapped() < before + 512);
}

static void *use_own_context(void *threads) {
  tosa_aot_context *context = create(model, (uintptr_t)threads);
  for (int i = 0; i < 5; i++) CHECK(call_all(model, context, &HEAP) == right);
  model->destroy(context);
  return NULL;
}

static void many_contexts(void) {
  pthread_t callers[12];
  for (uintptr_t i = 0; i < 12; i++) CHECK(!pthread_create(&callers[i], NULL, use_own_context, (void *)(i * i)));
  for (int i = 0; i < 12; i++) pthread_join(callers[i], NULL);
  CHECK(call_once(model, UINT32_MAX, &HEAP) == right);
}

static void create_and_destroy(int round) {
  tosa_aot_context *context = create(model, round % 50 ? 1 + round % 2 : THREADS);
  if (round % 500 == 0) CHECK(call_all(model, context, &HEAP) == right);
  model->destroy(context);
}

static void churn(void) { expect_no_leak(10000, create_and_destroy); }

static void close_and_open(int round) {
  (void)round;
  CHECK(!dlclose(library) && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
  load();
  CHECK(call_once(model, THREADS, &HEAP) == right);
}

static void reload(void) { expect_no_leak(100, close_and_open); }

static void small_stack(void) {
  pthread_attr_t attributes;
  CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 64 << 10));
  CHECK(!pthread_attr_setguardsize(&attributes, 1 << 20) && !pthread_setattr_default_np(&attributes));
  for (uintptr_t threads = 1; threads <= 2; threads++) {
    pthread_t caller;
    CHECK(!pthread_create(&caller, NULL, use_own_context, (void *)threads) && !pthread_join(caller, NULL));
  }
}

static int is_asleep(int thread) { return *status_of(thread, "State") == 'S'; }

static long wakings;

static int add_wakings(int thread) { return wakings += atol(status_of(thread, "voluntary_ctxt_switches")), 1; }

static void idle(void) {
  tosa_aot_context *context = create(model, 2);
  CHECK(call_all(model, context, &HEAP) == right);
  expect_threads(2);
  for (int tries = 0; !all_workers(is_asleep); tries++) CHECK(tries < 30000 && !usleep(1000));
  usleep(50000);
  all_workers(add_wakings);
  wakings = -wakings;
  usleep(200000);
  CHECK(all_workers(is_asleep) && all_workers(add_wakings) && wakings == 0);
  CHECK(call_all(model, context, &HEAP) == right);
}

static void affinity(void) {
  cpu_set_t cpus;
  CHECK(!sched_getaffinity(0, sizeof cpus, &cpus));
  // A container's quota may lower the default.
  CHECK(model->context_bytes(0) <= model->context_bytes(CPU_COUNT(&cpus)));
  tosa_aot_context *crowd = create(model, 4 * CPU_COUNT(&cpus));
  CHECK(atoi(status_of(getpid(), "Threads")) <= CPU_COUNT(&cpus) && call_all(model, crowd, &HEAP) == right);
  model->destroy(crowd);
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  CHECK(!sched_setaffinity(0, sizeof cpus, &cpus));
  create(model, 0);
  expect_threads(1);
  CHECK(call_all(model, create(model, 2), &HEAP) == right);
  expect_threads(1);
}

static void float_modes(void) {
  enum { DEFAULT = 0x1f80, DOWN = 0x2000, UP = 0x4000, FLUSH = 0x8040, TRAPS = 0 };
  // A product of three such floats is subnormal.
  Buffers tiny = HEAP;
  tiny.exponent = 127 - 47;
  uint64_t right_when_tiny = call_once(model, 1, &tiny);
  const unsigned modes[] = {DEFAULT | DOWN, DEFAULT | UP, DEFAULT | DOWN | UP, DEFAULT | FLUSH, TRAPS};
  for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
    _mm_setcsr(modes[i]);
    CHECK(call_once(model, THREADS, &HEAP) == right && call_once(model, THREADS, &tiny) == right_when_tiny);
    CHECK(_mm_getcsr() == modes[i]);
  }
}

static int takes_only_faults(int thread) {
  uint64_t blocked = strtoull(status_of(thread, "SigBlk"), NULL, 16);
  for (int signal = 1; signal < 32; signal++) {
    int is_fault = signal == SIGILL || signal == SIGTRAP || signal == SIGBUS || signal == SIGFPE || signal == SIGSEGV ||
                   signal == SIGSYS;
    if ((blocked >> (signal - 1) & 1) != !(is_fault || signal == SIGKILL || signal == SIGSTOP)) return 0;
  }
  return 1;
}

static void signals(void) {
  uint64_t blocked = strtoull(status_of(getpid(), "SigBlk"), NULL, 16);
  CHECK(call_all(model, create(model, 2), &HEAP) == right);
  expect_threads(2);
  // The C library blocks everything until a thread has started.
  for (int tries = 0; !all_workers(is_asleep); tries++) CHECK(tries < 30000 && !usleep(1000));
  CHECK(all_workers(takes_only_faults) && strtoull(status_of(getpid(), "SigBlk"), NULL, 16) == blocked);
  for (int signal = 1; signal <= SIGRTMAX; signal++) {
    struct sigaction action;
    CHECK(sigaction(signal, NULL, &action) || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }
}

static void refuse_each_request(int round) {
  (void)round;
  tosa_aot_options options = {.struct_bytes = sizeof options, .threads = THREADS};
  tosa_aot_context *context;
  int granted = 0;
  for (tosa_aot_status status; requests_left = granted, (status = model->create(&options, &context)); granted++)
    CHECK(status == TOSA_AOT_OUT_OF_RESOURCES && !context);
  CHECK(granted >= 2 && requests_left == 0);
  model->destroy(context);
  requests_left = -1;
}

static void no_resources(void) {
  expect_no_leak(200, refuse_each_request);
  tosa_aot_context *context = create(model, THREADS);
  requests_left = 1;
  CHECK(call_all(model, context, &HEAP) == right && requests_left == 1);
}

static tosa_aot_status try_options(const tosa_aot_options *options) {
  tosa_aot_context *context = (void *)1;
  tosa_aot_status status = model->create(options, &context);
  CHECK((status == TOSA_AOT_OK) == (context != NULL));
  CHECK((status == TOSA_AOT_OK) == !*model->create_error(options, TOSA_AOT_BEST_VARIANT));
  model->destroy(context);
  return status;
}

#define REFUSED(...) CHECK(try_options(&(tosa_aot_options){__VA_ARGS__}) == TOSA_AOT_INVALID_ARGUMENT)

static void bad_arguments(void) {
  const uint32_t size = sizeof(tosa_aot_options);
  size_t workspace_bytes = model->workspace_bytes(1), context_bytes = model->context_bytes(1);
  char *memory = memalign(64, workspace_bytes + context_bytes + 64);
  CHECK(model->create(NULL, NULL) == TOSA_AOT_INVALID_ARGUMENT && try_options(NULL) == TOSA_AOT_OK);
  REFUSED(.struct_bytes = 0);
  REFUSED(.struct_bytes = 12);
  REFUSED(size, 1, .workspace = memory, .workspace_bytes = workspace_bytes - 1);
  REFUSED(size, 1, .workspace = memory + 32, .workspace_bytes = workspace_bytes);
  REFUSED(size, 1, .context_memory = memory, .context_bytes = context_bytes - 1);
  REFUSED(size, 1, .context_memory = memory + 32, .context_bytes = context_bytes);
  REFUSED(size, 1, memory, workspace_bytes, memory, context_bytes);

  struct { tosa_aot_options known; uint64_t later; } longer = {{.struct_bytes = sizeof longer}, 0};
  CHECK(try_options(&longer.known) == TOSA_AOT_OK);
  longer.later = 1;
  CHECK(try_options(&longer.known) == TOSA_AOT_INVALID_ARGUMENT);
  CHECK(try_options(&(tosa_aot_options){8, 1, .workspace = memory + 1}) == TOSA_AOT_OK);

  tosa_aot_context *context = create(model, 1);
  void *some[MOST_PORTS], *none[MOST_PORTS] = {NULL};
  for (int i = 0; i < MOST_PORTS; i++) some[i] = memory;
  struct { tosa_aot_context *context; uint32_t function; void **inputs, **outputs; const char *cause; } calls[] = {
      {NULL, 0, some, some, "context"},  {context, model->function_count, some, some, "index"},
      {context, 0, NULL, some, "input"}, {context, 0, some, NULL, "output"},
      {context, 0, none, some, "input"}, {context, 0, some, none, "output"}};
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    const void *const *inputs = (const void *const *)calls[i].inputs;
    CHECK(model->invoke(calls[i].context, calls[i].function, inputs, calls[i].outputs) == TOSA_AOT_INVALID_ARGUMENT);
    CHECK(strstr(model->last_error(calls[i].context), calls[i].cause));
  }
  CHECK(call_all(model, context, &HEAP) == right && !*model->last_error(context));
}

static int guard_comes_after;

static size_t whole_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

static char *page_of(void *address) { return (char *)((uintptr_t)address / PAGE * PAGE); }

// Dirty memory that starts or ends at a page that faults.
static void *allocate_guarded(size_t bytes) {
  char *start = (char *)mmap(NULL, whole_pages(bytes) + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
  CHECK(!mprotect(start, whole_pages(bytes), PROT_READ | PROT_WRITE));
  memset(start, 0xff, whole_pages(bytes));
  return guard_comes_after ? start + whole_pages(bytes) - bytes : start;
}

static void release_guarded(void *buffer, size_t bytes) { munmap(page_of(buffer) - PAGE, whole_pages(bytes) + 2 * PAGE); }

static void make_read_only(void *buffer, size_t bytes) { CHECK(!mprotect(page_of(buffer), whole_pages(bytes), PROT_READ)); }

static void call_in_lent_memory(void *(*allocate)(size_t), const Buffers *buffers) {
  for (uint32_t threads = 1; threads <= THREADS; threads += THREADS - 1) {
    size_t workspace = model->workspace_bytes(threads), own = model->context_bytes(threads);
    tosa_aot_options options = {sizeof options, threads, allocate(workspace), workspace, allocate(own), own};
    tosa_aot_context *context;
    CHECK(model->create(&options, &context) == TOSA_AOT_OK && call_all(model, context, buffers) == right);
    model->destroy(context);
    buffers->release(options.workspace, workspace);
    buffers->release(options.context_memory, own);
  }
}

static void guard_pages(void) {
  for (guard_comes_after = 0; guard_comes_after < 2; guard_comes_after++)
    call_in_lent_memory(allocate_guarded, &(Buffers){allocate_guarded, release_guarded, make_read_only, HEAP.exponent});
}

static void *allocate_aligned(size_t bytes) { return memalign(64, bytes); }

// For Valgrind, which knows the bounds of each block and which of its bytes were never written.
static void heap(void) { call_in_lent_memory(allocate_aligned, &HEAP); }

// The library is replaced on disk while it is in use.
static void replaced(void) {
  CHECK(system(getenv("REPLACE")) == 0);
  CHECK(call_once(model, THREADS, &HEAP) == right);
}

// The caller's thread stays here, so a worker comes to the next task and faults too.
static void on_fault(int signal) {
  (void)signal;
  if (gettid() != getpid()) _exit(0);
  for (;;) pause();
}

static void make_unreadable(void *buffer, size_t bytes) { CHECK(!mprotect(page_of(buffer), whole_pages(bytes), PROT_NONE)); }

static void crash_in_worker(void) {
  CHECK(model->context_bytes(2) > model->context_bytes(1) && signal(SIGSEGV, on_fault) != SIG_ERR);
  call_once(model, 2, &(Buffers){allocate_guarded, release_guarded, make_unreadable, HEAP.exponent});
  CHECK(!"the call crashes");
}

static void in_child(void (*work)(tosa_aot_context *), tosa_aot_context *context) {
  pid_t child = fork();
  if (child == 0) alarm(100), work(context), _exit(0);
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

// The child's new threads take the stacks, and so the handles, of the workers that it has lost.
static void destroy_inherited(tosa_aot_context *context) {
  cpu_set_t cpus;
  CHECK(!sched_getaffinity(0, sizeof cpus, &cpus));
  int threads = CPU_COUNT(&cpus) < THREADS ? CPU_COUNT(&cpus) : THREADS;
  tosa_aot_context *own = create(model, THREADS);
  long before = kilobytes_mapped();
  model->destroy(context);
  CHECK(before - kilobytes_mapped() >= (long)(model->workspace_bytes(threads) + model->context_bytes(threads)) / 1024);
  CHECK(call_all(model, own, &HEAP) == right);
  expect_threads(threads);
  model->destroy(own);
  expect_threads(1);
}

static void use_inherited(tosa_aot_context *context) {
  for (int i = 0; i < 2; i++) CHECK(call_all(model, context, &HEAP) == right);
  in_child(destroy_inherited, context);
  destroy_inherited(context);
}

// While the workers spin, and once they sleep.
static void forked(void) {
  tosa_aot_context *context = create(model, THREADS);
  for (int pause = 0; pause <= 20000; pause += 20000) {
    CHECK(call_all(model, context, &HEAP) == right && !usleep(pause));
    in_child(use_inherited, context);
    in_child(destroy_inherited, context);
  }
  model->destroy(context);
  expect_threads(1);
}

static tosa_aot_context *busy;
static atomic_bool is_over;

static void *keep_calling(void *unused) {
  while (!is_over) CHECK(call_all(model, busy, &HEAP) == right);
  return unused;
}

static void use_both(tosa_aot_context *idle) {
  use_inherited(idle);
  use_inherited(busy);
}

static void forked_during_a_call(void) {
  tosa_aot_context *idle = create(model, THREADS);
  busy = create(model, THREADS);
  pthread_t caller;
  CHECK(!pthread_create(&caller, NULL, keep_calling, NULL));
  for (int round = 0; round < 20; round++) in_child(use_both, idle);
  is_over = 1;
  CHECK(!pthread_join(caller, NULL));
}

static void do_nothing(tosa_aot_context *context) { (void)context; }

static void forked_after_unloading(void) {
  CHECK(call_once(model, THREADS, &HEAP) == right);
  CHECK(!dlclose(library) && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
  in_child(do_nothing, NULL);
}

int main(int argc, char **argv) {
#define SCENARIO(name) {#name, name}
  const struct { const char *name; void (*run)(void); } scenarios[] = {
      SCENARIO(many_contexts), SCENARIO(churn),         SCENARIO(reload),      SCENARIO(small_stack), SCENARIO(idle),
      SCENARIO(affinity),      SCENARIO(float_modes),   SCENARIO(signals),     SCENARIO(heap),        SCENARIO(replaced),
      SCENARIO(no_resources),  SCENARIO(bad_arguments), SCENARIO(guard_pages), SCENARIO(forked),
      SCENARIO(forked_during_a_call), SCENARIO(forked_after_unloading), SCENARIO(crash_in_worker)};
  CHECK(argc == 3);
  path = argv[1];
  load();
  right = call_once(model, 1, &HEAP);
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
    if (!strcmp(argv[2], scenarios[i].name)) return scenarios[i].run(), 0;
  CHECK(!"the scenario is known");
}
