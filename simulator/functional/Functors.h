// One functor for each row of models/Functions.def, on float, double, int64_t and uint64_t.
// Narrower elements are widened first and cut or rounded afterwards. A functor that takes only
// integers is given the bits of a float; one that takes only floats is given an integer's value as
// a double.
#pragma once

#include "simulator/functional/FloatMath.h"

#include <concepts>

namespace foothill::functional::functors {

template <typename T>
concept Float = std::floating_point<T>;
template <typename T>
concept Integer = std::integral<T>;

struct Functor {
  unsigned width; ///< Of the elements before they were widened.
};

// These three move or convert elements, and have code of their own.
struct Copy : Functor {};
struct Convert : Functor {};
struct Select : Functor {};

struct Neg : Functor {
  auto operator()(auto a) const { return -a; }
};

struct Abs : Functor {
  auto operator()(Float auto a) const { return std::fabs(a); }
  auto operator()(Integer auto a) const { return a > 0 || decltype(a)(-1) > 0 ? a : -a; }
};

struct Relu : Functor {
  auto operator()(auto a) const { return a <= 0 ? 0 : a; }
};

struct Not : Functor {
  auto operator()(Integer auto a) const { return ~a; }
};

struct Rec : Functor {
  auto operator()(Float auto a) const { return 1 / a; }
};

struct Sqrt : Functor {
  auto operator()(Float auto a) const { return std::sqrt(a); }
};

struct Rsqrt : Functor {
  template <Float T>
  T operator()(T a) const {
    return 1 / std::sqrt(static_cast<double>(a));
  }
};

struct Exp : Functor {
  [[gnu::always_inline]] float operator()(std::same_as<float> auto a) const {
    return exponential(a);
  }
  double operator()(std::same_as<double> auto a) const { return std::exp(a); }
};

struct Log : Functor {
  [[gnu::always_inline]] float operator()(std::same_as<float> auto a) const { return logarithm(a); }
  double operator()(std::same_as<double> auto a) const { return std::log(a); }
};

struct Add : Functor {
  auto operator()(auto a, auto b) const { return a + b; }
};

struct Sub : Functor {
  auto operator()(auto a, auto b) const { return a - b; }
};

struct Mul : Functor {
  auto operator()(auto a, auto b) const { return a * b; }
};

struct MulHigh : Functor {
  template <Integer T>
  T operator()(T a, T b) const {
    return static_cast<__uint128_t>(a) * b >> width;
  }
};

struct Div : Functor {
  auto operator()(Float auto a, auto b) const { return a / b; }
  template <Integer T>
  T operator()(T a, T b) const {
    return b == 0 ? T(-1) : std::signed_integral<T> && b == T(-1) ? -a : a / b;
  }
};

struct Rem : Functor {
  auto operator()(Float auto a, auto b) const { return std::fmod(a, b); }
  template <Integer T>
  T operator()(T a, T b) const {
    return b == 0 ? a : std::signed_integral<T> && b == T(-1) ? 0 : a % b;
  }
};

struct Pow : Functor {
  template <Float T>
  T operator()(T a, T b) const {
    return std::pow(static_cast<double>(a), static_cast<double>(b));
  }
  template <Integer T>
  T operator()(T base, T exponent) const {
    if (std::signed_integral<T> && static_cast<int64_t>(exponent) < 0 && base != 1 && base != T(-1))
      return 0;
    T result = 1;
    for (uint64_t rest = exponent; rest != 0; rest /= 2, base *= base)
      result *= rest % 2 == 1 ? base : 1;
    return result;
  }
};

template <Float T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

struct Min : Functor {
  /// The two orders differ only for zeros and NaNs, and the union of their bits is -0 or a NaN.
  template <Float T>
  T operator()(T a, T b) const {
    return std::bit_cast<T>(std::bit_cast<BitsOf<T>>(a < b ? a : b) |
                            std::bit_cast<BitsOf<T>>(b < a ? b : a));
  }
  auto operator()(Integer auto a, auto b) const { return a < b ? a : b; }
};

struct Max : Functor {
  auto operator()(Float auto a, auto b) const { return -Min()(-a, -b); }
  auto operator()(Integer auto a, auto b) const { return a > b ? a : b; }
};

struct And : Functor {
  auto operator()(Integer auto a, auto b) const { return a & b; }
};

struct Or : Functor {
  auto operator()(Integer auto a, auto b) const { return a | b; }
};

struct Xor : Functor {
  auto operator()(Integer auto a, auto b) const { return a ^ b; }
};

struct Shl : Functor {
  auto operator()(Integer auto a, uint64_t count) const { return count < 64 ? a << count : 0; }
};

struct Shr : Functor {
  auto operator()(Integer auto a, uint64_t count) const {
    return count < 64 ? a >> count : a >> 63 >> 1;
  }
};

struct Eq : Functor {
  bool operator()(auto a, auto b) const { return a == b; }
};

struct Ne : Functor {
  bool operator()(auto a, auto b) const { return a != b; }
};

struct Lt : Functor {
  bool operator()(auto a, auto b) const { return a < b; }
};

struct Le : Functor {
  bool operator()(auto a, auto b) const { return a <= b; }
};

struct Gt : Functor {
  bool operator()(auto a, auto b) const { return a > b; }
};

struct Ge : Functor {
  bool operator()(auto a, auto b) const { return a >= b; }
};

} // namespace foothill::functional::functors
