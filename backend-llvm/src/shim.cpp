// What LLVM's C API lacks. Strings returned from here are freed by LLVMDisposeMessage.

#include <cstring>
#include <memory>
#include <string>

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

static std::unique_ptr<MCSubtargetInfo> subtarget(const char *name, const char *cpu) {
  Triple triple(name);
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  return std::unique_ptr<MCSubtargetInfo>(target->createMCSubtargetInfo(triple, cpu, ""));
}

// The features of a CPU, separated by commas; none for a name that LLVM does not know.
extern "C" char *tosa_aot_cpu_features(const char *triple, const char *cpu) {
  std::string names;
  // Asked about an unknown CPU directly, LLVM would print a warning.
  if (subtarget(triple, "")->isCPUStringValid(cpu))
    for (const SubtargetFeatureKV &feature : subtarget(triple, cpu)->getEnabledProcessorFeatures())
      names.append(feature.Key).push_back(',');
  return strdup(names.c_str());
}
