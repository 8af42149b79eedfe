/* Shapes, as a C program sets and reads them, on sizes.mlir and small.mlir. It needs no C library, so that it also runs
 * freestanding. There a failed check exits with its line. */

#include "sizes.h"
#include "small.h"

#if __STDC_HOSTED__
#include "check.h"
#else
static void leave(int status) { __asm__ volatile("syscall" ::"a"(60), "D"(status)); }
#define CHECK(condition) ((condition) ? (void)0 : leave(__LINE__))
#endif

#define SHAPE(...) ((const int64_t[]){__VA_ARGS__})
#define VALUES(...) ((const int32_t[]){__VA_ARGS__})
#define SET(function, ...) model->set_shapes(context, SIZES_##function##_INDEX, (const int64_t *const[]){__VA_ARGS__})
#define CALL(function, ...) \
  model->invoke(context, SIZES_##function##_INDEX, (const void *const[]){__VA_ARGS__}, results)
#define OUTPUT(function, output) model->output_shape(context, SIZES_##function##_INDEX, output)
#define GAVE(output, ...) gave(results[output], VALUES(__VA_ARGS__), sizeof VALUES(__VA_ARGS__) / sizeof(int32_t))

enum { ROOM = 512, UNTOUCHED = -7 };

static const tosa_aot_model *model;
static tosa_aot_context *context;
static int32_t first[ROOM], second[ROOM], counting[ROOM];
static void *const results[] = {first, second};

static int is(const int64_t *shape, int64_t rows, int64_t columns) { return shape[0] == rows && shape[1] == columns; }

static int says(const char *words) {
  for (const char *text = model->last_error(context); *text; text++)
    for (int at = 0; text[at] == words[at]; at++)
      if (!words[at + 1]) return 1;
  return 0;
}

static int refused(tosa_aot_status status, const char *words) {
  return status == TOSA_AOT_INVALID_ARGUMENT && says(words);
}

static void wipe(int32_t *buffer) {
  for (int at = 0; at < ROOM; at++) buffer[at] = UNTOUCHED;
}

/* Whether a buffer has these values and nothing after them. Wipes it. */
static int gave(int32_t *buffer, const int32_t *values, size_t count) {
  int same = 1;
  for (size_t at = 0; at < ROOM; at++) same &= buffer[at] == (at < count ? values[at] : UNTOUCHED);
  wipe(buffer);
  return same;
}

static void the_descriptor_and_the_header_give_the_ranges(void) {
  const tosa_aot_function *pair = model->functions[SIZES_PAIR_INDEX];
  CHECK(model->struct_bytes == sizeof *model && pair->inputs[0]->struct_bytes == sizeof(tosa_aot_tensor));
  CHECK(is(pair->inputs[0]->min_shape, 0, 3) && is(pair->inputs[0]->shape, 80, 3) && pair->inputs[0]->bytes == 960);
  CHECK(is(pair->outputs[1]->min_shape, 0, 3) && is(pair->outputs[1]->shape, 160, 3));
  CHECK(SIZES_CUT_INPUT0_MIN_DIM0 == 1 && SIZES_CUT_INPUT0_DIM0 == 4 && SIZES_CUT_INPUT0_MIN_DIM1 == 5);
  CHECK(SIZES_CUT_OUTPUT0_MIN_DIM1 == 0 && SIZES_CUT_OUTPUT0_DIM1 == 5 && SIZES_CUT_OUTPUT0_ELEMENTS == 20);
  CHECK(model->functions[SIZES_COUNT_INDEX]->inputs[0]->min_shape[0] == 2);
}

static void shapes_start_as_the_largest_and_null_stands_for_that(void) {
  CHECK(is(OUTPUT(PAIR, 0), 80, 3) && is(OUTPUT(PAIR, 1), 160, 3));
  CHECK(CALL(PAIR, counting, counting) == TOSA_AOT_OK && first[239] == 478 && second[479] == 239);
  CHECK(SET(PAIR, SHAPE(2, 3), SHAPE(2, 3)) == TOSA_AOT_OK && is(OUTPUT(PAIR, 1), 4, 3));
  CHECK(SET(PAIR, SHAPE(80, 3), 0) == TOSA_AOT_OK && is(OUTPUT(PAIR, 1), 160, 3));
  CHECK(SET(CUT, SHAPE(2, 5), 0) == TOSA_AOT_OK && SET(CUT, 0, 0) == TOSA_AOT_OK && is(OUTPUT(CUT, 0), 4, 5));
}

static void every_size_gives_dense_results_and_writes_no_more(void) {
  for (int64_t rows = 80; rows >= 0; rows--) {
    int32_t sums[ROOM], both[ROOM];
    for (int at = 0; at < 3 * rows; at++) sums[at] = 2 * at + 1, both[at] = at, both[3 * rows + at] = at + 1;
    CHECK(SET(PAIR, SHAPE(rows, 3), SHAPE(rows, 3)) == TOSA_AOT_OK && is(OUTPUT(PAIR, 1), 2 * rows, 3));
    CHECK(CALL(PAIR, counting, counting + 1) == TOSA_AOT_OK);
    CHECK(gave(first, sums, 3 * rows) && gave(second, both, 6 * rows));
  }
}

static void bad_shapes_are_explained_and_change_nothing(void) {
  CHECK(SET(PAIR, SHAPE(1, 3), SHAPE(1, 3)) == TOSA_AOT_OK);
  CHECK(refused(SET(PAIR, SHAPE(81, 3), SHAPE(81, 3)), "axis 0 of the input `a` must be from 0 to 80"));
  CHECK(refused(SET(PAIR, SHAPE(2, 3), SHAPE(-1, 3)), "axis 0 of the input `b`"));
  CHECK(refused(SET(PAIR, SHAPE(INT64_MIN, 3), SHAPE(INT64_MIN, 3)), "from 0 to 80"));
  CHECK(refused(SET(PAIR, SHAPE(INT64_MAX, 3), SHAPE(INT64_MAX, 3)), "from 0 to 80"));
  CHECK(refused(SET(PAIR, SHAPE(2, 3), SHAPE(2, 4)), "axis 1 of the input `b` must be 3"));
  CHECK(refused(SET(PAIR, SHAPE(2, 3), SHAPE(3, 3)), "must equal") && refused(SET(PAIR, SHAPE(2, 3), 0), "must equal"));
  CHECK(refused(SET(CUT, SHAPE(0, 5), 0), "from 1 to 4") && refused(SET(COUNT, SHAPE(1)), "must be 2"));
  CHECK(is(OUTPUT(PAIR, 0), 1, 3) && CALL(PAIR, VALUES(1, 2, 3), VALUES(4, 5, 6)) == TOSA_AOT_OK);
  CHECK(GAVE(0, 5, 7, 9) && GAVE(1, 1, 2, 3, 4, 5, 6) && !*model->last_error(context));
  CHECK(refused(SET(COUNT, SHAPE(3)), "must be 2") && SET(COUNT, SHAPE(2)) == TOSA_AOT_OK);
  CHECK(!*model->last_error(context));
}

static void bad_indices_and_a_null_context_are_refused(void) {
  const int64_t *const largest[] = {0, 0};
  CHECK(refused(model->set_shapes(context, model->function_count, largest), "no function"));
  CHECK(model->set_shapes(0, 0, largest) == TOSA_AOT_INVALID_ARGUMENT && !model->output_shape(0, 0, 0));
  CHECK(!OUTPUT(PAIR, 2) && !OUTPUT(PAIR, UINT32_MAX) && !model->output_shape(context, model->function_count, 0));
  model->reset(0);
}

static void a_measured_size_is_the_largest_until_a_call_tells_it(void) {
  CHECK(SET(CUT, SHAPE(2, 5), 0) == TOSA_AOT_OK && is(OUTPUT(CUT, 0), 2, 5));
  CHECK(CALL(CUT, counting, VALUES(2)) == TOSA_AOT_OK && is(OUTPUT(CUT, 0), 2, 2) && GAVE(0, 0, 1, 5, 6));
  CHECK(CALL(CUT, counting, VALUES(0)) == TOSA_AOT_OK && is(OUTPUT(CUT, 0), 2, 0) && gave(first, 0, 0));
  /* The last call's result was empty, but the next may not be. */
  CHECK(refused(model->invoke(context, SIZES_CUT_INDEX, (const void *[]){counting, VALUES(3)}, (void *[]){0}), "null"));
  CHECK(CALL(CUT, counting, VALUES(6)) == TOSA_AOT_BAD_DATA && says("from 0 to 5") && is(OUTPUT(CUT, 0), 2, 5));
  CHECK(CALL(CUT, counting, VALUES(-1)) == TOSA_AOT_BAD_DATA);
  CHECK(CALL(CUT, counting, VALUES(3)) == TOSA_AOT_OK && GAVE(0, 0, 1, 2, 5, 6, 7));
  CHECK(SET(CUT, SHAPE(3, 5), 0) == TOSA_AOT_OK && is(OUTPUT(CUT, 0), 3, 5));
}

static void only_an_empty_tensor_needs_no_buffer(void) {
  CHECK(SET(PAIR, SHAPE(0, 3), SHAPE(0, 3)) == TOSA_AOT_OK && is(OUTPUT(PAIR, 0), 0, 3));
  CHECK(model->invoke(context, SIZES_PAIR_INDEX, (const void *[]){0, 0}, (void *[]){0, 0}) == TOSA_AOT_OK);
  CHECK(SET(PAIR, SHAPE(1, 3), SHAPE(1, 3)) == TOSA_AOT_OK && refused(CALL(PAIR, counting, 0), "null"));
}

static void largest_shapes_that_disagree_allow_no_call(void) {
  CHECK(refused(CALL(UNEVEN, counting, counting), "must equal") && gave(first, 0, 0) && OUTPUT(UNEVEN, 0)[0] >= 4);
  CHECK(refused(SET(UNEVEN, 0, 0), "must equal") && refused(CALL(UNEVEN, counting, counting), "must equal"));
  CHECK(SET(UNEVEN, 0, SHAPE(4)) == TOSA_AOT_OK && OUTPUT(UNEVEN, 0)[0] == 4);
  CHECK(CALL(UNEVEN, VALUES(9, 9, 9, 9), counting) == TOSA_AOT_OK && GAVE(0, 9, 8, 7, 6));
}

static void each_function_keeps_its_shapes_even_through_a_reset(void) {
  CHECK(SET(PAIR, SHAPE(1, 3), SHAPE(1, 3)) == TOSA_AOT_OK && SET(UNEVEN, SHAPE(2), SHAPE(2)) == TOSA_AOT_OK);
  for (int round = 0; round < 2; round++, model->reset(context)) {
    CHECK(CALL(COUNT, VALUES(1, 2)) == TOSA_AOT_OK && GAVE(0, 101, 202));
    CHECK(CALL(PAIR, counting, counting) == TOSA_AOT_OK && GAVE(0, 0, 2, 4));
    CHECK(CALL(UNEVEN, VALUES(5, 5), counting) == TOSA_AOT_OK && GAVE(0, 5, 4));
    CHECK(CALL(COUNT, VALUES(1, 2)) == TOSA_AOT_OK && GAVE(0, 102, 204));
  }
}

static void a_fixed_model_takes_only_its_own_shapes(void) {
  const int64_t *const own[] = {SHAPE(2, 3), 0}, *const other[] = {SHAPE(2, 3), SHAPE(1, 3)};
  CHECK(model->set_shapes(context, SMALL_DIVIDE_INDEX, own) == TOSA_AOT_OK);
  CHECK(refused(model->set_shapes(context, SMALL_DIVIDE_INDEX, other), "input `divisor` takes a tensor<2x3xi32>"));
  CHECK(is(model->output_shape(context, SMALL_DIVIDE_INDEX, 1), 2, 3));
  CHECK(!model->output_shape(context, SMALL_MAIN_INDEX, 1));
  CHECK(is(model->functions[SMALL_DIVIDE_INDEX]->outputs[0]->min_shape, 2, 3));
  for (int round = 0; round < 2; round++, model->reset(context)) {
    CHECK(model->invoke(context, SMALL_COUNT_INDEX, (const void *[]){VALUES(1)}, results) == TOSA_AOT_OK);
    CHECK(GAVE(0, 101));
  }
}

/* In lent memory that holds garbage, and then in memory of the context's own. */
static void run(const tosa_aot_model *chosen, void (*scenario)(void)) {
  enum { CONTEXT = SIZES_CONTEXT_BYTES(2) + SMALL_CONTEXT_BYTES(2) };
  enum { WORKSPACE = SIZES_WORKSPACE_BYTES(2) + SMALL_WORKSPACE_BYTES(2) };
  static _Alignas(64) unsigned char memory[CONTEXT], workspace[WORKSPACE];
  model = chosen;
  const size_t bytes = model->context_bytes(2);
  const tosa_aot_options lent = {sizeof lent, 2, workspace, model->workspace_bytes(2), memory, bytes, 0};
  for (int owns = 0; owns <= __STDC_HOSTED__; owns++) {
    for (size_t at = 0; at < CONTEXT; at++) memory[at] = 0xa5;
    for (size_t at = 0; at < WORKSPACE; at++) workspace[at] = 0xa5;
    wipe(first), wipe(second);
    CHECK(model->create(owns ? 0 : &lent, &context) == TOSA_AOT_OK);
    scenario();
    model->destroy(context);
    for (size_t at = bytes; at < CONTEXT; at++) CHECK(memory[at] == 0xa5);
  }
}

int main(void) {
  for (int at = 0; at < ROOM; at++) counting[at] = at;
  CHECK(sizes_model()->context_bytes(2) <= SIZES_CONTEXT_BYTES(2));
  run(sizes_model(), the_descriptor_and_the_header_give_the_ranges);
  run(sizes_model(), shapes_start_as_the_largest_and_null_stands_for_that);
  run(sizes_model(), every_size_gives_dense_results_and_writes_no_more);
  run(sizes_model(), bad_shapes_are_explained_and_change_nothing);
  run(sizes_model(), bad_indices_and_a_null_context_are_refused);
  run(sizes_model(), a_measured_size_is_the_largest_until_a_call_tells_it);
  run(sizes_model(), only_an_empty_tensor_needs_no_buffer);
  run(sizes_model(), largest_shapes_that_disagree_allow_no_call);
  run(sizes_model(), each_function_keeps_its_shapes_even_through_a_reset);
  run(small_model(), a_fixed_model_takes_only_its_own_shapes);
  return 0;
}

#if !__STDC_HOSTED__
__attribute__((force_align_arg_pointer)) void _start(void) { leave(main()); }
#endif
