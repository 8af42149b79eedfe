// Calls the model of block.h, and then again with an input that cannot be read. Prints the bytes of the first result.
// The crash handler exits with 0 if its backtrace leads through the kernel and the runtime to the caller.

#include <execinfo.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "block.h"
#include "check.h"

static void *caller;

static void on_crash(int signal) {
  void *frames[64];
  for (int depth = backtrace(frames, 64); depth--;)
    if (frames[depth] == caller) _exit(0);
  _exit(signal);
}

static __attribute__((noinline)) void call(tosa_aot_context *context, const void *input) {
  static block_main_output0_t output[BLOCK_MAIN_OUTPUT0_ELEMENTS];
  caller = __builtin_return_address(0);
  CHECK(block_model()->invoke(context, BLOCK_MAIN_INDEX, &input, (void *[]){output}) == TOSA_AOT_OK);
  CHECK(fwrite(output, sizeof output, 1, stdout) == 1 && !fflush(stdout));
}

int main(void) {
  block_main_input0_t *input =
      mmap(NULL, BLOCK_MAIN_INPUT0_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < BLOCK_MAIN_INPUT0_ELEMENTS; i++) input[i] = i;
  tosa_aot_context *context;
  CHECK(block_model()->create(&(tosa_aot_options){sizeof(tosa_aot_options), 1}, &context) == TOSA_AOT_OK);
  call(context, input);
  CHECK(signal(SIGSEGV, on_crash) != SIG_ERR && !mprotect(input, BLOCK_MAIN_INPUT0_BYTES, PROT_NONE));
  call(context, input);
  return 1;
}
