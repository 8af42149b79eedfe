// Guesses the language of each line on standard input, and shows what each of its letters voted for.
#include <algorithm>
#include <array>
#include <cctype>
#include <iostream>
#include <string>
#include <vector>

#include "language.h"

constexpr std::array LANGUAGES = {"English", "German", "Italian"};

static const char *best(const float *scores) {
  return LANGUAGES[std::max_element(scores, scores + LANGUAGES.size()) - scores];
}

static bool guess(tosa_aot::Context &context, const std::string &line) {
  std::vector<int32_t> letters;
  for (unsigned char c : line) letters.push_back(std::isalpha(c) ? std::tolower(c) - 'a' + 1 : 0);

  // The call takes the time of this line, and nothing is padded. A line that is too long is refused here.
  if (context.set_shapes(LANGUAGE_MAIN_INDEX, {{1, static_cast<int64_t>(letters.size())}}) != TOSA_AOT_OK) return false;
  std::array<float, LANGUAGE_MAIN_OUTPUT0_ELEMENTS> scores;
  std::vector<float> votes(context.output_shape(LANGUAGE_MAIN_INDEX, 1).elements());
  if (context.invoke(LANGUAGE_MAIN_INDEX, letters, scores, votes) != TOSA_AOT_OK) return false;

  std::cout << best(scores.data()) << ":\n  " << line << "\n  ";
  for (size_t at = 0; at < letters.size(); at++)
    std::cout << (letters[at] ? *best(&votes[at * LANGUAGES.size()]) : ' ');
  std::cout << '\n';
  return true;
}

int main() {
  tosa_aot::Context context(language_model());
  if (context.status() != TOSA_AOT_OK) {
    std::cerr << "cannot start the model: status " << context.status() << '\n';
    return 1;
  }
  for (std::string line; std::getline(std::cin, line);) {
    if (!line.empty() && !guess(context, line)) {
      std::cerr << context.last_error() << '\n';
      return 1;
    }
  }
}
