/* With no C library, reads a 1. The exit status is that digit, or 10 plus a status of the model's. */

#include "digits.h"

static _Alignas(64) char workspace[DIGITS_WORKSPACE_BYTES(1)], memory[DIGITS_CONTEXT_BYTES(1)];
static float picture[16][16], probabilities[10];

static int classify(void) {
  static const tosa_aot_options options = {sizeof options, 0, workspace, sizeof workspace, memory, sizeof memory, 0};
  const tosa_aot_model *model = digits_model();
  tosa_aot_context *context;
  tosa_aot_status status = model->create(&options, &context);
  if (status != TOSA_AOT_OK) return 10 + status;
  for (int row = 2; row < 14; row++) picture[row][8] = picture[row][7] = 1;
  status = model->invoke(context, 0, (const void *[]){picture}, (void *[]){probabilities});
  model->destroy(context);
  if (status != TOSA_AOT_OK || model->create(0, &context) != TOSA_AOT_OUT_OF_RESOURCES) return 10 + status;
  int best = 0;
  for (int digit = 0; digit < 10; digit++)
    if (probabilities[digit] > probabilities[best]) best = digit;
  return best;
}

__attribute__((force_align_arg_pointer)) void _start(void) { __asm__ volatile("syscall" ::"a"(60), "D"(classify())); }
