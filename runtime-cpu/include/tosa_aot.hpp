/* An owner for a context, in C++17. It throws nothing and allocates nothing. */
#if defined(__cplusplus) && __cplusplus >= 201703L && !defined(TOSA_AOT_HPP)
#define TOSA_AOT_HPP

#ifndef TOSA_AOT_H
#include "tosa_aot.h"
#endif

extern "C++" {
#include <cstring>
#include <initializer_list>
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

/* The name of that type. */
constexpr const char *element_name(tosa_aot_dtype dtype) {
  return dtype == TOSA_AOT_BOOL ? "bool"
         : stores<int8_t>(dtype) ? "int8_t" : stores<uint8_t>(dtype) ? "uint8_t"
         : stores<int16_t>(dtype) ? "int16_t" : stores<uint16_t>(dtype) ? "uint16_t"
         : stores<int32_t>(dtype) ? "int32_t" : stores<uint32_t>(dtype) ? "uint32_t"
         : stores<int64_t>(dtype) ? "int64_t" : stores<uint64_t>(dtype) ? "uint64_t"
         : stores<float>(dtype) ? "float" : stores<double>(dtype) ? "double" : "of a later release";
}

/* A view of a tensor's extents, which it does not own. */
class Shape {
public:
  constexpr Shape() noexcept = default;
  constexpr Shape(std::initializer_list<int64_t> extents) noexcept : Shape(of(std::data(extents), extents.size())) {}
  /* From an array, a vector, a span or the like. */
  template <typename Extents, typename = decltype(std::data(std::declval<const Extents &>()))>
  constexpr Shape(const Extents &extents) noexcept : Shape(of(std::data(extents), std::size(extents))) {}
  static constexpr Shape of(const int64_t *extents, size_t rank) noexcept {
    Shape shape;
    shape.extents_ = extents;
    shape.rank_ = rank;
    return shape;
  }

  constexpr const int64_t *data() const noexcept { return extents_; }
  constexpr size_t size() const noexcept { return rank_; }
  constexpr const int64_t *begin() const noexcept { return extents_; }
  constexpr const int64_t *end() const noexcept { return extents_ + rank_; }
  constexpr int64_t operator[](size_t axis) const noexcept { return extents_[axis]; }
  constexpr size_t elements() const noexcept {
    size_t count = 1;
    for (int64_t extent : *this) count *= static_cast<size_t>(extent);
    return count;
  }

private:
  const int64_t *extents_ = nullptr;
  size_t rank_ = 0;
};

class Context {
public:
  static constexpr uint32_t BEST_VARIANT = 0xffffffffu;

  /* Check status() before use. The variant is an index into the model's variant_names. */
  Context(const tosa_aot_model *model, const tosa_aot_options &options, uint32_t variant = BEST_VARIANT) noexcept
      : model_(model) {
    constexpr size_t start = offsetof(tosa_aot_model, last_error) + sizeof model->last_error;
    const size_t known = model->struct_bytes - start < sizeof later_ ? model->struct_bytes - start : sizeof later_;
    std::memcpy(static_cast<void *>(&later_), reinterpret_cast<const char *>(model) + start, known);
    if (later_.create_variant) status_ = later_.create_variant(&options, variant, &context_);
    else if (variant == BEST_VARIANT) status_ = model->create(&options, &context_);
    else status_ = refuse("the model is too old to choose a variant");
    if (status_ != TOSA_AOT_OK && later_.create_error) refuse(later_.create_error(&options, variant));
    if (status_ == TOSA_AOT_OUT_OF_RESOURCES) refuse("there is not enough memory, or a thread would not start");
    for (uint32_t function = 0; context_ && function < model->function_count; function++) note_lengths(function, {});
  }
  explicit Context(const tosa_aot_model *model, uint32_t threads = 0) noexcept
      : Context(model, with_threads(threads)) {}
  Context(Context &&other) noexcept : model_(other.model_), later_(other.later_), status_(TOSA_AOT_INVALID_ARGUMENT) {
    swap(other);
  }
  Context &operator=(Context other) noexcept {
    swap(other);
    return *this;
  }
  ~Context() { model_->destroy(context_); }

  /* What create() returned. If that failed, last_error() tells why. */
  tosa_aot_status status() const noexcept { return status_; }

  /* The name of the CPU whose code runs; "" if the model is too old to tell. */
  const char *variant() const noexcept {
    return later_.variant && context_ ? later_.variant_names[later_.variant(context_)] : "";
  }

  /* Gives the shape of each input for later calls of a function, as in
   * set_shapes(f, {{1, n}, {1, n}}). {} stands for an input's largest, which all
   * are until then. A failure changes nothing. */
  [[nodiscard]] tosa_aot_status set_shapes(uint32_t function, std::initializer_list<Shape> shapes) noexcept {
    *refusal_ = 0;
    if (function >= model_->function_count) return refuse("the model has no function with that index");
    const tosa_aot_function &signature = *model_->functions[function];
    if (shapes.size() != signature.input_count)
      return refuse("the function's number of inputs is ", signature.input_count, ", not ", shapes.size());
    if (shapes.size() > MOST_PORTS) return refuse("the function has too many inputs for the C++ wrapper");
    const int64_t *starts[MOST_PORTS] = {};
    for (size_t input = 0; input < shapes.size(); input++) {
      const tosa_aot_tensor &tensor = *signature.inputs[input];
      const Shape given = shapes.begin()[input], own = largest(tensor);
      if (given.size() == 0) continue;
      if (given.size() != own.size()) return refuse(tensor, true, "has the rank ", own.size(), ", not ", given.size());
      if (!later_.set_shapes && std::memcmp(given.data(), own.data(), own.size() * sizeof(int64_t)) != 0)
        return refuse(tensor, true, "takes only the shapes that its descriptor gives");
      starts[input] = given.data();
    }
    const tosa_aot_status status = later_.set_shapes ? later_.set_shapes(context_, function, starts) : TOSA_AOT_OK;
    if (status == TOSA_AOT_OK) note_lengths(function, shapes);
    return status;
  }

  /* The shape that the next invoke() gives an output. A dimension that depends
   * on values or on a state's length is its largest until invoke() returns, and
   * then what that call gave. Valid until the context is next used. For a bad
   * index it is {0}. */
  Shape output_shape(uint32_t function, uint32_t output) const noexcept {
    static constexpr int64_t nothing[] = {0};
    if (function >= model_->function_count || output >= model_->functions[function]->output_count) return nothing;
    const Shape own = largest(*model_->functions[function]->outputs[output]);
    if (!later_.output_shape || !context_) return own;
    return Shape::of(later_.output_shape(context_, function, output), own.size());
  }

  /* Puts the variables back as they were at first. The shapes stay. It fails
   * only for a model of a release that had no reset(). */
  tosa_aot_status reset() noexcept {
    *refusal_ = 0;
    if (!later_.reset) return refuse("the model is too old to be reset");
    later_.reset(context_);
    return TOSA_AOT_OK;
  }

  /* Calls a function with its inputs, then its outputs: arrays, vectors, spans
   * or the like. Their element types and lengths are checked first. A buffer
   * holds at least the shape that set_shapes() led to, and at most the largest. */
  template <typename... Buffers>
  [[nodiscard]] tosa_aot_status invoke(uint32_t function, Buffers &&...buffers) noexcept {
    *refusal_ = 0;
    if (function >= model_->function_count) return refuse("the model has no function with that index");
    const tosa_aot_function &signature = *model_->functions[function];
    if (sizeof...(buffers) != signature.input_count + signature.output_count)
      return refuse("the function's number of inputs and outputs is ", signature.input_count + signature.output_count,
                    ", not ", sizeof...(buffers));
    [[maybe_unused]] uint32_t port = 0;
    [[maybe_unused]] const size_t first = first_port(function);
    if (!(fits(signature, first, port++, std::data(buffers), std::size(buffers)) && ...))
      return TOSA_AOT_INVALID_ARGUMENT;
    void *pointers[] = {const_cast<void *>(static_cast<const void *>(std::data(buffers)))..., nullptr};
    return model_->invoke(context_, function, pointers, pointers + signature.input_count);
  }

  /* Why the last invoke() or set_shapes() failed; "" if it did not. */
  const char *last_error() const noexcept { return *refusal_ ? refusal_ : model_->last_error(context_); }

private:
  /* Ports past so many, counted through all functions, need buffers of their largest size. */
  static constexpr size_t MOST_PORTS = 256;

  static tosa_aot_options with_threads(uint32_t threads) noexcept {
    tosa_aot_options options{};
    options.struct_bytes = sizeof options;
    options.threads = threads;
    return options;
  }

  static Shape largest(const tosa_aot_tensor &tensor) noexcept { return Shape::of(tensor.shape, tensor.rank); }

  size_t first_port(uint32_t function) const noexcept {
    size_t ports = 0;
    while (function-- > 0)
      ports += model_->functions[function]->input_count + model_->functions[function]->output_count;
    return ports;
  }

  /* No call has run at these shapes, so what a call measures is at its largest. */
  void note_lengths(uint32_t function, std::initializer_list<Shape> shapes) noexcept {
    const tosa_aot_function &signature = *model_->functions[function];
    const size_t first = first_port(function), ports = signature.input_count + signature.output_count;
    for (uint32_t port = 0; port < ports && first + port < MOST_PORTS; port++) {
      Shape shape = port < shapes.size() ? shapes.begin()[port] : Shape();
      if (port >= signature.input_count) shape = output_shape(function, port - signature.input_count);
      else if (shape.size() == 0) shape = largest(*signature.inputs[port]);
      lengths_[first + port] = shape.elements();
    }
  }

  template <typename T>
  bool fits(const tosa_aot_function &signature, size_t first, uint32_t port, T *, size_t elements) noexcept {
    const bool is_input = port < signature.input_count;
    const tosa_aot_tensor &tensor =
        is_input ? *signature.inputs[port] : *signature.outputs[port - signature.input_count];
    const size_t most = tensor.bytes / sizeof(T), least = first + port < MOST_PORTS ? lengths_[first + port] : most;
    if (!stores<std::remove_const_t<T>>(tensor.dtype))
      refuse(tensor, is_input, "has the element type ", element_name(tensor.dtype));
    else if (elements != most && least == most) refuse(tensor, is_input, "has the length ", most, ", not ", elements);
    else if (elements < least || elements > most)
      refuse(tensor, is_input, "needs a length from ", least, " to ", most, ", not ", elements);
    else if (!is_input && std::is_const_v<T>) refuse(tensor, is_input, "cannot be const");
    return !*refusal_;
  }

  template <typename... Parts> tosa_aot_status refuse(const char *first, Parts... rest) noexcept {
    *refusal_ = 0;
    append(first);
    (append(rest), ...);
    return TOSA_AOT_INVALID_ARGUMENT;
  }

  template <typename... Parts>
  tosa_aot_status refuse(const tosa_aot_tensor &tensor, bool is_input, Parts... fault) noexcept {
    refuse(is_input ? "input `" : "output `", tensor.name);
    refusal_[sizeof refusal_ / 2] = 0; /* A long name leaves room for the fault. */
    append("` ");
    (append(fault), ...);
    return TOSA_AOT_INVALID_ARGUMENT;
  }

  void append(const char *text) noexcept {
    size_t length = 0;
    while (refusal_[length]) length++;
    while (*text && length + 1 < sizeof refusal_) refusal_[length++] = *text++;
    refusal_[length] = 0;
  }

  void append(size_t number) noexcept {
    if (number >= 10) append(number / 10);
    const char digit[] = {static_cast<char>('0' + number % 10), 0};
    append(digit);
  }

  void swap(Context &other) noexcept {
    std::swap(model_, other.model_);
    std::swap(later_, other.later_);
    std::swap(context_, other.context_);
    std::swap(status_, other.status_);
    std::swap(refusal_, other.refusal_);
    std::swap(lengths_, other.lengths_);
  }

  const tosa_aot_model *model_;
  /* What follows last_error in the descriptor. The model may be of a release that lacks it, and so may tosa_aot.h. */
  struct {
    tosa_aot_status (*set_shapes)(tosa_aot_context *, uint32_t, const int64_t *const *);
    const int64_t *(*output_shape)(const tosa_aot_context *, uint32_t, uint32_t);
    void (*reset)(tosa_aot_context *);
    uint32_t variant_count;
    const char *const *variant_names;
    tosa_aot_status (*create_variant)(const tosa_aot_options *, uint32_t, tosa_aot_context **);
    uint32_t (*variant)(const tosa_aot_context *);
    const char *(*create_error)(const tosa_aot_options *, uint32_t);
  } later_ = {};
  tosa_aot_context *context_ = nullptr;
  tosa_aot_status status_ = TOSA_AOT_OK;
  /* Empty, unless the wrapper has refused the last call. */
  char refusal_[192] = {};
  /* The elements that a call needs of each port. */
  size_t lengths_[MOST_PORTS] = {};
};

} /* namespace tosa_aot */
}

