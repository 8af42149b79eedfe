// Says which digit is in the picture on standard input.
#include <algorithm>
#include <array>
#include <iostream>
#include <vector>

#include "digits.h"

int main() {
  std::vector<float> picture;
  for (char c; std::cin >> c;) picture.push_back(c == '#');

  tosa_aot::Context context(digits_model());
  if (context.status() != TOSA_AOT_OK) {
    std::cerr << "cannot start the model: status " << context.status() << '\n';
    return 1;
  }
  std::array<float, DIGITS_MAIN_OUTPUT0_ELEMENTS> probabilities;
  if (context.invoke(DIGITS_MAIN_INDEX, picture, probabilities) != TOSA_AOT_OK) {
    std::cerr << context.last_error() << '\n';
    return 1;
  }
  std::cout << "This is a " << std::max_element(probabilities.begin(), probabilities.end()) - probabilities.begin() << ".\n";
}
