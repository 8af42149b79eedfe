// lld has no C API.
#include <string>

#include "lld/Common/Driver.h"
#include "llvm/Support/raw_ostream.h"

LLD_HAS_DRIVER(elf)

// Not reentrant. Hands what lld printed to `report`.
extern "C" bool tosa_aot_lld(const char **arguments, size_t count, void (*report)(void *, const char *), void *state) {
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  int status = lld::lldMain({arguments, count}, stream, stream, {{lld::Gnu, &lld::elf::link}}).retCode;
  report(state, printed.c_str());
  return status == 0;
}
