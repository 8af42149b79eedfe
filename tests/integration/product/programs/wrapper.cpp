#include <array>
#include <string_view>
#include <vector>

#include "check.h"
#include "small.h"

static bool refused(const tosa_aot::Context &context, tosa_aot_status status, std::string_view cause) {
  return status == TOSA_AOT_INVALID_ARGUMENT && std::string_view(context.last_error()).find(cause) != cause.npos;
}

int main() {
  tosa_aot::Context context(small_model(), 1);
  CHECK(context.status() == TOSA_AOT_OK);
  const std::array<float, 4> x{1, 2, 3, 4};
  std::vector<float> y(4), shorter(3);
  double wider[2];
  CHECK(refused(context, context.invoke(SMALL_MAIN_INDEX, x, shorter), "length"));
  CHECK(refused(context, context.invoke(SMALL_MAIN_INDEX, x, wider), "type"));
  CHECK(refused(context, context.invoke(SMALL_MAIN_INDEX, y, x), "const"));
  CHECK(refused(context, context.invoke(SMALL_MAIN_INDEX, x), "number"));
  CHECK(refused(context, context.invoke(7), "index"));
  CHECK(context.invoke(SMALL_MAIN_INDEX, x, y) == TOSA_AOT_OK && !*context.last_error());
  CHECK((y == std::vector<float>{2, 4, 6, 8}));

  int32_t step[] = {1}, total[1], zeros[6] = {}, quotient[6];
  bool greater[6];
  CHECK(context.invoke(SMALL_COUNT_INDEX, step, total) == TOSA_AOT_OK && *total == 101);
  tosa_aot::Context moved = std::move(context);
  CHECK(refused(context, context.invoke(SMALL_COUNT_INDEX, step, total), "null"));
  context = std::move(moved);
  CHECK(context.invoke(SMALL_COUNT_INDEX, step, total) == TOSA_AOT_OK && *total == 102);
  CHECK(context.invoke(SMALL_DIVIDE_INDEX, zeros, zeros, quotient, greater) == TOSA_AOT_BAD_DATA && *context.last_error());
  CHECK(tosa_aot::Context(small_model(), tosa_aot_options{}).status() == TOSA_AOT_INVALID_ARGUMENT);
}
