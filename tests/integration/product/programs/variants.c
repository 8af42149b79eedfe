// Prints the variant of digits.h that runs by default, and for each variant whether it runs and agrees with that one.

#include <math.h>
#include <string.h>

#include "check.h"
#include "digits.h"

static void classify(tosa_aot_context *context, float *probabilities) {
  float picture[DIGITS_MAIN_INPUT0_ELEMENTS];
  for (int i = 0; i < DIGITS_MAIN_INPUT0_ELEMENTS; i++) picture[i] = (float)(i % 7) / 7;
  const void *inputs[] = {picture};
  void *outputs[] = {probabilities};
  CHECK(digits_model()->invoke(context, DIGITS_MAIN_INDEX, inputs, outputs) == TOSA_AOT_OK);
  digits_model()->destroy(context);
}

int main(void) {
  const tosa_aot_model *model = digits_model();
  tosa_aot_context *context;
  float best[DIGITS_MAIN_OUTPUT0_ELEMENTS], own[DIGITS_MAIN_OUTPUT0_ELEMENTS];
  CHECK(model->create_variant(NULL, model->variant_count, &context) == TOSA_AOT_INVALID_ARGUMENT);
  CHECK(model->variant(NULL) == model->variant_count);
  if (model->create(NULL, &context) != TOSA_AOT_OK) return puts(model->create_error(NULL, TOSA_AOT_BEST_VARIANT)) < 0;
  printf("%s", model->variant_names[model->variant(context)]);
  classify(context, best);

  for (uint32_t variant = 0; variant < model->variant_count; variant++) {
    const char *error = model->create_error(NULL, variant);
    printf("; %s: %s", model->variant_names[variant], *error ? error : "runs");
    CHECK(model->create_variant(NULL, variant, &context) == (*error ? TOSA_AOT_UNSUPPORTED_CPU : TOSA_AOT_OK));
    if (*error) continue;
    CHECK(model->variant(context) == variant);
    classify(context, own);
    for (int i = 0; i < DIGITS_MAIN_OUTPUT0_ELEMENTS; i++) CHECK(fabsf(own[i] - best[i]) < 1e-5f);
  }

  _Alignas(64) char memory[64];
  tosa_aot_options options = {.struct_bytes = sizeof options, .context_memory = memory, .context_bytes = 64};
  CHECK(strstr(model->create_error(&options, TOSA_AOT_BEST_VARIANT), "context_memory needs context_bytes(threads)"));
}
