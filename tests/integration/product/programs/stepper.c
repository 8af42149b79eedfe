// stepper MODEL.so: runs a model one instruction at a time, and does what a profiler and x86-64's CET would do.
// From each of its instructions the unwinder must reach the caller, each indirect branch into it must land on ENDBR64,
// and each of its returns must go where it was called from. Prints how many instructions and landings it saw.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <ucontext.h>
#include <x86intrin.h>

#include "calls.h"

enum { TRAP_FLAG = 0x100, DEEPEST = 64 };

static struct dl_find_object library;
static void *caller;
static long instructions, landings;

static int is_in_model(const void *address) {
  return address >= library.dlfo_map_start && address < library.dlfo_map_end;
}

static int reaches_caller(void) {
  void *frames[DEEPEST];
  for (int depth = backtrace(frames, DEEPEST); depth--;)
    if (frames[depth] == caller) return 1;
  return 0;
}

static void step(int signal, siginfo_t *info, void *state) {
  static const uint8_t *previous = (const uint8_t *)"\x90";
  static const void *shadow_stack[DEEPEST];
  static int depth;
  const greg_t *registers = ((ucontext_t *)state)->uc_mcontext.gregs;
  const uint8_t *next = (const uint8_t *)registers[REG_RIP];
  const uint8_t *opcode = previous + (previous[0] >> 4 == 4 || previous[0] == 0x67); // past a REX or ADDR32 prefix
  int operation = opcode[0] == 0xff ? opcode[1] >> 3 & 7 : 0, is_indirect = operation == 2 || operation == 4;

  // The trap misses the instruction after a system call, so only the model's own calls and returns are followed.
  int is_call = opcode[0] == 0xe8 || operation == 2, was_in_model = is_in_model(previous);
  if (is_call && is_in_model(next)) shadow_stack[depth++] = *(void **)registers[REG_RSP];
  if (opcode[0] == 0xc3 && was_in_model) CHECK(depth > 0 && shadow_stack[--depth] == next);
  else if (!is_call && was_in_model && !is_in_model(next)) depth--; // a tail call
  if (is_in_model(next)) {
    CHECK(!is_indirect || !memcmp(next, "\xf3\x0f\x1e\xfa", 4));
    CHECK(reaches_caller());
    instructions++;
    landings += is_indirect;
  }
  previous = next;
}

static __attribute__((noinline)) void trace(const tosa_aot_model *(*get_model)(void)) {
  caller = __builtin_return_address(0);
  CHECK(reaches_caller());
  __writeeflags(__readeflags() | TRAP_FLAG);
  __asm__ volatile("nop"); // The first trap comes after this.
  const tosa_aot_model *model = get_model();
  CHECK(model->context_bytes(2) + model->workspace_bytes(2) > 0 && *model->last_error(NULL));
  call_once(model, 1, &HEAP);
  __writeeflags(__readeflags() & ~TRAP_FLAG);
}

int main(int argc, char **argv) {
  void *get_model = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "tosa_aot_get_model");
  CHECK(get_model && !_dl_find_object(get_model, &library));
  CHECK(!sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO}, NULL));
  trace(get_model);
  printf("%ld %ld\n", instructions, landings);
}
