// Reads the inputs, calls each kernel, and writes its code and its output. Every buffer ends at a page that faults.

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

// Defines BUFFER_BYTES, INPUTS, FILL, ARGUMENTS and KERNELS(X).
#include "kernels.h"

#define DECLARE(name) uint32_t name(uint8_t *const buffers[]);
#define LIST(name) name,
KERNELS(DECLARE)
static uint32_t (*const kernels[])(uint8_t *const[]) = {KERNELS(LIST)};

int main(void) {
  enum { PAGE = 65536 };
  uint8_t *buffers[] = {[INPUTS + 1] = ARGUMENTS};
  for (int i = 0; i <= INPUTS; i++) {
    uint8_t *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + PAGE, PAGE, PROT_NONE)) return 1;
    buffers[i] = pages + PAGE - BUFFER_BYTES;
    if (i < INPUTS && !fread(buffers[i], BUFFER_BYTES, 1, stdin)) return 1;
  }
  for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
    memset(buffers[INPUTS], FILL, BUFFER_BYTES);
    uint32_t code = kernels[i](buffers);
    fwrite(&code, sizeof code, 1, stdout);
    fwrite(buffers[INPUTS], BUFFER_BYTES, 1, stdout);
    fflush(stdout);
  }
}
