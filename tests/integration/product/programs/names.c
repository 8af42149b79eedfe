/* The header and the descriptor of names.mlir hold its names byte for byte. */

#include <string.h>

#include "check.h"
#include "names.h"

int main(void) {
  const tosa_aot_function *function = names_model()->functions[0];
  CHECK(!strcmp(function->name, "*/ \" </script><!-- \n\033[31m"));
  CHECK(!strcmp(function->inputs[0]->name, "a\"b\\?\?/ */\n\033[2J</script>名1"));
  CHECK(!strcmp(function->inputs[0]->name, NAMES________SCRIPT_________31M_INPUT0_NAME));
  CHECK(NAMES_A_B_INPUT0_BYTES == 2 && NAMES_A_B_2_INPUT0_BYTES == 3 && NAMES_A_B_3_INPUT0_BYTES == 4);
  return 0;
}
