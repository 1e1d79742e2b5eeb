// Matrices of fixed size, from Eigen's own headers.
#include "see.h"

#include <Eigen/Dense>

// The results are rounded, since fused products and the math functions may differ in their last bits.
#define SEE_NEAR(value) SEE(llround((value) * 100.0))

__global__ void test(long long *out, int one) {
    Eigen::Vector3f a(one, 2, 3), b = Eigen::Vector3f(4, -one, 0.5f) * 2;
    SEE_NEAR(a.dot(b)); SEE_NEAR(a.cross(b).y()); SEE_NEAR((a - b).norm()); SEE_NEAR(a.normalized()[2]);
    SEE_NEAR((a.array() * b.array()).abs().maxCoeff());

    Eigen::Matrix3f m;
    m << 2, one, 0, -1, 3, 2, 0, 5, 4 * one;
    Eigen::Matrix3f product = m * m.transpose() + Eigen::Matrix3f::Identity();
    SEE_NEAR(product(1, 2)); SEE_NEAR(product.trace()); SEE_NEAR((m * a).sum()); SEE_NEAR(m.determinant());
    Eigen::Matrix3f inverse = m.inverse();
    SEE_NEAR(inverse(2, 1)); SEE_NEAR((m.block<2, 2>(1, 1).sum())); SEE_NEAR(m.col(1).squaredNorm());

    double cells[4] = {1, 2, 3, 4};
    Eigen::Map<Eigen::Matrix2d> mapped(cells);
    mapped.row(0) += a.head<2>().cast<double>().transpose();
    SEE_NEAR(cells[2]); SEE(sizeof(Eigen::Matrix4f)); SEE(alignof(Eigen::Vector4f));
}
