/* client small.so: uses every field and function of the header beside it. */

#include <dlfcn.h>
#include <string.h>

#include "../programs/check.h"
#include "tosa_aot.h"

static void check_signatures(const tosa_aot_model *model) {
  CHECK(model->abi_version == TOSA_AOT_ABI_VERSION && model->struct_bytes >= sizeof *model);
  CHECK(!strcmp(model->name, "small") && model->function_count == 3);
  const tosa_aot_function *divide = model->functions[0];
  CHECK(divide->struct_bytes >= sizeof *divide && !strcmp(divide->name, "divide"));
  CHECK(divide->input_count == 2 && divide->output_count == 2);
  const tosa_aot_tensor *divisor = divide->inputs[1];
  CHECK(divisor->struct_bytes >= sizeof *divisor && !strcmp(divisor->name, "divisor") && divisor->dtype == TOSA_AOT_I32);
  CHECK(divisor->rank == 2 && divisor->shape[0] == 2 && divisor->shape[1] == 3 && divisor->bytes == 24);
  CHECK(divisor->scale == 0 && divisor->zero_point == 0);
  CHECK(divide->outputs[1]->dtype == TOSA_AOT_BOOL && model->functions[1]->inputs[0]->dtype == TOSA_AOT_F32);
}

static void check_division(const tosa_aot_model *model, tosa_aot_context *context) {
  int32_t a[] = {7, -7, 9, 0, 1, 100}, b[] = {2, 2, 3, 5, 0, -10}, quotient[6];
  uint8_t greater[6];
  const void *inputs[] = {a, b};
  void *outputs[] = {quotient, greater};
  CHECK(model->invoke(context, 0, inputs, outputs) == TOSA_AOT_BAD_DATA && *model->last_error(context));
  b[4] = 1;
  CHECK(model->invoke(context, 0, inputs, outputs) == TOSA_AOT_OK && !*model->last_error(context));
  CHECK(!memcmp(quotient, (int32_t[]){3, -3, 3, 0, 1, -10}, sizeof quotient) && !memcmp(greater, "\1\0\1\0\0\1", 6));
  CHECK(model->invoke(context, 3, inputs, outputs) == TOSA_AOT_INVALID_ARGUMENT);
}

static int32_t count(const tosa_aot_model *model, tosa_aot_context *context, int32_t step) {
  int32_t total;
  CHECK(model->invoke(context, 2, (const void *[]){&step}, (void *[]){&total}) == TOSA_AOT_OK);
  return total;
}

static void *dirty_memory(size_t bytes) {
  char *memory = memset(malloc(bytes + 64), 0x5a, bytes + 64);
  return memory + -(uintptr_t)memory % 64;
}

int main(int argc, char **argv) {
  const tosa_aot_model *(*get_model)(void);
  void *library = dlopen(argv[argc - 1], RTLD_NOW);
  CHECK(library && (*(void **)&get_model = dlsym(library, "tosa_aot_get_model")));
  const tosa_aot_model *model = get_model();
  check_signatures(model);

  size_t workspace = model->workspace_bytes(2), own = model->context_bytes(2);
  tosa_aot_options options = {sizeof options, 2, dirty_memory(workspace), workspace, dirty_memory(own), own};
  tosa_aot_context *first, *second;
  CHECK(model->create(NULL, &first) == TOSA_AOT_OK && model->create(&options, &second) == TOSA_AOT_OK);
  CHECK(count(model, first, 1) == 101 && count(model, second, 5) == 105 && count(model, first, 2) == 103);
  check_division(model, second);
  model->destroy(first);
  model->destroy(second);
  model->destroy(NULL);
  return dlclose(library);
}
