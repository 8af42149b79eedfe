/* Makes calls to a model on one context: runner LIBRARY VARIANT REQUESTS RESULTS.
 *
 * Both files are 64-bit words and data. A request is a function, and for each input its extents, its bytes and its
 * data. A result is a status, and if that is 0 the same for each output. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "tosa_aot.h"

#define MOST 256
#define MARGIN 64

static size_t bytes_of(const tosa_aot_tensor *tensor, const int64_t *shape) {
  size_t largest = 1, own = 1;
  for (uint32_t axis = 0; axis < tensor->rank; axis++) largest *= tensor->shape[axis], own *= shape[axis];
  return largest ? tensor->bytes / largest * own : 0;
}

static void call(const tosa_aot_model *model, tosa_aot_context *context, uint32_t index, FILE *in, FILE *out) {
  const tosa_aot_function *function = model->functions[index];
  int64_t *shapes[MOST];
  void *inputs[MOST], *outputs[MOST];
  size_t room[MOST];
  CHECK(function->input_count <= MOST && function->output_count <= MOST);
  for (uint32_t i = 0; i < function->input_count; i++) {
    uint32_t rank = function->inputs[i]->rank;
    shapes[i] = malloc(8 * (rank + 1));
    CHECK(fread(shapes[i], 8, rank + 1, in) == rank + 1);
    inputs[i] = malloc(shapes[i][rank]);
    CHECK(fread(inputs[i], 1, shapes[i][rank], in) == (size_t)shapes[i][rank]);
  }
  int64_t status = model->set_shapes(context, index, (const int64_t *const *)shapes);
  for (uint32_t i = 0; i < function->output_count; i++) {
    room[i] = bytes_of(function->outputs[i], model->output_shape(context, index, i));
    outputs[i] = memset(malloc(room[i] + MARGIN), 0xa5, room[i] + MARGIN);
  }
  if (status == TOSA_AOT_OK) status = model->invoke(context, index, (const void *const *)inputs, outputs);
  CHECK((status == TOSA_AOT_OK) == (*model->last_error(context) == 0));
  fwrite(&status, 8, 1, out);
  for (uint32_t i = 0; i < function->output_count; i++) {
    for (size_t byte = 0; byte < MARGIN; byte++) CHECK(((unsigned char *)outputs[i])[room[i] + byte] == 0xa5);
    if (status == TOSA_AOT_OK) {
      const int64_t *shape = model->output_shape(context, index, i);
      uint64_t bytes = bytes_of(function->outputs[i], shape);
      fwrite(shape, 8, function->outputs[i]->rank, out);
      fwrite(&bytes, 8, 1, out);
      fwrite(outputs[i], 1, bytes, out);
    }
    free(outputs[i]);
  }
  for (uint32_t i = 0; i < function->input_count; i++) free(shapes[i]), free(inputs[i]);
}

int main(int count, char **arguments) {
  CHECK(count == 5);
  void *library = dlopen(arguments[1], RTLD_NOW);
  FILE *in = fopen(arguments[3], "rb"), *out = fopen(arguments[4], "wb");
  CHECK(library && in && out);
  const tosa_aot_model *model = ((const tosa_aot_model *(*)(void))dlsym(library, "tosa_aot_get_model"))();
  uint32_t variant = (uint32_t)strtoul(arguments[2], NULL, 10);
  tosa_aot_context *context;
  tosa_aot_status status = model->create_variant(NULL, variant, &context);
  if (status != TOSA_AOT_OK) {
    printf("create gives %d: %s\n", status, model->create_error(NULL, variant));
    return 1;
  }
  for (uint64_t function; fread(&function, 8, 1, in) == 1;) call(model, context, (uint32_t)function, in, out);
  model->destroy(context);
  return fclose(out);
}
