/* Shows each picture that is named on the command line, and the digit that the model reads in it. */
#include <stdio.h>

#include "digits.h"

/* Reads 16 lines of 16 characters, where '#' is ink and '.' is paper. */
static int read_picture(const char *path, float *picture) {
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  int pixels = 0;
  for (int c; (c = getc(file)) != EOF; putchar(c))
    if ((c == '#' || c == '.') && pixels < DIGITS_MAIN_INPUT0_ELEMENTS) picture[pixels++] = c == '#';
  fclose(file);
  return pixels == DIGITS_MAIN_INPUT0_ELEMENTS;
}

static int classify(const tosa_aot_model *model, tosa_aot_context *context, const char *path) {
  float picture[DIGITS_MAIN_INPUT0_ELEMENTS], probabilities[DIGITS_MAIN_OUTPUT0_ELEMENTS];
  if (!read_picture(path, picture)) {
    fprintf(stderr, "cannot read a picture of 16x16 from %s\n", path);
    return 1;
  }
  const void *inputs[] = {picture};
  void *outputs[] = {probabilities};
  if (model->invoke(context, DIGITS_MAIN_INDEX, inputs, outputs) != TOSA_AOT_OK) {
    fprintf(stderr, "%s\n", model->last_error(context));
    return 1;
  }
  int best = 0;
  for (int digit = 1; digit < DIGITS_MAIN_OUTPUT0_ELEMENTS; digit++)
    if (probabilities[digit] > probabilities[best]) best = digit;
  printf("This is a %d (%.1f%% sure).\n\n", best, 100 * probabilities[best]);
  return 0;
}

int main(int argc, char **argv) {
  const tosa_aot_model *model = digits_model();
  tosa_aot_context *context;
  tosa_aot_status status = model->create(NULL, &context);
  if (status != TOSA_AOT_OK) {
    fprintf(stderr, "cannot start the model: status %d\n", (int)status);
    return 1;
  }
  int failed = 0;
  for (int i = 1; i < argc; i++) failed |= classify(model, context, argv[i]);
  model->destroy(context);
  return failed;
}
