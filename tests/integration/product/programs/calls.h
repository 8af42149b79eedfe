// Calls the functions of any model on made-up inputs, and hashes what they give.

#include <stdint.h>
#include <string.h>

#include "check.h"
#include "tosa_aot.h"

enum { MOST_PORTS = 16 };

// Where a call's buffers come from, and how large its floats are.
typedef struct {
  void *(*allocate)(size_t bytes);
  void (*release)(void *buffer, size_t bytes);
  void (*protect)(void *input, size_t bytes); // may be null
  uint32_t exponent;                          // biased, as an f32 stores it
} Buffers;

static void release_to_heap(void *buffer, size_t bytes) {
  (void)bytes;
  free(buffer);
}

static const Buffers HEAP = {malloc, release_to_heap, NULL, 126};

// Uses no float instruction, so that the caller's mode changes nothing. Wide integers are 1: a valid index and divisor.
static void fill(void *buffer, const tosa_aot_tensor *tensor, uint32_t exponent) {
  uint32_t random = (uint32_t)tensor->bytes;
  for (size_t i = 0; i < tensor->bytes; i++) {
    random = random * 1664525 + 1013904223;
    switch (tensor->dtype) {
    case TOSA_AOT_F32:
      if (i % 4 == 0) ((uint32_t *)buffer)[i / 4] = (random & 0x807fffff) | exponent << 23;
      break;
    case TOSA_AOT_I8: case TOSA_AOT_U8: ((uint8_t *)buffer)[i] = random >> 24; break;
    default: ((uint8_t *)buffer)[i] = i % (tensor->dtype == TOSA_AOT_I64 ? 8 : 4) == 0;
    }
  }
}

static uint64_t call_all(const tosa_aot_model *model, tosa_aot_context *context, const Buffers *buffers) {
  uint64_t hash = 0;
  for (uint32_t index = 0; index < model->function_count; index++) {
    const tosa_aot_function *function = model->functions[index];
    CHECK(function->input_count <= MOST_PORTS && function->output_count <= MOST_PORTS);
    void *inputs[MOST_PORTS], *outputs[MOST_PORTS];
    for (uint32_t i = 0; i < function->input_count; i++) {
      fill(inputs[i] = buffers->allocate(function->inputs[i]->bytes), function->inputs[i], buffers->exponent);
      if (buffers->protect) buffers->protect(inputs[i], function->inputs[i]->bytes);
    }
    for (uint32_t i = 0; i < function->output_count; i++) outputs[i] = buffers->allocate(function->outputs[i]->bytes);
    CHECK(model->invoke(context, index, (const void *const *)inputs, outputs) == TOSA_AOT_OK);
    for (uint32_t i = 0; i < function->output_count; i++) {
      for (size_t at = 0; at < function->outputs[i]->bytes; at++)
        hash = (hash ^ ((uint8_t *)outputs[i])[at]) * 0x100000001b3;
      buffers->release(outputs[i], function->outputs[i]->bytes);
    }
    for (uint32_t i = 0; i < function->input_count; i++) buffers->release(inputs[i], function->inputs[i]->bytes);
  }
  return hash;
}

static tosa_aot_context *create(const tosa_aot_model *model, uint32_t threads) {
  tosa_aot_options options = {.struct_bytes = sizeof options, .threads = threads};
  tosa_aot_context *context;
  CHECK(model->create(&options, &context) == TOSA_AOT_OK);
  return context;
}

// The hash from a context of its own.
static uint64_t call_once(const tosa_aot_model *model, uint32_t threads, const Buffers *buffers) {
  tosa_aot_context *context = create(model, threads);
  uint64_t hash = call_all(model, context, buffers);
  model->destroy(context);
  return hash;
}
