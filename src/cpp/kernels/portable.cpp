// Kernels for any CPU. BLAS multiplies large panels, since it knows the CPU better than we do.
#include "kernels/vectors.hpp"

#include "kernels/tables.hpp"
#include "platform/blas.hpp"
#include "platform/host.hpp"

namespace pylda {
namespace {

// 1024 · 128² = 2²⁴, so a panel of 1024 pixels less this bias sums exactly in float32.
constexpr int kByteBias = 128;

void pack_biased_bytes(const Block& x, const Centring& centring, const Panel& panel) {
  for (Index i = 0; i < x.rows; ++i) {
    const auto* row = static_cast<const std::uint8_t*>(x.data) + i * x.stride;
    float* out = static_cast<float*>(panel.data) + i * panel.depth_step;
    for (Index j = 0; j < x.cols; ++j) out[j] = static_cast<float>(row[j] - kByteBias);
    add_bytes(x, i, centring);
  }
}

// Below this many multiply-adds, BLAS's lock and threads cost more than its kernels save.
constexpr double kLeastBlasWork = 4e6;

/// out = factor · leftᵀ right + keep · out, by the routines for T.
template <class T>
void multiply_by_blas(const Multiplication& m, T factor, T keep, T* out, int stride) {
  constexpr bool kIsDouble = std::is_same_v<T, double>;
  const int rows = int(m.rows), cols = int(m.cols), depth = int(m.depth);
  const int left_step = int(m.left.depth_step), right_step = int(m.right.depth_step);
  if (m.lower && m.left.data == m.right.data) {
    blas::call_alone(kIsDouble ? blas::dsyrk : blas::ssyrk, "U", "N", &cols, &depth, &factor,
                     m.left.data, &left_step, &keep, out, &stride);
  } else {
    blas::call_alone(kIsDouble ? blas::dgemm : blas::sgemm, "N", "T", &cols, &rows, &depth, &factor,
                     m.right.data, &right_step, m.left.data, &left_step, &keep, out, &stride);
  }
}

/// Multiplies panels of plain rows.
template <class T>
void multiply_plain_panels(const Multiplication& m) {
  constexpr Index kSize = sizeof(T);
  constexpr Dtype kType = kSize == 8 ? Dtype::f8 : Dtype::f4;
  if (in_parallel_loop() || 1.0 * m.rows * m.cols * m.depth < kLeastBlasWork) {
    const Strided left{static_cast<char*>(m.left.data), kType, m.rows, m.depth, kSize,
                       m.left.depth_step * kSize};
    const Strided right{static_cast<char*>(m.right.data), kType, m.depth, m.cols,
                        m.right.depth_step * kSize,       kSize};
    multiply_dense<Doubles, Vectors<T>>(
        {left, right, m.factor, m.out, m.stride, -m.rows, m.lower ? 0 : m.cols});
  } else if constexpr (kType == Dtype::f8) {
    multiply_by_blas(m, m.factor, 1.0, m.out, int(m.stride));
  } else {
    Eigen::MatrixXf product(m.cols, m.rows);
    multiply_by_blas(m, 1.0f, 0.0f, product.data(), int(m.cols));
    for (Index i = 0; i < m.rows; ++i) {
      const Index cols = m.lower ? smaller(i + 1, m.cols) : m.cols;
      Vector::Map(m.out + i * m.stride, cols) +=
          m.factor * product.col(i).head(cols).cast<double>();
    }
  }
}

}  // namespace

const FloatKernels kPortableFloats = float_kernels<Doubles, Singles>(
    multiply_plain_panels<double>, multiply_plain_panels<float>, true);
const Multiplier kPortableBytes{1,
                                4,
                                1,
                                kByteBias,
                                kByteBias,
                                true,
                                pack_biased_bytes,
                                multiply_plain_panels<float>,
                                nullptr,
                                nullptr,
                                nullptr,
                                nullptr};

}  // namespace pylda
