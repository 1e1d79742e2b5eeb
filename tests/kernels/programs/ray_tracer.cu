// Spheres under one light, with shadows, highlights and reflections.
namespace geometry {

template <typename T>
struct Vector {
    T x, y, z;

    Vector() = default;
    __host__ __device__ constexpr Vector(T x, T y, T z) : x(x), y(y), z(z) {}
    __host__ __device__ constexpr explicit Vector(T all) : Vector(all, all, all) {}

    __host__ __device__ Vector operator-() const { return {-x, -y, -z}; }
    __host__ __device__ Vector &operator+=(const Vector &v)
    {
        x += v.x;
        y += v.y;
        z += v.z;
        return *this;
    }
    friend __host__ __device__ Vector operator+(Vector a, const Vector &b) { return a += b; }
    friend __host__ __device__ Vector operator-(const Vector &a, const Vector &b) { return a + -b; }
    friend __host__ __device__ Vector operator*(T s, const Vector &v) { return {s * v.x, s * v.y, s * v.z}; }
};

template <typename T>
__host__ __device__ inline T dot(const Vector<T> &a, const Vector<T> &b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <typename T>
__host__ __device__ inline Vector<T> unit(const Vector<T> &v)
{
    return (T(1) / sqrt(dot(v, v))) * v;
}

template <typename T>
__host__ __device__ inline Vector<T> reflect(const Vector<T> &v, const Vector<T> &normal)
{
    return v - 2 * dot(v, normal) * normal;
}

}  // namespace geometry

using vec3 = geometry::Vector<float>;

constexpr float kFar = 1e9f;
constexpr float kNear = 1e-2f;
constexpr int kBounces = 3;

struct Ray {
    vec3 origin, direction;
    __device__ vec3 at(float t) const { return origin + t * direction; }
};

struct Surface {
    vec3 colour;
    float mirror;
};

struct Sphere : Surface {
    vec3 centre;
    float radius;

    __device__ float distance(const Ray &ray) const
    {
        const vec3 offset = centre - ray.origin;
        const float along = dot(offset, ray.direction);
        const float discriminant = along * along - dot(offset, offset) + radius * radius;
        if (discriminant < 0.0f) return kFar;
        const float t = along - sqrtf(discriminant);
        return t > kNear ? t : kFar;
    }
};

template <typename T>
struct Span {
    T *first;
    int size;
    __device__ T *begin() const { return first; }
    __device__ T *end() const { return first + size; }
};

struct Hit {
    const Sphere *sphere;
    float t;
};

__device__ Hit intersect(Span<const Sphere> scene, const Ray &ray)
{
    Hit hit{nullptr, kFar};
    for (const auto &sphere : scene) {
        const float t = sphere.distance(ray);
        if (t < hit.t) hit = {&sphere, t};
    }
    return hit;
}

__device__ vec3 trace(Span<const Sphere> scene, Ray ray, const vec3 &light, float ambient = 0.1f)
{
    vec3 colour(0.0f);
    float weight = 1.0f;
    for (int bounce = 0; bounce < kBounces; ++bounce) {
        const auto [sphere, t] = intersect(scene, ray);
        if (!sphere) return colour + weight * vec3(0.2f, 0.3f, 0.5f + 0.5f * ray.direction.y);

        const vec3 point = ray.at(t);
        const vec3 normal = unit(point - sphere->centre);
        ray = Ray{point, reflect(ray.direction, normal)};

        float diffuse = ambient, highlight = 0.0f;
        if (dot(normal, light) > 0.0f && !intersect(scene, {point, light}).sphere) {
            diffuse += dot(normal, light);
            highlight = powf(fmaxf(dot(ray.direction, light), 0.0f), 12.5f);
        }
        colour += weight * ((1.0f - sphere->mirror) * diffuse * sphere->colour + vec3(highlight));
        weight *= sphere->mirror;
    }
    return colour;
}

extern "C" __global__ void render(vec3 *image, int size, const Sphere *spheres, int count, vec3 light)
{
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= size || row >= size) return;

    auto coordinate = [size](int pixel) { return (pixel + 0.5f) / size - 0.5f; };
    const Ray ray{vec3(0.0f), unit(vec3(coordinate(column), coordinate(row), 1.0f))};
    image[row * size + column] = trace({spheres, count}, ray, unit(light));
}
