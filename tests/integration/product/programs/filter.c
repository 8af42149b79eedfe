/* Runs a model on standard input, writes its result to standard output, and exits with the first bad status. */
#include <stdio.h>

#include "block.h"

static block_main_input0_t input[BLOCK_MAIN_INPUT0_ELEMENTS];
static block_main_output0_t output[BLOCK_MAIN_OUTPUT0_ELEMENTS];

int main(void) {
  const tosa_aot_model *model = block_model();
  const void *inputs[] = {input};
  void *outputs[] = {output};
  /* Threads are started, however few CPUs there are. */
  tosa_aot_options options = {.struct_bytes = sizeof options, .threads = 3};
  tosa_aot_context *context;
  if (fread(input, sizeof input, 1, stdin) != 1) return 100;
  tosa_aot_status status = model->create(&options, &context);
  if (status != TOSA_AOT_OK) return status;
  status = model->invoke(context, BLOCK_MAIN_INDEX, inputs, outputs);
  model->destroy(context);
  fwrite(output, sizeof output, 1, stdout);
  return status;
}
