/* What the model of block.h promises a Windows process. Its first function must have work for several threads. */
#include <windows.h>

#include <tlhelp32.h>

#include "block.h"
#include "check.h"

static const tosa_aot_model *model;
static const void *inputs[BLOCK_MAIN_INPUT_COUNT];
static void *outputs[BLOCK_MAIN_OUTPUT_COUNT];
static void *caller;

static tosa_aot_context *create(uint32_t threads) {
  tosa_aot_context *context;
  CHECK(model->create(&(tosa_aot_options){.struct_bytes = sizeof(tosa_aot_options), threads}, &context) == TOSA_AOT_OK);
  return context;
}

static __attribute__((noinline)) void invoke(tosa_aot_context *context) {
  caller = __builtin_return_address(0);
  CHECK(model->invoke(context, BLOCK_MAIN_INDEX, inputs, outputs) == TOSA_AOT_OK);
}

static int count_threads(void) {
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  THREADENTRY32 thread = {.dwSize = sizeof thread};
  int count = 0;
  for (BOOL more = Thread32First(snapshot, &thread); more; more = Thread32Next(snapshot, &thread))
    count += thread.th32OwnerProcessID == GetCurrentProcessId();
  CloseHandle(snapshot);
  return count;
}

static void threads_end_with_their_context(void) {
  int before = count_threads();
  for (int round = 0; round < 20; round++) {
    tosa_aot_context *context = create(2);
    CHECK(count_threads() == before + 1 && BLOCK_THREADS(2) == 2);
    for (int call = 0; call < round % 3; call++) invoke(context), Sleep(2);
    model->destroy(context);
    CHECK(count_threads() == before);
  }
}

/* Unlike Linux, Windows has a function preserve xmm6 to xmm15. */
#define KEPT(X) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define SET(n) register double x##n __asm__("xmm" #n) = n; __asm__ volatile("" : "+x"(x##n));
#define SAME(n) __asm__ volatile("" : "+x"(x##n)); CHECK(x##n == n);

static void vector_registers_are_preserved(tosa_aot_context *context) {
  KEPT(SET)
  CHECK(model->invoke(context, BLOCK_MAIN_INDEX, inputs, outputs) == TOSA_AOT_OK);
  KEPT(SAME)
}

/* A function without an entry in the tables would be taken for a leaf, so every frame must have one. */
static LONG on_crash(EXCEPTION_POINTERS *exception) {
  CONTEXT frame = *exception->ContextRecord;
  while (frame.Rip != (DWORD64)caller) {
    DWORD64 image, established;
    void *data;
    PRUNTIME_FUNCTION function = RtlLookupFunctionEntry(frame.Rip, &image, NULL);
    CHECK(function);
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, image, frame.Rip, function, &frame, &data, &established, NULL);
  }
  ExitProcess(0);
}

int main(void) {
  model = block_model();
  const tosa_aot_function *function = model->functions[BLOCK_MAIN_INDEX];
  for (int port = 0; port < BLOCK_MAIN_INPUT_COUNT; port++) inputs[port] = calloc(1, function->inputs[port]->bytes);
  for (int port = 0; port < BLOCK_MAIN_OUTPUT_COUNT; port++) outputs[port] = malloc(function->outputs[port]->bytes);
  threads_end_with_their_context();
  tosa_aot_context *context = create(1);
  vector_registers_are_preserved(context);

  AddVectoredExceptionHandler(1, on_crash);
  inputs[0] = VirtualAlloc(NULL, BLOCK_MAIN_INPUT0_BYTES, MEM_RESERVE, PAGE_NOACCESS);
  invoke(context);
  return 1;
}
