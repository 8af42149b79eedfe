// lld has no C API.
#include <string>

#include "lld/Common/Driver.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/WindowsManifest/WindowsManifestMerger.h"

LLD_HAS_DRIVER(coff)
LLD_HAS_DRIVER(elf)
LLD_HAS_DRIVER(macho)

// No DLL has a manifest. With LLVM's own definitions of these, the compiler would need libxml2, and so ICU.
namespace llvm::windows_manifest {
class WindowsManifestMerger::WindowsManifestMergerImpl {};
bool isAvailable() { return false; }
WindowsManifestMerger::WindowsManifestMerger() = default;
WindowsManifestMerger::~WindowsManifestMerger() = default;
Error WindowsManifestMerger::merge(MemoryBufferRef) { return createStringError("manifests are not supported"); }
std::unique_ptr<MemoryBuffer> WindowsManifestMerger::getMergedManifest() { return nullptr; }
} // namespace llvm::windows_manifest

// Not reentrant. Hands what lld printed to `report`.
extern "C" bool tosa_aot_lld(const char **arguments, size_t count, void (*report)(void *, const char *), void *state) {
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  const lld::DriverDef drivers[] = {
      {lld::WinLink, &lld::coff::link}, {lld::Gnu, &lld::elf::link}, {lld::Darwin, &lld::macho::link}};
  int status = lld::lldMain({arguments, count}, stream, stream, drivers).retCode;
  report(state, printed.c_str());
  return status == 0;
}
