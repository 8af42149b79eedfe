// The wrapper on sizes.mlir.
#include <array>
#include <string_view>
#include <vector>

#include "check.h"
#include "sizes.h"

using Values = std::vector<int32_t>;

static bool refused(const tosa_aot::Context &context, tosa_aot_status status, std::string_view cause) {
  return status == TOSA_AOT_INVALID_ARGUMENT && std::string_view(context.last_error()).find(cause) != cause.npos;
}

static bool is(tosa_aot::Shape shape, const std::vector<int64_t> &extents) {
  return std::vector<int64_t>(shape.begin(), shape.end()) == extents;
}

static void buffers_are_checked_against_the_shapes_that_are_set() {
  tosa_aot::Context context(sizes_model(), 1);
  const Values row{1, 2, 3}, largest(SIZES_PAIR_INPUT0_ELEMENTS, 1), longer(largest.size() + 1);
  Values sum(3), both(6), none;
  CHECK(refused(context, context.invoke(SIZES_PAIR_INDEX, row, row, sum, both), "length"));
  const std::array<int64_t, 2> shape{1, 3};
  CHECK(context.set_shapes(SIZES_PAIR_INDEX, {shape, {1, 3}}) == TOSA_AOT_OK);
  CHECK(context.set_shapes(SIZES_UNEVEN_INDEX, {{2}, {2}}) == TOSA_AOT_OK);
  CHECK(refused(context, context.set_shapes(SIZES_PAIR_INDEX, {{0, 3}, {}}), "must equal"));
  CHECK(refused(context, context.set_shapes(SIZES_PAIR_INDEX, {{3}, {3}}), "rank"));
  CHECK(refused(context, context.set_shapes(SIZES_PAIR_INDEX, {shape}), "number"));
  CHECK(refused(context, context.set_shapes(9, {}), "index"));
  CHECK(is(context.output_shape(SIZES_PAIR_INDEX, 1), {2, 3}));
  CHECK(context.output_shape(SIZES_PAIR_INDEX, 2).elements() == 0);

  tosa_aot::Context moved = std::move(context);
  CHECK(refused(context, context.set_shapes(SIZES_PAIR_INDEX, {shape, shape}), "null"));
  CHECK(refused(moved, moved.invoke(SIZES_PAIR_INDEX, none, row, sum, both), "length"));
  CHECK(refused(moved, moved.invoke(SIZES_PAIR_INDEX, longer, row, sum, both), "length"));
  CHECK(refused(moved, moved.invoke(SIZES_PAIR_INDEX, row, row, both, sum), "length"));
  CHECK(moved.invoke(SIZES_PAIR_INDEX, row, largest, sum, both) == TOSA_AOT_OK);
  CHECK((sum == Values{2, 3, 4} && both == Values{1, 2, 3, 1, 1, 1}));
  CHECK(moved.set_shapes(SIZES_PAIR_INDEX, {{0, 3}, {0, 3}}) == TOSA_AOT_OK);
  CHECK(moved.invoke(SIZES_PAIR_INDEX, none, none, none, none) == TOSA_AOT_OK);
}

static void a_measured_output_always_needs_its_room() {
  tosa_aot::Context context(sizes_model(), 1);
  const Values row{1, 2, 3, 4, 5}, count{2};
  Values cut(5), exact(2);
  CHECK(context.set_shapes(SIZES_CUT_INDEX, {{1, 5}, {}}) == TOSA_AOT_OK);
  CHECK(context.invoke(SIZES_CUT_INDEX, row, count, cut) == TOSA_AOT_OK);
  CHECK(is(context.output_shape(SIZES_CUT_INDEX, 0), {1, 2}));
  CHECK(refused(context, context.invoke(SIZES_CUT_INDEX, row, count, exact), "length"));
}

static void a_reset_brings_back_the_initial_values() {
  tosa_aot::Context context(sizes_model(), 1);
  Values step{1, 2}, total(2);
  for (int round = 0; round < 2; round++) {
    CHECK((context.invoke(SIZES_COUNT_INDEX, step, total) == TOSA_AOT_OK && total == Values{101, 202}));
    CHECK(context.reset() == TOSA_AOT_OK);
  }
}

// A descriptor that ends where those of release 0.1 do.
static void an_earlier_model_has_fixed_shapes_and_no_reset() {
  tosa_aot_model earlier = *sizes_model();
  earlier.struct_bytes = offsetof(tosa_aot_model, last_error) + sizeof earlier.last_error;
  tosa_aot::Context context(&earlier, 1);
  CHECK(context.set_shapes(SIZES_PAIR_INDEX, {{80, 3}, {}}) == TOSA_AOT_OK);
  CHECK(refused(context, context.set_shapes(SIZES_PAIR_INDEX, {{1, 3}, {1, 3}}), "only the shapes"));
  CHECK(is(context.output_shape(SIZES_PAIR_INDEX, 1), {160, 3}) && refused(context, context.reset(), "too old"));
}

int main() {
  buffers_are_checked_against_the_shapes_that_are_set();
  a_measured_output_always_needs_its_room();
  a_reset_brings_back_the_initial_values();
  an_earlier_model_has_fixed_shapes_and_no_reset();
}
