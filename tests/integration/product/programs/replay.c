/* Calls each function of the model in block.h, on 1 and on 3 threads, with made-up inputs of several shapes. Prints a
 * hash of each call's results, so that two systems can be compared. Between calls, the workers have time to sleep. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "block.h"
#include "check.h"

enum { MOST_PORTS = 128, MOST_AXES = 8, ROUNDS = 4 };

static uint32_t seed;

static size_t elements(const int64_t *shape, uint32_t rank) {
  size_t count = 1;
  while (rank--) count *= (size_t)shape[rank];
  return count;
}

/* Floats lie within 1 of zero, bytes have any value, and other elements are 0 or 1, which any index may be. */
static void fill(unsigned char *buffer, const tosa_aot_tensor *tensor) {
  size_t count = elements(tensor->shape, tensor->rank);
  for (size_t at = 0; at < count; at++) {
    int byte = (seed = seed * 1664525u + 1013904223u) >> 24;
    if (tensor->dtype == TOSA_AOT_F32) ((float *)buffer)[at] = (float)(byte - 128) / 128;
    else if (tensor->dtype == TOSA_AOT_I8 || tensor->dtype == TOSA_AOT_U8) buffer[at] = (unsigned char)byte;
    else buffer[at * (tensor->bytes / count)] = byte & 1;
  }
}

static uint32_t call(const tosa_aot_model *model, tosa_aot_context *context, uint32_t index, int round) {
  static int64_t extents[MOST_PORTS][MOST_AXES];
  static const int64_t *shapes[MOST_PORTS];
  static void *inputs[MOST_PORTS], *outputs[MOST_PORTS];
  const tosa_aot_function *function = model->functions[index];
  CHECK(function->input_count <= MOST_PORTS && function->output_count <= MOST_PORTS);
  for (uint32_t port = 0; port < function->input_count; port++) {
    const tosa_aot_tensor *tensor = function->inputs[port];
    CHECK(tensor->rank <= MOST_AXES && (inputs[port] = calloc(1, tensor->bytes + 1)));
    fill(inputs[port], tensor);
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
      extents[port][axis] = tensor->min_shape[axis] + (tensor->shape[axis] - tensor->min_shape[axis]) / (round + 1);
    shapes[port] = extents[port];
  }
  for (uint32_t port = 0; port < function->output_count; port++)
    CHECK((outputs[port] = calloc(1, function->outputs[port]->bytes + 1)));
  CHECK(model->set_shapes(context, index, shapes) == TOSA_AOT_OK);
  CHECK(model->invoke(context, index, (const void *const *)inputs, outputs) == TOSA_AOT_OK);

  uint32_t hash = 0;
  for (uint32_t port = 0; port < function->output_count; port++) {
    const tosa_aot_tensor *tensor = function->outputs[port];
    hash = hash * 31 + (uint32_t)elements(model->output_shape(context, index, port), tensor->rank);
    for (size_t at = 0; at < tensor->bytes; at++) hash = (hash ^ ((unsigned char *)outputs[port])[at]) * 16777619u;
    free(outputs[port]);
  }
  for (uint32_t port = 0; port < function->input_count; port++) free(inputs[port]);
  return hash;
}

int main(void) {
  const tosa_aot_model *model = block_model();
  for (uint32_t threads = 1; threads <= 3; threads += 2) {
    static tosa_aot_options options = {.struct_bytes = sizeof options};
    tosa_aot_context *context;
    options.threads = threads, seed = 1;
    CHECK(model->context_bytes(threads) == BLOCK_CONTEXT_BYTES(threads));
    CHECK(model->create(&options, &context) == TOSA_AOT_OK);
    for (int round = 0; round < ROUNDS; round++)
      for (uint32_t index = 0; index < model->function_count; index++) {
        printf("%08x ", (unsigned)call(model, context, index, round));
        for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 250;) {}
      }
    model->destroy(context);
    printf("\n");
  }
  return 0;
}
