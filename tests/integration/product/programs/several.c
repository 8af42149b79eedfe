/* Three models in one program, as C99 or C++17. `first` and `second` are digits.mlir, and share a workspace. */

#include <string.h>

#include "check.h"
#include "first.h"
#include "second.h"
#include "small.h"

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

static char workspace[LARGER(FIRST_WORKSPACE_BYTES(2), SECOND_WORKSPACE_BYTES(2))] __attribute__((aligned(64)));
static char memories[2][LARGER(FIRST_CONTEXT_BYTES(2), SECOND_CONTEXT_BYTES(2))] __attribute__((aligned(64)));

static void read_a_one(const tosa_aot_model *model, char *memory) {
  first_main_input0_t picture[FIRST_MAIN_INPUT0_DIM1][FIRST_MAIN_INPUT0_DIM2] = {{0}};
  second_main_output0_t probabilities[SECOND_MAIN_OUTPUT0_ELEMENTS];
  for (int row = 2; row < 14; row++) picture[row][8] = picture[row][7] = 1;
  tosa_aot_options options = {sizeof options, 2, workspace, sizeof workspace, memory, sizeof *memories, 0};
  tosa_aot_context *context;
  const void *inputs[] = {picture};
  void *outputs[] = {probabilities};
  CHECK(model->create(&options, &context) == TOSA_AOT_OK);
  CHECK(model->invoke(context, FIRST_MAIN_INDEX, inputs, outputs) == TOSA_AOT_OK && probabilities[1] > 0.9);
  model->destroy(context);
}

int main(void) {
  char never_empty[SMALL_WORKSPACE_BYTES(1)];
  CHECK(!strcmp(first_model()->name, "first") && !strcmp(second_model()->name, "second"));
  read_a_one(first_model(), memories[0]);
  read_a_one(second_model(), memories[1]);
  for (uint32_t threads = 1; threads < 2000; threads *= 2) {
    CHECK(FIRST_WORKSPACE_BYTES(threads) == first_model()->workspace_bytes(threads));
    CHECK(FIRST_CONTEXT_BYTES(threads) == first_model()->context_bytes(threads));
  }
  CHECK(sizeof never_empty >= small_model()->workspace_bytes(1));
  CHECK(SMALL_COUNT_INDEX == 2 && SMALL_DIVIDE_INPUT_COUNT == 2 && SMALL_DIVIDE_OUTPUT1_DTYPE == TOSA_AOT_BOOL);
  CHECK(SMALL_DIVIDE_INPUT1_RANK == 2 && SMALL_DIVIDE_INPUT1_BYTES == 24 && !strcmp(SMALL_DIVIDE_INPUT1_NAME, "divisor"));
  return 0;
}