#endif

/* Apart from the rest, which the header of an earlier model may have defined. */
#if defined(__cplusplus) && __cplusplus >= 201703L && !defined(TOSA_AOT_SPAN_HPP)
#define TOSA_AOT_SPAN_HPP

extern "C++" {
#include <array>

namespace tosa_aot {

/* Stands for an extent that differs from call to call. */
inline constexpr int64_t varies = -1;

/* A view of a dense tensor, which knows its shape and does not own its elements. */
template <typename T, int64_t... Extents> class Span {
  template <typename Elements>
  using Holds = std::enable_if_t<std::is_convertible_v<decltype(std::data(std::declval<Elements &>())), T *> &&
                                 !std::is_same_v<std::remove_const_t<Elements>, Span>>;

public:
  static constexpr size_t rank = sizeof...(Extents);
  /* How many of the extents vary. */
  static constexpr size_t varying = (size_t{0} + ... + (Extents == varies));
  using Shape = std::array<int64_t, rank>;

  constexpr Span() noexcept = default;
  /* Of an array, a vector or the like. In an input, one extent that varies follows from the length. Several stay
   * `varies`, and the call takes the largest shape. */
  template <typename Elements, typename = Holds<Elements>>
  constexpr Span(Elements &elements) noexcept : Span(std::data(elements), std::size(elements)) {}
  constexpr Span(T *data, size_t size) noexcept : data_(data), size_(size) {
    constexpr int64_t fixed = (int64_t{1} * ... * (Extents == varies ? 1 : Extents));
    if constexpr (varying == 1 && fixed > 0)
      for (int64_t &extent : shape_)
        if (extent == varies) extent = (static_cast<int64_t>(size) + fixed - 1) / fixed;
  }
  /* Of the first elements of a container. The call checks that there are enough. */
  template <typename Elements, typename = Holds<Elements>>
  constexpr Span(Elements &elements, const Shape &shape) noexcept
      : data_(std::data(elements)), size_(std::size(elements)), shape_(shape) {}

  /* The whole buffer, which may be longer than the tensor. */
  constexpr T *data() const noexcept { return data_; }
  constexpr size_t size() const noexcept { return size_; }

  /* That of an output is the one that the last call gave it. */
  constexpr const Shape &shape() const noexcept { return shape_; }
  constexpr int64_t extent(size_t axis) const noexcept { return shape_[axis]; }
  constexpr bool has_shape() const noexcept {
    for (int64_t extent : shape_)
      if (extent == varies) return false;
    return true;
  }
  template <typename Sizes> constexpr void set_shape(const Sizes &extents) noexcept {
    for (size_t axis = 0; axis != rank && axis != extents.size(); axis++) shape_[axis] = extents[axis];
  }

  /* The elements of the tensor, and the one at an index for each axis. */
  constexpr T *begin() const noexcept { return data_; }
  constexpr T *end() const noexcept {
    size_t elements = 1;
    for (int64_t extent : shape_) elements *= static_cast<size_t>(extent);
    return data_ + (has_shape() && elements < size_ ? elements : size_);
  }
  template <typename... Indices> constexpr T &operator()(Indices... indices) const noexcept {
    static_assert(sizeof...(indices) == rank, "give an index for each axis");
    [[maybe_unused]] size_t axis = 0;
    int64_t position = 0;
    ((position = position * shape_[axis++] + static_cast<int64_t>(indices)), ...);
    return data_[position];
  }

private:
  T *data_ = nullptr;
  size_t size_ = 0;
  Shape shape_{Extents...};
};

/* What Context::set_shapes() takes for a span. */
template <typename View, typename Any> constexpr View shape_of(const Any &span) noexcept {
  return span.has_shape() ? View(span.shape()) : View();
}

} /* namespace tosa_aot */
}

#endif
