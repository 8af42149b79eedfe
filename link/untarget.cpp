// A program for the build script: removes from a file of LLVM bitcode all that names the machine it was compiled for.
// `opt` can set a module's triple, but cannot change a function's string attributes.

#include <cstdio>
#include <cstring>
#include <initializer_list>

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>

int main(int count, char **arguments) {
  if (count != 2) {
    std::fputs("usage: untarget FILE.bc\n", stderr);
    return 2;
  }
  const char *path = arguments[1];
  LLVMMemoryBufferRef bitcode;
  LLVMModuleRef module;
  char *error;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &error)) {
    std::fprintf(stderr, "%s: %s\n", path, error);
    return 1;
  }
  // The context prints what is wrong, such as that a later LLVM wrote the file.
  if (LLVMParseBitcodeInContext2(LLVMContextCreate(), bitcode, &module)) return 1;

  LLVMSetTarget(module, "");
  LLVMSetDataLayout(module, "");
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
    for (const char *name : {"target-cpu", "target-features", "probe-stack"}) {
      LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, std::strlen(name));
    }
    // Nothing panics, but Windows' unwind tables would name it all the same.
    if (LLVMHasPersonalityFn(function)) LLVMSetPersonalityFn(function, nullptr);
    // Only AArch64 asks for landing pads function by function, and the other targets ignore this.
    const char *pads = "branch-target-enforcement";
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(LLVMGetModuleContext(module), pads, std::strlen(pads), "", 0));
  }
  // Every variable is in the artifact. Told nothing, COFF would reach it through a pointer that all models share.
  for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable; variable = LLVMGetNextGlobal(variable)) {
    if (LLVMIsDeclaration(variable)) LLVMSetVisibility(variable, LLVMHiddenVisibility);
  }
  return LLVMWriteBitcodeToFile(module, path) != 0;
}
