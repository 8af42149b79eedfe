/* Makes each call into Vulkan fail in turn, through loader.c: failures CODE STATUS.
 * The model adds its input to a variable that starts at 1, and gives the sum. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "counter.h"

static tosa_aot_status add(tosa_aot_context *context, int32_t step, int32_t *sum) {
  return counter_model()->invoke(context, 0, (const void *[]){&step}, (void *[]){sum});
}

/* Returns whether anything failed. */
static int attempt(tosa_aot_status expected) {
  const tosa_aot_model *model = counter_model();
  tosa_aot_context *context = (tosa_aot_context *)1;
  void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
  *(long *)dlsym(loader, "calls") = 0;
  unsetenv("HAS_FAILED");
  tosa_aot_status status = model->create(NULL, &context);
  if (status != TOSA_AOT_OK) {
    /* Work that could not be waited for counts as lost. */
    CHECK(getenv("HAS_FAILED") && (status == expected || status == TOSA_AOT_DEVICE_LOST) && !context);
  } else {
    CHECK(!getenv("HAS_FAILED"));
    int32_t sum = 0;
    status = add(context, 5, &sum);
    CHECK(status == TOSA_AOT_OK ? sum == 6 : *model->last_error(context));
    model->reset(context);
    tosa_aot_status later = add(context, 2, &sum);
    /* A lost device stays lost. The want of memory passes, and a reset that failed is made up for. */
    if (status == TOSA_AOT_DEVICE_LOST) CHECK(later == status);
    if (later == TOSA_AOT_OUT_OF_RESOURCES) model->reset(context), later = add(context, 2, &sum);
    CHECK(later == TOSA_AOT_OK ? sum == 3 : later == TOSA_AOT_DEVICE_LOST && getenv("HAS_FAILED"));
    if (expected == TOSA_AOT_DEVICE_LOST && getenv("HAS_FAILED")) CHECK(later == expected);
    model->destroy(context);
  }
  CHECK(*(long *)dlsym(loader, "objects") == 0);
  return getenv("HAS_FAILED") != NULL;
}

int main(int count, char **arguments) {
  CHECK(count == 3);
  setenv("FAIL_WITH", arguments[1], 1);
  int call = 0;
  for (char number[16]; sprintf(number, "%d", call + 1), setenv("FAIL_AT", number, 1), attempt(atoi(arguments[2]));) call++;
  CHECK(call > 30);
  puts("passed");
}
