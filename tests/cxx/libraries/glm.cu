// Vectors, matrices, quaternions and packing, from glm's own headers.
#include "see.h"

#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>

// The results are rounded, since fused products and the math functions may differ in their last bits.
#define SEE_NEAR(value) SEE(llround((value) * 100.0))

__global__ void test(long long *out, int one) {
    glm::vec3 a(one, 2, 3), b = glm::vec3(4, -one, 0.5f) * 2.0f;
    SEE_NEAR(glm::dot(a, b)); SEE_NEAR(glm::cross(a, b).y); SEE_NEAR(glm::length(a - b));
    SEE_NEAR(glm::normalize(a).z); SEE_NEAR(glm::reflect(a, glm::normalize(b)).x);
    SEE_NEAR(glm::mix(a, b, 0.25f)[1]); SEE_NEAR(glm::clamp(b, 0.0f, 3.0f).r); SEE_NEAR(glm::pow(a, a).z);
    SEE(glm::any(glm::lessThan(a, b))); SEE((glm::ivec2(b) << one).x); SEE(sizeof(glm::dmat3));

    glm::mat4 move = glm::rotate(glm::translate(glm::mat4(1), a), glm::radians(30.0f), glm::vec3(0, 0, one));
    glm::vec4 moved = glm::inverse(move) * glm::vec4(b, 1);
    for (int i = 0; i < 4; ++i) SEE_NEAR(moved[i]);
    SEE_NEAR(glm::determinant(glm::mat3(a, b, a * b))); SEE_NEAR(glm::transpose(move)[0][3]);
    SEE_NEAR((glm::perspective(1.0f, 1.5f, 0.1f, 9.0f) * glm::lookAt(a, b, glm::vec3(0, 1, 0)))[2][2]);

    glm::quat turn = glm::angleAxis(0.5f * one, glm::normalize(a));
    SEE_NEAR((turn * b).x); SEE_NEAR(glm::mat3_cast(turn)[1][0]);
}
