// The library of llvm-objcopy has no C API.
#include <string>

#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

// `names` has each old name before its new one. Hands the new object to `report`, or after a failure, the reason.
extern "C" bool tosa_aot_rename_symbols(const char *object, size_t bytes, const char **names, size_t count,
                                        void (*report)(void *, const char *, size_t), void *state) {
  objcopy::ConfigManager config;
  for (size_t at = 0; at < count; at += 2) config.Common.SymbolsToRename[names[at]] = names[at + 1];
  std::string result;
  raw_string_ostream stream(result);
  auto binary = object::createBinary(MemoryBufferRef({object, bytes}, ""));
  Error error = binary ? objcopy::executeObjcopyOnBinary(config, **binary, stream) : binary.takeError();
  bool renamed = !error;
  if (!renamed) result = toString(std::move(error));
  report(state, result.data(), result.size());
  return renamed;
}
