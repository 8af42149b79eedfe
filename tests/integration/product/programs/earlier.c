/* A library laid out as those of release 0.1 are, for what small.mlir calls `count`. Its records end early, and what
 * follows each would be fatal as a later field. */

#include <stdlib.h>

#include "../release-0.1/tosa_aot.h"

struct tosa_aot_context {
  int32_t total;
  uint64_t *nanoseconds;
};

static size_t no_bytes(uint32_t threads) { return 0; }

static tosa_aot_status create(const tosa_aot_options *options, tosa_aot_context **context) {
  *context = calloc(1, sizeof **context);
  (*context)->total = 100;
  return TOSA_AOT_OK;
}

static tosa_aot_status invoke(tosa_aot_context *context, uint32_t function, const void *const *inputs,
    void *const *outputs) {
  *(int32_t *)outputs[0] = context->total += *(const int32_t *)inputs[0];
  if (context->nanoseconds) context->nanoseconds[0] += 4250;
  return TOSA_AOT_OK;
}

static void destroy(tosa_aot_context *context) { free(context); }

static const char *last_error(const tosa_aot_context *context) { return ""; }

static size_t profile(tosa_aot_context *context, uint64_t *nanoseconds) {
  context->nanoseconds = nanoseconds;
  return 0;
}

static const struct {
  tosa_aot_tensor tensor;
  uintptr_t after;
} port = {{sizeof port.tensor, "number", TOSA_AOT_I32, 1, (const int64_t[]){1}, 4}, 8};
static const tosa_aot_tensor *const ports[] = {&port.tensor};
static const tosa_aot_function count = {sizeof count, "count", 1, 1, ports, ports}, *const functions[] = {&count};

static const struct {
  tosa_aot_model model;
  size_t (*profile)(tosa_aot_context *, uint64_t *);
  uintptr_t after[4];
} tables = {
    {1, sizeof tables.model, "small", 1, functions, no_bytes, no_bytes, create, invoke, destroy, last_error},
    profile,
    {8, 8, 8, 8}};

const tosa_aot_model *tosa_aot_get_model(void) { return &tables.model; }
