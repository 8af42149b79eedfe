// Calls with buffers by name, as C does and with spans.

#include <string_view>
#include <vector>

#include "check.h"
#include "sizes.h"
#include "small.h"

using Values = std::vector<int32_t>;

static bool says(const tosa_aot::Context &context, std::string_view words) {
  return std::string_view(context.last_error()).find(words) != words.npos;
}

static void pointers() {
  tosa_aot_context *context;
  CHECK(small_model()->create(nullptr, &context) == TOSA_AOT_OK);
  const int32_t twelves[] = {12, 12, 12, 12, 12, 12}, counting[] = {1, 2, 3, 4, 6, 24};
  int32_t quotient[6];
  uint8_t greater[6];
  small_divide_buffers buffers = {.dividend = twelves, .divisor = counting, .quotient = quotient, .greater = greater};
  CHECK(small_divide_invoke(context, &buffers) == TOSA_AOT_OK && quotient[1] == 6 && greater[4] && !greater[5]);
  buffers.divisor = nullptr;
  CHECK(small_divide_invoke(context, &buffers) == TOSA_AOT_INVALID_ARGUMENT);
  CHECK(std::string_view(small_model()->last_error(context)) == "null: input `divisor` takes a tensor<2x3xi32>");
  small_model()->destroy(context);
}

static void fixed_spans() {
  tosa_aot::Context context(small_model());
  const Values twelves(6, 12), counting{1, 2, 3, 4, 6, 24}, shorter(5);
  Values quotient(6);
  uint8_t greater[6];
  small_divide_spans spans{.dividend = twelves, .divisor = counting, .quotient = quotient, .greater = greater};
  CHECK(small_divide_invoke(context, spans) == TOSA_AOT_OK);
  CHECK(spans.quotient(1, 0) == 3 && spans.quotient.extent(1) == 3 && spans.greater.end() == greater + 6);
  CHECK(small_divide_invoke(context, {twelves, shorter, quotient, greater}) == TOSA_AOT_INVALID_ARGUMENT);
  CHECK(says(context, "input `divisor` has the length 6, not 5"));
  float wrong[6];
  CHECK(context.invoke(SMALL_DIVIDE_INDEX, twelves, counting, wrong, greater) == TOSA_AOT_INVALID_ARGUMENT);
  CHECK(says(context, "output `quotient` has the element type int32_t"));
  static_assert(!std::is_constructible_v<decltype(spans.quotient), float (&)[6]>);
  static_assert(!std::is_constructible_v<decltype(spans.quotient), const Values &>);
}

static void spans_that_vary() {
  tosa_aot::Context context(sizes_model());
  const Values two_rows{1, 2, 3, 4, 5, 6}, room(240, 1), ragged(4);
  Values sum(240), both(480);
  sizes_pair_spans spans{two_rows, {room, {2, 3}}, sum, both};
  CHECK(sizes_pair_invoke(context, spans) == TOSA_AOT_OK);
  auto &[first, second, added, joined] = spans;
  CHECK((Values(added.begin(), added.end()) == Values{2, 3, 4, 5, 6, 7}) && joined.extent(0) == 4 && joined(1, 2) == 6);
  second = room;
  CHECK(sizes_pair_invoke(context, spans) == TOSA_AOT_INVALID_ARGUMENT && says(context, "must equal"));
  first = second = ragged;
  CHECK(sizes_pair_invoke(context, spans) == TOSA_AOT_INVALID_ARGUMENT && says(context, "a length from 6 to 240, not 4"));
}

static void variants() {
  const tosa_aot_options options = {sizeof options, 1, nullptr, 0, nullptr, 0, 0};
  CHECK(std::string_view(tosa_aot::Context(small_model(), options, 1).variant()) == "x86-64");
  CHECK(std::string_view(tosa_aot::Context(small_model()).variant()) == "x86-64-v2");
  tosa_aot::Context none(small_model(), options, 2);
  CHECK(none.status() == TOSA_AOT_INVALID_ARGUMENT && says(none, "no such variant"));
}

int main() {
  pointers();
  fixed_spans();
  spans_that_vary();
  variants();
}
