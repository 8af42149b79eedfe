/* An owner for a context, in C++17. It throws nothing and allocates nothing. */
#if defined(__cplusplus) && __cplusplus >= 201703L && !defined(TOSA_AOT_HPP)
#define TOSA_AOT_HPP

#ifndef TOSA_AOT_H
#include "tosa_aot.h"
#endif

extern "C++" {
#include <iterator>
#include <type_traits>
#include <utility>

namespace tosa_aot {

/* Whether T is the C++ type of dtype. Floats that C++ lacks go as their bits. */
template <typename T> constexpr bool stores(tosa_aot_dtype dtype) {
  switch (dtype) {
  case TOSA_AOT_BOOL: return std::is_same_v<T, bool> || std::is_same_v<T, uint8_t>;
  case TOSA_AOT_I4: case TOSA_AOT_I8: return std::is_same_v<T, int8_t>;
  case TOSA_AOT_I16: return std::is_same_v<T, int16_t>;
  case TOSA_AOT_I32: return std::is_same_v<T, int32_t>;
  case TOSA_AOT_I48: case TOSA_AOT_I64: return std::is_same_v<T, int64_t>;
  case TOSA_AOT_U8: case TOSA_AOT_F8E4M3: case TOSA_AOT_F8E5M2: return std::is_same_v<T, uint8_t>;
  case TOSA_AOT_U16: case TOSA_AOT_F16: case TOSA_AOT_BF16: return std::is_same_v<T, uint16_t>;
  case TOSA_AOT_U32: return std::is_same_v<T, uint32_t>;
  case TOSA_AOT_U64: return std::is_same_v<T, uint64_t>;
  case TOSA_AOT_F32: return std::is_same_v<T, float>;
  case TOSA_AOT_F64: return std::is_same_v<T, double>;
  default: return false;
  }
}

class Context {
public:
  /* Check status() before use. */
  Context(const tosa_aot_model *model, const tosa_aot_options &options) noexcept : model_(model) {
    status_ = model->create(&options, &context_);
  }
  explicit Context(const tosa_aot_model *model, uint32_t threads = 0) noexcept
      : Context(model, tosa_aot_options{sizeof(tosa_aot_options), threads, nullptr, 0, nullptr, 0}) {}
  Context(Context &&other) noexcept
      : model_(other.model_), context_(std::exchange(other.context_, nullptr)),
        status_(std::exchange(other.status_, TOSA_AOT_INVALID_ARGUMENT)) {}
  Context &operator=(Context other) noexcept {
    std::swap(model_, other.model_);
    std::swap(context_, other.context_);
    std::swap(status_, other.status_);
    std::swap(refusal_, other.refusal_);
    return *this;
  }
  ~Context() { model_->destroy(context_); }

  /* What create() returned. */
  tosa_aot_status status() const noexcept { return status_; }

  /* Calls a function with its inputs, then its outputs: arrays, vectors, spans
   * or the like. Their element types and lengths are checked first. */
  template <typename... Buffers> [[nodiscard]] tosa_aot_status invoke(uint32_t function, Buffers &&...buffers) noexcept {
    refusal_ = nullptr;
    if (function >= model_->function_count) return refuse("the model has no function with that index");
    const tosa_aot_function &signature = *model_->functions[function];
    if (sizeof...(buffers) != signature.input_count + signature.output_count)
      return refuse("the function has another number of inputs and outputs");
    [[maybe_unused]] uint32_t port = 0;
    if (!(fits(signature, port++, std::data(buffers), std::size(buffers)) && ...)) return TOSA_AOT_INVALID_ARGUMENT;
    void *pointers[] = {const_cast<void *>(static_cast<const void *>(std::data(buffers)))..., nullptr};
    return model_->invoke(context_, function, pointers, pointers + signature.input_count);
  }

  /* Why the last invoke() failed; "" if it did not. */
  const char *last_error() const noexcept { return refusal_ ? refusal_ : model_->last_error(context_); }

private:
  template <typename T> bool fits(const tosa_aot_function &signature, uint32_t port, T *, size_t elements) noexcept {
    const bool is_input = port < signature.input_count;
    const tosa_aot_tensor &tensor = is_input ? *signature.inputs[port] : *signature.outputs[port - signature.input_count];
    if (!stores<std::remove_const_t<T>>(tensor.dtype)) refuse("a buffer has the wrong element type");
    else if (elements * sizeof(T) != tensor.bytes) refuse("a buffer has the wrong length");
    else if (!is_input && std::is_const_v<T>) refuse("an output buffer is const");
    return refusal_ == nullptr;
  }

  tosa_aot_status refuse(const char *why) noexcept {
    refusal_ = why;
    return TOSA_AOT_INVALID_ARGUMENT;
  }

  const tosa_aot_model *model_;
  tosa_aot_context *context_ = nullptr;
  tosa_aot_status status_ = TOSA_AOT_OK;
  const char *refusal_ = nullptr;
};

} /* namespace tosa_aot */
}

#endif
