// What LLVM's C API lacks. Strings returned from here are freed by LLVMDisposeMessage.

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"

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

// Keeps the options that have been given at their values. Each run of lld resets all that are still registered.
extern "C" void tosa_aot_keep_options() {
  SmallVector<cl::Option *> given;
  for (auto &entry : cl::getRegisteredOptions())
    if (entry.second->getNumOccurrences()) given.push_back(entry.second);
  for (cl::Option *option : given) option->removeArgument();
}

namespace {
struct FrameWatcher : DiagnosticHandler {
  uint64_t &largest;
  explicit FrameWatcher(uint64_t &largest) : largest(largest) {}

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&info);
    if (frame) largest = std::max(largest, frame->getStackSize());
    return frame != nullptr;
  }
};
} // namespace

// Raises `largest` to the size in each warning about a stack frame, and silences those. A null pointer ends that.
extern "C" void tosa_aot_watch_frames(LLVMContextRef context, uint64_t *largest) {
  unwrap(context)->setDiagnosticHandler(largest ? std::make_unique<FrameWatcher>(*largest)
                                                : std::make_unique<DiagnosticHandler>());
}
