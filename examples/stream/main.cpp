// Plays a tune such as `listen EDCDEEE` to the model, in pieces of uneven length, and says what it heard.
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "notes.h"

constexpr std::string_view NOTES = "CDEFGAB";

// A quarter of a second at 4 kHz, under noise that is as loud.
static std::vector<float> play(size_t note, std::mt19937 &random) {
  constexpr int SEMITONES[] = {-9, -7, -5, -4, -2, 0, 2};
  const double step = 2 * std::acos(-1.0) * 880 * std::exp2(SEMITONES[note] / 12.0) / 4000;
  std::normal_distribution<double> noise(0, 0.7);
  std::vector<float> sound;
  for (int time = 0; time < 1000; time++) sound.push_back(std::sin(step * time) + noise(random));
  return sound;
}

int main(int count, char **arguments) {
  const std::string_view tune = count > 1 ? arguments[1] : "EDCDEEE";
  if (tune.find_first_not_of(NOTES) != tune.npos) {
    std::cerr << "a tune is made of the letters " << NOTES << '\n';
    return 2;
  }
  tosa_aot::Context context(notes_model(), 1);
  if (context.status() != TOSA_AOT_OK) {
    std::cerr << "cannot start the model: status " << context.status() << '\n';
    return 1;
  }

  std::mt19937 random;
  std::uniform_int_distribution<int64_t> any_length(NOTES_MAIN_INPUT0_MIN_DIM2, NOTES_MAIN_INPUT0_DIM2);
  std::array<float, NOTES_MAIN_INPUT0_ELEMENTS> piece;
  std::array<float, NOTES_MAIN_OUTPUT0_ELEMENTS> loudness;
  std::string heard;
  for (char note : tune) {
    // Without this, the notes before would still count.
    context.reset();
    const std::vector<float> sound = play(NOTES.find(note), random);
    for (auto next = sound.begin(); next != sound.end();) {
      const int64_t length = std::min<int64_t>(any_length(random), sound.end() - next);
      std::copy_n(next, length, piece.begin());
      next += length;
      if (context.set_shapes(NOTES_MAIN_INDEX, {{1, 1, length}}) != TOSA_AOT_OK ||
          context.invoke(NOTES_MAIN_INDEX, piece, loudness) != TOSA_AOT_OK) {
        std::cerr << context.last_error() << '\n';
        return 1;
      }
    }
    heard += NOTES[std::max_element(loudness.begin(), loudness.end()) - loudness.begin()];
  }
  std::cout << "I heard " << heard << ".\n";
}
